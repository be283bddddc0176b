/* Planning: a pure function of the facts. */
#ifndef FABPREP_DECIDE_DECIDE_H
#define FABPREP_DECIDE_DECIDE_H

#include "facts/facts.h"
#include "plan/plan.h"

/* Keys, then the site's variables, then placement, then the rules. Under `off` the plan is empty;
 * under `observe` it is whole, and the front end leaves it unapplied. */
struct fp_plan *fp_plan_make(struct fp_arena *arena, const struct fp_facts *facts);

/* Makes in `env` the changes that the plan asks for, for one local rank or for none (-1), and
 * records them as fabprep's own. `env` starts as a copy of facts->job.env. Under `observe` it
 * makes none. */
void fp_plan_apply(const struct fp_plan *plan, int rank, struct fp_env *env);

/* Gives the calling process the CPUs and memory policy of one local rank, if the plan has any. */
int fp_plan_bind(const struct fp_plan *plan, int rank, struct fp_error *err);

#endif
