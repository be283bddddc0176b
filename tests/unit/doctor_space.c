#include "suite.h"

#include "check/doctor.h"

#include <limits.h>

#define MIB (1LL << 20)

static const struct {
    const char *why, *folder;
    struct fp_space space;
    int ranks;
    const char *finding;
} spaces[] = {
    {"a container's default", "/dev/shm", {64 * MIB, 64 * MIB, false, true}, 2, ""},
    {"the same for many ranks",
     "/dev/shm",
     {64 * MIB, 64 * MIB, false, true},
     128,
     "error shared-memory-full"},
    {"no limit", "/dev/shm", {LLONG_MAX, LLONG_MAX, false, true}, 65536, ""},
    {"nearly full",
     "/dev/shm",
     {100 * MIB, 64000 * MIB, false, true},
     2,
     "warning shared-memory-full"},
    {"a small share that is ample", "/tmp", {9000 * MIB, 900000 * MIB, false, true}, 2, ""},
    {"full", "/tmp", {0, 900 * MIB, false, true}, 2, "error tmpdir-full"},
    {"no inode", "/tmp", {900 * MIB, 900 * MIB, true, true}, 2, "error tmpdir-full"},
    {"read-only",
     "/dev/shm",
     {64 * MIB, 64 * MIB, false, false},
     2,
     "error shared-memory-unusable"},
};

START_TEST(space_is_judged)
{
    struct fp_plan *plan = fp_plan_new(arena, &(struct fp_options){0}, 0);
    fp_check_space(spaces[_i].folder, &spaces[_i].space, spaces[_i].ranks, plan);
    const char *got = "";
    if (plan->finding_count)
        got = fp_format(arena, "%s %s", fp_severity_name(plan->findings->severity),
                        plan->findings->id);
    ck_assert_msg(strcmp(got, spaces[_i].finding) == 0, "%s: %s", spaces[_i].why, got);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, space_is_judged, spaces);
}
