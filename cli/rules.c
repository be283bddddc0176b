/* fabprep rules: lists the rules, or shows one. */
#include "cli.h"

#include "base/text.h"
#include "gather/site/site.h"
#include "gather/slurm/job.h"
#include "rules/store.h"
#include "rules/vocabulary.h"
#include "json/json.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PAGE_WIDTH 100
#define LABEL_WIDTH 14

static const char *kind_of(const struct fp_rule *rule)
{
    if (fp_rule_stage(rule->json) == FP_STAGE_CODE)
        return "checks";
    if (fp_rule_member(rule->json, "repair") && rule->message)
        return "repairs";
    if (fp_rule_acts(rule->json))
        return "sets";
    return fp_rule_member(rule->json, "when") ? "reports" : "explains";
}

/* The first sentence, cut at a word if it is wider than `width`. */
static const char *summary(struct fp_arena *arena, const char *text, size_t width)
{
    const char *stop = strstr(text, ". ");
    size_t length = stop ? (size_t)(stop - text) + 1 : strlen(text);
    if (length <= width)
        return fp_printable(arena, fp_strndup(arena, text, length));
    for (length = width - strlen("..."); length && text[length] != ' ';)
        length--;
    return fp_printable(arena, fp_format(arena, "%.*s...", (int)length, text));
}

static void print_list(struct fp_arena *arena, const struct fp_rule *rules, size_t count)
{
    for (size_t i = 0; i < count; i++)
        printf("%-32s %-8s %s\n", rules[i].id, kind_of(&rules[i]),
               summary(arena, rules[i].why, 58));
    printf("\n%zu rules. `fabprep rules ID` shows one.\n", count);
}

static void print_row(struct fp_arena *arena, const char *label, const char *text)
{
    struct fp_strings words = fp_split(arena, text ? fp_printable(arena, text) : NULL, " ");
    int column = 0;
    for (size_t i = 0; i < words.count; i++) {
        if (!i || column + 1 + (int)strlen(words.items[i]) > PAGE_WIDTH) {
            printf("%s", i ? "\n" : "");
            column = printf("  %-*s", LABEL_WIDTH - 3, i ? "" : label);
        }
        column += printf(" %s", words.items[i]);
    }
    printf("%s", words.count ? "\n" : "");
}

static const char *as_text(struct json_object *value)
{
    if (!value || json_object_is_type(value, json_type_string))
        return json_object_get_string(value);
    return json_object_to_json_string_ext(value,
                                          JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);
}

static void print_rule(struct fp_arena *arena, const struct fp_rule *rule)
{
    printf("%s (%s)\n", rule->id, fp_printable(arena, rule->origin));
    print_row(arena, "why", rule->why);
    if (rule->file_when && json_object_object_length(rule->file_when))
        print_row(arena, "only if", as_text(rule->file_when));
    json_object_object_foreach (rule->json, key, value) {
        if (fp_equal(key, "id") || fp_equal(key, "why"))
            continue;
        for (size_t i = 0; i < fp_item_count(value); i++)
            print_row(arena, i ? "" : key, as_text(fp_item(value, i)));
    }
}

static struct json_object *rule_json(const struct fp_rule *rule)
{
    struct json_object *object = json_object_new_object();
    json_object_object_foreach (rule->json, key, value)
        json_object_object_add(object, key, json_object_get(value));
    json_object_object_add(object, "kind", fp_json_string(kind_of(rule)));
    json_object_object_add(object, "origin", fp_json_string(rule->origin));
    if (rule->file_when && json_object_object_length(rule->file_when))
        json_object_object_add(object, "file_when", json_object_get(rule->file_when));
    return object;
}

static void print_json_array(const char *key, struct json_object *array)
{
    struct json_object *object = json_object_new_object();
    json_object_object_add(object, key, array);
    fp_json_print(stdout, object);
}

static void print_facts(struct fp_arena *arena, bool as_json)
{
    struct json_object *array = as_json ? json_object_new_array() : NULL;
    for (const struct fp_fact **next = fp_fact_list(arena); *next; next++) {
        const struct fp_fact *fact = *next;
        struct fp_strings words = {0};
        for (const char *const *word = fact->words; word && *word; word++)
            fp_strings_add(arena, &words, *word);
        const char *name =
            fp_format(arena, "%s%s", fact->name, fp_fact_is_family(fact) ? "NAME" : "");
        bool local = fact->flags & FP_FACT_LOCAL;
        if (!as_json) {
            printf("%-22s %s%s%s%s\n", name, fact->meaning, words.count ? ": " : "",
                   fp_join(arena, &words, ", "), local ? " (node-local)" : "");
            continue;
        }
        struct json_object *object = json_object_new_object();
        json_object_object_add(object, "name", fp_json_string(name));
        json_object_object_add(object, "meaning", fp_json_string(fact->meaning));
        json_object_object_add(object, "values", fp_json_strings(&words));
        json_object_object_add(object, "node_local", json_object_new_boolean(local));
        json_object_array_add(array, object);
    }
    if (as_json)
        print_json_array("facts", array);
}

static int show_one(struct fp_arena *arena, const struct fp_rule *rules, size_t count,
                    const char *id, bool as_json)
{
    struct fp_strings ids = {0};
    for (size_t i = 0; i < count; i++) {
        fp_strings_add(arena, &ids, rules[i].id);
        if (strcasecmp(rules[i].id, id) != 0)
            continue;
        if (as_json)
            fp_json_print(stdout, rule_json(&rules[i]));
        else
            print_rule(arena, &rules[i]);
        return CLI_OK;
    }
    if (!count)
        return cli_fail("there is no rule \"%.80s\": the site has disabled them all", id);
    fp_strings_add(arena, &ids, NULL);
    return cli_fail("there is no rule \"%.80s\"; did you mean %s?", id,
                    fp_nearest_word(id, ids.items));
}

static int run(struct fp_arena *arena, int argc, char **argv)
{
    const char *json = NULL, *facts = NULL, *config = NULL;
    const struct cli_flag flags[] = {
        {"config", "FILE", "the site's configuration, whose rules count too", &config},
        {"facts", NULL, "list the facts that rules can test", &facts},
        {"json", NULL, "print one JSON object", &json},
        {0},
    };
    struct fp_strings ids = cli_parse(arena, &cli_rules, flags, argc, argv);
    if (ids.count > (facts ? 0 : 1))
        return cli_fail("rules takes one rule's id, or --facts, or neither");
    if (facts) {
        print_facts(arena, json);
        return CLI_OK;
    }

    struct fp_job job;
    struct fp_site site = {0};
    struct fp_error err;
    fp_job_from_environment(arena, environ, FP_STEP_UNKNOWN, &job);
    if (fp_site_read(arena, config, &job, NULL, &site, &err) < 0)
        return cli_fail("%s", err.text);
    size_t count;
    const struct fp_rule *rules =
        fp_rules_list(site.rules ? site.rules : fp_rules_new(arena), &count);
    if (ids.count)
        return show_one(arena, rules, count, ids.items[0], json);
    if (!json) {
        print_list(arena, rules, count);
        return CLI_OK;
    }
    struct json_object *array = json_object_new_array();
    for (size_t i = 0; i < count; i++)
        json_object_array_add(array, rule_json(&rules[i]));
    print_json_array("rules", array);
    return CLI_OK;
}

const struct cli_command cli_rules = {
    "rules", "[ID]", "List the rules, or show one with its reason and source", run};
