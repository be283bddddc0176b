/* Naming the faults in a job's output, by the rules that have a "log" member.
 *
 *   "match"    the wordings, of which one must be in the log
 *   "unless"   phrases that cancel a match on their own line
 *   "with"     phrases of which one must also be in the log, anywhere
 *   "without"  phrases that must be nowhere in the log
 *   "copies"   how many processes must have printed the same line; the default is 1
 *   "follows"  the ids of the rules whose faults cause this one, which is not reported beside
 *              them. "*" stands for every error.
 *
 * A phrase is compared as doctor/phrases.h says. A wording is a text in which " ... " stands for
 * up to FP_LOG_NEAR bytes, and "|" separates the phrases that may stand in one place. It may also
 * be an array of such texts, which come up to FP_LOG_FAR bytes apart, as the lines of one message
 * do. Lines that echo a script or a variable count only for "with" and "without". */
#ifndef FABPREP_DIAGNOSE_JOB_LOG_H
#define FABPREP_DIAGNOSE_JOB_LOG_H

#include "rules/rules.h"

#define FP_LOG_NEAR 140
#define FP_LOG_FAR 900

struct fp_log;

/* Returns -1, giving file, line and cause, if the rule's "log" member is malformed. */
int fp_log_check_rule(struct fp_arena *arena, const struct fp_rule *rule, struct fp_error *err);

/* Returns a reader for one log, or NULL if a rule is malformed. */
struct fp_log *fp_log_new(struct fp_arena *arena, const struct fp_rule *rules, size_t count,
                          struct fp_error *err);

/* Takes the next bytes, cut anywhere. Memory does not grow with the log. */
void fp_log_feed(struct fp_log *log, const char *bytes, size_t count);

/* Feeds what is left of `fd`, which errors call `name`. Returns -1 if it cannot be read, or is
 * compressed or otherwise no text. */
int fp_log_read(struct fp_log *log, int fd, const char *name, struct fp_error *err);

/* Ends the log and adds one finding for each cause, in the order in which they showed. */
void fp_log_report(struct fp_log *log, struct fp_plan *plan);

#endif
