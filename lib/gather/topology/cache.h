/* The node's topology as the prolog left it. */
#ifndef FABPREP_GATHER_TOPOLOGY_CACHE_H
#define FABPREP_GATHER_TOPOLOGY_CACHE_H

#include "facts/layout.h"

#define FP_CACHE_FILE "topology"

/* Returns false, leaving `layout` alone, unless `dir` holds a whole image that root made since the
 * last boot, with the CPUs that are online now, and that nobody else can write. */
bool fp_cache_load(struct fp_arena *arena, const char *dir, struct fp_layout *layout);

#endif
