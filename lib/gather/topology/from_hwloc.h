/* From hwloc's tree to a layout. */
#ifndef FABPREP_GATHER_TOPOLOGY_FROM_HWLOC_H
#define FABPREP_GATHER_TOPOLOGY_FROM_HWLOC_H

#include "facts/layout.h"

#include <hwloc.h>

/* Fills in the CPUs, memory nodes, groups and cards. With `allowed_only`, it leaves out what the
 * topology marks as disallowed. Returns -1 if no CPU is left or a number is out of range. */
int fp_digest(struct fp_arena *arena, hwloc_topology_t topology, bool allowed_only,
              struct fp_layout *layout, struct fp_error *err);

#endif
