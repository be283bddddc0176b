/* Reading what a plain mpirun does on this node. */
#ifndef FABPREP_GATHER_SLURM_LAUNCH_H
#define FABPREP_GATHER_SLURM_LAUNCH_H

#include "facts/facts.h"

/* Makes `job` that of `ranks` local ranks, among `total` (or 0), of the launch that the agent has
 * described in job->launch. `launcher` is a struct fp_process's text, or NULL. */
void fp_job_mark_ranks(struct fp_arena *arena, struct fp_job *job, int ranks, int total,
                       const char *launcher);

/* Fills in the rest of facts->job.launch, once the options are known. */
void fp_launch_read(struct fp_arena *arena, struct fp_facts *facts);

/* Whether the user's own parameter files name an agent for Open MPI. */
bool fp_home_names_agent(struct fp_arena *arena, const struct fp_env *env);

#endif
