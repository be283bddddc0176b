/* The placer's core: cutting ranks of one size out of uneven NUMA domains and L3 caches.
 *
 * As few ranks as possible cross a domain's border, and then as few as possible touch more L3s
 * than their size demands. docs/placement.md states the bounds. There is no search, and the time
 * grows in step with the units. */
#ifndef FABPREP_PLACE_ASSIGN_H
#define FABPREP_PLACE_ASSIGN_H

#include "base/arena.h"

#include <stdbool.h>

/* What a rank's size is counted in: a core, or some threads of one. */
struct fp_unit {
    int package, numa, l3; /* as in struct fp_cpu */
    int sibling;           /* 0 for a core's first unit */
    bool slow, beside_gpu;
    int first, count; /* the caller's own */
};

/* The largest size at which each of `ranks` fits inside one domain. `ranks` is 1 to `count`. */
int fp_carve_size(struct fp_arena *arena, const struct fp_unit *units, int count, int ranks);

/* Returns each unit's rank, or -1. The units are in topology order, and so are the ranks' first
 * units. `ranks` times `size` is 1 to `count`. With `pack`, domains and L3s are filled in turn. */
int *fp_carve(struct fp_arena *arena, const struct fp_unit *units, int count, int ranks, int size,
              bool pack);

#endif
