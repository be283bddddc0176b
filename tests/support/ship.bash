# For tests that build fabprep as a site would: `load ../support/ship`.
# shellcheck shell=bash

# shellcheck source=tests/support/slurm.bash
. "$(dirname "${BASH_SOURCE[0]}")/slurm.bash"

# as_builder SCRIPT: runs it in $WORK, as a user who can write nowhere else. Shows the end of a failure.
# $BUILDER is another uid than that of games.
as_builder() {
    quietly "$LOGS/build.log" nice setpriv --reuid "${BUILDER:-games}" --regid games --clear-groups \
        env -i -C "$WORK" PATH=/usr/bin:/bin HOME=/nonexistent MAKEFLAGS="-j$(nproc)" \
        WORK="$WORK" FP_SOURCE="$FP_SOURCE" bash -euo pipefail -c "$1" 3>&-
}

# Leaves the tarball's files in $WORK/source.
unpack_tarball() {
    flock "$FP_BUILD/../lock" make -s -C "$FP_BUILD" dist >"$LOGS/dist.log" 2>&1 || fail "$(cat "$LOGS/dist.log")" || return
    mkdir "$WORK/source"
    flock "$FP_BUILD/../lock" tar -C "$WORK/source" --strip-components=1 \
        -xf "$FP_BUILD/fabprep-$(sed -n 's/^VERSION = //p' "$FP_BUILD/Makefile").tar.gz"
    chown -R games: "$WORK/source"
}

# assert_runs_a_job PREFIX: the fault shows without the plugin installed there, and not with it.
assert_runs_a_job() {
    run on_cluster --mpi mpich --plugstack "optional $1/lib/slurm/fabprep.so" <<'SCRIPT'
srun -N2 --fabprep=off ./ring
srun -N2 ./ring
SCRIPT
    assert_success
    assert_output $'ring n=1\nring n=1\nring n=2'
}
