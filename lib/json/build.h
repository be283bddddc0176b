/* Short forms for putting an object together. */
#ifndef FABPREP_JSON_BUILD_H
#define FABPREP_JSON_BUILD_H

#include "json/json.h"

/* A negative number stands for one that is not known, and gives null. */
static inline void fp_json_add_count(struct json_object *object, const char *key, long long number)
{
    json_object_object_add(object, key, number < 0 ? NULL : json_object_new_int64(number));
}

static inline void fp_json_add_bool(struct json_object *object, const char *key, bool value)
{
    json_object_object_add(object, key, json_object_new_boolean(value));
}

/* These three return what they have added, which is empty. */
static inline struct json_object *fp_json_add_object(struct json_object *object, const char *key)
{
    struct json_object *member = json_object_new_object();
    json_object_object_add(object, key, member);
    return member;
}

static inline struct json_object *fp_json_add_array(struct json_object *object, const char *key)
{
    struct json_object *member = json_object_new_array();
    json_object_object_add(object, key, member);
    return member;
}

static inline struct json_object *fp_json_add_item(struct json_object *array)
{
    struct json_object *item = json_object_new_object();
    json_object_array_add(array, item);
    return item;
}

#endif
