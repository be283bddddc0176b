/* What srun, sbatch and salloc must change in their own environment, before any task exists. */
#ifndef FABPREP_DECIDE_SUBMISSION_H
#define FABPREP_DECIDE_SUBMISSION_H

#include "facts/facts.h"
#include "plan/plan.h"

/* Under `observe` and `off` it leaves only notes for the nodes. */
void fp_plan_submission(const struct fp_facts *facts, struct fp_plan *plan);

#endif
