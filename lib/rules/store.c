#include "rules/store.h"

#include "base/text.h"
#include "rules/variables.h"
#include "rules/vocabulary.h"
#include "json/json.h"

#include <stdlib.h>
#include <string.h>

/* What a site's file said last about one id. */
struct change {
    const char *id;
    const struct fp_json_file *file;
    struct json_object *json; /* NULL disables the rule */
    bool of_builtin;          /* it stands in the place of a built-in rule of its stage */
    bool mutes;               /* C code must no longer report the id */
};

struct fp_rules {
    struct fp_arena *arena;
    struct change *changes;
    size_t change_count;
    struct json_object *index; /* from an id to its place in `changes` */
    struct fp_rule *list;      /* made on demand, like `variables` */
    size_t list_count;
    struct fp_strings variables;
};

const char *const fp_stage_names[] = {"launch", "mpi-type", "keys", "placement", "launcher",
                                      "verify", "doctor",   "code", NULL};

struct json_object *fp_rule_member(struct json_object *rule, const char *key)
{
    struct json_object *member = NULL;
    json_object_object_get_ex(rule, key, &member);
    return member;
}

const char *fp_rule_text(struct json_object *rule, const char *key)
{
    return json_object_get_string(fp_rule_member(rule, key));
}

size_t fp_item_count(struct json_object *items)
{
    return json_object_is_type(items, json_type_array) ? json_object_array_length(items) : !!items;
}

struct json_object *fp_item(struct json_object *items, size_t index)
{
    return json_object_is_type(items, json_type_array) ? json_object_array_get_idx(items, index)
                                                       : items;
}

enum fp_stage fp_rule_stage(struct json_object *rule)
{
    const char *name = fp_rule_text(rule, "stage");
    for (enum fp_stage stage = 0; name && fp_stage_names[stage]; stage++)
        if (fp_equal(name, fp_stage_names[stage]))
            return stage;
    return FP_STAGE_LAUNCH;
}

enum fp_severity fp_severity_named(const char *name)
{
    return fp_equal(name, "error") ? FP_ERROR : fp_equal(name, "info") ? FP_INFO : FP_WARNING;
}

bool fp_rule_must_agree(struct json_object *rule)
{
    return fp_equal(fp_rule_text(rule, "scope"), "must-agree");
}

bool fp_rule_acts(struct json_object *rule)
{
    return fp_rule_member(rule, "set") || fp_rule_member(rule, "exclude") ||
           fp_rule_member(rule, "repair") || fp_rule_member(rule, "set_per_rank");
}

static void release(void *object)
{
    json_object_put(object);
}

/* The tests parse every built-in text, so only a lack of memory is left to fail. */
static struct json_object *keep(struct fp_arena *arena, struct json_object *object)
{
    if (!object)
        abort();
    fp_arena_defer(arena, release, object);
    return object;
}

struct fp_rules *fp_rules_new(struct fp_arena *arena)
{
    struct fp_rules *rules = fp_alloc(arena, 1, sizeof *rules);
    rules->arena = arena;
    return rules;
}

static struct change *find_change(const struct fp_rules *rules, const char *id)
{
    struct json_object *place = rules->index ? fp_rule_member(rules->index, id) : NULL;
    return place ? &rules->changes[json_object_get_int(place)] : NULL;
}

static const struct fp_builtin_rule *find_builtin(const char *id)
{
    for (size_t i = 0; i < fp_builtin_rule_count; i++)
        if (strcmp(fp_builtin_rules[i].id, id) == 0)
            return &fp_builtin_rules[i];
    return NULL;
}

static void change_rule(struct fp_rules *rules, const char *id, const struct fp_json_file *file,
                        struct json_object *json)
{
    struct change *change = find_change(rules, id);
    if (!change) {
        if (!rules->index)
            rules->index = keep(rules->arena, json_object_new_object());
        json_object_object_add(rules->index, id, json_object_new_int((int)rules->change_count));
        change = FP_APPEND(rules->arena, rules->changes, rules->change_count);
    }
    const struct fp_builtin_rule *builtin = find_builtin(id);
    bool in_place = builtin && json && builtin->stage == fp_rule_stage(json);
    *change = (struct change){id, file, json, in_place,
                              builtin && builtin->stage == FP_STAGE_CODE && !in_place};
}

static int fail_unknown_id(const struct fp_rules *rules, const struct fp_json_file *file,
                           const char *id, struct fp_error *err)
{
    struct fp_strings ids = {0};
    for (size_t i = 0; i < fp_builtin_rule_count; i++)
        fp_strings_add(rules->arena, &ids, fp_builtin_rules[i].id);
    for (size_t i = 0; rules->changes && i < rules->change_count; i++)
        fp_strings_add(rules->arena, &ids, rules->changes[i].id);
    fp_strings_add(rules->arena, &ids, NULL);
    return fp_json_fail(file, file->root, "disable", err,
                        "there is no rule \"%.80s\" to disable; did you mean \"%s\"?", id,
                        fp_nearest_word(id, ids.items));
}

int fp_rules_add(struct fp_rules *rules, const struct fp_json_file *file, struct fp_error *err)
{
    struct fp_strings disabled = {0};
    if (fp_rules_check(rules->arena, file, err) < 0 ||
        fp_json_get_strings(rules->arena, file, file->root, "disable", &disabled, err) < 0)
        return -1;
    for (size_t i = 0; i < disabled.count; i++)
        if (!find_builtin(disabled.items[i]) && !find_change(rules, disabled.items[i]))
            return fail_unknown_id(rules, file, disabled.items[i], err);

    struct fp_json_file *kept = fp_alloc(rules->arena, 1, sizeof *kept);
    *kept = *file;
    for (size_t i = 0; i < disabled.count; i++)
        change_rule(rules, disabled.items[i], kept, NULL);
    struct json_object *added = fp_rule_member(file->root, "rules");
    for (size_t i = 0; i < fp_item_count(added); i++)
        change_rule(rules, fp_rule_text(fp_item(added, i), "id"), kept, fp_item(added, i));
    rules->list = NULL;
    rules->list_count = 0;
    rules->variables = (struct fp_strings){0};
    return 0;
}

