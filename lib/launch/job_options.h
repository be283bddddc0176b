/* How a job's options reach its steps and nodes. Nothing here allocates.
 *
 * Slurm forwards only the last --fabprep flag, and lets a step's flag replace its job's whole. So
 * the options travel in variables instead, whose SLURM_ prefix survives --export=NONE. */
#ifndef FABPREP_LAUNCH_JOB_OPTIONS_H
#define FABPREP_LAUNCH_JOB_OPTIONS_H

#include "launch/options.h"
#include "launch/undo_log.h"

/* One byte more than the parser takes, so that it refuses what was cut. */
struct fp_options_text {
    char text[FP_OPTIONS_MAX + 2];
};

/* Adds `words`, which may be NULL. */
void fp_options_append(struct fp_options_text *options, const char *words);

/* Returns the job's options, then FABPREP_OPTIONS if it has changed since, then the flags. */
struct fp_options_text fp_job_options(const struct fp_env_access *env);

/* The same without a copy, each page of which would cost every task a fault. */
void fp_job_options_read(const struct fp_env_access *env, bool flags_too,
                         struct fp_options_text *options);

/* Adds FABPREP_OPTIONS to the job's options, and with `flags_too` the flags after it. */
void fp_job_options_pass_on(const struct fp_env_access *env, bool flags_too);

#endif
