/* Lists of strings in an arena. A zeroed list is empty. */
#ifndef FABPREP_BASE_LIST_H
#define FABPREP_BASE_LIST_H

#include "base/arena.h"

#include <stdbool.h>

struct fp_strings {
    const char **items;
    size_t count;
};

/* These two keep the pointer, not a copy. */
void fp_strings_add(struct fp_arena *arena, struct fp_strings *list, const char *text);
void fp_strings_add_once(struct fp_arena *arena, struct fp_strings *list, const char *text);

bool fp_strings_has(const struct fp_strings *list, const char *text);

/* Cuts `text`, which may be NULL, at any of `separators` and drops empty pieces. */
struct fp_strings fp_split(struct fp_arena *arena, const char *text, const char *separators);
char *fp_join(struct fp_arena *arena, const struct fp_strings *list, const char *separator);

/* Returns `text` as one word of a POSIX shell, in quotes if it needs them. */
const char *fp_shell_word(struct fp_arena *arena, const char *text);

/* Returns a copy of `text` without control characters. */
char *fp_printable(struct fp_arena *arena, const char *text);

#endif
