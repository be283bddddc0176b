/* Patterns for the names of nodes, partitions, accounts and users. */
#ifndef FABPREP_BASE_PATTERN_H
#define FABPREP_BASE_PATTERN_H

#include "base/error.h"

#include <stdbool.h>

#define FP_PATTERN_NAME_MAX 255

/* A pattern is a list of alternatives between commas or spaces. In each, "*" is any text, "?" any
 * letter, and "[01-16,20]" a number as in Slurm's host lists. Letter case does not count.
 * `pattern` has passed fp_pattern_check. A NULL or longer `name` matches nothing. */
bool fp_pattern_matches(const char *pattern, const char *name);

/* Returns -1 and says what is wrong if `pattern` is empty or malformed. */
int fp_pattern_check(const char *pattern, struct fp_error *err);

#endif
