#!/usr/bin/env bats
# fabprep reads the command lines of srun, sbatch and salloc as the installed Slurm does.
# shellcheck disable=SC2016 # the cluster's shell expands these
load ../support/slurm
load scripts

build_reader() {
    in_release gcc -D_GNU_SOURCE -I"$FP_SOURCE/lib" -o read-options "$FP_SOURCE/tests/support/read-options.c" \
        "$FP_SOURCE"/lib/{launch/command_line,base/text}.c
}

@test "every option of the installed commands is known, and whether it takes the next word" {
    build_reader
    run on_cluster <<'EOF'
for command in srun sbatch salloc; do
    # getopt_long lists all that the empty name abbreviates, with those that --help leaves out.
    for option in $(command $command --= 2>&1 | grep -oP "(?<=')--\w[\w-]*" | sort -u) -{a..z} -{A..Z}; do
        case $(command $command --partition=absent "$option" 2>&1 || true) in
            *'invalid option --'*) ;;
            *'requires an argument'*) echo "$command $option value" ;;
            *) echo "$command $option none" ;;
        esac
    done
done >slurms
EOF
    assert_success
    run cat slurms
    for line in 'srun --accel-bind value' 'srun -l none' 'sbatch --wait none' 'salloc -N value'; do assert_line "$line"; done
    run diff slurms <(cut -d ' ' -f 1,2 slurms | in_release ./read-options)
    assert_success
}

@test "so is each option of the installed srun when cut short, to the first letter that tells it apart" {
    build_reader
    run on_cluster <<'EOF'
{ command srun --= 2>&1 || true; } | grep -oP "(?<=')--\w[\w-]*" | sort -u >options
EOF
    assert_success
    mapfile -t options <options
    for option in "${options[@]}"; do
        for ((length = 3; length < ${#option}; length++)); do
            [ "${option:length-1:1}" != - ] || continue
            [ "$(grep -c -e "^${option:0:length}" options)" != 1 ] || break
        done
        echo "srun ${option:0:length}" >>short
        echo "srun $option" >>whole
    done
    grep -qx 'srun --lab\?' short
    run diff <(in_release ./read-options <whole | cut -d ' ' -f 3 | paste options -) \
        <(in_release ./read-options <short | cut -d ' ' -f 3 | paste options -)
    assert_success
}

@test "the program behind an option with a value gets its type" {
    run on_cluster --mpi mpich <<<'srun -N2 --accel-bind v ./ring; srun -N2 --job-name : ./ring'
    assert_output $'ring n=2\nring n=2'
}

@test "a program's own arguments are not read as the command's" {
    script job 'echo "$*"'
    run on_cluster <<'EOF'
srun echo --export=FABPREP_OPTIONS=x
srun echo --export FABPREP_OPTIONS=x --fabprep=x
batch --requeue job --export=FABPREP_OPTIONS=x
salloc echo --export=FABPREP_OPTIONS=x
salloc echo a : --export=FABPREP_OPTIONS=x
FABPREP_OPTIONS=bind=off srun sh -c 'echo $FABPREP_OPTIONS' --export=FABPREP_OPTIONS=off
batch --wrap 'srun sh -c "echo \${SLURM_FABPREP_LAUNCHER-no launcher}" hydra_pmi_proxy'
EOF
    assert_success
    assert_equal "$(grep -v '^salloc: ' <<<"$output")" '--export=FABPREP_OPTIONS=x
--export FABPREP_OPTIONS=x --fabprep=x
--export=FABPREP_OPTIONS=x
--export=FABPREP_OPTIONS=x
a : --export=FABPREP_OPTIONS=x
bind=off
no launcher'
}

@test "a bad option is still refused in the command's own --export, however that is written" {
    script job true
    run on_cluster <<'EOF'
srun -N1 --expor FABPREP_OPTIONS=x true || echo "status $?"
srun -n1 true : -n1 --export=ALL,FABPREP_OPTIONS=x true || echo "status $?"
sbatch --wait --export=FABPREP_OPTIONS=x job || echo "status $?"
EOF
    assert_count 3 '^fabprep: in FABPREP_OPTIONS: '
    assert_count 3 '^status 2$'
}

@test "variables that stand for srun's options count as those" {
    run on_cluster --mpi mpich <<'EOF'
cp ring /tmp/only-there
SLURM_WORKING_DIR=/tmp srun -N2 ./only-there
EOF
    assert_output 'ring n=2'
}
