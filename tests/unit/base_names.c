/* Lists of nodes, ids of jobs, and times. */
#include "suite.h"

#include "base/hostlist.h"
#include "base/moment.h"
#include "facts/job_name.h"

#include <stdlib.h>

#define NOW 1798113600 /* 2026-12-24 12:00 UTC */
#define HOUR 3600

static const char *const hostlists[][2] = {
    {"n2 n1 n2", "n1,n2"},
    {"n9 n10 n8 n12 login", "login,n[8-10,12]"},
    {"n009 n010 n011 n9", "n[9,009-011]"},
    {"r1n1 r1n2 r2n1 r1n3 r", "r,r1n[1-3],r2n1"},
    {"n n1 n2 n3", "n,n[1-3]"},
};

START_TEST(nodes_are_folded)
{
    struct fp_strings names = fp_split(arena, hostlists[_i][0], " ");
    ck_assert_str_eq(fp_hostlist(arena, &names), hostlists[_i][1]);
}
END_TEST

static const char *const jobs[][2] = {
    {"17", "17 -1 -1 "},
    {"17_0.batch", "17 0 -1 batch"},
    {"17+1.02", "17 -1 1 2"},
    {"17.", "bad"},
    {"17_", "bad"},
    {"0", "bad"},
    {"4294967296", "bad"},
    {"17.0 ", "bad"},
    {"", "bad"},
    {"17_[1-3]", "bad"},
};

START_TEST(job_ids_are_read)
{
    struct fp_job_name name;
    const char *got = fp_job_name_parse(jobs[_i][0], &name, NULL) < 0
                          ? "bad"
                          : fp_format(arena, "%lld %lld %lld %s", name.job, name.array_task,
                                      name.component, name.step);
    ck_assert_str_eq(got, jobs[_i][1]);
}
END_TEST

/* In a zone that is two hours ahead. 0 stands for a refusal. */
static const struct {
    const char *text;
    long long moment;
} moments[] = {
    {"2026-12-24", NOW - 14 * HOUR},
    {"20261224", NOW - 14 * HOUR},
    {"today", NOW - 14 * HOUR},
    {"yesterday", NOW - 38 * HOUR},
    {"2026-12-24 14:00", NOW},
    {"2026-12-24T12:00:05Z", NOW + 5},
    {"2026-12-24T13:00:00.25+01:00", NOW},
    {"2026-12-24 12:00:00 UTC", NOW},
    {"13:00", NOW - HOUR},
    {"@1798113600", NOW},
    {"1798113600", NOW},
    {"90m", NOW - 5400},
    {"2 days ago", NOW - 48 * HOUR},
    {"now-1week", NOW - 168 * HOUR},
    {"2026-02-30", 0},
    {"2026-12-24 25:00", 0},
    {"7", 0},
    {"3 moons", 0},
    {"", 0},
};

START_TEST(times_are_read)
{
    time_t moment = 0;
    setenv("TZ", "EET-2", 1);
    tzset();
    fp_parse_moment(moments[_i].text, NOW, &moment);
    ck_assert_msg(moment == moments[_i].moment, "%s: %lld", moments[_i].text, (long long)moment);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, nodes_are_folded, hostlists);
    add_table_test(tests, job_ids_are_read, jobs);
    add_table_test(tests, times_are_read, moments);
}
