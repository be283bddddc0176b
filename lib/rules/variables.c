#include "rules/variables.h"

#include "base/text.h"

#include <string.h>

#define SYNONYMS 3

/* Each row is one parameter of Open MPI. */
static const char *const synonyms[][SYNONYMS] = {
    {FP_PROVIDER_INCLUDE, "OMPI_MCA_mtl_ofi_provider_include", "OMPI_MCA_btl_ofi_provider_include"},
    {"OMPI_MCA_opal_common_ofi_provider_exclude", "OMPI_MCA_mtl_ofi_provider_exclude",
     "OMPI_MCA_btl_ofi_provider_exclude"},
};

static const char *const *synonyms_of(const char *name)
{
    for (size_t row = 0; row < FP_COUNT(synonyms); row++)
        for (size_t i = 0; i < SYNONYMS; i++)
            if (strcmp(synonyms[row][i], name) == 0)
                return synonyms[row];
    return NULL;
}

/* The first of these that has a variable decides its value. */
enum layer { SCRIPTS, LAUNCHER, RULES, PLAN, ENVIRONMENT, USER_FILES, SYSTEM_FILES, LAYERS };

static bool find_setting(const struct fp_settings *settings, struct fp_given *given)
{
    const struct fp_setting *setting = fp_settings_find(settings, given->name);
    given->value = setting ? setting->value : NULL;
    return setting != NULL;
}

static bool find_variable(const struct fp_env *env, struct fp_given *given)
{
    given->value = fp_env_get(env, given->name);
    return given->value != NULL;
}

static enum fp_giver find_in(const struct fp_view *view, enum layer layer, struct fp_given *given)
{
    const struct fp_stack *stack = &view->facts->stack;
    switch (layer) {
    case SCRIPTS:
        return find_variable(&stack->script_settings, given) ? FP_BY_LAUNCHER : FP_BY_NOBODY;
    case LAUNCHER:
        return find_variable(&stack->launcher_settings, given) ? FP_BY_LAUNCHER : FP_BY_NOBODY;
    case RULES:
        return find_setting(view->must_agree ? &view->agreed : &view->made, given) ? FP_BY_RULE
                                                                                   : FP_BY_NOBODY;
    case PLAN:
        return find_setting(&view->plan->env, given) ? FP_BY_SITE : FP_BY_NOBODY;
    case ENVIRONMENT:
        return find_variable(&view->facts->job.env, given) ? FP_BY_USER : FP_BY_NOBODY;
    case USER_FILES:
        return find_variable(&stack->user_settings, given) ? FP_BY_USER : FP_BY_NOBODY;
    default:
        return find_variable(&stack->system_settings, given) ? FP_BY_INSTALLATION : FP_BY_NOBODY;
    }
}

struct fp_given fp_lookup(const struct fp_view *view, const char *name)
{
    const char *const *spellings = synonyms_of(name);
    for (enum layer layer = 0; layer < LAYERS; layer++)
        for (size_t i = 0; i < (spellings ? SYNONYMS : 1); i++) {
            struct fp_given given = {.name = spellings ? spellings[i] : name};
            given.giver = find_in(view, layer, &given);
            if (given.giver != FP_BY_NOBODY)
                return given;
        }
    return (struct fp_given){.name = name};
}

const char *fp_opposite_variable(struct fp_arena *arena, const char *name)
{
    const char *suffix = strrchr(name, '_');
    bool include = fp_equal(suffix, "_include");
    if (!include && !fp_equal(suffix, "_exclude"))
        return NULL;
    return fp_format(arena, "%.*s_%s", (int)(suffix - name), name, include ? "exclude" : "include");
}

void fp_add_related_variables(struct fp_arena *arena, const char *name, struct fp_strings *names)
{
    const char *pair[] = {name, fp_opposite_variable(arena, name)};
    for (size_t side = 0; side < FP_COUNT(pair) && pair[side]; side++) {
        const char *const *spellings = synonyms_of(pair[side]);
        for (size_t i = 0; i < (spellings ? SYNONYMS : 1); i++)
            fp_strings_add_once(arena, names, spellings ? spellings[i] : pair[side]);
    }
}

bool fp_script_names_rival(struct fp_arena *arena, const struct fp_stack *stack, const char *name)
{
    struct fp_strings rivals = {0};
    fp_add_related_variables(arena, name, &rivals);
    if (synonyms_of(name) == synonyms[0])
        fp_strings_add(arena, &rivals, "FI_PROVIDER"); /* only what both allow is left */
    for (size_t i = 0; i < rivals.count; i++)
        if (!fp_equal(rivals.items[i], name) &&
            fp_strings_has(&stack->script_variables, rivals.items[i]))
            return true;
    return false;
}

bool fp_selection_allows(struct fp_arena *arena, const char *selection, const char *item)
{
    if (!fp_is_set(selection))
        return true;
    bool excludes = selection[0] == '^';
    struct fp_strings named = fp_split(arena, selection + excludes, ", ;");
    for (size_t i = 0; i < named.count; i++)
        if (strcasecmp(named.items[i], item) == 0)
            return !excludes;
    return excludes;
}

struct fp_strings fp_selection_items(struct fp_arena *arena, const char *selection)
{
    return fp_split(arena, fp_starts_with(selection, "^") ? NULL : selection, ", ");
}
