#include "decide/relevant.h"

#include "base/text.h"
#include "decide/container.h"
#include "decide/mpi_type.h"
#include "decide/torch.h"
#include "launch/variables.h"
#include "place/place.h"
#include "rules/rules.h"
#include "rules/variables.h"

#include <string.h>

static bool planning_reads(const struct fp_facts *facts, const char *name)
{
    struct fp_rules *rules = facts->site.rules;
    const char *prefix = fp_container_prefix(&facts->stack.traits);
    if (facts->options.torch && fp_torch_uses_variable(name))
        return true;
    if (prefix &&
        (fp_starts_with(name, FP_APPTAINER_PREFIX) || fp_starts_with(name, FP_SINGULARITY_PREFIX)))
        name = strchr(name, '_') + 1;
    return fp_key_spelling(name) >= 0 || fp_place_uses_variable(name) ||
           fp_mpi_type_uses_variable(name) || (rules && fp_rules_use_variable(rules, name));
}

/* A variable that is dropped no longer overrides the site's, so the site's goes with it. */
static void drop_sites(struct fp_arena *arena, struct fp_facts *facts, const char *name)
{
    struct fp_strings names = {0};
    fp_add_related_variables(arena, name, &names);
    for (size_t i = 0; i < names.count; i++)
        fp_env_set(arena, &facts->site.env, names.items[i], NULL);
}

static void keep_what_is_read(struct fp_arena *arena, struct fp_facts *facts, struct fp_env *env)
{
    struct fp_env kept = {0};
    for (size_t i = 0; i < env->count; i++) {
        if (planning_reads(facts, env->items[i].name))
            *FP_APPEND(arena, kept.items, kept.count) = env->items[i];
        else if (env != &facts->stack.system_settings)
            drop_sites(arena, facts, env->items[i].name);
    }
    *env = kept;
}

static struct fp_env exports_that_matter(struct fp_arena *arena, const struct fp_facts *facts)
{
    const struct fp_env *exports = &facts->stack.batch_exports;
    struct fp_env kept = {0};
    for (size_t i = 0; i < exports->count; i++) {
        struct fp_variable export = exports->items[i];
        if (planning_reads(facts, export.name) ||
            fp_equal(fp_env_get(&facts->site.env, export.name), export.value))
            *FP_APPEND(arena, kept.items, kept.count) = export;
    }
    return kept;
}

struct fp_facts fp_facts_that_matter(struct fp_arena *arena, const struct fp_facts *facts)
{
    struct fp_facts shared = *facts;
    shared.site.env = fp_env_copy(arena, &facts->site.env);
    keep_what_is_read(arena, &shared, &shared.job.env);
    keep_what_is_read(arena, &shared, &shared.stack.launcher_settings);
    keep_what_is_read(arena, &shared, &shared.stack.user_settings);
    keep_what_is_read(arena, &shared, &shared.stack.system_settings);
    shared.stack.batch_exports = exports_that_matter(arena, &shared);
    return shared;
}
