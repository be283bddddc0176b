#!/usr/bin/env bats
# What the installed files link, export and are hardened with, as each release's compiler made them.

load ../support/slurm

needed() { readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'; }
exported() { nm -D --defined-only --format=just-symbols "$1" | sed 's/@.*//' | LC_ALL=C sort -u; }

binaries() {
    find "$FP_PREFIX" -type f -perm -u+x -exec file -N {} + | sed -n 's/: ELF .*//p'
}

@test "the plugin links libc alone" {
    run needed "$FP_PLUGIN"
    assert_equal "$(grep -v '^ld-linux' <<<"$output")" libc.so.6
}

@test "the plugin exports only SPANK's symbols, and no hook that could drain a node from a job script" {
    run exported "$FP_PLUGIN"
    assert_line slurm_spank_task_init
    assert_equal "$(grep -vxE 'plugin_(name|type|version)|spank_plugin_version|slurm_spank_[a-z_]+' <<<"$output")" ""
    refute_line_matches 'job_(prolog|epilog)'
}

@test "the library exports exactly what its header declares" {
    declared=$(grep -v '^ *[/*]' "$FP_PREFIX/include/fabprep.h" | grep -oP '\bfabprep_\w+(?=\()' | LC_ALL=C sort)
    assert_equal "$(exported "$FP_PREFIX/lib/libfabprep.so" | grep -v ^FABPREP_)" "$declared"
}

@test "nothing links libfabric or libslurm" {
    for binary in $(binaries); do
        needed "$binary"
    done >libraries
    run cat libraries
    assert_line libc.so.6
    refute_line_matches 'fabric|slurm'
}

@test "every binary is position-independent, with full RELRO and a stack that cannot be executed" {
    run binaries
    assert_count 6 '/(fabprep|fabprep\.so|libfabprep\.so[.0-9]+|planner|probe|task-prolog)$'
    for binary in $(binaries); do
        run readelf --wide --file-header --program-headers --dynamic "$binary"
        echo "$binary"
        assert_line_matches 'Type: +DYN'
        assert_contains GNU_RELRO
        assert_contains BIND_NOW
        assert_line_matches 'GNU_STACK.* RW  '
        refute_line_matches 'TEXTREL|RPATH|RUNPATH'
    done
}

@test "the agent loads nothing, and has musl within it where the build had that" {
    local agent=$FP_PREFIX/libexec/fabprep/rank-agent
    run readelf --wide --program-headers --dynamic "$agent"
    refute_line_matches 'INTERP|NEEDED'
    run nm "$agent"
    assert_contains __stack_chk_fail
    if in_release sh -c 'command -v musl-gcc'; then
        refute_line_matches ' _dl_relocate_static_pie$'
    else
        assert_line_matches ' _dl_relocate_static_pie$'
    fi
}

@test "what handles users' text has stack protection and checked libc calls" {
    for binary in "$FP_PLUGIN" "$FABPREP" "$FP_PREFIX"/{lib/libfabprep.so,libexec/fabprep/{planner,task-prolog}}; do
        run nm "$binary"
        echo "$binary"
        assert_contains __stack_chk_fail
        assert_line_matches '__v?snprintf_chk'
    done
}
