#!/usr/bin/env bats
# Other processors and older libraries than this machine has.
# shellcheck disable=SC2016 # the builder's shell expands its script

load ../support/ship

@test "the core compiles and the plugin links for aarch64, without a warning" {
    needs aarch64-linux-gnu-gcc
    # Only the dependencies' headers are borrowed from this machine; libc's are the target's.
    mkdir include
    cp -r /usr/include/{hwloc.h,hwloc,json-c,libelf.h,gelf.h,elfutils,rdma,slurm} include/
    cp -r /usr/include/*/hwloc include/
    as_builder '"$FP_SOURCE/configure" --host=aarch64-linux-gnu --enable-werror CFLAGS=-O1 \
            CPPFLAGS="-idirafter $WORK/include" JSON_CFLAGS="-isystem $WORK/include/json-c" \
            {HWLOC,ELF,FABRIC}_CFLAGS=" " {HWLOC,JSON,ELF}_LIBS=" "
        make built-sources && make libcore.la spank/fabprep.la'
    run bash -c 'readelf -h .libs/libcore.a spank/.libs/fabprep.so | sed -n "s/ *Machine: *//p" | sort -u'
    assert_output AArch64
}

@test "everything builds with gcc 8.5, glibc 2.28, hwloc 2.0 and json-c 0.13, without a warning, and runs a job" {
    [ "$(uname -m)" = x86_64 ] || skip "the old compiler is for x86-64"
    needs_conda
    ln -s "$(provide old-headers)" old
    ln -s "$(provide old-compiler)" toolchain
    # These are borrowed from this machine, without its libc.
    mkdir borrowed
    cp -r /usr/include/{libelf.h,gelf.h,elfutils,rdma,slurm} borrowed/
    cp "$(gcc -print-file-name=libelf.so)" borrowed/
    # conda-forge has no hwloc 2.2, so this is the next older one, with the one name that 2.1 changed.
    as_builder 'flags="-isystem $WORK/old/include -isystem $WORK/old/include/json-c"
        flags+=" -DHWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED=HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM"
        libraries="-L$WORK/old/lib"
        "$FP_SOURCE/configure" --prefix="$WORK/prefix" --enable-werror --without-musl CC="$WORK/toolchain/bin/x86_64-conda-linux-gnu-gcc" \
            CFLAGS=-O2 CPPFLAGS="-idirafter $WORK/borrowed" LDFLAGS="-Wl,-rpath,$WORK/old/lib,--allow-shlib-undefined" \
            {HWLOC,JSON}_CFLAGS="$flags" {ELF,FABRIC}_CFLAGS=" " ELF_LIBS="-L$WORK/borrowed -lelf" \
            HWLOC_LIBS="$libraries -lhwloc" JSON_LIBS="$libraries -ljson-c"
        make -k -s install >/dev/null'
    run readelf -p .comment prefix/lib/slurm/fabprep.so
    assert_contains ') 8.5.0'
    newest=$(readelf -V prefix/{bin,libexec/fabprep}/* prefix/lib/slurm/fabprep.so | grep -o 'GLIBC_2[0-9.]*' | sort -V | tail -n 1)
    assert_match "$newest" '^GLIBC_2\.(1[0-9]|2[0-8])$'
    run ldd prefix/bin/fabprep
    assert_count 2 "lib(hwloc|json-c)\.so.* => $WORK/old/"
    run prefix/bin/fabprep plan --json --ranks 1 --sysroot "$(make_sysroot opa:hfi1_0)"
    assert_success
    assert_json '[.env[].name] | index("OMPI_MCA_orte_precondition_transports") != null' true
    assert_runs_a_job "$WORK/prefix"
    if is_full; then as_builder 'make check CLI_TESTS='; fi
}
