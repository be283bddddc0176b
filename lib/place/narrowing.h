/* The limit on bind=auto: it takes from no task a CPU that the task could have used. */
#ifndef FABPREP_PLACE_NARROWING_H
#define FABPREP_PLACE_NARROWING_H

#include "place/distribute.h"
#include "place/intent.h"

/* Returns why binding within `usable` would cost the step CPUs, or NULL if it would not. It may
 * widen `wish` for that. */
const char *fp_avoid_narrowing(struct fp_arena *arena, const struct fp_facts *facts,
                               const struct fp_intent *intent, struct fp_seat usable,
                               struct fp_wish *wish);

#endif
