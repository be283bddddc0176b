/* A set of variables in memory, in the order in which they were first set. */
#ifndef FABPREP_BASE_ENV_H
#define FABPREP_BASE_ENV_H

#include "base/arena.h"
#include "base/env_access.h"

struct fp_variable {
    const char *name, *value;
};

/* A zeroed set is empty. */
struct fp_env {
    struct fp_variable *items;
    size_t count;
};

/* Reads NULL-terminated NAME=value entries, such as `environ`. The values are not copied. */
struct fp_env fp_env_from_entries(struct fp_arena *arena, char *const *entries);

/* Returns NULL-terminated NAME=value entries, for execve. */
char **fp_env_entries(struct fp_arena *arena, const struct fp_env *env);

struct fp_env fp_env_copy(struct fp_arena *arena, const struct fp_env *env);

/* Returns NULL if `name` is not set. */
const char *fp_env_get(const struct fp_env *env, const char *name);

/* Returns `fallback` unless the variable holds a number from 0 to `most`. */
long long fp_env_number(const struct fp_env *env, const char *name, long long most,
                        long long fallback);

/* Copies both strings. A NULL `value` removes the variable. */
void fp_env_set(struct fp_arena *arena, struct fp_env *env, const char *name, const char *value);

/* For looking up many names, each in constant time. It holds while the set is not changed. */
struct fp_env_index {
    const struct fp_variable **slots;
    size_t size;
};
struct fp_env_index fp_env_index(struct fp_arena *arena, const struct fp_env *env);
const char *fp_env_index_get(const struct fp_env_index *index, const char *name);

/* Returns a view of `env` for code that takes any environment. */
struct fp_env_access fp_env_access(struct fp_arena *arena, struct fp_env *env);

#endif
