#!/usr/bin/env bats
# Which MPI a program loads inside a container's image. Images and runtimes are made up.
# shellcheck disable=SC2016 # the image's shell expands these

load ../support/stack

# A root folder whose /opt/bin/app finds MPICH only through the image's variables and a link.
make_root() {
    library root/opt/mpich-4/lib/libmpi.so.12.4.1
    library host/libmpi.so.12.5.0
    mkdir -p root/{opt/bin,etc,.singularity.d/env} tools
    ln -s /opt/mpich-4 root/opt/mpi
    program root/opt/bin/app root/opt/mpich-4/lib/libmpi.so.12
    printf '%s\n' 'export PATH="/opt/bin:$PATH"' 'export LD_LIBRARY_PATH=/opt/mpi/lib:$LD_LIBRARY_PATH' \
        >root/.singularity.d/env/90-environment.sh
    printf '%s\n' PATH=/opt/bin LD_LIBRARY_PATH=/opt/mpi/lib >root/etc/environment
    cp /bin/true tools/apptainer
    PATH=$PWD/tools:$PATH
}

pack() {
    needs mksquashfs
    grep -q libsquashfs.so "$FABPREP" || skip "built without libsquashfs"
    mksquashfs root "$1" -quiet -no-progress -noappend "${@:2}"
}

@test "a program is read within its folder, with the image's variables and the user's mounts" {
    make_root
    assert_seen mpich apptainer exec root app
    assert_json .libmpi.path /opt/mpich-4/lib/libmpi.so.12.4.1
    LD_LIBRARY_PATH=$PWD/host assert_seen mpich apptainer -q exec --nv -e root/ /opt/bin/app in
    assert_json .libmpi.path /opt/mpich-4/lib/libmpi.so.12.4.1
    assert_seen mpich apptainer exec -B "$PWD/host:/opt/mpich-4/lib:ro" root app
    assert_match "$(jq -r .libmpi.path <<<"$output")" 'libmpi.so.12.5.0$'
    APPTAINER_BIND=$PWD/host:/host APPTAINERENV_LD_LIBRARY_PATH=/host assert_seen mpich apptainer exec root app
    assert_match "$(jq -r .libmpi.path <<<"$output")" 'libmpi.so.12.5.0$'
}

@test "tasks that each mount a folder of their own are a farm" {
    make_root
    assert_seen mpich sh -c 'apptainer exec -B case:/data root app /data/in'
    assert_seen farm sh -c 'apptainer exec -B "case$SLURM_PROCID:/data" root app /data/in'
}

@test "pyxis and Enroot read a squashfs file of any compression" {
    make_root
    cp /bin/true tools/enroot
    local method
    for method in gzip zstd xz lz4; do
        pack image.sqsh -comp "$method"
        PYXIS_CONTAINER_IMAGE=./image.sqsh assert_seen mpich app
    done
    assert_seen mpich enroot start image.sqsh app
    PYXIS_CONTAINER_IMAGE=./image.sqsh PYXIS_CONTAINER_MOUNTS=$PWD/host:/opt/mpich-4/lib assert_seen mpich app
    assert_match "$(jq -r .libmpi.path <<<"$output")" 'libmpi.so.12.5.0$'
}

@test "a registry's name and a broken image are unknown, and get no notice" {
    make_root
    pack image.sqsh
    head -c 2000 image.sqsh >cut.sif
    echo text >text.sif
    local image
    for image in docker://ubuntu:24.04 cut.sif text.sif missing.sif; do
        assert_seen nothing apptainer exec "$image" app
        run grep -E '^(warning|error) ' plan.out
        assert_output ''
    done
    PYXIS_CONTAINER_IMAGE=vendor/solver:1 assert_seen nothing app
}

@test "keys and settings are passed into a clean environment, unless the user passes others" {
    make_root
    run fabprep plan -- apptainer exec root app
    refute_contains APPTAINERENV_
    run fabprep plan --ranks 2 -- apptainer exec --containall --env FI_OPX_UUID=0123 root app
    assert_line_matches '^  APPTAINERENV_FI_PSM2_UUID=[-0-9a-f]{36}$'
    assert_line '  APPTAINERENV_MPIR_CVAR_NOLOCAL=1'
    refute_contains APPTAINERENV_FI_OPX_UUID
    run fabprep plan --ranks 2 -- apptainer exec --containall -B /dev/shm root app
    refute_contains MPIR_CVAR_NOLOCAL
}

@test "an image without the cards' libraries is reported on several nodes" {
    make_root
    local cards
    cards=$(make_sysroot ib:mlx5_0)
    run fabprep plan --sysroot "$cards" --nodes 2 -- apptainer exec root app
    assert_contains 'warning [container-misses-fabric]'
    run fabprep plan --sysroot "$cards" --nodes 1 -- apptainer exec root app
    refute_contains container-misses-fabric
    library root/opt/mpich-4/lib/libibverbs.so.1
    run fabprep plan --sysroot "$cards" --nodes 2 -- apptainer exec root app
    refute_contains container-misses-fabric
}
