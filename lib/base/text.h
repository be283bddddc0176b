/* Small text helpers that allocate nothing. */
#ifndef FABPREP_BASE_TEXT_H
#define FABPREP_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* These three are false when `text` is NULL. */
bool fp_equal(const char *text, const char *other);
bool fp_starts_with(const char *text, const char *prefix);
bool fp_is_set(const char *text); /* and not empty */

/* What follows the last slash. */
const char *fp_base_name(const char *path);

/* Reads a decimal number from `least` to `most`, with nothing but spaces around it.
 * Returns false, leaving `number` alone, for anything else and for NULL. */
bool fp_parse_number(const char *text, long long least, long long most, long long *number);

/* Returns the one of the NULL-terminated `words` that is the fewest typing errors from `word`. */
const char *fp_nearest_word(const char *word, const char *const *words);

/* Replaces control characters with '?', so that a user's text cannot add a line to a log or steer
 * a terminal. Returns `text`. */
char *fp_make_printable(char *text);

/* Whether a shell would accept `name` as a variable's name. */
bool fp_is_variable_name(const char *name);

#endif
