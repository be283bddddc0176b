#!/usr/bin/env bats
# fabprep takes from slurm.conf what Slurm takes from it, however the site has written it.
# shellcheck disable=SC2016 # the cluster's shell expands these
load ../support/slurm
load site

# Runs the lines on standard input, which add to a client's slurm.conf. That says MpiDefault=pmi2 so
# far, and is to end without a default. So Slurm alone must give singletons, and fabprep one world.
assert_default_is_taken_back() {
    run on_cluster --mpi mpich <<EOF
mkdir -p etc/more
sed 's/^ClusterName=.*/ClusterName=Lab/' "\$SLURM_CONF" >etc/slurm.conf
echo MpiDefault=pmi2 >>etc/slurm.conf
(cd etc; $(cat)
)
export SLURM_CONF=\$PWD/etc/slurm.conf
srun -N2 --fabprep=off ./ring | xargs
srun -N2 ./ring | xargs
fabprep plan --json -- ./ring | jq -r .mpi_type
EOF
    assert_success
    assert_output $'ring n=1 ring n=1\nring n=2\npmi2'
}

@test "a backslash continues a line" {
    assert_default_is_taken_back <<<"printf '%s\n' 'Mpi\\ # a comment' 'Default=\\' none >>slurm.conf"
}

@test "%c in an Include is the cluster's name, in lower case" {
    assert_default_is_taken_back <<<'echo "Include %c-%c.conf" >>slurm.conf; echo MpiDefault=none >lab-lab.conf'
}

@test "a nested Include starts from the folder from which this Slurm starts it" {
    local read=last.conf unread=more/last.conf
    slurm_is_from 23.02 || read=more/last.conf unread=last.conf
    assert_default_is_taken_back <<EOF
echo "Include more/next.conf" >>slurm.conf
echo "Include last.conf" >more/next.conf
echo MpiDefault=none >$read
echo MpiDefault=pmi2 >$unread
EOF
}

# on_configless SCRIPT OPTION...: in the script, `configless` is an srun that has no file.
on_configless() {
    on_site --root --mpi mpich --slurm-conf SlurmctldParameters=enable_configless "${@:2}" <<EOF
# Until it has the configuration, a client looks for munge in the usual place.
mkdir /run/munge
ln -s "\$CLUSTER_DIR/munge/sock" /run/munge/munge.socket.2
for folder in /etc/slurm "${FP_SLURM_PREFIX:-/usr/local}/etc"; do [ ! -d "\$folder" ] || mount -t tmpfs none "\$folder"; done
# Slurm gives the epilog of such an srun a SLURM_CONF that names no file.
configless() { as_user env -u SLURM_CONF SLURM_CONF_SERVER=ctl srun -N2 --epilog=none "\$@"; }
$1
EOF
}

@test "a configless client knows the default type" {
    run on_configless 'configless --fabprep=show ./ring' --slurm-conf MpiDefault=pmi2
    assert_contains 'pmi2, which srun has already, suits'
    assert_line 'ring n=2'
}

@test "and the default partition" {
    needs_slurm_from 24.05 # earlier ones keep no text of slurm.conf
    configure '"defaults": "off", "overrides": [{"partition": "p", "defaults": "on"}]'
    run on_configless 'configless ./ring' --plugin-args "config=$WORK/etc/fabprep.json"
    assert_output 'ring n=2'
}
