/* What a build of UCX can drive, as its folder of modules shows. */
#ifndef FABPREP_CHECK_UCX_H
#define FABPREP_CHECK_UCX_H

#include "base/arena.h"

#include <stdbool.h>

/* True only if the UCX of `libucp`, a path or NULL, has modules and none for InfiniBand. */
bool fp_ucx_lacks_verbs(struct fp_arena *arena, const char *libucp);

#endif
