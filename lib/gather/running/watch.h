/* Looking at a job's ranks on this node, from a step of that job. */
#ifndef FABPREP_GATHER_RUNNING_WATCH_H
#define FABPREP_GATHER_RUNNING_WATCH_H

#include "facts/running.h"

#define FP_WATCH_MS 400

/* `jobs` are the ids of the job's components. Looks twice, FP_WATCH_MS apart. What cannot be read
 * is left out. */
void fp_watch_node(struct fp_arena *arena, const struct fp_strings *jobs,
                   struct fp_running_node *node);

#endif
