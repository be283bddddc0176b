/* Checks a rules file whole, so that the engine can trust it. */
#include "rules/store.h"

#include "base/text.h"
#include "base/version.h"
#include "rules/language.h"
#include "rules/subjects.h"
#include "rules/symptoms.h"
#include "json/json.h"

#include <string.h>

#define ID_MAX 64

static const char *const file_keys[] = {"version", "about", "when", "disable", "rules", NULL};
static const char *const rule_keys[] = {
    "id",       "scope",  "option",       "together", "when",    "set",   "set_per_rank", "exclude",
    "defaults", "repair", "severity",     "notice",   "message", "fix",   "why",          "source",
    "checked",  "log",    "prevented_by", "stage",    "each",    "cases", "cite",         NULL};
static const char *const case_keys[] = {"when", "severity",  "notice", "message",
                                        "fix",  "text.NAME", NULL};
static const char *const scopes[] = {"node-local", "must-agree", NULL};
static const char *const severities[] = {"info", "warning", "error", NULL};
static const char *const notices[] = {"step", "component", "node", "request", NULL};

struct checker {
    struct fp_arena *arena;
    const struct fp_json_file *file;
    struct fp_error *err;
    unsigned refused;             /* the flags of facts that may not appear here */
    struct fp_strings *variables; /* collects those that are met, unless NULL */
    struct json_object *object;   /* with `key`, the place that an error names */
    const char *key;
    struct json_object *cases; /* of the rule at hand */
};

#define FAIL(checker, ...)                                                                         \
    fp_json_fail((checker)->file, (checker)->object, (checker)->key, (checker)->err, __VA_ARGS__)

static struct checker at(const struct checker *outer, struct json_object *object, const char *key)
{
    struct checker checker = *outer;
    checker.object = object;
    checker.key = key;
    return checker;
}

static int check_word(const struct checker *checker, const char *word, const char *const *words)
{
    for (const char *const *right = words; *right; right++)
        if (fp_equal(word, *right))
            return 0;
    return FAIL(checker, "\"%s\" cannot be \"%.80s\"; did you mean \"%s\"?", checker->key, word,
                fp_nearest_word(word, words));
}

static int check_variable(const struct checker *checker, const char *name)
{
    if (!fp_is_variable_name(name))
        return FAIL(checker, "\"%.80s\" is not the name of a variable", name);
    if (checker->variables)
        fp_strings_add_once(checker->arena, checker->variables, name);
    return 0;
}

static void fail_unknown_fact(const struct checker *checker, const char *name)
{
    struct fp_strings names = {0};
    const char *dot = strchr(name, '.');
    for (const struct fp_fact **fact = fp_fact_list(checker->arena); *fact; fact++)
        fp_strings_add(checker->arena, &names,
                       fp_fact_is_family(*fact) ? fp_format(checker->arena, "%s%.80s",
                                                            (*fact)->name, dot ? dot + 1 : name)
                                                : (*fact)->name);
    static const char *const groups[] = {"any", "all", "not", NULL};
    for (size_t i = 0; i < FP_COUNT(groups); i++)
        fp_strings_add(checker->arena, &names, groups[i]);
    FAIL(checker, "there is no fact \"%.80s\"; did you mean \"%s\"?", name,
         fp_nearest_word(name, names.items));
}

static bool some_case_has(struct json_object *cases, const char *key)
{
    for (size_t i = 0; i < fp_item_count(cases); i++)
        if (fp_rule_member(fp_item(cases, i), key))
            return true;
    return false;
}

/* Returns NULL on failure. */
static const struct fp_fact *check_fact(const struct checker *checker, const char *name)
{
    const struct fp_fact *fact = fp_fact_find(name);
    if (!fact)
        fail_unknown_fact(checker, name);
    else if (fact->flags & checker->refused & FP_FACT_PER_RANK)
        FAIL(checker, "\"%s\" has a value only in \"set_per_rank\"", name);
    else if (fact->flags & checker->refused & FP_FACT_OF_SUBJECT)
        FAIL(checker, "\"%s\" has a value only in a rule with \"each\"", name);
    else if (fact->flags & checker->refused & FP_FACT_WORDING)
        FAIL(checker, "\"%.80s\" has a value only in \"message\" and \"fix\"", name);
    else if ((fact->flags & FP_FACT_WORDING) && !some_case_has(checker->cases, name))
        FAIL(checker, "no case of this rule gives \"%.80s\"", name);
    else if (fact->flags & checker->refused)
        FAIL(checker, "a must-agree rule cannot depend on \"%s\", which differs between nodes",
             name);
    else if (!fp_fact_is_family(fact) || (fact->flags & FP_FACT_WORDING) ||
             check_variable(checker, name + strlen(fact->name)) == 0)
        return fact;
    return NULL;
}

