/* What must cross the border of a container that drops the job's variables. */
#ifndef FABPREP_DECIDE_CONTAINER_H
#define FABPREP_DECIDE_CONTAINER_H

#include "facts/facts.h"
#include "plan/plan.h"

/* The prefix under which the runtime takes a variable in, or NULL if it needs none. */
const char *fp_container_prefix(const struct fp_strings *traits);

/* Repeats the plan's variables under that prefix. */
void fp_plan_container(const struct fp_facts *facts, struct fp_plan *plan);

#endif
