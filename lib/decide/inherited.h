/* What an outer job or step left in the environment that does not fit this one. */
#ifndef FABPREP_DECIDE_INHERITED_H
#define FABPREP_DECIDE_INHERITED_H

#include "facts/facts.h"
#include "plan/plan.h"

void fp_plan_inherited(const struct fp_facts *facts, struct fp_plan *plan);

/* The value of SLURM_CPU_BIND or SLURM_MEM_BIND; NULL if it is unset or an outer step wrote it. */
const char *fp_users_binding(struct fp_arena *arena, const struct fp_env *env, const char *name);

#endif
