/* Counting by name within a budget of memory, since users choose the names. */
#ifndef FABPREP_DIAGNOSE_COUNTS_H
#define FABPREP_DIAGNOSE_COUNTS_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

#define FP_COUNT_PARTS 3

/* The parts that are not needed are NULL, and come back as "". */
struct fp_count_key {
    const char *parts[FP_COUNT_PARTS];
};

#define FP_COUNT_KEY(...) ((struct fp_count_key){{__VA_ARGS__}})

struct fp_count {
    struct fp_count *next;
    uint64_t hash;
    struct fp_count_key key;
    long long count, first, last; /* the last two are times */
    const char *note;             /* of the first time */
};

struct fp_counts {
    struct fp_arena *arena;
    size_t budget; /* in bytes */
    bool overflowed;
    size_t size;
    struct fp_count **buckets;
};

struct fp_counts fp_counts_new(struct fp_arena *arena, size_t budget);

/* Returns NULL for an unknown key. */
struct fp_count *fp_counts_find(const struct fp_counts *counts, struct fp_count_key key);

/* Makes the key known, with a count of 0. Returns NULL once the budget is spent. */
struct fp_count *fp_counts_reserve(struct fp_counts *counts, struct fp_count_key key,
                                   const char *note);

/* `note` may be NULL. */
void fp_counts_add(struct fp_counts *counts, struct fp_count_key key, long long time,
                   const char *note);

/* Those above 0, highest first, and then a NULL. */
struct fp_count **fp_counts_sorted(const struct fp_counts *counts);

uint64_t fp_count_hash(uint64_t seed, struct fp_count_key key);

#endif
