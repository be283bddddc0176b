/* The report's answers. The text is made from these too, so that it can say nothing else. */
#include "diagnose/report.h"

#include "base/text.h"
#include "json/build.h"

#include <pwd.h>
#include <stdlib.h>

#define ROWS_MAX 2000
#define LISTED_ITEMS_MAX 64 /* of one line's rules, variables or findings */

struct writer {
    struct fp_report *report;
    struct fp_counts users; /* their names by uid, since each may take a network's round trip */
};

static void add_user(struct writer *writer, struct json_object *object, long long uid)
{
    const char *number = fp_format(writer->report->arena, "%lld", uid);
    const struct fp_count *known = fp_counts_find(&writer->users, FP_COUNT_KEY(number));
    if (!known && uid >= 0) {
        const struct passwd *user = getpwuid((uid_t)uid);
        known =
            fp_counts_reserve(&writer->users, FP_COUNT_KEY(number), user ? user->pw_name : number);
    }
    fp_json_add_count(object, "uid", uid);
    fp_json_add_string(object, "user", known ? known->note : NULL);
}

static void add_counts(struct json_object *object, const char *key, const struct fp_counts *counts)
{
    struct json_object *member = fp_json_add_object(object, key);
    for (struct fp_count **entry = fp_counts_sorted(counts); *entry; entry++) {
        struct json_object *name = fp_json_string((*entry)->key.parts[0]);
        if (!json_object_object_get(member, json_object_get_string(name)))
            fp_json_add_count(member, json_object_get_string(name), (*entry)->count);
        json_object_put(name);
    }
}

static void add_stale(struct writer *writer, struct json_object *array)
{
    struct fp_count **entries = fp_counts_sorted(&writer->report->stale);
    for (size_t i = 0; i < ROWS_MAX && entries[i]; i++) {
        const char *const *parts = entries[i]->key.parts;
        struct json_object *item = fp_json_add_item(array);
        add_user(writer, item, strtoll(parts[0], NULL, 10));
        fp_json_add_string(item, "program", *parts[1] ? parts[1] : NULL);
        fp_json_add_string(item, "id", parts[2]);
        fp_json_add_string(item, "message", entries[i]->note);
        fp_json_add_count(item, "steps", entries[i]->count);
        fp_json_add_count(item, "last", entries[i]->last);
    }
}

static void add_odd_nodes(const struct fp_report *report, struct json_object *array)
{
    struct fp_odd_nodes odd = fp_odd_nodes(&report->nodes, ROWS_MAX);
    for (size_t i = 0; i < odd.count; i++) {
        struct json_object *item = fp_json_add_item(array);
        fp_json_add_string(item, "node", odd.items[i].node);
        fp_json_add_string(item, "what", odd.items[i].what);
        fp_json_add_string(item, "has", odd.items[i].has);
        fp_json_add_string(item, "usual", odd.items[i].usual);
        fp_json_add_string(item, "among", odd.items[i].among);
        fp_json_add_string(item, "message", odd.items[i].message);
        fp_json_add_count(item, "lines", odd.items[i].lines);
        fp_json_add_count(item, "last", odd.items[i].last);
    }
}

static void add_changes(const struct fp_step_line *line, struct json_object *item)
{
    struct json_object *rules = fp_json_add_array(item, "rules");
    struct json_object *env = fp_json_add_object(item, "env");
    struct json_object *findings = fp_json_add_array(item, "findings");
    for (size_t i = 0; i < line->rule_count && i < LISTED_ITEMS_MAX; i++)
        json_object_array_add(rules, fp_json_string(line->rules[i]));
    for (size_t i = 0; i < line->variable_count && i < LISTED_ITEMS_MAX; i++)
        fp_json_add_string(env, line->variables[i].name, line->variables[i].value);
    for (size_t i = 0; i < line->finding_count && i < LISTED_ITEMS_MAX; i++) {
        struct json_object *finding = fp_json_add_item(findings);
        fp_json_add_string(finding, "id", line->findings[i].id);
        fp_json_add_string(finding, "severity", line->findings[i].severity);
        fp_json_add_string(finding, "message", line->findings[i].message);
    }
}

static void add_event(struct writer *writer, const struct fp_step_line *line,
                      struct json_object *item)
{
    fp_json_add_count(item, "time", line->time);
    fp_json_add_string(item, "event", line->event_name);
    fp_json_add_count(item, "job", line->job);
    fp_json_add_count(item, "array_job", line->array_job);
    fp_json_add_count(item, "array_task", line->array_task);
    fp_json_add_string(item, "step", line->step);
    add_user(writer, item, line->uid);
    fp_json_add_string(item, "node", line->node);
    fp_json_add_count(item, "nodes", line->nodes);
    fp_json_add_count(item, "ranks", line->ranks);
    fp_json_add_string(item, "by", line->by);
    fp_json_add_string(item, "program", line->program);
    fp_json_add_string(item, "mpi", fp_equal(line->mpi, "unknown") ? NULL : line->mpi);
    fp_json_add_string(item, "mpi_version", line->mpi_version);
    fp_json_add_string(item, "mpi_type", line->mpi_type);
    fp_json_add_string(item, "placement", line->placement);
    fp_json_add_string(item, "cause", line->cause);
    fp_json_add_bool(item, "observe", line->observe);
    add_changes(line, item);
}

struct json_object *fp_report_json(struct fp_report *report)
{
    struct writer writer = {report, fp_counts_new(report->arena, SIZE_MAX)};
    struct json_object *object = json_object_new_object();
    fp_json_add_count(object, "steps", report->steps);
    fp_json_add_count(object, "failures", report->failures);
    fp_json_add_count(object, "refusals", report->refusals);
    fp_json_add_count(object, "lines", report->lines);
    fp_json_add_count(object, "matched", report->matched);
    fp_json_add_count(object, "skipped", report->skipped);
    fp_json_add_bool(object, "overflowed", fp_report_overflowed(report));
    fp_json_add_count(object, "first", report->matched ? report->first : -1);
    fp_json_add_count(object, "last", report->matched ? report->last : -1);
    add_counts(object, "rules", &report->rules);
    add_counts(object, "findings", &report->findings);
    add_stale(&writer, fp_json_add_array(object, "stale"));
    add_odd_nodes(report, fp_json_add_array(object, "odd_nodes"));

    struct json_object *observed = fp_json_add_object(object, "observed");
    fp_json_add_count(observed, "steps", report->observed.steps);
    fp_json_add_count(observed, "bound", report->observed.bound);
    add_counts(observed, "rules", &report->observed.rules);
    add_counts(observed, "variables", &report->observed.variables);
    add_counts(observed, "mpi_types", &report->observed.mpi_types);

    struct json_object *events = fp_json_add_array(object, "events");
    struct fp_step_line *line = fp_alloc(report->arena, 1, sizeof *line);
    fp_report_trim(report);
    for (size_t i = 0; i < report->kept_count; i++)
        if (fp_step_line_parse(report->kept[i].text, line))
            add_event(&writer, line, fp_json_add_item(events));
    return object;
}
