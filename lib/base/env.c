#include "base/env.h"

#include "base/table.h"
#include "base/text.h"

#include <string.h>

struct fp_env fp_env_from_entries(struct fp_arena *arena, char *const *entries)
{
    struct fp_env env = {0};
    for (; *entries; entries++) {
        const char *equals = strchr(*entries, '=');
        if (!equals)
            continue;
        const char *name = fp_strndup(arena, *entries, (size_t)(equals - *entries));
        *FP_APPEND(arena, env.items, env.count) = (struct fp_variable){name, equals + 1};
    }
    return env;
}

char **fp_env_entries(struct fp_arena *arena, const struct fp_env *env)
{
    char **entries = fp_alloc(arena, env->count + 1, sizeof *entries);
    for (size_t i = 0; i < env->count; i++)
        entries[i] = fp_format(arena, "%s=%s", env->items[i].name, env->items[i].value);
    return entries;
}

struct fp_env fp_env_copy(struct fp_arena *arena, const struct fp_env *env)
{
    struct fp_env copy = {0};
    for (size_t i = 0; i < env->count; i++)
        *FP_APPEND(arena, copy.items, copy.count) = env->items[i];
    return copy;
}

static struct fp_variable *find(const struct fp_env *env, const char *name)
{
    for (size_t i = 0; i < env->count; i++)
        if (env->items[i].name[0] == name[0] && strcmp(env->items[i].name, name) == 0)
            return &env->items[i];
    return NULL;
}

const char *fp_env_get(const struct fp_env *env, const char *name)
{
    const struct fp_variable *variable = find(env, name);
    return variable ? variable->value : NULL;
}

long long fp_env_number(const struct fp_env *env, const char *name, long long most,
                        long long fallback)
{
    long long number;
    return fp_parse_number(fp_env_get(env, name), 0, most, &number) ? number : fallback;
}

void fp_env_set(struct fp_arena *arena, struct fp_env *env, const char *name, const char *value)
{
    struct fp_variable *variable = find(env, name);
    if (!value) {
        for (; variable; variable = find(env, name)) {
            size_t later = (size_t)(&env->items[--env->count] - variable);
            memmove(variable, variable + 1, later * sizeof *variable);
        }
        return;
    }
    if (!variable) {
        variable = FP_APPEND(arena, env->items, env->count);
        variable->name = fp_strdup(arena, name);
    }
    variable->value = fp_strdup(arena, value);
}

static const struct fp_variable **slot_of(const struct fp_env_index *index, const char *name)
{
    /* Numbered names have neighbouring hashes, which the factor spreads out. */
    uint32_t hash = fp_name_hash(name) * 2654435761U;
    size_t at = (size_t)((uint64_t)hash * index->size >> 32);
    while (index->slots[at] && strcmp(index->slots[at]->name, name) != 0)
        at = (at + 1) % index->size;
    return &index->slots[at];
}

struct fp_env_index fp_env_index(struct fp_arena *arena, const struct fp_env *env)
{
    struct fp_env_index index = {.size = 2 * env->count + 1};
    index.slots = fp_alloc(arena, index.size, sizeof(void *));
    /* Backwards, since of two with one name the first counts. */
    for (size_t i = env->count; i-- > 0;)
        *slot_of(&index, env->items[i].name) = &env->items[i];
    return index;
}

const char *fp_env_index_get(const struct fp_env_index *index, const char *name)
{
    const struct fp_variable *variable = *slot_of(index, name);
    return variable ? variable->value : NULL;
}

struct view {
    struct fp_arena *arena;
    struct fp_env *env;
};

static const char *view_get(void *context, const char *name)
{
    const struct view *view = context;
    return fp_env_get(view->env, name);
}

static void view_set(void *context, const char *name, const char *value)
{
    const struct view *view = context;
    fp_env_set(view->arena, view->env, name, value);
}

struct fp_env_access fp_env_access(struct fp_arena *arena, struct fp_env *env)
{
    struct view *view = fp_alloc(arena, 1, sizeof *view);
    *view = (struct view){arena, env};
    return (struct fp_env_access){view_get, view_set, view};
}
