/* Dotted version numbers and ranges of them. */
#ifndef FABPREP_BASE_VERSION_H
#define FABPREP_BASE_VERSION_H

#include "base/error.h"

#include <stdbool.h>

/* Orders by number, part by part. Missing parts are 0, and a suffix such as "amzn4" is ignored. */
int fp_version_compare(const char *a, const char *b);

/* A range is conditions that must all hold, such as ">=2.2 <2.6", with "||" between alternatives.
 * The operators are <, <=, >, >= and =. "=2.2" and a bare "2.2" cover every 2.2.x.
 * A NULL `version`, or a malformed range, matches nothing. */
bool fp_version_matches(const char *version, const char *range);

/* Returns -1 and says what is wrong if `range` is malformed. */
int fp_version_check_range(const char *range, struct fp_error *err);

#endif
