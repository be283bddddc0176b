/* Running the inspector on all of a job's nodes, in a step that overlaps the job's own. */
#ifndef FABPREP_GATHER_RUNNING_SURVEY_H
#define FABPREP_GATHER_RUNNING_SURVEY_H

#include "facts/running.h"
#include "gather/running/queue.h"

/* Fills in the nodes of `job`, of which some may be silent. Fails only if srun cannot be run. */
int fp_survey(struct fp_arena *arena, const struct fp_queue *queue, int deadline_ms,
              struct fp_running_job *job, struct fp_error *err);

#endif
