/* What a batch script plainly exports. */
#ifndef FABPREP_GATHER_STACK_EXPORTS_H
#define FABPREP_GATHER_STACK_EXPORTS_H

#include "base/env.h"

/* The last value of each `export NAME=VALUE` or `setenv NAME VALUE` that starts a line of the file,
 * as it is written. Empty if the file cannot be read. */
struct fp_env fp_script_exports(struct fp_arena *arena, const char *path);

#endif
