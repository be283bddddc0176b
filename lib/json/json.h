/* JSON as people save it, with errors that give file, line and cause. */
#ifndef FABPREP_JSON_JSON_H
#define FABPREP_JSON_JSON_H

#include "base/list.h"

#include <json.h>
#include <stdio.h>

#define FP_JSON_BYTES_MAX (16 << 20)
#define FP_JSON_DEPTH_MAX 64
#define FP_JSON_VALUES_MAX 250000

struct fp_json_file {
    const char *name;          /* for messages */
    const char *text;          /* with spaces for its comments */
    struct json_object *root;  /* an object; the arena releases it */
    struct json_object *whole; /* if `root` is only a part of the text: all of it; else NULL */
};

/* Both accept a byte-order mark, CRLF, comments and trailing commas. They return -1 for anything
 * but one JSON object within the limits above, with no key given twice. */
int fp_json_read(struct fp_arena *arena, const char *path, struct fp_json_file *file,
                 struct fp_error *err);
int fp_json_parse(struct fp_arena *arena, const char *name, const char *text, size_t length,
                  struct fp_json_file *file, struct fp_error *err);

/* Like fp_json_read, for a file in which nothing need be said. Returns 1, or 0 with an empty
 * object if it holds only space and comments, or -1. */
int fp_json_read_settings(struct fp_arena *arena, const char *path, struct fp_json_file *file,
                          struct fp_error *err);

/* Fails with "FILE:LINE: cause", where LINE is that of the member `key` of `object`, or of
 * `object` itself if `key` is NULL or absent. Returns -1. */
int fp_json_fail(const struct fp_json_file *file, struct json_object *object, const char *key,
                 struct fp_error *err, const char *format, ...) FP_PRINTF(5, 6);

/* That line alone. Each call reads the whole text. */
int fp_json_line(const struct fp_json_file *file, struct json_object *object, const char *key);

/* Fails for the first key of `object` that is not among the NULL-terminated `keys`, naming the
 * nearest right one. */
int fp_json_check_keys(const struct fp_json_file *file, struct json_object *object,
                       const char *const *keys, struct fp_error *err);

/* Looks up `key`. Returns 1 and sets `value` if it is there with that type, 0 if it is absent or
 * null, and -1 if it has another type. A whole number passes as json_type_double too. */
int fp_json_get(const struct fp_json_file *file, struct json_object *object, const char *key,
                enum json_type type, struct json_object **value, struct fp_error *err);

/* The same for a string, which lives as long as `file`. */
int fp_json_get_string(const struct fp_json_file *file, struct json_object *object, const char *key,
                       const char **text, struct fp_error *err);

/* The same for a whole number from `least` to `most`, in quotes or not. */
int fp_json_get_number(const struct fp_json_file *file, struct json_object *object, const char *key,
                       long long least, long long most, long long *number, struct fp_error *err);

/* The same for a string or an array of strings, which are added to `list`. */
int fp_json_get_strings(struct fp_arena *arena, const struct fp_json_file *file,
                        struct json_object *object, const char *key, struct fp_strings *list,
                        struct fp_error *err);

/* New values. A NULL `text` gives null, and bytes that are not UTF-8 are replaced. */
struct json_object *fp_json_string(const char *text);
struct json_object *fp_json_strings(const struct fp_strings *list);

/* Adds the member `key`, treating both texts likewise. */
void fp_json_add_string(struct json_object *object, const char *key, const char *text);

/* Prints `object`, indented, and releases it. */
void fp_json_print(FILE *out, struct json_object *object);

#endif
