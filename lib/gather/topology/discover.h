/* Asking hwloc for a topology. Each function fills a zeroed layout, or returns -1. */
#ifndef FABPREP_GATHER_TOPOLOGY_DISCOVER_H
#define FABPREP_GATHER_TOPOLOGY_DISCOVER_H

#include "facts/layout.h"

#define FP_XML_MAX ((size_t)32 << 20)

enum {
    FP_DISCOVER_CARDS = 1, /* also walk the PCI tree, which costs more than all the rest */
    FP_DISCOVER_APART = 2, /* in a child, because the caller may have threads that read `environ` */
};

/* The whole machine, whatever the caller's cgroup allows. Ignores HWLOC_* variables. */
int fp_discover_node(struct fp_arena *arena, unsigned flags, struct fp_layout *layout,
                     struct fp_error *err);

/* An XML file of format 1, 2 or 3. hwloc aborts or crashes on some malformed files, so it runs in a
 * child with limits on time and memory. */
int fp_discover_file(struct fp_arena *arena, const char *path, struct fp_layout *layout,
                     struct fp_error *err);

#endif
