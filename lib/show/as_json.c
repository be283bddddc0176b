/* The JSON half of describe.h. */
#include "show/describe.h"

#include "json/json.h"

static void add_text(struct json_object *object, const char *key, const char *text)
{
    json_object_object_add(object, key, fp_json_string(text));
}

static struct json_object *add_item(struct json_object *array)
{
    struct json_object *item = json_object_new_object();
    json_object_array_add(array, item);
    return item;
}

struct json_object *fp_settings_json(const struct fp_settings *settings)
{
    struct json_object *array = json_object_new_array();
    for (size_t i = 0; i < settings->count; i++) {
        const struct fp_setting *setting = &settings->items[i];
        struct json_object *item = add_item(array);
        add_text(item, "name", setting->name);
        add_text(item, "value", setting->value);
        add_text(item, "rule", setting->rule);
        add_text(item, "why", setting->why);
        add_text(item, "source", setting->source);
    }
    return array;
}

struct json_object *fp_ranks_json(const struct fp_plan *plan)
{
    struct json_object *array = json_object_new_array();
    for (size_t i = 0; i < plan->rank_count && fp_plan_is_bound(plan); i++) {
        const struct fp_rank *rank = &plan->ranks[i];
        struct json_object *item = add_item(array);
        json_object_object_add(item, "rank", json_object_new_int((int)i));
        add_text(item, "cpus", rank->cpus);
        add_text(item, "numa", rank->numa);
        add_text(item, "nic", rank->nic);
        json_object_object_add(item, "gpus", fp_json_strings(&rank->gpus));
        add_text(item, "memory", rank->memory);
        json_object_object_add(item, "env", fp_settings_json(&rank->env));
    }
    return array;
}

struct json_object *fp_findings_json(const struct fp_plan *plan)
{
    struct json_object *array = json_object_new_array();
    for (size_t i = 0; i < plan->finding_count; i++) {
        const struct fp_finding *finding = &plan->findings[i];
        struct json_object *item = add_item(array);
        add_text(item, "id", finding->id);
        add_text(item, "severity", fp_severity_name(finding->severity));
        add_text(item, "message", finding->message);
        add_text(item, "fix", finding->fix);
        add_text(item, "source", finding->source);
    }
    return array;
}
