/* Memory that lives as long as one plan and is released in one call.
 *
 * Every input has a size limit, so running out of memory is not a case to handle: these functions
 * abort instead of returning NULL. The plugin, which must not abort, uses none of them. */
#ifndef FABPREP_BASE_ARENA_H
#define FABPREP_BASE_ARENA_H

#include "base/error.h"

#include <stdarg.h>
#include <stddef.h>

struct fp_arena;

struct fp_arena *fp_arena_new(void);

/* Runs the deferred releases, newest first, and frees everything. Accepts NULL. */
void fp_arena_free(struct fp_arena *arena);

/* Has fp_arena_free call release(object), for what a library allocated. */
void fp_arena_defer(struct fp_arena *arena, void (*release)(void *), void *object);

/* Returns `count` zeroed items of `size` bytes. */
void *fp_alloc(struct fp_arena *arena, size_t count, size_t size);

/* Returns `items` or a larger copy, with room for a zeroed item at index `count`. `items` is NULL
 * or an earlier result, and has only ever grown one item at a time. */
void *fp_grow(struct fp_arena *arena, void *items, size_t count, size_t size);

/* Adds a zeroed item to an array and its count, and yields the item's address. */
#define FP_APPEND(arena, items, count)                                                             \
    ((items) = fp_grow((arena), (items), (count), sizeof *(items)), &(items)[(count)++])

/* A NULL `text` gives NULL. */
char *fp_strdup(struct fp_arena *arena, const char *text);
char *fp_strndup(struct fp_arena *arena, const char *text, size_t length);
char *fp_format(struct fp_arena *arena, const char *format, ...) FP_PRINTF(2, 3);
char *fp_vformat(struct fp_arena *arena, const char *format, va_list args) FP_PRINTF(2, 0);

#endif
