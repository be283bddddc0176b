/* Tables that describe a struct of facts, so that one piece of code saves and replays them all. */
#ifndef FABPREP_JSON_FIELDS_H
#define FABPREP_JSON_FIELDS_H

#include "base/arena.h"

#define FP_FIELDS_ARRAY_BYTES_MAX ((size_t)32 << 20) /* of one array, once it is read */

struct fp_json_file;
struct json_object;

enum fp_field_type {
    FP_FIELD_BOOL,
    FP_FIELD_INT,
    FP_FIELD_UINT32,
    FP_FIELD_LONG, /* long long */
    FP_FIELD_DOUBLE,
    FP_FIELD_STRING,  /* const char *, which may be NULL */
    FP_FIELD_NAME,    /* const char *, which a file must give */
    FP_FIELD_STRINGS, /* struct fp_strings */
    FP_FIELD_ENV,     /* struct fp_env */
    FP_FIELD_IDSET,   /* struct fp_idset */
    FP_FIELD_ENUM,    /* saved by name */
    FP_FIELD_STRUCT,
    FP_FIELD_ARRAY, /* a pointer to structs, and a size_t count */
};

/* A table ends with {0}. */
struct fp_field {
    const char *name;
    enum fp_field_type type;
    size_t offset;
    const char *const *names;      /* of an enum's values, NULL-terminated */
    const struct fp_field *fields; /* of a struct, or of an array's items */
    size_t item_size, count_offset;
};

// clang-format off
#define FP_FIELD_AT(owner, member, kind) \
    .name = #member, .type = FP_FIELD_##kind, .offset = offsetof(struct owner, member)
#define FP_FIELD(owner, member, kind) {FP_FIELD_AT(owner, member, kind)}
#define FP_ENUM_FIELD(owner, member, words) {FP_FIELD_AT(owner, member, ENUM), .names = (words)}
#define FP_STRUCT_FIELD(owner, member, table) {FP_FIELD_AT(owner, member, STRUCT), .fields = (table)}
#define FP_ARRAY_FIELD(owner, member, count, item, table) \
    {FP_FIELD_AT(owner, member, ARRAY), .fields = (table), .item_size = sizeof(struct item), \
     .count_offset = offsetof(struct owner, count)}
// clang-format on

/* Returns a new object. */
struct json_object *fp_fields_to_json(const struct fp_field *fields, const void *value);

/* Fills `value` from `object`. Absent members leave their fields alone and unknown members are
 * ignored, so that files outlive releases. Returns -1 if a member has the wrong type.
 * Strings point into `file`. */
int fp_fields_from_json(struct fp_arena *arena, const struct fp_field *fields,
                        const struct fp_json_file *file, struct json_object *object, void *value,
                        struct fp_error *err);

#endif
