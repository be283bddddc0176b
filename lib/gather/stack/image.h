/* The files that a container will see: its image, and the host's folders that are bound into it.
 * Nothing is mounted. */
#ifndef FABPREP_GATHER_STACK_IMAGE_H
#define FABPREP_GATHER_STACK_IMAGE_H

#include "gather/stack/squashfs.h"

struct fp_image;

/* Where a path of the container leads. */
struct fp_place {
    const char *path; /* within the container, without links */
    mode_t mode;
    const char *host_path; /* one of these two, or none for a folder on the way to a bind mount */
    const struct fp_packed *packed;
    const char *link;
};

/* `path` is a folder, a SIF file or a squashfs file. Returns NULL if it cannot be read. */
struct fp_image *fp_image_open(struct fp_arena *arena, const char *path);

/* Shows the host's `source` at `target`. All mounts come before the first search. */
void fp_image_bind(struct fp_image *image, const char *source, const char *target);

/* Follows links as the container would. Returns NULL if there is nothing at the absolute `path`. */
const struct fp_place *fp_image_find(struct fp_image *image, const char *path);

#endif
