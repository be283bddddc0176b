#include "facts/saved.h"

#include "base/text.h"
#include "facts/rails.h"
#include "place/place.h"
#include "rules/rules.h"
#include "rules/variables.h"

#include <string.h>

#define FORMAT "fabprep facts"

static const struct fp_field facts_fields[] = {
    FP_STRUCT_FIELD(fp_facts, job, fp_job_fields),
    FP_STRUCT_FIELD(fp_facts, site, fp_site_fields),
    FP_STRUCT_FIELD(fp_facts, node, fp_node_fields),
    FP_STRUCT_FIELD(fp_facts, stack, fp_stack_fields),
    FP_STRUCT_FIELD(fp_facts, layout, fp_layout_fields),
    {0},
};

static bool planning_reads(struct fp_rules *rules, const char *name)
{
    for (int i = 0; i < FP_KEY_SPELLINGS; i++)
        if (fp_equal(name, fp_key_variable(i)))
            return true;
    return fp_place_uses_variable(name) || (rules && fp_rules_use_variable(rules, name));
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
        if (planning_reads(facts->site.rules, env->items[i].name))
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
        if (planning_reads(facts->site.rules, export.name) ||
            fp_equal(fp_env_get(&facts->site.env, export.name), export.value))
            *FP_APPEND(arena, kept.items, kept.count) = export;
    }
    return kept;
}

struct json_object *fp_facts_to_json(struct fp_arena *arena, const struct fp_facts *facts)
{
    struct fp_facts shared = *facts;
    shared.site.env = fp_env_copy(arena, &facts->site.env);
    keep_what_is_read(arena, &shared, &shared.job.env);
    keep_what_is_read(arena, &shared, &shared.stack.launcher_settings);
    keep_what_is_read(arena, &shared, &shared.stack.user_settings);
    keep_what_is_read(arena, &shared, &shared.stack.system_settings);
    shared.stack.batch_exports = exports_that_matter(arena, &shared);

    struct json_object *saved = json_object_new_object();
    json_object_object_add(saved, "format", fp_json_string(FORMAT));
    json_object_object_add(saved, "version", json_object_new_int(FP_SAVED_VERSION));
    json_object_object_add(saved, "written_by", fp_json_string(PACKAGE_STRING));
    json_object_object_add(saved, "facts", fp_fields_to_json(facts_fields, &shared));
    return saved;
}

static int check_format(const struct fp_json_file *file, struct fp_error *err)
{
    struct json_object *format = NULL, *version = NULL;
    if (fp_json_get(file, file->root, "format", json_type_string, &format, err) != 1 ||
        !fp_equal(json_object_get_string(format), FORMAT))
        return fp_json_fail(file, file->root, "format", err,
                            "these are not facts saved by `fabprep plan --save`");
    if (fp_json_get(file, file->root, "version", json_type_int, &version, err) < 0)
        return -1;
    if (json_object_get_int(version) < 1 || json_object_get_int(version) > FP_SAVED_VERSION)
        return fp_json_fail(file, file->root, "version", err,
                            "the facts are of version %d, and this fabprep reads version %d",
                            json_object_get_int(version), FP_SAVED_VERSION);
    return 0;
}

static int check_counts(const struct fp_json_file *file, struct json_object *object,
                        const struct fp_job *job, struct fp_error *err)
{
    if (job->ranks < 1 || job->ranks > FP_RANKS_MAX || job->most_ranks < 1 ||
        job->most_ranks > FP_RANKS_MAX)
        return fp_json_fail(file, object, "job", err,
                            "the ranks on a node must be from 1 to the limit of %d", FP_RANKS_MAX);
    if (job->nodes < 1 || job->total_ranks < 1 || job->local_rank >= job->ranks)
        return fp_json_fail(file, object, "job", err, "the counts of nodes and ranks cannot be");
    return 0;
}

static int read_rules(struct fp_arena *arena, const char *name, struct fp_site *site,
                      struct fp_error *err)
{
    site->rules = fp_rules_new(arena);
    for (size_t i = 0; i < site->rule_texts.count; i++) {
        const char *text = site->rule_texts.items[i];
        struct fp_json_file *file = fp_alloc(arena, 1, sizeof *file);
        if (fp_json_parse(arena, fp_format(arena, "the site's rules in %s", name), text,
                          strlen(text), file, err) < 0 ||
            fp_rules_add(site->rules, file, err) < 0)
            return -1;
    }
    return 0;
}

int fp_facts_from_json(struct fp_arena *arena, const struct fp_json_file *file,
                       struct fp_facts *facts, struct fp_error *err)
{
    struct json_object *object;
    *facts = (struct fp_facts){.job = {.local_rank = -1, .directory = "/"}};
    if (check_format(file, err) < 0)
        return -1;
    if (fp_json_get(file, file->root, "facts", json_type_object, &object, err) != 1)
        return fp_json_fail(file, file->root, "facts", err, "\"facts\" must be an object");
    if (fp_fields_from_json(arena, facts_fields, file, object, facts, err) < 0 ||
        check_counts(file, object, &facts->job, err) < 0 ||
        read_rules(arena, file->name, &facts->site, err) < 0)
        return -1;
    fp_node_settle(&facts->node, facts->site.cards);
    return fp_facts_settle_options(facts, err);
}