static int check_template(const struct checker *checker, const char *text)
{
    for (struct fp_placeholder found; fp_find_placeholder(checker->arena, text, &found);
         text = found.end) {
        if (!found.end)
            return FAIL(checker, "\"${%.80s\" lacks its closing brace", found.name);
        if (!check_fact(checker, found.name))
            return -1;
    }
    return 0;
}

static bool is_text_or_integer(struct json_object *value)
{
    return json_object_is_type(value, json_type_string) ||
           json_object_is_type(value, json_type_int);
}

static int check_pattern(const struct checker *checker, const struct fp_fact *fact,
                         struct json_object *pattern)
{
    if (json_object_is_type(pattern, json_type_boolean) && !(fact->flags & FP_FACT_SELECTION))
        return 0;
    if (!is_text_or_integer(pattern))
        return FAIL(checker, "\"%s\" takes a pattern in quotes, or a list of them", checker->key);
    const char *text = json_object_get_string(pattern);
    if (strstr(text, "${"))
        return check_template(checker, text);
    struct fp_error cause;
    if (fp_is_range(fact, text) && fp_version_check_range(text, &cause) < 0)
        return FAIL(checker, "%s", cause.text);
    return fact->words && !strpbrk(text, "*?[") ? check_word(checker, text, fact->words) : 0;
}

static int check_conditions(const struct checker *outer, struct json_object *when)
{
    if (!json_object_is_type(when, json_type_object))
        return FAIL(outer, "\"%s\" takes conditions in braces, such as {\"fabric\": \"efa\"}",
                    outer->key);
    json_object_object_foreach (when, key, value) {
        struct checker checker = at(outer, when, key);
        bool is_group = fp_equal(key, "any") || fp_equal(key, "all") || fp_equal(key, "not");
        const struct fp_fact *fact = is_group ? NULL : check_fact(&checker, key);
        if (!is_group && !fact)
            return -1;
        if (!fp_item_count(value))
            return FAIL(&checker, "\"%.80s\" is empty", key);
        if (fp_equal(key, "any") && !json_object_is_type(value, json_type_array))
            return FAIL(&checker, "\"any\" takes a list of alternatives: [{...}, {...}]");
        for (size_t i = 0; i < fp_item_count(value); i++)
            if ((is_group ? check_conditions(&checker, fp_item(value, i))
                          : check_pattern(&checker, fact, fp_item(value, i))) < 0)
                return -1;
    }
    return 0;
}

static int check_when(const struct checker *outer, struct json_object *owner)
{
    struct checker checker = at(outer, owner, "when");
    struct json_object *when = fp_rule_member(owner, "when");
    return when ? check_conditions(&checker, when) : 0;
}

static int check_action(const struct checker *outer, struct json_object *rule, const char *action)
{
    struct json_object *values;
    int found = fp_json_get(outer->file, rule, action, json_type_object, &values, outer->err);
    if (found <= 0)
        return found;
    bool can_unset = fp_equal(action, "set") || fp_equal(action, "repair");
    json_object_object_foreach (values, name, value) {
        struct checker checker = at(outer, values, name);
        if (fp_equal(action, "set_per_rank"))
            checker.refused &= ~(unsigned)FP_FACT_PER_RANK;
        if (check_variable(&checker, name) < 0)
            return -1;
        if (value ? !is_text_or_integer(value) : !can_unset)
            return FAIL(&checker, "the value of %.80s must be a text in quotes", name);
        if (value && check_template(&checker, json_object_get_string(value)) < 0)
            return -1;
    }
    return 0;
}

/* A text that may be absent. If `words` is not NULL, it is one of them. */
static int check_text(const struct checker *outer, struct json_object *rule, const char *key,
                      const char *const *words)
{
    struct json_object *text;
    int found = fp_json_get(outer->file, rule, key, json_type_string, &text, outer->err);
    struct checker checker = at(outer, rule, key);
    return found > 0 && words ? check_word(&checker, json_object_get_string(text), words)
                              : (found < 0 ? -1 : 0);
}

