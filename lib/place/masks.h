/* CPU masks in Slurm's spelling. */
#ifndef FABPREP_PLACE_MASKS_H
#define FABPREP_PLACE_MASKS_H

#include "base/env.h"
#include "base/idset.h"
#include "base/list.h"

/* The masks that task/affinity gave the node's tasks: one each, or one for all. Empty if the tasks
 * are not bound by mask. */
struct fp_strings fp_slurm_masks(struct fp_arena *arena, const struct fp_env *env);

/* Whether Slurm has given no task a mask of its own. */
bool fp_slurm_masks_are_shared(const struct fp_env *env);

/* "0xF0", for ids in ascending order. `count` is at least 1. */
char *fp_mask_text(struct fp_arena *arena, const int *ids, int count);

/* "0-3,8", likewise. */
char *fp_list_text(struct fp_arena *arena, const int *ids, int count);

#endif
