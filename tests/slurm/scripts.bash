# For tests of task prologs and wrappers.
# shellcheck shell=bash

# script NAME LINE...: writes a shell script into $WORK.
script() {
    printf '%s\n' '#!/bin/sh' "${@:2}" >"$WORK/$1"
    chmod 755 "$WORK/$1"
}
