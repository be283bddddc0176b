/* Placement: a pure function of the facts. */
#ifndef FABPREP_PLACE_PLACE_H
#define FABPREP_PLACE_PLACE_H

#include "facts/facts.h"
#include "place/distribute.h"
#include "place/intent.h"
#include "plan/plan.h"

/* Decides whether the step is bound, and says why in plan->placement. If it is, fills in each
 * rank's CPUs, memory nodes and nearest devices, and its variables for Slurm, GPUs and OpenMP.
 * A step that keeps Slurm's masks still gets what its job asks for by mem=, nic=, gpu= and omp=.
 * A card's variable depends on the provider, so the rules set that. */
void fp_place_step(const struct fp_facts *facts, struct fp_plan *plan);

/* Binds the plan's ranks within `usable` as `wish` says, whatever the step. If they do not fit it
 * returns -1, says why and leaves the plan alone. */
int fp_place_ranks(const struct fp_facts *facts, const struct fp_intent *intent,
                   struct fp_seat usable, const struct fp_wish *wish, struct fp_plan *plan,
                   struct fp_error *err);

/* Whether placement reads this variable of the job's, so that saved facts must keep it. */
bool fp_place_uses_variable(const char *name);

#endif
