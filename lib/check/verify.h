/* Asking the job's own libfabric, in a child, whether the planned provider opens. */
#ifndef FABPREP_CHECK_VERIFY_H
#define FABPREP_CHECK_VERIFY_H

#include "facts/facts.h"
#include "plan/plan.h"

#define FP_VERIFY_DEADLINE_MS 10000 /* where no planner's deadline applies */

/* Probes under the plan's variables and adds what it finds to `plan`: an error if the job would
 * fail or fall back, and otherwise a note that no launch prints. */
void fp_verify_plan(const struct fp_facts *facts, struct fp_plan *plan, int deadline_ms);

/* The same for the system's libfabric, when there is no program. Programs may bring their own, so
 * it reports no more than a warning. */
void fp_verify_node(const struct fp_facts *facts, struct fp_plan *plan, int deadline_ms);

#endif