static int check_texts(const struct checker *checker, struct json_object *rule)
{
    const char *options[FP_OPTION_COUNT + 1] = {0};
    for (int option = 0; option < FP_OPTION_COUNT; option++)
        options[option] = fp_option_name(option);
    const struct {
        const char *key;
        const char *const *words;
    } texts[] = {{"id", NULL},
                 {"scope", scopes},
                 {"stage", fp_stage_names},
                 {"each", fp_subject_names},
                 {"option", options},
                 {"notice", notices},
                 {"severity", severities},
                 {"message", NULL},
                 {"fix", NULL},
                 {"why", NULL},
                 {"source", NULL}};
    for (size_t i = 0; i < FP_COUNT(texts); i++)
        if (check_text(checker, rule, texts[i].key, texts[i].words) < 0)
            return -1;
    struct json_object *flag;
    if (fp_json_get(checker->file, rule, "together", json_type_boolean, &flag, checker->err) < 0 ||
        fp_json_get(checker->file, rule, "cite", json_type_boolean, &flag, checker->err) < 0 ||
        fp_json_get(checker->file, rule, "cases", json_type_array, &flag, checker->err) < 0)
        return -1;
    struct fp_strings list = {0};
    if (fp_json_get_strings(checker->arena, checker->file, rule, "checked", &list, checker->err) <
        0)
        return -1;
    return fp_json_get_strings(checker->arena, checker->file, rule, "prevented_by", &list,
                               checker->err) < 0
               ? -1
               : 0;
}

