/* Putting fabprep's agent before the ranks of each mpirun that a job may start. */
#ifndef FABPREP_DECIDE_AGENT_H
#define FABPREP_DECIDE_AGENT_H

#include "facts/facts.h"
#include "plan/plan.h"

bool fp_wants_agent(const struct fp_facts *facts);

/* Adds the variables that do so, where they are wanted. */
void fp_plan_agent(const struct fp_facts *facts, struct fp_plan *plan);

/* For ranks: the agent that they would have had without fabprep's, or NULL. */
const char *fp_users_agent(const struct fp_facts *facts);

#endif
