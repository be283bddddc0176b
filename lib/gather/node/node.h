/* Reading a node's cards and interfaces from sysfs. */
#ifndef FABPREP_GATHER_NODE_NODE_H
#define FABPREP_GATHER_NODE_NODE_H

#include "facts/node.h"

/* Reads below `sysroot`, or / if that is NULL. Returns -1 only if that is not a readable folder. */
int fp_node_read(struct fp_arena *arena, const char *sysroot, struct fp_node *node,
                 struct fp_error *err);

#endif
