#!/usr/bin/env bats
# torch=on with real PyTorch, on nodes whose own names lead to a loopback address, as on Debian.

load ../support/slurm

on_nodes_with_torch() {
    needs_conda
    cp "$FP_CHECKOUT/tests/programs/allreduce.py" .
    # shellcheck disable=SC2016 # each node expands it
    local own_hosts='sed "s/^.* $NODE\$/127.0.1.1 $NODE/" /etc/hosts >/run/hosts-$NODE; mount --bind /run/hosts-$NODE /etc/hosts'
    run on_cluster --timeout 300 --node-setup "$own_hosts" --env "BIN=$(provide python)/bin" --env OMP_NUM_THREADS=1
}

@test "PyTorch finds no meeting point by itself, and with torch=on sums over two nodes" {
    only_on debian13
    on_nodes_with_torch <<'EOF'
if srun -N2 "$BIN/python" allreduce.py >plain 2>&1; then exit 1; fi
grep -q 'environment variable RANK expected' plain
srun -N2 -n3 -m cyclic --fabprep=torch=on "$BIN/python" allreduce.py 2>err | sort
EOF
    assert_success
    assert_output $'rank 0 local 0 sum 6\nrank 1 local 0 sum 6\nrank 2 local 1 sum 6'
}

@test "torchrun makes a world on each node by itself, and one with torch=on" {
    only_on debian12
    on_nodes_with_torch <<'EOF'
srun -N2 "$BIN/torchrun" --nproc-per-node 1 allreduce.py 2>err
srun -N2 --fabprep=torch=on "$BIN/torchrun" --nproc-per-node 2 allreduce.py 2>err | sort
EOF
    assert_success
    assert_output "$(printf 'rank %s local %s sum %s\n' 0 0 1 0 0 1 0 0 10 1 1 10 2 0 10 3 1 10)"
}

@test "two steps at once meet apart, and the user's port wins" {
    only_on debian13
    cat >job <<'EOF'
#!/bin/bash
srun -N2 -n2 --exact "$BIN/python" allreduce.py 2>err1 &
srun -N2 -n2 --exact "$BIN/python" allreduce.py 2>err2 &
wait
for step in 1 2; do srun -N2 -n2 printenv MASTER_PORT; done | sort -u | wc -l
MASTER_PORT=29500 srun -N1 -n1 printenv MASTER_PORT
EOF
    on_nodes_with_torch <<<'batch -N2 -n4 --fabprep=torch=on job'
    assert_success
    assert_sorted_output 'rank '{0,0,1,1}' local 0 sum 3' 2 29500
}

@test "torchrun meets through c10d too, and tasks that each ask for one node stay apart" {
    only_on debian12
    on_nodes_with_torch <<'EOF'
export FABPREP_OPTIONS=torch=on
srun -N2 "$BIN/torchrun" --rdzv_backend c10d --nproc_per_node 1 allreduce.py 2>err | sort
srun -N2 "$BIN/torchrun" --nnodes=1 allreduce.py 2>err
EOF
    assert_success
    assert_output "$(printf 'rank %s local 0 sum %s\n' 0 3 1 3 0 1 0 1)"
}
