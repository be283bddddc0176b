#!/usr/bin/env bats
# Which libraries a command will load. The files are small ones built here; where the search order
# matters, the system's loader is the judge.
# shellcheck disable=SC2016 # $ORIGIN and the like are for the loader

load ../support/stack

# assert_loads EXPECTED PROGRAM [NAME=VALUE...]: fabprep and the loader both find that libfabric.
assert_loads() {
    local loaded
    loaded=$(env "${@:3}" LD_TRACE_LOADED_OBJECTS=1 "$2" | grep -oE '[^[:space:]]*libfabric[^ ]* \(' | head -n 1)
    assert_equal "$(realpath "${loaded% (}")" "$(realpath "$1/libfabric.so.1")"
    stack env "${@:3}" "$2"
    assert_json .libfabric.path "$(realpath "${loaded% (}")"
}

fabrics() { for folder; do library "$folder/libfabric.so.1.28.0"; done; }

@test "LD_PRELOAD beats RPATH, which beats LD_LIBRARY_PATH, which beats RUNPATH" {
    fabrics own path first
    program rpath own/libfabric.so.1 -Wl,--disable-new-dtags,-rpath,"$PWD/own"
    program runpath own/libfabric.so.1 -Wl,--enable-new-dtags,-rpath,"$PWD/own"
    assert_loads own ./rpath LD_LIBRARY_PATH="$PWD/path"
    assert_loads path ./runpath LD_LIBRARY_PATH="$PWD/path"
    assert_loads own ./runpath
    assert_loads first ./rpath LD_PRELOAD="$PWD/first/libfabric.so.1.28.0"
}

@test "RPATH serves indirect dependencies, unless they have a RUNPATH, and RUNPATH does not" {
    fabrics own path inner
    library own/libplain.so '' own/libfabric.so.1
    library own/libpicky.so '' own/libfabric.so.1 -Wl,--enable-new-dtags,-rpath,"$PWD/inner"
    program rpath own/libplain.so -Wl,--disable-new-dtags,-rpath,"$PWD/own"
    program runpath own/libplain.so -Wl,--enable-new-dtags,-rpath,"$PWD/own"
    program picky own/libpicky.so -Wl,--disable-new-dtags,-rpath,"$PWD/own"
    assert_loads own ./rpath LD_LIBRARY_PATH="$PWD/path"
    assert_loads path ./runpath LD_LIBRARY_PATH="$PWD/path"
    assert_loads inner ./picky
}

@test "ORIGIN is the real folder of a program, and LIB and PLATFORM are the loader's" {
    fabrics real/lib
    mkdir real/bin
    program real/bin/app real/lib/libfabric.so.1 -Wl,-rpath,'${ORIGIN}/../lib'
    ln -s real/bin/app link
    assert_loads real/lib ./link
    program app real/lib/libfabric.so.1 -Wl,-rpath,'$ORIGIN/x/$LIB/$PLATFORM'
    folder=$(LD_DEBUG=libs ./app 2>&1 | grep -o "[^:]*(RU*N*PATH from" | awk '{ print $1; exit }')
    fabrics "$folder"
    assert_loads "$folder" ./app
}

@test "LD_LIBRARY_PATH has empty, relative and absent entries, and files that do not fit" {
    fabrics . good foreign narrow
    printf '\363\0' | dd of=foreign/libfabric.so.1 bs=1 seek=18 conv=notrunc status=none
    printf '\1' | dd of=narrow/libfabric.so.1 bs=1 seek=4 conv=notrunc status=none
    program app good/libfabric.so.1
    assert_loads . ./app LD_LIBRARY_PATH=absent::good
    assert_loads good ./app 'LD_LIBRARY_PATH=foreign:narrow;good/:'
}

@test "a build for this CPU comes before the plain one" {
    fabrics lib lib/glibc-hwcaps/x86-64-v2
    program app lib/libfabric.so.1 -Wl,-rpath,"$PWD/lib"
    ldd app | grep -q glibc-hwcaps || skip "this loader has no such folder"
    assert_loads lib/glibc-hwcaps/x86-64-v2 ./app
}

@test "the system's cache comes last" {
    program app -lfabric
    assert_loads "$(dirname "$(ldd app | awk '/libfabric/ { print $3 }')")" ./app
    assert_json '.libfabric.version' "$(pkg-config --modversion libfabric)"
}

@test "MPI is found as an indirect dependency, in a cycle, and without section headers" {
    library lib/libmpi.so.12.5.2
    library lib/libb.so '' lib/libmpi.so.12
    library lib/liba.so '' lib/libb.so
    library lib/libb.so '' lib/liba.so lib/libmpi.so.12
    program app lib/liba.so -Wl,--disable-new-dtags,-rpath,"$PWD/lib"
    for file in app lib/lib?.so; do
        dd if=/dev/zero of="$file" bs=1 seek=40 count=8 conv=notrunc status=none
        dd if=/dev/zero of="$file" bs=1 seek=60 count=4 conv=notrunc status=none
    done
    ./app
    stack ./app
    assert_json '[.kind, .mpi, .libmpi.version]' '["dynamic","mpich","4.3.2"]'
}

@test "each MPI is told from the others, with its version" {
    while IFS='|' read -r path expected source; do
        library "$path" "$source" -Wl,--hash-style="$([[ $path == b/* ]] && echo sysv || echo gnu)"
        program app "$path" -Wl,-rpath,"$PWD/${path%/*}"
        stack ./app
        assert_json '"\(.mpi) \(.libmpi.version)"' "$expected"
    done <<'EOF'
a/libmpi.so.40.30.6|openmpi 4.1.6|
b/libmpi.so.40.40.7|openmpi 5.0.10|const char ompi_version_string[] = "5.0.10";
c/libmpich.so.12.2.2|mpich 4.0.2|
d/libmpi.so.0.0.0|mpich null|const char text[] = "MPICH Version: %s";
e/libmpi.so.12.0.0|intel-mpi 2019.7|const char text[] = "Intel(R) MPI Library 2019 Update 7 for Linux* OS";
f/libmpi.so.12.1.1|mvapich 2.3.7|const char text[] = "MVAPICH2 Version: %s", MPII_Version_string[] = "2.3.7";
cray/pe/mpich/8.1.28/lib/libmpi_gnu_123.so.12|cray-mpich 8.1.28|
g/libmpi_abi.so.1|other null|
h/libmpiseq.so.5|unknown null|int MPI_Init;
EOF
}

@test "libfabric's version and providers show" {
    library lib/libcxi.so.1
    library lib/libuuid.so.1
    library lib/libfabric.so.1.21.1 'const char text[] = "FI_OPX_UUID";' lib/libcxi.so.1 lib/libuuid.so.1
    library lib/libfabric/libefa-fi.so
    program app lib/libfabric.so.1 -Wl,--disable-new-dtags,-rpath,"$PWD/lib"
    stack ./app
    assert_json .libfabric.version 1.18.1
    assert_traits 'fi-cxi fi-efa fi-opx'
}

@test "Open MPI's components count only if they load, and OPAL_PREFIX moves them" {
    fabrics fabric
    library ompi/lib/libmpi.so.40.30.4
    library ompi/lib/openmpi/mca_mtl_ofi.so '' fabric/libfabric.so.1 -Wl,-rpath,"$PWD/fabric"
    library gone/libabsent.so.1
    library ompi/lib/openmpi/mca_pml_ucx.so '' gone/libabsent.so.1
    library moved/lib/openmpi/mca_btl_openib.so
    program app ompi/lib/libmpi.so.40 -Wl,-rpath,"$PWD/ompi/lib"
    stack ./app
    assert_json '[.libfabric.version, .missing // []]' '["2.2.0",[]]'
    assert_traits 'fi-lnx mtl-ofi ofi pmix'
    OPAL_PREFIX=$PWD/moved stack ./app
    assert_traits 'btl-openib pmix'
    OMPI_MCA_mca_base_component_path=moved/lib/openmpi:SYSTEM_DEFAULT stack ./app
    assert_traits 'btl-openib fi-lnx mtl-ofi ofi pmix'
}

@test "MCA parameters are read from the installation, the user, named files and mpirun" {
    library ompi/lib/libmpi.so.40.30.4
    program app ompi/lib/libmpi.so.40 -Wl,-rpath,"$PWD/ompi/lib"
    mkdir -p ompi/etc home/.openmpi
    echo 'mtl = ^ofi' >ompi/etc/openmpi-mca-params.conf
    printf 'btl_tcp_if_include = eth0\r\n' >home/.openmpi/mca-params.conf
    echo 'pml = ob1' >named
    echo '--mca pml cm' >tune
    stack mpirun --tune tune --mca btl self ./app
    assert_json .system_settings '{"OMPI_MCA_mtl":"^ofi"}'
    assert_json .user_settings '{"OMPI_MCA_btl_tcp_if_include":"eth0"}'
    assert_json .launcher_settings '{"OMPI_MCA_pml":"cm","OMPI_MCA_btl":"self"}'
    OMPI_MCA_mca_base_param_files=named stack ./app
    assert_json '[.user_settings, (.system_settings | length)]' '[{"OMPI_MCA_pml":"ob1"},0]'
}

@test "a launcher stands in for a script, and not for a program with an MPI of its own" {
    mpich_program
    library ompi/lib/libmpi.so.40.40.3
    mkdir ompi/bin
    program ompi/bin/prted
    ln -s prted ompi/bin/mpirun
    printf '#!/bin/sh\n' >script
    echo '-n 2 numactl -l ./app' >appfile
    PATH=$PWD/ompi/bin:$PATH
    stack mpirun -n 2 ./script
    assert_json '[.kind, .mpi, .libmpi.version]' '["opaque","openmpi","5.0.3"]'
    stack prted --prtemca ess slurm
    assert_json '[.is_daemon, .mpi]' '[true,"openmpi"]'
    stack mpirun --app appfile
    assert_json '[.mpi, .launcher_mpi, .launcher_version]' '["mpich","openmpi","5.0.3"]'
    assert_traits 'binds-itself pmi1'
    stack mpirun -n 2 apptainer exec image.sif ./app
    assert_json '[.kind, .mpi]' '["container","unknown"]'
}

@test "programs of one step share only what holds for all" {
    mpich_program
    cp app perf
    stack list $'0 ./app\n1-3 nice ./perf stat x\n'
    assert_json '[.mpi, .libmpi.version]' '["mpich","4.2.1"]'
    assert_traits pmi1
    stack list $'0 ./app\n1 true\n'
    assert_json .mpi unknown
    assert_traits mixed
    stack true $'0 ./app\n'
    assert_json .mpi unknown
}

@test "an older libpmix that comes before the MPI's own is a shadow" {
    # https://github.com/openpmix/prrte/issues/2332
    library old/libpmix.so.2.6.2
    library pmix/libpmix.so.2.13.8
    library ompi/libmpi.so.40.40.7 '' pmix/libpmix.so.2 -Wl,--enable-new-dtags,-rpath,"$PWD/pmix"
    program app ompi/libmpi.so.40 -Wl,-rpath,"$PWD/ompi"
    LD_LIBRARY_PATH=$PWD/old stack ./app
    assert_json '.shadows | map([.name, .loaded.version, .meant.version, .older])' '[["libpmix","4.2","5.0.8",true]]'
    LD_LIBRARY_PATH=$PWD/pmix/../pmix stack ./app
    assert_json '.shadows | length' 0
}

@test "a library that exports PMI_Init before Slurm's libpmi is a shadow" {
    # https://github.com/pmodels/mpich/issues/6924
    library lib/libslurm_pmi.so
    library lib/libpmi.so.0 'int PMI_Init;' lib/libslurm_pmi.so
    library lib/liblct.so 'int PMI_Init;'
    library lib/libmpi.so.12.4.1 '' lib/libpmi.so.0
    program app lib/liblct.so lib/libmpi.so.12 -Wl,--disable-new-dtags,-rpath,"$PWD/lib"
    stack ./app
    assert_json '.shadows | map([.name, .loaded.path])' "[[\"PMI_Init\",\"$PWD/lib/liblct.so\"]]"
    assert_traits 'pmi1 slurm-pmi'
}

@test "a library that is not found is listed" {
    library lib/libsolver.so.3
    program app lib/libsolver.so.3
    stack ./app
    assert_json .missing '["libsolver.so.3"]'
}

@test "odd programs have no stack, and nothing is run or waited for" {
    mpich_program
    printf '#!/bin/sh\ntouch ran\n' >script
    head -c 2000 app >truncated
    cp app foreign
    printf '\363\0' | dd of=foreign bs=1 seek=18 conv=notrunc status=none
    program static -static
    : >empty
    truncate -s 4G huge
    mkfifo fifo
    chmod +x script truncated empty huge fifo
    for name in script truncated foreign static empty huge; do
        stack "./$name"
        assert_json '[.kind, .mpi]' '["opaque","unknown"]'
    done
    for name in ./fifo ./mpich ./absent; do
        stack "$name"
        assert_json '[.kind, .mpi]' '["missing","unknown"]'
    done
    mkdir pipes
    mkfifo pipes/libmpi.so.12
    stack env LD_LIBRARY_PATH=pipes ./app
    assert_json .mpi mpich
    stack env LD_PRELOAD="$PWD/mpich/lib/libmpi.so.12" bash script
    assert_json .mpi unknown
    [ ! -e ran ]
}

@test "the host's files say nothing about a container" {
    mpich_program
    SLURM_CONTAINER=/bundle stack ./app
    assert_json '[.kind, .mpi]' '["container","unknown"]'
    SLURM_SPANK__SLURM_SPANK_OPTION_pyxis_container_image=debian stack ./app
    assert_json '[.kind, .mpi]' '["container","unknown"]'
}

@test "many libraries on a long search path take fewer than twice the loader's system calls" {
    needs strace
    calls() { strace -o trace "$@" >/dev/null && wc -l <trace; }
    for i in $(seq 20); do
        library "lib$i/libpart$i.so"
        folders+=$PWD/lib$i:$PWD/absent$i:
    done
    program app lib*/libpart*.so
    program plain
    export LD_LIBRARY_PATH=${folders%:} ASAN_OPTIONS=detect_leaks=0
    ours=$(($(calls fabprep plan -- ./app) - $(calls fabprep plan -- ./plain)))
    loader=$(($(calls ./app) - $(calls ./plain)))
    ((ours > 20 && ours < 2 * loader)) || fail "$ours calls, and the loader makes $loader"
}

# site_sets NAME COMMAND...: whether the plan for the command has the site's value of the variable.
site_sets() {
    echo "{\"env\": {\"$1\": \"sites\"}}" >site.json
    timeout 60 fabprep plan --config site.json -- "${@:2}" >plan.out 2>&1 || [ $? = 1 ] || fail "$(cat plan.out)"
    grep -q "$1=sites" plan.out
}
site_yields() { ! site_sets "$@" || fail "the site's $1 beats a file"; }

@test "ucx.conf is read from each of its places, and the later place wins" {
    library ucx/lib/libucs.so.0 "const char *a = \"../etc/ucx/ucx.conf\", *b = \"$PWD/sysconf/ucx\";"
    library ucx/lib/libucp.so.0
    program app ucx/lib/libucp.so.0 -Wl,-rpath,"$PWD/ucx/lib"
    for folder in sysconf/ucx ucx/etc/ucx home named .; do
        mkdir -p $folder
        echo "UCX_NET_DEVICES=$folder" >$folder/ucx.conf
        UCX_CONFIG_DIR=named stack ./app
        assert_json .user_settings.UCX_NET_DEVICES $folder
    done
    stack env -C ucx UCX_CONFIG_DIR=../named ../app
    assert_json .user_settings.UCX_NET_DEVICES named
}

@test "libfabric.conf is read from the library's own sysconfdir, from 1.18 on" {
    mkdir conf
    printf 'FI_PROVIDER=^udp\r\nFI_PROVIDER=tcp\n' >conf/libfabric.conf
    library new/libfabric.so.1.28.0 "const char *path = \"$PWD/conf/libfabric.conf\";"
    library old/libfabric.so.1.18.0 "const char *path = \"$PWD/conf/libfabric.conf\";"
    program app new/libfabric.so.1
    LD_LIBRARY_PATH=new stack ./app
    assert_json .user_settings.FI_PROVIDER ^udp
    LD_LIBRARY_PATH=old site_sets FI_PROVIDER ./app
    LD_LIBRARY_PATH=new site_yields FI_PROVIDER python3 app.py
}

@test "NCCL's and RCCL's files are read, and NCCL_CONF_FILE replaces the user's from 2.23 on" {
    mkdir home
    for name in home/.nccl home/.rccl named; do echo "NCCL_SOCKET_IFNAME=$name" >$name.conf; done
    library new/libnccl.so.2.27.3
    library old/libnccl.so.2.18.1
    library amd/librccl.so.1
    program app new/libnccl.so.2
    program amd/app amd/librccl.so.1
    LD_LIBRARY_PATH=new stack ./app
    assert_json .user_settings.NCCL_SOCKET_IFNAME home/.nccl
    LD_LIBRARY_PATH=amd stack amd/app
    assert_json .user_settings.NCCL_SOCKET_IFNAME home/.rccl
    export NCCL_CONF_FILE=named.conf
    LD_LIBRARY_PATH=new stack ./app
    assert_json .user_settings.NCCL_SOCKET_IFNAME named
    LD_LIBRARY_PATH=old stack ./app
    assert_json .user_settings.NCCL_SOCKET_IFNAME home/.nccl
}

@test "the files count for a script, for no program at all, and where a script points at them" {
    mkdir -p home/.openmpi home/case
    site_sets NCCL_ALGO python3 train.py
    echo NCCL_ALGO=Ring >home/.nccl.conf
    site_yields NCCL_ALGO python3 train.py
    site_yields NCCL_ALGO
    echo 'btl_tcp_if_include = eth0' >home/.openmpi/mca-params.conf
    site_yields OMPI_MCA_btl_tcp_if_exclude python3 app.py
    echo UCX_TLS=tcp >home/case/ucx.conf
    site_sets UCX_TLS sh -c ./app
    site_yields UCX_TLS sh -c 'cd ~/case && ./app'
    site_yields UCX_TLS sh -c 'export UCX_CONFIG_DIR="$HOME/case"; ./app'
}

@test "a FIFO, a folder or a huge file in the place of a library's file does no harm" {
    mkdir -p home/ucx.conf
    mkfifo home/.nccl.conf
    echo UCX_TLS=tcp >ucx.conf
    truncate -s 20G ucx.conf
    site_yields UCX_TLS python3 app.py
    NCCL_CONF_FILE=/dev/zero site_sets NCCL_ALGO python3 app.py
}

@test "wrappers behind mpirun are read as far as they can be" {
    library ompi/lib/libmpi.so.40.40.3
    mkdir ompi/bin
    program ompi/bin/mpirun
    program app ompi/lib/libmpi.so.40 -Wl,-rpath,"$PWD/ompi/lib"
    # behind TEXT: the stack of a wrapper with that text, as [its lists, its choices, unseen].
    behind() {
        printf '%s\n' "$@" >wrapper
        chmod +x wrapper
        stack ompi/bin/mpirun ./wrapper ./app
        output=$(jq -c '[.script_variables // [], .script_settings // {}, .unseen]' <<<"$output")
    }
    behind '#!/bin/sh' '# btl_tcp_if_include' 'exec taskset -c "$R" "$@"'
    assert_output '[[],{},null]'
    echo 'export OMPI_MCA_btl_tcp_if_"include"=eth0 OMPI_MCA_pml=cm' >sourced
    behind '#!/usr/bin/env bash' '. ./sourced' './app'
    assert_output '[["OMPI_MCA_btl_tcp_if_include"],{"OMPI_MCA_pml":"cm"},null]'
    behind '#!/bin/sh' 'module load net' '"$@"'
    assert_output '[[],{},"./wrapper"]'
    behind '#!/bin/sh' './wrapper'
    assert_output '[[],{},"./wrapper"]'
    behind '#!/usr/bin/python3' 'from mpi4py import MPI'
    assert_output '[[],{},null]'
    behind '#!/usr/bin/python3' 'os.execvp(argv[1], argv[1:])'
    assert_output '[[],{},"./wrapper"]'
}
