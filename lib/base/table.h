/* A map from names to pointers, so that a thousand libraries or settings are still fast. */
#ifndef FABPREP_BASE_TABLE_H
#define FABPREP_BASE_TABLE_H

#include "base/arena.h"

#include <stdint.h>

/* A zeroed table is empty. */
struct fp_table {
    struct fp_table_entry *buckets[256];
};

/* Returns where the value of `name` is kept; it is NULL at first. `name` is not copied. */
void **fp_table_slot(struct fp_arena *arena, struct fp_table *table, const char *name);

/* Returns NULL if `name` has no value. */
void *fp_table_get(const struct fp_table *table, const char *name);

/* The hash of ELF's DT_GNU_HASH. */
uint32_t fp_name_hash(const char *name);

#endif
