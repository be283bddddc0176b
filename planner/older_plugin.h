/* What the planner does for a plugin of the first release, on a node that is half upgraded. */
#ifndef FABPREP_PLANNER_OLDER_PLUGIN_H
#define FABPREP_PLANNER_OLDER_PLUGIN_H

#include "facts/job.h"

#include <stdio.h>

/* Adds records for all tasks to `reply`. */
void stand_in_for_older_plugin(struct fp_arena *arena, const struct fp_job *job, FILE *reply);

#endif