void fp_rules_mute(const struct fp_rules *rules, struct fp_plan *plan)
{
    for (size_t i = 0; rules && i < rules->change_count; i++)
        if (rules->changes[i].mutes)
            fp_plan_mute(plan, rules->changes[i].id);
}

static void visit_site_rule(const struct change *change, const struct fp_rule_visitor *visitor)
{
    struct json_object *when = fp_rule_member(change->json, "when");
    struct json_object *file_when = fp_rule_member(change->file->root, "when");
    if (!when && !fp_rule_acts(change->json))
        return;
    bool must_agree = fp_rule_must_agree(change->json);
    if (visitor->test(visitor->context, file_when, must_agree, NULL) &&
        visitor->test(visitor->context, when, must_agree, fp_rule_text(change->json, "each")))
        visitor->run(visitor->context, change->json);
}

/* Freed at once, so that the next parse reuses the memory instead of touching new pages. */
static bool test_text(const struct fp_rule_visitor *visitor, const char *text, bool must_agree,
                      const char *each)
{
    if (fp_equal(text, "{}"))
        return true;
    if (!visitor->glance(visitor->context, text, must_agree, each))
        return false;
    struct json_object *when = json_tokener_parse(text);
    bool holds = when && visitor->test(visitor->context, when, must_agree, each);
    json_object_put(when);
    return holds;
}

void fp_rules_visit(struct fp_rules *rules, enum fp_stage stage, struct fp_arena *arena,
                    const struct fp_rule_visitor *visitor)
{
    for (size_t i = 0; i < rules->change_count; i++)
        if (!rules->changes[i].of_builtin && fp_rule_stage(rules->changes[i].json) == stage)
            visit_site_rule(&rules->changes[i], visitor);

    const char *file_when = NULL;
    bool file_applies = false;
    for (size_t i = 0; i < fp_builtin_rule_count; i++) {
        const struct fp_builtin_rule *rule = &fp_builtin_rules[i];
        if (rule->stage != stage)
            continue;
        const struct change *change = find_change(rules, rule->id);
        if (change && change->of_builtin)
            visit_site_rule(change, visitor);
        if (change || !rule->when)
            continue;
        if (rule->file_when != file_when) {
            file_when = rule->file_when;
            file_applies = test_text(visitor, file_when, true, NULL);
        }
        if (file_applies && test_text(visitor, rule->when, rule->must_agree, rule->each))
            visitor->run(visitor->context, keep(arena, json_tokener_parse(rule->text)));
    }
}

static void list_rule(struct fp_rules *rules, const struct fp_json_file *file,
                      struct json_object *json, struct json_object *file_when)
{
    if (!json)
        return;
    struct fp_rule *rule = FP_APPEND(rules->arena, rules->list, rules->list_count);
    *rule = (struct fp_rule){
        .id = fp_rule_text(json, "id"),
        .origin = file->name,
        .why = fp_rule_text(json, "why"),
        .source = fp_rule_text(json, "source"),
        .severity = fp_severity_named(fp_rule_text(json, "severity")),
        .message = fp_rule_text(json, "message"),
        .fix = fp_rule_text(json, "fix"),
        .log = fp_rule_member(json, "log"),
        .file = file,
        .json = json,
        .file_when = file_when,
    };
    fp_json_get_strings(rules->arena, file, json, "prevented_by", &rule->prevented_by, NULL);
}

static void list_change(struct fp_rules *rules, const struct change *change)
{
    list_rule(rules, change->file, change->json, fp_rule_member(change->file->root, "when"));
}

static void list_builtin(struct fp_rules *rules, const struct fp_builtin_rule *rule)
{
    struct fp_json_file *file = fp_alloc(rules->arena, 1, sizeof *file);
    *file = (struct fp_json_file){.name = "built-in",
                                  .text = rule->text,
                                  .root = keep(rules->arena, json_tokener_parse(rule->text))};
    list_rule(rules, file, file->root, keep(rules->arena, json_tokener_parse(rule->file_when)));
}

const struct fp_rule *fp_rules_list(struct fp_rules *rules, size_t *count)
{
    if (!rules->list) {
        for (size_t i = 0; i < rules->change_count; i++)
            if (!rules->changes[i].of_builtin)
                list_change(rules, &rules->changes[i]);
        for (size_t i = 0; i < fp_builtin_rule_count; i++) {
            const struct change *change = find_change(rules, fp_builtin_rules[i].id);
            if (!change)
                list_builtin(rules, &fp_builtin_rules[i]);
            else if (change->of_builtin)
                list_change(rules, change);
        }
    }
    *count = rules->list_count;
    return rules->list;
}

bool fp_rules_use_variable(struct fp_rules *rules, const char *name)
{
    if (!rules->variables.count) {
        size_t count;
        const struct fp_rule *list = fp_rules_list(rules, &count);
        struct fp_strings named = {0};
        for (const char *const *read = fp_fact_variables; *read; read++)
            fp_strings_add(rules->arena, &named, *read);
        for (size_t i = 0; i < count; i++)
            fp_rule_variables(rules->arena, &list[i], &named);
        for (size_t i = 0; i < named.count; i++)
            fp_add_related_variables(rules->arena, named.items[i], &rules->variables);
    }
    return fp_strings_has(&rules->variables, name);
}
