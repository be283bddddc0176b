/* Findings about a placement, or the lack of one. */
#ifndef FABPREP_PLACE_ADVICE_H
#define FABPREP_PLACE_ADVICE_H

#include "place/intent.h"
#include "plan/plan.h"

/* Warns if OMP_NUM_THREADS is above `cpus`, the CPUs of the smallest rank. */
void fp_advise_on_threads(const struct fp_facts *facts, const struct fp_intent *intent, int cpus,
                          struct fp_plan *plan);

/* Points out what a step that keeps Slurm's masks may lose by it. */
void fp_advise_on_unbound(const struct fp_facts *facts, const struct fp_intent *intent,
                          struct fp_plan *plan);

#endif
