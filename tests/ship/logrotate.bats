#!/usr/bin/env bats
# The installed logrotate file, on the log folder of docs/admin.md.

load ../support/ship

@test "logrotate moves the users' logs out of their reach, follows no link, and logging goes on" {
    needs logrotate
    echo '{"log": "/var/log/fabprep"}' >site.json
    run on_cluster --root --scratch --plugin-args "config=$WORK/site.json" <<'SCRIPT'
rotate() { logrotate --force --state "$WORK/state" "$FP_PREFIX/etc/logrotate.d/fabprep"; }
rotate
install -d -m 1733 /var/log/fabprep
echo kept >victim
as_user ln -s "$WORK/victim" /var/log/fabprep/7.log
for _ in 1 2; do as_user srun true && rotate; done
as_user srun true
cd /var/log
grep -c '"event":"step"' fabprep/5.log fabprep-old/*
stat -c '%U %a' fabprep-old
cat "$WORK/victim"
SCRIPT
    assert_success
    assert_sorted_output fabprep/5.log:1 fabprep-old/5.{1,2}.log:1 'root 700' kept
}
