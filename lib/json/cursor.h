/* Reading strict JSON where it lies, for lines that come by the million: json-c would spend more
 * than the whole time allowed on building their trees. Nothing here allocates. */
#ifndef FABPREP_JSON_CURSOR_H
#define FABPREP_JSON_CURSOR_H

#include <stdbool.h>

/* `at` points into a text with a NUL at its end, which reading overwrites. After a fault, every
 * function does nothing more. */
struct fp_cursor {
    char *at;
    bool failed;
};

/* `open` is '{' or '['. Both return whether an item follows:
 *     for (bool more = fp_cursor_enter(in, '['); more; more = fp_cursor_next(in, '[')) */
bool fp_cursor_enter(struct fp_cursor *in, char open);
bool fp_cursor_next(struct fp_cursor *in, char open);

/* These two give "" after a fault. A NUL or half a surrogate pair becomes '?'. */
char *fp_cursor_key(struct fp_cursor *in);
char *fp_cursor_string(struct fp_cursor *in);

/* A whole number from 0 to `most`. */
long long fp_cursor_number(struct fp_cursor *in, long long most);
bool fp_cursor_bool(struct fp_cursor *in);

/* Passes a null, and returns false for any other value. */
bool fp_cursor_null(struct fp_cursor *in);
void fp_cursor_skip(struct fp_cursor *in);

/* Whether all was well, and only space is left. */
bool fp_cursor_ends(struct fp_cursor *in);

void fp_cursor_fail(struct fp_cursor *in);

#endif
