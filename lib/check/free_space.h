/* Room in the file systems that back the shared memory of MPI libraries. */
#ifndef FABPREP_CHECK_FREE_SPACE_H
#define FABPREP_CHECK_FREE_SPACE_H

#include "base/arena.h"

#include <stdbool.h>

struct fp_space {
    long long free_bytes, total_bytes; /* both LLONG_MAX where there is no limit */
    bool out_of_inodes;
    bool writable; /* by the caller */
};

/* Returns -1 if `folder` is missing or is no folder. */
int fp_space_read(const char *folder, struct fp_space *space, struct fp_error *err);

/* Such as "64 KiB" or "1.5 GiB". */
const char *fp_size_text(struct fp_arena *arena, long long bytes);

#endif
