#include "show/report_text.h"

#include "base/hostlist.h"
#include "base/table.h"
#include "base/text.h"
#include "json/json.h"

#include <time.h>

#define ROWS 25

struct page {
    FILE *out;
    struct fp_arena *arena;
};

/* Every line goes through here, since any part of it may be a user's. */
FP_PRINTF(2, 3) static void say(const struct page *page, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    (void)fprintf(page->out, "%s\n", fp_make_printable(fp_vformat(page->arena, format, args)));
    va_end(args);
}

static void heading(const struct page *page, const char *text)
{
    (void)fprintf(page->out, "\n%s\n", text);
}

static struct json_object *member(struct json_object *object, const char *key)
{
    return json_object_object_get(object, key);
}

/* "" for null. */
static const char *text(struct json_object *object, const char *key)
{
    return member(object, key) ? json_object_get_string(member(object, key)) : "";
}

static long long number(struct json_object *object, const char *key)
{
    return json_object_get_int64(member(object, key));
}

static const char *counted(const struct page *page, long long count, const char *noun)
{
    return fp_format(page->arena, "%lld %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *date(const struct page *page, struct json_object *object, const char *key)
{
    char words[32] = "?";
    struct tm parts;
    if (localtime_r(&(time_t){(time_t)number(object, key)}, &parts))
        (void)strftime(words, sizeof words, "%Y-%m-%d %H:%M", &parts);
    return fp_strdup(page->arena, words);
}

static void say_rest(const struct page *page, size_t rows)
{
    if (rows > ROWS)
        say(page, "%9s  and %zu more; see --json", "", rows - ROWS);
}

static void say_counts(const struct page *page, struct json_object *counts, const char *lead)
{
    size_t rows = 0;
    json_object_object_foreach (counts, name, count) {
        if (rows++ < ROWS)
            say(page, "%9s  %s%s", json_object_get_string(count), lead, name);
    }
    say_rest(page, rows);
}

static void say_table(const struct page *page, struct json_object *counts, const char *title)
{
    if (json_object_object_length(counts))
        heading(page, title);
    say_counts(page, counts, "");
}

static void say_totals(const struct page *page, struct json_object *report)
{
    if (number(report, "matched"))
        say(page, "%s, from %s to %s.", counted(page, number(report, "steps"), "step"),
            date(page, report, "first"), date(page, report, "last"));
    else if (number(report, "lines") > number(report, "skipped"))
        say(page, "0 steps: no line matches. A step is logged on its first node, unless fabprep "
                  "was off.");
    else
        say(page, "0 steps: the input holds no line of fabprep's log.");
    if (number(report, "failures"))
        say(page, "Planning failed for %s.", counted(page, number(report, "failures"), "step"));
    if (number(report, "refusals"))
        say(page, "`strict` stopped %s in srun.",
            counted(page, number(report, "refusals"), "step"));
    if (number(report, "skipped"))
        say(page, "Skipped %s: damaged, forged, or not fabprep's.",
            counted(page, number(report, "skipped"), "bad line"));
    if (number(report, "overflowed"))
        say(page, "The log has more different names than are kept, so some lists are incomplete. "
                  "Narrow it with --since.");
}

static const char *event_title(const struct page *page, struct json_object *event)
{
    struct fp_arena *arena = page->arena;
    const char *id = member(event, "job") ? text(event, "job") : "no job";
    if (member(event, "array_job") && member(event, "array_task"))
        id = fp_format(arena, "%s_%s", text(event, "array_job"), text(event, "array_task"));
    id = fp_format(arena, "%s  %s%s%s", date(page, event, "time"), id,
                   member(event, "step") ? "." : "", text(event, "step"));
    if (!fp_equal(text(event, "event"), "step"))
        return fp_format(arena, "%s  %s: %s%s%s", id, text(event, "node"),
                         fp_equal(text(event, "event"), "node") ? "its own faults"
                                                                : text(event, "event"),
                         member(event, "cause") ? ": " : "", text(event, "cause"));
    return fp_format(arena, "%s  %s: %s%s", id, text(event, "user"),
                     fp_equal(text(event, "by"), "agent") ? "mpirun " : "", text(event, "program"));
}

static void say_step(const struct page *page, struct json_object *event)
{
    struct json_object *rules = member(event, "rules"), *env = member(event, "env");
    struct fp_strings ids = {0};
    say(page, "    %s on %s, first %s%s%s%s%s", counted(page, number(event, "ranks"), "rank"),
        counted(page, number(event, "nodes"), "node"), text(event, "node"),
        member(event, "mpi") ? "; " : "", text(event, "mpi"),
        member(event, "mpi_version") ? " " : "", text(event, "mpi_version"));
    if (number(event, "observe"))
        say(page, "    observed only: nothing below was changed");
    for (size_t i = 0; i < json_object_array_length(rules); i++)
        fp_strings_add(page->arena, &ids,
                       json_object_get_string(json_object_array_get_idx(rules, i)));
    if (ids.count)
        say(page, "    rules: %s", fp_join(page->arena, &ids, ", "));
    if (member(event, "mpi_type"))
        say(page, "    --mpi=%s", text(event, "mpi_type"));
    if (member(event, "placement"))
        say(page, "    bound: %s", text(event, "placement"));
    json_object_object_foreach (env, name, value) {
        if (value)
            say(page, "    %s=%s", name, fp_shell_word(page->arena, json_object_get_string(value)));
        else
            say(page, "    unset %s", name);
    }
}

static void say_events(const struct page *page, struct json_object *report, bool in_full)
{
    struct json_object *events = member(report, "events");
    size_t count = json_object_array_length(events);
    size_t first = in_full || count < ROWS ? 0 : count - ROWS;
    if (count && (long long)(count - first) < number(report, "matched"))
        heading(page, fp_format(page->arena, "The newest %zu of %s", count - first,
                                counted(page, number(report, "matched"), "line")));
    else if (count)
        heading(page, "What was done");
    for (size_t i = first; i < count; i++) {
        struct json_object *event = json_object_array_get_idx(events, i);
        struct json_object *findings = member(event, "findings");
        say(page, "  %s", event_title(page, event));
        if (in_full && fp_equal(text(event, "event"), "step"))
            say_step(page, event);
        for (size_t n = 0; n < json_object_array_length(findings); n++) {
            struct json_object *finding = json_object_array_get_idx(findings, n);
            say(page, "    %s [%s]%s%s", text(finding, "severity"), text(finding, "id"),
                in_full ? " " : "", in_full ? text(finding, "message") : "");
        }
    }
}

static void say_stale(const struct page *page, struct json_object *rows)
{
    size_t count = json_object_array_length(rows);
    if (count)
        heading(page, "Stale settings, by steps (`fabprep rules ID` explains one)");
    for (size_t i = 0; i < count && i < ROWS; i++) {
        struct json_object *row = json_object_array_get_idx(rows, i);
        say(page, "%9s  %-10s %s [%s], last %s", text(row, "steps"), text(row, "user"),
            text(row, "program"), text(row, "id"), date(page, row, "last"));
    }
    say_rest(page, count);
}

static const char *oddity(const struct page *page, struct json_object *row)
{
    const char *has = text(row, "has"), *usual = text(row, "usual"), *among = text(row, "among");
    if (fp_equal(text(row, "what"), "fabric"))
        return fp_format(page->arena, "%s, where its peers%s%s have %s", has,
                         *among ? " in partition " : "", among, usual);
    if (fp_equal(text(row, "what"), "libraries"))
        return fp_format(page->arena, "%s loads %s; on its peers %s", among, has, usual);
    return fp_format(page->arena, "[%s]", has);
}

/* Nodes that differ in one way share a line. */
static void say_odd_nodes(const struct page *page, struct json_object *rows)
{
    struct kind {
        struct fp_strings nodes;
        const char *message;
    };
    struct fp_table *kinds = fp_alloc(page->arena, 1, sizeof *kinds);
    struct fp_strings ways = {0};
    for (size_t i = 0; i < json_object_array_length(rows); i++) {
        struct json_object *row = json_object_array_get_idx(rows, i);
        const char *way = oddity(page, row);
        struct kind **kind = (struct kind **)fp_table_slot(page->arena, kinds, way);
        if (!*kind) {
            *kind = fp_alloc(page->arena, 1, sizeof **kind);
            (*kind)->message = text(row, "message");
            fp_strings_add(page->arena, &ways, way);
        }
        fp_strings_add(page->arena, &(*kind)->nodes, text(row, "node"));
    }
    if (ways.count)
        heading(page, "Nodes that differ");
    for (size_t i = 0; i < ways.count && i < ROWS; i++) {
        const struct kind *kind = fp_table_get(kinds, ways.items[i]);
        say(page, "  %s: %s%s%s", fp_hostlist_brief(page->arena, &kind->nodes), ways.items[i],
            *kind->message ? " " : "", kind->message);
    }
    say_rest(page, ways.count);
}

static void say_observed(const struct page *page, struct json_object *observed)
{
    if (!number(observed, "steps"))
        return;
    heading(page,
            fp_format(page->arena, "What turning fabprep on would change, in %s under observe",
                      counted(page, number(observed, "steps"), "step")));
    say_counts(page, member(observed, "rules"), "apply the rule ");
    say_counts(page, member(observed, "mpi_types"), "choose --mpi=");
    if (number(observed, "bound"))
        say(page, "%9s  bind the ranks", text(observed, "bound"));
    say_counts(page, member(observed, "variables"), "change ");
}

void fp_report_text(FILE *out, struct fp_arena *arena, struct json_object *report, bool of_job)
{
    const struct page page = {out, arena};
    say_totals(&page, report);
    say_events(&page, report, of_job);
    say_table(&page, member(report, "rules"), "Rules, by steps");
    say_table(&page, member(report, "findings"), "Findings, by steps");
    say_stale(&page, member(report, "stale"));
    say_odd_nodes(&page, member(report, "odd_nodes"));
    say_observed(&page, member(report, "observed"));
}
