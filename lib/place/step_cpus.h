/* Which CPUs of the node a step's ranks may be bound to. */
#ifndef FABPREP_PLACE_STEP_CPUS_H
#define FABPREP_PLACE_STEP_CPUS_H

#include "place/intent.h"

/* Includes the CPUs that the site keeps back. Empty when the evidence leaves room for doubt, since
 * a wrong guess would put ranks on another job's cores. The layout must be known and sound. */
struct fp_idset fp_step_cpus(struct fp_arena *arena, const struct fp_facts *facts,
                             const struct fp_intent *intent);

#endif
