/* A layout as bytes, for the node's cache and for the pipe from the child that runs hwloc. */
#ifndef FABPREP_GATHER_TOPOLOGY_SERIALIZE_H
#define FABPREP_GATHER_TOPOLOGY_SERIALIZE_H

#include "facts/layout.h"

#define FP_IMAGE_MAX ((size_t)4 << 20)

/* Holds what fp_digest found, and `key`, which says what the image is valid for. */
char *fp_image_write(struct fp_arena *arena, const struct fp_layout *layout, const char *key,
                     size_t *size);

/* Returns false, leaving `layout` alone, unless the image is whole, sound, of this format and
 * made with `key`. */
bool fp_image_read(struct fp_arena *arena, const char *image, size_t size, const char *key,
                   struct fp_layout *layout);

#endif
