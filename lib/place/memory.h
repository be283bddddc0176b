/* A rank's NUMA nodes. */
#ifndef FABPREP_PLACE_MEMORY_H
#define FABPREP_PLACE_MEMORY_H

#include "place/distribute.h"
#include "plan/plan.h"

/* Fills in each rank's `numa` and, unless `policy` is off, its `memory`. */
void fp_give_memory(const struct fp_layout *layout, const struct fp_seat *seats,
                    enum fp_mem_mode policy, struct fp_plan *plan);

#endif
