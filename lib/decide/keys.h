/* Planning a step's transport key. */
#ifndef FABPREP_DECIDE_KEYS_H
#define FABPREP_DECIDE_KEYS_H

#include "facts/job.h"
#include "plan/plan.h"

/* Sets the key in each spelling that the user has not set validly. */
/* With `without_uuids`, those of PSM2 and PSM3 are only repaired. Unset, they follow Open MPI's
 * key. */
void fp_plan_keys(const struct fp_job *job, bool without_uuids, struct fp_plan *plan);

#endif
