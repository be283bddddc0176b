/* Sets of CPU or NUMA node numbers, in the kernel's layout. Nothing here allocates. */
#ifndef FABPREP_BASE_IDSET_H
#define FABPREP_BASE_IDSET_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

#define FP_ID_LIMIT 8192 /* the most CPUs that Linux can be built for */
#define FP_IDSET_WORD_BITS (8 * sizeof(unsigned long))
#define FP_IDSET_TEXT_MAX (FP_ID_LIMIT * 4)

/* A zeroed set is empty. */
struct fp_idset {
    unsigned long words[FP_ID_LIMIT / FP_IDSET_WORD_BITS];
};

/* Ids outside 0 to FP_ID_LIMIT - 1 are never in a set. */
void fp_idset_add(struct fp_idset *set, int id);
void fp_idset_remove(struct fp_idset *set, int id);
bool fp_idset_has(const struct fp_idset *set, int id);
int fp_idset_count(const struct fp_idset *set);

/* Returns the lowest id above `after`, or -1. Start with -1. */
int fp_idset_next(const struct fp_idset *set, int after);

/* Reads a list such as "0-3, 8,16-30:2", with spaces anywhere, or a mask such as "0xF0".
 * On failure returns -1 and leaves `set` alone. An empty text is the empty set. */
int fp_idset_parse(struct fp_idset *set, const char *text, struct fp_error *err);

/* Writes "0-3,8" and returns `text`. FP_IDSET_TEXT_MAX bytes hold any set. */
char *fp_idset_format(const struct fp_idset *set, char *text, size_t size);

#endif
