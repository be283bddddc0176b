#!/usr/bin/env bats
# Each rank in a container of real Apptainer, which runs without privileges here.

load ../support/slurm

# with_image MPI: runs the script with that MPI's ring in the folder ./image, and with `ring LABEL SRUN-ARG...`.
# A SIF file is unpacked, since the cluster's user has no FUSE.
with_image() {
    needs_conda
    in_release "$FP_SOURCE/tests/tools/make-image" image "$(mpi_program "$1")"
    run on_cluster --timeout 240 --env "APPTAINER_BIN=$(provide apptainer)/bin" < <(
        cat - <<'EOF'
export PATH=$PATH:$APPTAINER_BIN APPTAINER_UNSQUASH=1 APPTAINER_QUIET=1
ring() { echo "$1: $({ srun -K "${@:2}" 2>&1 || true; } | tee "$1.out" | xargs -d '\n')"; }
EOF
        cat
    )
}

assert_one_world_in_containers() {
    with_image "$1" <<'EOF'
apptainer build --mksquashfs-args '-comp lz4' image.sif image
ring off -N2 --fabprep=off apptainer exec image ring
ring folder -N2 apptainer exec image ring
ring sif -N2 apptainer exec image.sif ring
ring one-node -N1 -n2 apptainer exec image ring
ring clean -N2 apptainer exec --cleanenv image ring
ring contained -N2 apptainer exec --containall image.sif ring
srun -N2 apptainer exec --containall image env | grep '^FI_PSM2_UUID=' | uniq -c
EOF
    assert_success
    refute_line_matches '^off: .*n=2'
    assert_count 5 '^[a-z-]+: ring n=2$'
    assert_line_matches '^ +2 FI_PSM2_UUID='
}

@test "Open MPI in Apptainer is one world, from a folder or a SIF file and in a clean environment" {
    assert_one_world_in_containers openmpi
}

@test "MPICH in Apptainer is one world, from a folder or a SIF file and in a clean environment" {
    assert_one_world_in_containers mpich
}

@test "ranks of one node that have the type still fail across their containers' borders, but not with fabprep" {
    only_on debian13
    in_release "$FP_SOURCE/tests/tools/make-image" open "$(mpi_program openmpi)"
    with_image mpich <<'EOF'
ring users -N1 -n2 --mpi=pmi2 --fabprep=off apptainer exec image ring
ring clean -N1 -n2 --mpi=pmi2 --fabprep=off apptainer exec --cleanenv image ring
ring mpich -N1 -n2 --mpi=pmi2 apptainer exec --containall image ring
ring open -N1 -n2 apptainer exec --containall open ring
ring farm -N1 -n2 --mpi=none sh -c 'apptainer exec --cleanenv image ring "$SLURM_PROCID"'
EOF
    assert_success
    assert_line_matches '^users: .*Permission denied'
    assert_line 'clean: ring n=1 ring n=1'
    assert_line 'mpich: ring n=2'
    assert_line 'open: ring n=2'
    assert_line 'farm: ring n=1 ring n=1'
}

# pyxis cannot be installed, so a plugin with its options stands in, and the task runs on the host.
@test "srun chooses the type for the program in a pyxis image, and none for a registry's name" {
    only_on debian13
    in_release "$FP_SOURCE/tests/tools/make-image" image "$(mpi_program mpich)"
    in_release mksquashfs image image.sqsh -quiet -no-progress -comp lz4
    in_release gcc -I"${FP_SLURM_PREFIX:-/usr}/include" -shared -fPIC -o pyxis.so "$FP_SOURCE/tests/programs/pyxis.c"
    mv image/opt/bin/ring .
    run on_cluster --plugstack "optional $FP_PLUGIN"$'\n'"required $WORK/pyxis.so" <<'EOF'
mounts=--container-mounts=$PWD:$PWD
srun -N2 --container-image=./image.sqsh "$mounts" "$PWD/ring"
srun -N2 --container-image vendor/solver:1 "$mounts" "$PWD/ring" | xargs
srun -N2 --container-image ./image.sqsh "$mounts" --fabprep=show "$PWD/ring" 2>&1 | grep Because
EOF
    assert_success
    assert_line 'ring n=2'
    assert_line 'ring n=1 ring n=1'
    assert_line_matches '^Because: image.sqsh runs ring, which loads MPICH'
}
