/* Whether srun will start more than one task, worked out as srun does. This is pure. */
#ifndef FABPREP_FACTS_TASK_COUNT_H
#define FABPREP_FACTS_TASK_COUNT_H

#include "base/env.h"
#include "facts/srun_line.h"

/* False where nothing asks for a second task, even if the controller may still grant one. It does
 * not know the tasks that a --multi-prog file adds. */
bool fp_srun_has_several_tasks(struct fp_arena *arena, const struct fp_srun *srun,
                               const struct fp_env *env, const char *slurm_version);

#endif
