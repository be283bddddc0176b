# lnx on nodes with two TCP interfaces, which stand in for two cards.
# shellcheck disable=SC2016 # the cluster's shell expands these
load ../support/slurm
load transport

# The cluster's first process holds the bridge between its nodes.
ETH1='ip link add eth1 type veth peer name "w$NODE" netns 1; nsenter --net -t 1 ip link set "w$NODE" master br0 up
    ip link set eth1 addrgenmode none; ip addr add "10.78.0.${NODE#n}/24" dev eth1; ip link set eth1 up
    until ip -o link show eth1 | grep -q "state UP"; do sleep .05; done'

# with_order LIBFABRIC-VERSION NODE-SETUP: runs the script on standard input, with ./order built.
with_order() {
    local mpi=openmpi-5.0.8+libfabric-$1
    only_on debian13
    needs_conda
    write_transport_helper
    cp "$(mpi_program "$mpi" "$FP_SOURCE/tests/programs/order.c")" order
    cat - <(cat <&4) >script <<'EOF'
. ./transport.bash
TCP='tcp;ofi_rxm'
old_module() { export FI_LNX_PROV_LINKS=$1 OMPI_MCA_opal_common_ofi_provider_include="shm+$TCP:lnx"; }
own_lnx() { export FI_LNX_PROV_LINKS=$1 OMPI_MCA_opal_common_ofi_provider_include=lnx OMPI_MCA_mtl_ofi_av=table; }
in_batch() { batch -N2 --wrap "$*"; }
# follow LABEL: does what the notice in LABEL.out ends with.
follow() { eval "export $(sed -n 's/^fabprep:.*: export //p' "$1.out")"; }
MPIRUN='mpirun -n 2 --map-by node'
EOF
    run on_cluster --mpi "$mpi" --node-setup "$2" --timeout 300 <script
    assert_success
} 4<&0

keeps_order_under_srun() {
    with_order "$1" "$ETH1" <<'EOF'
(old_module "shm+$TCP:eth0,eth1"; transport old srun -N2 ./order)
(old_module "shm+$TCP"; transport no-card srun -N2 ./order)
(old_module "shm+$TCP:eth0,eth1"; transport mpirun in_batch $MPIRUN ./order)
transport asked srun -N2 --fabprep=lnx=on ./order
EOF
    assert_output 'old: cm lnx misplaced=0 notices=1
no-card: cm lnx misplaced=0 notices=1
mpirun: cm lnx misplaced=0 notices=1
asked: cm lnx misplaced=0 notices=0'
}

keeps_order_under_mpirun() {
    with_order "$1" "$ETH1" <<'EOF'
(old_module "shm+$TCP:eth0,eth1"; transport old in_batch fabprep exec -- $MPIRUN ./order)
(own_lnx "shm+$TCP"; transport no-card in_batch fabprep exec -- $MPIRUN ./order)
transport asked batch -N2 --fabprep=lnx=on --wrap "fabprep exec -- $MPIRUN ./order"
EOF
    assert_output 'old: cm tcp;ofi_rxm misplaced=0 notices=1
no-card: cm tcp;ofi_rxm misplaced=0 notices=1
asked: cm tcp;ofi_rxm misplaced=0 notices=1'
}

@test "lnx: srun and mpirun keep messages in order on libfabric 2.2.0" { keeps_order_under_srun 2.2; }
@test "lnx: fabprep exec keeps messages in order on libfabric 2.3.1" { keeps_order_under_mpirun 2.3.1; }

@test "lnx: links that a task prolog sets cannot be mended, so the job gets the plain provider" {
    with_order 2.3.1 "$ETH1" <<'EOF'
printf '#!/bin/sh\necho "export FI_LNX_PROV_LINKS=shm+%s:eth0,eth1"\n' "$TCP" >prolog && chmod +x prolog
(old_module "shm+$TCP:eth0"; transport old srun -N2 --task-prolog="$PWD/prolog" ./order)
transport asked srun -N2 --fabprep=lnx=on --task-prolog="$PWD/prolog" ./order
EOF
    assert_output 'old: cm tcp;ofi_rxm misplaced=0 notices=1
asked: cm tcp;ofi_rxm misplaced=0 notices=1'
}

