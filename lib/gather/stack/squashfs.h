/* Reading a squashfs file system in place. libsquashfs is loaded only when one is opened, and a
 * build or a node without it opens none. */
#ifndef FABPREP_GATHER_STACK_SQUASHFS_H
#define FABPREP_GATHER_STACK_SQUASHFS_H

#include "base/list.h"

#include <stdint.h>
#include <sys/types.h>

struct fp_squashfs;

/* A file, folder or link within it. */
struct fp_packed {
    struct fp_squashfs *system;
    mode_t mode;
    size_t size;
    uint32_t number;
    const char *link;
    void *inode;
};

/* Returns the root of the `size` bytes at `offset` in the open file `fd`, or NULL. */
const struct fp_packed *fp_squashfs_open(struct fp_arena *arena, int fd, uint64_t offset,
                                         uint64_t size);

/* Returns NULL if `folder` has no such entry. */
const struct fp_packed *fp_squashfs_child(const struct fp_packed *folder, const char *name);

/* Returns at most `most` names. */
struct fp_strings fp_squashfs_list(const struct fp_packed *folder, size_t most);

/* The size in which files are compressed, and so best read. */
size_t fp_squashfs_block(const struct fp_packed *file);

bool fp_squashfs_read(const struct fp_packed *file, size_t offset, char *bytes, size_t length);

#endif
