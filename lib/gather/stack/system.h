/* What this machine's loader knows without being told: its folders, its cache and the CPU. */
#ifndef FABPREP_GATHER_STACK_SYSTEM_H
#define FABPREP_GATHER_STACK_SYSTEM_H

#include "base/list.h"

/* The value of $LIB, such as "lib64" or "lib/x86_64-linux-gnu". */
const char *fp_system_lib(struct fp_arena *arena);

/* The value of $PLATFORM. */
const char *fp_system_platform(void);

/* "Intel", "AMD" or NULL. */
const char *fp_system_cpu_vendor(void);

/* The folders under glibc-hwcaps that this CPU can use, best first and NULL-terminated. */
const char *const *fp_system_levels(void);

/* Returns the paths that the ld.so.cache in `bytes` lists for `name`, best first. They point into
 * `bytes`, which may be NULL or damaged. */
struct fp_strings fp_system_cache_lookup(struct fp_arena *arena, const char *bytes, size_t size,
                                         const char *name);

#endif
