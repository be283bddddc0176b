/* A job's facts, from the variables that Slurm gives it. */
#ifndef FABPREP_GATHER_SLURM_JOB_H
#define FABPREP_GATHER_SLURM_JOB_H

#include "facts/job.h"

/* Fills `job` from Slurm's variables in `entries`, such as `environ`. Outside a job it describes
 * one rank on this machine. `step` is the step's id if the caller knows it, or FP_STEP_UNKNOWN. */
void fp_job_from_environment(struct fp_arena *arena, char *const *entries, uint32_t step,
                             struct fp_job *job);

/* The largest count in a list such as "4(x2),3", and at least 1. `list` may be NULL. */
int fp_most_per_node(const char *list);

/* Gives job->env the SLURM_STEP_ID of releases before 26.05: without a sign, and in a batch script
 * only if a step submitted the job. For plans that hand on no whole environment. */
void fp_job_respell_step(struct fp_arena *arena, struct fp_job *job);

#endif
