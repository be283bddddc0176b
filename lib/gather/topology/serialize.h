/* A layout as bytes, for the node's cache and for the pipe from the child that runs hwloc. */
#ifndef FABPREP_GATHER_TOPOLOGY_SERIALIZE_H
#define FABPREP_GATHER_TOPOLOGY_SERIALIZE_H

#include "facts/layout.h"

#define FP_SERIALIZED_MAX ((size_t)4 << 20)

/* Holds what fp_layout_from_hwloc found, and `key`, which says what the bytes are valid for. */
char *fp_layout_serialize(struct fp_arena *arena, const struct fp_layout *layout, const char *key,
                          size_t *size);

/* Returns false, leaving `layout` alone, unless the bytes are whole, sound, of this format and
 * made with `key`. */
bool fp_layout_deserialize(struct fp_arena *arena, const char *bytes, size_t size, const char *key,
                           struct fp_layout *layout);

#endif