@test "lnx: srun keeps messages in order on libfabric 2.3.1, 2.4 and 2.5" {
    full_only
    keeps_order_under_srun 2.3.1
    keeps_order_under_srun 2.4
    keeps_order_under_srun 2.5.1
}

@test "lnx: fabprep exec keeps messages in order on libfabric 2.2.0" {
    full_only
    keeps_order_under_mpirun 2.2
}

@test "lnx: a user's own link of two cards is mended, and the notice's advice works without fabprep" {
    with_order 2.2 "$ETH1" <<'EOF'
own_lnx "shm+$TCP:eth0,eth1"
# Which message overtakes which is a race, so the fault shows here as the link that causes it.
transport fault srun -N2 --mpi=pmix --fabprep=off ./order >/dev/null
grep -o 'domain: shm+eth0+eth1$' fault.out | sort -u
transport on srun -N2 ./order
follow on
transport advice srun -N2 --mpi=pmix --fabprep=off ./order
EOF
    assert_output 'domain: shm+eth0+eth1
on: cm lnx misplaced=0 notices=1
advice: cm tcp;ofi_rxm misplaced=0 notices=0'
}

@test "lnx: the other pieces of advice work too" {
    full_only
    with_order 2.3.1 "$ETH1" <<'EOF'
(own_lnx "shm+$TCP:eth1"; transport one-card srun -N2 --mpi=pmix --fabprep=off ./order)
old_module "shm+$TCP"
transport old srun -N2 ./order
follow old
transport off srun -N2 --mpi=pmix --fabprep=off ./order
transport on srun -N2 ./order
transport mpirun in_batch $MPIRUN ./order
EOF
    assert_output 'one-card: cm lnx misplaced=0 notices=0
old: cm lnx misplaced=0 notices=1
off: cm tcp;ofi_rxm misplaced=0 notices=0
on: cm tcp;ofi_rxm misplaced=0 notices=0
mpirun: cm tcp;ofi_rxm misplaced=0 notices=0'
}

@test "lnx: nodes agree when one has more interfaces, and an interface has two addresses" {
    full_only
    with_order 2.2 "ip addr add 10.79.0.\${NODE#n}/24 dev eth0; if [ \$NODE = n1 ]; then $ETH1; fi" <<'EOF'
transport asked srun -N2 -n4 -m cyclic --fabprep=provider=lnx ./order
(old_module "shm+$TCP:eth1,eth0"; transport old srun -N2 -n4 -m cyclic ./order)
EOF
    assert_output 'asked: cm lnx misplaced=0 notices=0
old: cm lnx misplaced=0 notices=1'
}

@test "lnx: the other ways onto several cards" {
    full_only
    with_order 2.2 "$ETH1" <<'EOF'
(own_lnx "shm+$TCP:eth0+$TCP:eth1"; transport members srun -N2 ./order)
(old_module "shm+$TCP:eth0|shm+$TCP:eth1"; transport links srun -N2 -n4 ./ring)
(own_lnx "shm+$TCP:eth0,eth1"; unset OMPI_MCA_opal_common_ofi_provider_include; transport unasked srun -N2 ./order)
transport step batch -N2 --fabprep=lnx=on --wrap 'srun ./order'
transport script srun -N2 --mpi=pmix --fabprep=lnx=on sh -c ./order
(own_lnx ''; transport passed in_batch fabprep exec -- $MPIRUN -x "'FI_LNX_PROV_LINKS=shm+$TCP:eth0,eth1'" ./order)
export FI_LNX_PROV_LINKS="shm+$TCP:eth0,eth1"
transport flag in_batch fabprep exec -- $MPIRUN --mca opal_common_ofi_provider_include lnx ./order
EOF
    assert_line 'members: cm lnx misplaced=0 notices=1'
    assert_line 'links: cm lnx ring n=4 notices=1'
    assert_line 'unasked: cm lnx misplaced=0 notices=1'
    assert_line 'step: cm lnx misplaced=0 notices=0'
    assert_line 'script: cm tcp;ofi_rxm misplaced=0 notices=0'
    assert_line 'passed: cm tcp;ofi_rxm misplaced=0 notices=1'
    # Without an address table, which fabprep must not add, Open MPI cannot open lnx.
    assert_line_matches '^flag: ob1 .*misplaced=0 notices=[12]$'
}