static int check_completeness(const struct checker *outer, struct json_object *rule)
{
    struct checker checker = at(outer, rule, "id");
    const char *id = fp_rule_text(rule, "id");
    if (!fp_is_set(id) || strlen(id) > ID_MAX ||
        id[strspn(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.")])
        return FAIL(&checker, "a rule needs an \"id\" of up to %d letters, digits and dashes",
                    ID_MAX);
    if (!fp_is_set(fp_rule_text(rule, "why")))
        return FAIL(&checker, "rule %s needs a \"why\"", id);
    if (fp_rule_acts(rule) &&
        (fp_rule_stage(rule) != FP_STAGE_LAUNCH || fp_rule_member(rule, "each")))
        return FAIL(&checker,
                    "rule %s sets variables, so it can have no \"each\" and no other \"stage\" "
                    "than \"launch\"",
                    id);
    if (fp_rule_stage(rule) == FP_STAGE_CODE)
        return fp_rule_member(rule, "when")
                   ? FAIL(&checker, "rule %s never runs: its \"stage\" is \"code\"", id)
                   : 0;
    if (fp_rule_acts(rule) && !fp_rule_member(rule, "scope"))
        return FAIL(&checker,
                    "rule %s sets variables, so it needs a \"scope\": \"node-local\" or "
                    "\"must-agree\"",
                    id);
    if (!fp_rule_acts(rule) && !fp_rule_member(rule, "message"))
        return FAIL(&checker, "rule %s does nothing: give it \"set\" or a \"message\"", id);
    if (!fp_rule_acts(rule) && !fp_rule_member(rule, "when") && !fp_rule_member(rule, "log"))
        return FAIL(&checker, "rule %s is never reported: give it a \"when\" or a \"log\"", id);
    return 0;
}

/* Checks the member `key` of a rule or a case, if it is there. */
static int check_wording(const struct checker *outer, struct json_object *owner, const char *key)
{
    struct checker checker = at(outer, owner, key);
    const char *text = fp_rule_text(owner, key);
    if (!fp_starts_with(key, "text.")) /* a text that quoted texts might never end */
        checker.refused &= ~(unsigned)FP_FACT_WORDING;
    return text ? check_template(&checker, text) : 0;
}

static int check_case(const struct checker *outer, struct json_object *item)
{
    if (!json_object_is_type(item, json_type_object))
        return FAIL(outer, "each of \"cases\" stands in braces");
    json_object_object_foreach (item, key, value) {
        const char *const *words = fp_equal(key, "severity") ? severities
                                   : fp_equal(key, "notice") ? notices
                                                             : NULL;
        struct checker place = at(outer, item, key);
        if (!value || fp_equal(key, "when"))
            continue;
        if (!words && !fp_equal(key, "message") && !fp_equal(key, "fix") &&
            !fp_starts_with(key, "text."))
            return FAIL(&place, "a case has no \"%.80s\"; did you mean \"%s\"?", key,
                        fp_nearest_word(key, case_keys));
        if (check_text(outer, item, key, words) < 0 || check_wording(outer, item, key) < 0)
            return -1;
    }
    return check_when(outer, item);
}

/* Checks whatever can name a fact or a variable. */
static int check_logic(const struct checker *outer, struct json_object *rule)
{
    struct checker checker = at(outer, rule, "cases");
    if (!fp_rule_member(rule, "when") && !fp_rule_acts(rule))
        return 0;
    checker.cases = fp_rule_member(rule, "cases");
    if (fp_rule_member(rule, "each"))
        checker.refused &= ~(unsigned)FP_FACT_OF_SUBJECT;
    for (size_t i = 0; i < fp_item_count(checker.cases); i++)
        if (check_case(&checker, fp_item(checker.cases, i)) < 0)
            return -1;
    if (check_wording(&checker, rule, "message") < 0 || check_wording(&checker, rule, "fix") < 0)
        return -1;
    if (fp_rule_must_agree(rule))
        checker.refused |= FP_FACT_LOCAL;
    static const char *const actions[] = {"set", "set_per_rank", "exclude", "defaults", "repair"};
    for (size_t i = 0; i < FP_COUNT(actions); i++)
        if (check_action(&checker, rule, actions[i]) < 0)
            return -1;
    if (fp_rule_must_agree(rule) && outer->file->root != rule &&
        check_when(&checker, outer->file->root) < 0)
        return -1;
    return check_when(&checker, rule);
}

static int check_log(const struct checker *checker, struct json_object *json)
{
    struct fp_rule rule = {.id = fp_rule_text(json, "id"),
                           .log = fp_rule_member(json, "log"),
                           .file = checker->file,
                           .json = json};
    return rule.log ? fp_log_check_rule(checker->arena, &rule, checker->err) : 0;
}

static int check_rules(const struct checker *outer, struct json_object *rules,
                       struct json_object *ids)
{
    for (size_t i = 0; i < fp_item_count(rules); i++) {
        struct json_object *rule = fp_item(rules, i);
        if (!json_object_is_type(rule, json_type_object))
            return FAIL(outer, "item %zu of \"rules\" is not a rule in braces", i + 1);
        if (fp_json_check_keys(outer->file, rule, rule_keys, outer->err) < 0 ||
            check_texts(outer, rule) < 0 || check_completeness(outer, rule) < 0 ||
            check_logic(outer, rule) < 0 || check_log(outer, rule) < 0)
            return -1;
        const char *id = fp_rule_text(rule, "id");
        if (json_object_object_get_ex(ids, id, NULL))
            return fp_json_fail(outer->file, rule, "id", outer->err,
                                "this file has two rules named %s", id);
        json_object_object_add(ids, id, NULL);
    }
    return 0;
}

int fp_rules_check(struct fp_arena *arena, const struct fp_json_file *file, struct fp_error *err)
{
    struct checker checker = {
        arena, file,       err,     FP_FACT_PER_RANK | FP_FACT_OF_SUBJECT | FP_FACT_WORDING,
        NULL,  file->root, "rules", NULL};
    struct json_object *version = NULL, *rules = NULL;
    if (fp_json_get(file, file->root, "version", json_type_int, &version, err) < 0)
        return -1;
    if (version && json_object_get_int(version) != FP_RULES_FORMAT)
        return fp_json_fail(file, file->root, "version", err,
                            "this fabprep reads rules of version %d, not %s", FP_RULES_FORMAT,
                            json_object_get_string(version));
    if (fp_json_check_keys(file, file->root, file_keys, err) < 0 ||
        check_text(&checker, file->root, "about", NULL) < 0 ||
        check_when(&checker, file->root) < 0 ||
        fp_json_get(file, file->root, "rules", json_type_array, &rules, err) < 0)
        return -1;
    struct json_object *ids = json_object_new_object();
    int result = check_rules(&checker, rules, ids);
    json_object_put(ids);
    return result;
}

void fp_rule_variables(struct fp_arena *arena, const struct fp_rule *rule,
                       struct fp_strings *variables)
{
    struct checker checker = {arena, rule->file, NULL, 0, variables, rule->json, "when", NULL};
    check_logic(&checker, rule->json);
    if (rule->file_when)
        check_conditions(&checker, rule->file_when);
}
