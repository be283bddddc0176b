/* Summing up the step log, line by line and in bounded memory. */
#ifndef FABPREP_DIAGNOSE_REPORT_H
#define FABPREP_DIAGNOSE_REPORT_H

#include "diagnose/counts.h"
#include "diagnose/odd_nodes.h"
#include "facts/job_name.h"
#include "rules/rules.h"

#define FP_REPORT_LISTED 500

struct fp_report_filter {
    const struct fp_job_name *jobs; /* any of them */
    size_t job_count;
    long long uid; /* or -1 */
    long long since;
};

struct fp_kept_line {
    long long time, number;
    char *text;
};

struct fp_report {
    struct fp_arena *arena;
    struct fp_report_filter filter;
    long long lines, skipped, matched;
    long long steps, failures, refusals, first, last;
    struct fp_counts rules, findings; /* by id */
    struct fp_counts stale;           /* by uid, program and id */
    struct fp_node_counts nodes;
    struct {
        long long steps, bound;
        struct fp_counts rules, variables, mpi_types;
    } observed;

    /* For a job or a user. */
    struct fp_kept_line kept[2 * FP_REPORT_LISTED];
    size_t kept_count;

    struct fp_counts kinds; /* what the rules say of an id */
    uint64_t *told;         /* the hashes of each step's findings */
    size_t told_count;
};

struct fp_report *fp_report_new(struct fp_arena *arena, struct fp_rules *rules,
                                const struct fp_report_filter *filter);

/* Overwrites `text`, which is NULL for a line that could not be read. */
void fp_report_take(struct fp_report *report, char *text, size_t length);

/* Leaves the newest FP_REPORT_LISTED in `kept`, oldest first. */
void fp_report_trim(struct fp_report *report);

/* Whether a limit on memory has left something uncounted. */
bool fp_report_overflowed(const struct fp_report *report);

/* The answers, as fabprep(1) describes them. It can be called once. */
struct json_object *fp_report_json(struct fp_report *report);

#endif
