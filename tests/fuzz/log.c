/* The input is read as a log, as a rule's "log" member, and as the probe's report. */
#include "fuzz.h"

#include "base/text.h"
#include "check/probe.h"
#include "diagnose/job_log.h"
#include "json/json.h"

#include <string.h>

/* Far quicker to compile than the built-in rules, and it uses every member. */
static const char rules_text[] =
    "{\"rules\": [{\"id\": \"a\", \"why\": \"w\", \"message\": \"m\", \"log\": {\"match\": "
    "[\"rank 0/1|ring n=1\"], \"copies\": 2, \"without\": \"NTASKS=1\", \"follows\": \"b\"}},"
    "{\"id\": \"b\", \"why\": \"w\", \"message\": \"m\", \"log\": {\"match\": [[\"open ... "
    "failed\", \"172.17.\"], \"lost\"], \"unless\": \"debug\", \"follows\": [\"a\", \"*\"]}},"
    "{\"id\": \"c\", \"why\": \"w\", \"message\": \"m\", \"log\": {\"match\": \"0 of 1\", "
    "\"with\": \"lnx\"}}]}";

static size_t read_rules(struct fp_arena *arena, const char *text, size_t size,
                         struct fp_rule **rules)
{
    struct fp_json_file *file = fp_alloc(arena, 1, sizeof *file);
    struct json_object *list;
    size_t count = 0;
    if (fp_json_parse(arena, "rules", text, size, file, NULL) < 0 ||
        fp_json_get(file, file->root, "rules", json_type_array, &list, NULL) < 1)
        return 0;
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        struct json_object *json = json_object_array_get_idx(list, i), *log = NULL;
        json_object_object_get_ex(json, "log", &log);
        struct fp_rule rule = {.id = fp_format(arena, "%c", 'a' + (int)(i % 26)),
                               .severity = FP_ERROR,
                               .message = "m",
                               .log = log,
                               .file = file,
                               .json = json};
        *FP_APPEND(arena, *rules, count) = rule;
    }
    return count;
}

static const char *diagnose(struct fp_arena *arena, const struct fp_rule *rules, size_t count,
                            const char *text, size_t size, size_t piece)
{
    struct fp_log *log = fp_log_new(arena, rules, count, NULL);
    if (!log)
        return "";
    for (size_t at = 0; at < size; at += piece)
        fp_log_feed(log, text + at, size - at < piece ? size - at : piece);
    struct fp_plan *plan = fp_plan_new(arena, &(struct fp_options){0}, 0);
    fp_log_report(log, plan);
    REQUIRE(plan->finding_count <= count);
    struct fp_strings messages = {0};
    for (size_t i = 0; i < plan->finding_count; i++)
        fp_strings_add(arena, &messages, plan->findings[i].message);
    const char *all = fp_join(arena, &messages, " ");
    REQUIRE(fp_equal(all, fp_printable(arena, all)));
    return all;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fp_arena *arena = fp_arena_new();
    const char *text = (const char *)data;
    struct fp_rule *rules = NULL;
    size_t count = size && *text == '{' ? read_rules(arena, text, size, &rules) : 0;
    if (!count)
        count = read_rules(arena, rules_text, strlen(rules_text), &rules);
    /* How the bytes arrive makes no difference. */
    REQUIRE(fp_equal(diagnose(arena, rules, count, text, size, size),
                     diagnose(arena, rules, count, text, size, size % 7 + 1)));

    struct fp_strings wanted = fp_split(arena, "cxi shm+tcp:lnx", " ");
    struct fp_probe probe = fp_probe_parse(arena, &wanted, fp_strndup(arena, text, size), NULL);
    REQUIRE(probe.outcome == FP_PROBE_OPENS ? probe.provider : probe.reason);
    fp_arena_free(arena);
    return 0;
}
