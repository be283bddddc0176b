/* Naming the faults in a job's output, by the rules that have a "log" member. */
#ifndef FABPREP_DIAGNOSE_JOB_LOG_H
#define FABPREP_DIAGNOSE_JOB_LOG_H

#include "rules/rules.h"

struct fp_job_log;

/* Returns a reader for one log, or NULL if a rule is malformed. */
struct fp_job_log *fp_job_log_new(struct fp_arena *arena, const struct fp_rule *rules, size_t count,
                                  struct fp_error *err);

/* Takes the next bytes, cut anywhere. Memory does not grow with the log. */
void fp_job_log_feed(struct fp_job_log *log, const char *bytes, size_t count);

/* Feeds what is left of `fd`, which errors call `name`. Returns -1 if it cannot be read, or is
 * compressed or otherwise no text. */
int fp_job_log_read(struct fp_job_log *log, int fd, const char *name, struct fp_error *err);

/* Ends the log and adds one finding for each cause, in the order in which they showed. */
void fp_job_log_report(struct fp_job_log *log, struct fp_plan *plan);

#endif
