# Launch faults that the rules prevent, each shown first under --fabprep=off.
# shellcheck disable=SC2016 # the cluster's shell expands these
load ../support/slurm
load transport

@test "Omni-Path: a singleton, and mpirun in sbatch, get the key that Open MPI 5 needs" {
    needs_release debian13
    run on_cluster --mpi openmpi --cards opa:hfi1_0 --env PSM2_DEVICES=self,shm <<'EOF'
for command in ./ring 'mpirun -n 2 ./ring'; do
    batch -n2 -N1 --fabprep=off --wrap "$command" >off.out && exit 1
    grep -a -o -m1 'Error obtaining unique transport key from PMIX' off.out
    batch -n2 -N1 --wrap "$command"
done
EOF
    assert_success
    local fault='Error obtaining unique transport key from PMIX'
    assert_output "$fault"$'\nring n=1\n'"$fault"$'\nring n=2'
}

@test "provider= reaches libfabric past the distribution's defaults and the user's variables" {
    write_transport_helper
    run on_cluster --mpi openmpi <<'EOF'
. ./transport.bash
transport plain srun -N2 ./ring
FI_PROVIDER=udp OMPI_MCA_pml=ob1 transport forced srun -N2 --fabprep=provider=tcp ./ring
EOF
    assert_success
    assert_line 'plain: ob1 ring n=2 notices=0'
    assert_line_matches '^forced: cm tcp(;ofi_rxm)? ring n=2 notices=0$'
}

@test "26 veths overflow the PMI line of MPICH 4.2, and a short device list cures it" {
    needs_release debian13
    run on_cluster --mpi mpich --node-setup 'for i in $(seq 26); do
        ip link add veth$i type veth peer name peer$i; ip addr add 10.9${NODE#n}.$i.1/24 dev veth$i
        ip link set veth$i up; ip link set peer$i up; done' <<'EOF'
timeout 5 srun -N2 --mpi=pmi2 --fabprep=off ./ring >off.out 2>&1 && exit 1
grep -o -m1 -E "value not properly terminated|request not begin with 'cmd='" off.out >/dev/null
scancel --me
srun -N2 ./ring
EOF
    assert_success
    assert_output 'ring n=2'
}

@test "F25: a low soft limit on locked memory rises to the hard one, on RDMA fabrics only" {
    run on_cluster --cards-n1 ib:mlx5_0 <<'EOF'
ulimit -S -l 64
show='echo $(ulimit -S -l) $(ulimit -H -l)'
srun -Q -w n1 --fabprep=off bash -c "$show" | cut -d' ' -f1
srun -Q -w n2 bash -c "$show" | cut -d' ' -f1
srun -Q -w n1 --propagate=MEMLOCK bash -c "$show" | cut -d' ' -f1
{ srun -Q -w n1 bash -c "$show"; batch -w n1 --wrap "bash -c '$show'"; } |
    while read -r soft hard; do [ "$soft" = "$hard" ] && [ "$hard" != 64 ] && echo raised; done
EOF
    assert_success
    assert_output $'64\n64\n64\nraised\nraised'
}

@test "F25: also where Slurm does not propagate it, and a low hard limit is named once" {
    run on_cluster --mpi mpich --cards ib:mlx5_0 --slurm-conf PropagateResourceLimitsExcept=MEMLOCK \
        --node-setup 'prlimit --pid $PPID --memlock=65536:524288' <<'EOF'
srun -Q -w n1 --fabprep=off bash -c 'ulimit -l'
srun -Q -w n1 bash -c 'ulimit -l'
srun -Q -w n1 -n2 ./ring
EOF
    assert_success
    assert_line 64
    assert_line 512
    assert_count 1 '^fabprep: .*524288 bytes.*LimitMEMLOCK.*PropagateResourceLimitsExcept'
}

@test "F10: mpirun as a step's program is named" {
    only_on debian13
    run on_cluster --mpi mpich <<'EOF'
srun -n1 mpirun --version | grep -c HYDRA
EOF
    assert_count 1 '^fabprep: .*second launcher'
}

@test "F20: on Slingshot mpirun starts the first node's ranks inside a step" {
    run on_cluster --mpi openmpi --cards cxi:cxi0 <<'EOF'
for mode in off on; do
    batch -N2 --fabprep=$mode --wrap "mpirun -n 2 --map-by node sh -c 'ps -o comm= -p \$PPID'" | sort | xargs
done
EOF
    assert_success
    assert_line_matches '^(mpirun|prterun|orterun)[^ ]* (orted|prted)$|^prted prterun$'
    assert_line_matches '^(orted orted|prted prted)$'
}

@test "MPICH's own PMI-2 client is taken back" {
    needs_release debian13
    run on_cluster --mpi mpich --env MPIR_CVAR_PMI_VERSION=2 <<'EOF'
timeout 5 srun -N2 --mpi=pmi2 --fabprep=off ./ring >off.out 2>&1 && exit 1
scancel --me
srun -N2 ./ring
EOF
    assert_success
    assert_line 'ring n=2'
    assert_count 1 '^fabprep: .*MPIR_CVAR_PMI_VERSION'
}

@test "EFA: 192 ranks on libfabric 1.17 get a larger table, and not on Ethernet" {
    needs_release debian12
    local ring
    ring=$(mpi_program openmpi)
    run in_release "$FABPREP" plan --json --sysroot "$(make_sysroot efa:efa_0)" --ranks 192 -- "$ring"
    assert_json '.env[] | select(.name == "FI_EFA_SHM_AV_SIZE") | [.value, (.why | contains("128 ranks"))]' '["256",true]'
    run in_release "$FABPREP" plan --json --sysroot "$(make_sysroot ether:eth0)" --ranks 192 -- "$ring"
    assert_success
    refute_contains FI_EFA
}

@test "F05: another MPI's mpirun is named" {
    only_on debian13
    run on_cluster --mpi mpich <<'EOF'
batch -N1 -n2 --wrap 'fabprep exec -- mpirun.openmpi -n 2 ./ring'
EOF
    assert_count 2 '^ring n=1$'
    assert_count 1 '^fabprep: .*ring is built with mpich, but .* belongs to openmpi'
}

@test "F07: a PMIx without munge is not asked for it" {
    only_on debian13
    needs_conda
    # This Slurm's PMIx does not ask for munge, so env stands in for one that does.
    run on_cluster --mpi openmpi-5.0.8 <<'EOF'
for mode in off on; do
    echo "$mode: $(srun -N1 -n2 --mpi=pmix --fabprep=$mode env PMIX_SECURITY_MODE=munge,native ./ring 2>&1 |
        grep -a -o -E 'Component: +munge|^ring.*' | sort -u | xargs)"
done
EOF
    assert_success
    assert_output $'off: Component: munge ring n=2\non: ring n=2'
}

