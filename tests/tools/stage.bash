# Builds this checkout in the cache, incrementally. Source common.bash first.
# The sources are copied first. So the checkout stays clean, and need not be readable by the clusters' user.
# shellcheck shell=bash

FP_STAGE=$FP_CACHE/checkouts/$(md5sum <<<"$FP_CHECKOUT" | cut -c 1-8)
export FP_STAGE

# Copies by content and not by time, so that a changed file is always newer than its objects.
stage_source() {
    local source=$FP_STAGE/source stamp=$FP_STAGE/autoreconf.done
    mkdir -p "$source" "$FP_STAGE/logs"
    {
        flock 9
        # rsync reads .gitignore but for its "!" lines, which the includes stand in for.
        rsync -rlp --checksum --chmod=a+rX --delete-after --exclude=/.git --include='/build-aux/*.am' \
            --include='/tests/**.log' --filter=':- .gitignore' "$FP_CHECKOUT/" "$source/" || return
        if [ ! -e "$stamp" ] || [ ! -e "$source/configure" ] ||
            [ -n "$(find "$source" \( -name '*.am' -o -name '*.ac' \) -newer "$stamp")" ]; then
            say "Running autoreconf"
            quietly "$FP_STAGE/logs/autoreconf.log" in_root / env -C "$source" autoreconf -i && touch "$stamp"
        fi
    } 9>"$FP_STAGE/source.lock"
}

# build_in NAME RELEASE TARGETS CONFIGURE-ARG...: makes each in $FP_STAGE/NAME/build, for $FP_STAGE/NAME/prefix.
build_in() {
    local name=$1 targets=$3 folder=$FP_STAGE/$1 root target
    root=$("$FP_TOOLS/provide" "$2") || return
    shift 3
    mkdir -p "$folder/build"
    {
        flock 9
        if [ ! -e "$folder/build/Makefile" ] || [ "$FP_STAGE/source/configure" -nt "$folder/build/config.status" ] ||
            [ "$(cat "$folder/configured" 2>/dev/null)" != "$*" ]; then
            say "Configuring and building for $name"
            find "$folder/build" -mindepth 1 -delete
            quietly "$FP_STAGE/logs/$name-configure.log" in_root "$root" env -C "$folder/build" \
                "$FP_STAGE/source/configure" --prefix="$folder/prefix" "$@" || return
            echo "$*" >"$folder/configured"
        elif [ "$FP_STAGE/source/Makefile.in" -nt "$folder/build/Makefile" ]; then
            # The old Makefile would answer a deleted .am file by running automake, which a root folder lacks.
            quietly "$FP_STAGE/logs/$name-configure.log" in_root "$root" env -C "$folder/build" ./config.status Makefile || return
        fi
        for target in $targets; do
            quietly "$FP_STAGE/logs/$name-make.log" in_root "$root" make -s -C "$folder/build" -j"$(nproc)" "$target" || return
        done
    } 9>"$folder/lock"
}

# stage_release RELEASE: installs into $FP_STAGE/RELEASE/prefix.
stage_release() { build_in "$1" "$1" install --enable-werror; }
