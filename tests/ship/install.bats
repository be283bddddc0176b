#!/usr/bin/env bats
# Installing from source, as an unprivileged user and away from the checkout.
# shellcheck disable=SC2016 # the builder's shell expands its script

load ../support/ship

@test "the tarball installs only under its prefix, with a Slurm in a prefix of its own and a run path, and runs a job" {
    unpack_tarball
    mkdir -p own-slurm/include
    cp -r /usr/include/slurm own-slurm/include/
    as_builder 'cd source
        ./configure --prefix="$WORK/prefix" --with-slurm="$WORK/own-slurm" --without-musl CFLAGS=-O0
        make install DESTDIR="$WORK/staged" LDFLAGS="-Wl,-rpath,$WORK/prefix/lib"
        make install'
    assert_equal "$(find staged ! -type d ! -path "staged$WORK/prefix/*")" ""
    run grep -rh --include='*.Plo' -o '/[^ ]*/spank\.h' source/spank
    assert_equal "$(sort -u <<<"$output")" "$WORK/own-slurm/include/slurm/spank.h"

    as_builder 'make -C source uninstall DESTDIR="$WORK/staged"'
    assert_equal "$(find staged ! -type d)" ""
    rm -r source own-slurm
    for file in bin/fabprep lib/{libfabprep.so,slurm/fabprep.so,pkgconfig/fabprep.pc} include/fabprep.h \
        libexec/fabprep/{task-prolog,prolog,epilog,health-check,inspector,rank-agent,hydra-hook.so} etc/logrotate.d/fabprep \
        share/man/{man1/fabprep.1,man3/libfabprep.3,man5/fabprep.json.5,man8/spank-fabprep.8}; do
        [ -e "prefix/$file" ] || fail "not installed: $file"
    done
    assert_runs_a_job "$WORK/prefix"

    # Spack and EasyBuild give every program a run path, which this glibc's static PIEs do not survive.
    gcc -x c -static-pie -Wl,-rpath,/lib -o static-pie - <<<'int main(void) { return 0; }'
    run ./static-pie
    assert_failure
    run on_cluster --no-plugin --mpi openmpi --slurm-conf "TaskProlog=$WORK/prefix/libexec/fabprep/task-prolog" \
        <<<'batch -N2 --wrap "srun printenv FI_OPX_UUID; mpirun printenv FI_OPX_UUID" | uniq -c'
    assert_success
    assert_count 2 '^ *2 [0-9a-f]{32}$'
}

@test "a clone by URL builds, stays clean, and runs a job" {
    [ -e "$FP_CHECKOUT/.git" ] || skip "not a git checkout"
    git clone --quiet "file://$FP_CHECKOUT" source
    chown -R games: source
    as_builder 'cd source
        autoreconf -i && ./configure --prefix="$WORK/prefix" CFLAGS=-O0 && make install
        git status --porcelain >../changes'
    assert_equal "$(cat changes)" ""
    rm -r source
    assert_runs_a_job "$WORK/prefix"
}

@test "configure names the missing header of a wrong --with-slurm" {
    run "$FP_SOURCE/configure" --with-slurm="$WORK/nowhere"
    assert_failure
    assert_contains "$WORK/nowhere/include/slurm/spank.h does not exist"
}