@test "F09: steps that lose the environment are explained" {
    only_on debian13
    run on_cluster --mpi openmpi <<'EOF'
batch -N1 --export=NONE --wrap "$FABPREP doctor --json -- /usr/bin/mpirun.openmpi ./ring"
EOF
    assert_json '.findings[] | select(.id == "launcher-export-none") | .fix' 'Before mpirun: export SLURM_EXPORT_ENV=ALL'
}

@test "F17: an MPI that cannot drive Omni-Path is named once" {
    only_on debian13
    run on_cluster --mpi mpich --cards opa:hfi1_0 <<'EOF'
srun -N2 -n4 ./ring
EOF
    assert_success
    assert_line 'ring n=4'
    assert_count 1 '^fabprep: .*neither PSM2'
}

@test "an older libfabric in front of the MPI's own is named" {
    needs_release debian13
    needs_conda
    run on_cluster --mpi openmpi --env "OLDER=$(provide libfabric-1.22)/lib/libfabric.so.1" <<'EOF'
mkdir older && ln -s "$OLDER" older/
LD_LIBRARY_PATH=$PWD/older fabprep doctor --json -- ./ring
EOF
    assert_json '.findings[] | select(.id == "shadowed-libfabric-older") | .message | test("1[.]22.* instead of .*2[.]1")' true
}

@test "Intel MPI's empty PMI library is taken back" {
    only_on debian13
    needs_conda
    run on_cluster --mpi intel-mpi --env I_MPI_PMI_LIBRARY= <<'EOF'
timeout 10 srun -N2 --mpi=pmi2 --fabprep=off ./ring >off.out 2>&1 && exit 1
srun -N2 ./ring
EOF
    assert_success
    assert_line 'ring n=2'
    assert_count 1 '^fabprep: .*I_MPI_PMI_LIBRARY'
}
