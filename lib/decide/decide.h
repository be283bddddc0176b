/* Planning: a pure function of the facts. */
#ifndef FABPREP_DECIDE_DECIDE_H
#define FABPREP_DECIDE_DECIDE_H

#include "facts/facts.h"
#include "plan/plan.h"

/* For a step: the --mpi type, keys, the site's variables, placement, and then the rules.
 * For srun, sbatch or salloc: what it must change in its own environment.
 * Under `off` the plan is empty;
 * under `observe` it is whole, and the front end leaves it unapplied. */
struct fp_plan *fp_plan_make(struct fp_arena *arena, const struct fp_facts *facts);

#endif
