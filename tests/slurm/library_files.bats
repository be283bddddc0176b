# What ucx.conf and libfabric.conf set reaches the real libraries.
# shellcheck disable=SC2016 # the cluster's shell expands these
load ../support/slurm
load scripts
load site

@test "UCX takes its devices from ucx.conf, wherever it looks for one" {
    only_on debian12
    # UCX names a device that it lacks, which shows whose list it took.
    run on_cluster --mpi mpich --node-setup "$DOCKER0" <<'EOF'
mkdir named here
conf() { printf '\xef\xbb\xbf[mine]\r\nUCX_NET_DEVICES = eth0,from_%s ; why\r\n' "$1"; }
conf home >ucx.conf
srun -N2 --chdir=/ "$PWD/ring"
conf named >named/ucx.conf
UCX_CONFIG_DIR=$PWD/named srun -N2 --export=ALL,HOME=/ --chdir=/ "$PWD/ring"
conf here >here/ucx.conf
srun -N2 --export=ALL,HOME=/ --chdir=here "$PWD/ring"
EOF
    assert_success
    assert_count 3 '^ring n=2$'
    for place in home named here; do assert_contains "'from_$place' is not available"; done
}

@test "libfabric takes its provider from libfabric.conf and not from the site, in every front end" {
    needs_release debian13
    cat >"$WORK/provider.c" <<'EOF'
#include <stdio.h>
int fi_getinfo(unsigned, const char *, const char *, unsigned long, void *, void **);
char *fi_tostr(const void *, int);
int main(void)
{
    void *info;
    return fi_getinfo(0x10012, NULL, NULL, 0, NULL, &info) || puts(fi_tostr(info, 0)) < 0;
}
EOF
    in_release gcc -o provider provider.c -l:libfabric.so.1
    configure '"env": {"FI_PROVIDER": "udp"}'
    run on_toolkit --root --scratch <<'EOF'
provider() { as_user "$@" | sed -n 's/^ *prov_name: \([a-z]*\).*/\1/p'; }
provider srun -n1 ./provider
echo FI_PROVIDER=tcp >/etc/libfabric.conf
provider srun -n1 ./provider
provider srun -n1 sh -c ./provider
provider srun -n1 fabprep exec -- ./provider
: >"$PLUGSTACK_FILE"
provider srun -n1 ./provider
EOF
    assert_success
    assert_output $'udp\ntcp\ntcp\ntcp\ntcp'
}
