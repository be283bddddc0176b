/* How a job's options reach its steps and nodes. Nothing here allocates.
 *
 * Slurm forwards only the last --fabprep flag, and lets a step's flag replace its job's whole. So
 * the options travel in variables instead, whose SLURM_ prefix survives --export=NONE. */
#ifndef FABPREP_LAUNCH_JOB_OPTIONS_H
#define FABPREP_LAUNCH_JOB_OPTIONS_H

#include "launch/options.h"
#include "launch/undo_log.h"

/* The options of the job, and of the FABPREP_OPTIONS that was last added to them. */
#define FP_CARRIED_JOB "SLURM_FABPREP_JOB_OPTIONS"
#define FP_CARRIED_SEEN "SLURM_FABPREP_SEEN_OPTIONS"
/* The flags of the command that made this step. */
#define FP_CARRIED_FLAGS "SLURM_FABPREP_FLAGS"
/* What srun saw of the site's defaults, for a node that cannot plan. */
#define FP_CARRIED_SITE "SLURM_FABPREP_SITE_OPTIONS"

/* What only the plugin sees, left in its tasks for `fabprep exec` and the other commands: the
 * options and config= of plugstack.conf, and the type of the step's own --cpu-bind. */
#define FP_CARRIED_PLUGIN "SLURM_FABPREP_PLUGIN_OPTIONS"
#define FP_CARRIED_CONFIG "SLURM_FABPREP_CONFIG"
#define FP_CARRIED_BINDING "SLURM_FABPREP_CPU_BIND"

/* One byte more than the parser takes, so that it refuses what was cut. */
struct fp_options_text {
    char text[FP_OPTIONS_MAX + 2];
};

/* Adds `words`, which may be NULL. */
void fp_options_append(struct fp_options_text *options, const char *words);

/* Returns the job's options, then FABPREP_OPTIONS if it has changed since, then the flags. */
struct fp_options_text fp_carried_options(const struct fp_env_access *env);

/* Adds FABPREP_OPTIONS to the job's options, and with `flags_too` the flags after it. */
void fp_carried_settle(const struct fp_env_access *env, bool flags_too);

#endif
