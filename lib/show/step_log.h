/* The log: one line of JSON for each step. */
#ifndef FABPREP_SHOW_STEP_LOG_H
#define FABPREP_SHOW_STEP_LOG_H

#include "facts/facts.h"
#include "plan/plan.h"

/* Writes the step's log line, if it is this node's turn. Never waits and never fails. */
void fp_log_step(const struct fp_facts *facts, const struct fp_plan *plan, double elapsed_ms);

/* Writes the line of a step that could not be planned. Only the job and the site need be known. */
void fp_log_failure(const struct fp_facts *facts, const char *cause);

/* Writes the line of a step that `strict` stopped in srun, so that no node will. */
void fp_log_refusal(const struct fp_facts *facts, const struct fp_plan *plan);

/* Writes the line of a program that runs as root, to syslog unless the log is off: a log file is
 * the users' to write, so root stays out of it. `job` may be NULL. */
void fp_log_node(const struct fp_site *site, const char *event, const char *node, const char *job,
                 const struct fp_plan *findings);

#endif
