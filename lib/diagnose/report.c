#include "diagnose/report.h"

#include "base/text.h"
#include "base/words.h"
#include "diagnose/step_line.h"
#include "json/json.h"

#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)
#define TOLD_SLOTS ((size_t)1 << 22)
#define TOLD_MAX (TOLD_SLOTS / 4 * 3)
#define ONLY_BY_OTHER_NODES 1U /* the lowest bit of a hash in `told` */

static const char stale[] = "stale", of_node[] = "node";

/* Findings that blame a module file or a script, and that no rule can repair. */
static const char unrepaired[] =
    "key-malformed wrong-mpi-type tcp-include-and-exclude tcp-iface-list lnx-may-reorder "
    "launcher-mismatch shadowed-pmi shadowed-libmpi shadowed-libpmix-older "
    "shadowed-libfabric-older";

static const char *kind_of(const struct fp_rule *rule)
{
    struct json_object *notice = json_object_object_get(rule->json, "notice");
    if ((rule->message && json_object_object_get(rule->json, "repair")) ||
        fp_word_in(rule->id, unrepaired))
        return stale;
    return fp_equal(json_object_get_string(notice), "node") ? of_node : NULL;
}

static bool is_of_kind(const struct fp_report *report, const char *id, const char *kind)
{
    const struct fp_count *entry = fp_counts_find(&report->kinds, FP_COUNT_KEY(id));
    return entry && fp_equal(entry->note, kind);
}

static void release(void *object)
{
    struct fp_report *report = object;
    for (size_t i = 0; i < report->kept_count; i++)
        free(report->kept[i].text);
    free(report->told);
}

/* So that forged ids cannot crowd out a real one. */
static void reserve(struct fp_report *report, const char *id)
{
    fp_counts_reserve(&report->rules, FP_COUNT_KEY(id), NULL);
    fp_counts_reserve(&report->findings, FP_COUNT_KEY(id), NULL);
    fp_counts_reserve(&report->observed.rules, FP_COUNT_KEY(id), NULL);
}

struct fp_report *fp_report_new(struct fp_arena *arena, struct fp_rules *rules,
                                const struct fp_report_filter *filter)
{
    struct fp_report *report = fp_alloc(arena, 1, sizeof *report);
    report->arena = arena;
    report->filter = *filter;
    report->rules = fp_counts_new(arena, MIB);
    report->findings = fp_counts_new(arena, MIB);
    report->stale = fp_counts_new(arena, 5 * MIB);
    report->nodes = fp_node_counts_new(arena);
    report->observed.rules = fp_counts_new(arena, MIB);
    report->observed.variables = fp_counts_new(arena, MIB / 4);
    report->observed.mpi_types = fp_counts_new(arena, MIB / 4);
    report->kinds = fp_counts_new(arena, SIZE_MAX);
    report->told =
        calloc(TOLD_SLOTS, sizeof *report->told); /* whose pages a short log never uses */
    if (!report->told)
        abort();
    fp_arena_defer(arena, release, report);

    size_t count;
    const struct fp_rule *list = fp_rules_list(rules, &count);
    reserve(report, "key");
    reserve(report, "mpi-type");
    reserve(report, "site-env");
    for (size_t i = 0; i < count; i++) {
        reserve(report, list[i].id);
        if (kind_of(&list[i]))
            fp_counts_reserve(&report->kinds, FP_COUNT_KEY(list[i].id), kind_of(&list[i]));
    }
    return report;
}

static bool is_job(const struct fp_job_name *name, const struct fp_step_line *line)
{
    if (*name->step && !fp_equal(name->step, line->step))
        return false;
    if (name->array_task >= 0)
        return line->array_job == name->job && line->array_task == name->array_task;
    return line->job == name->job || line->array_job == name->job;
}

static bool is_wanted(const struct fp_report_filter *filter, const struct fp_step_line *line)
{
    bool of_job = !filter->job_count;
    for (size_t i = 0; i < filter->job_count && !of_job; i++)
        of_job = is_job(&filter->jobs[i], line);
    return of_job && line->time >= filter->since && (filter->uid < 0 || line->uid == filter->uid);
}

/* Several nodes may tell the same of one step, and their lines come in any order. Returns whether
 * this is the first. Each launch of mpirun counts, though a script's launches share their step id.
 */
static bool is_news(struct fp_report *report, const struct fp_step_line *line, const char *id)
{
    uint64_t job = (uint64_t)line->job << 32 ^ (uint64_t)line->restarts << 24 ^ (uint64_t)line->uid;
    bool by_agent = fp_equal(line->by, "agent"); /* whose nodes lie in different steps */
    uint64_t hash =
        (fp_count_hash(job, FP_COUNT_KEY(by_agent ? NULL : line->step, id)) | 2) & ~1ULL;
    size_t at = hash >> 32 & (TOLD_SLOTS - 1);
    while (report->told[at] && (report->told[at] & ~1ULL) != hash)
        at = (at + 1) % TOLD_SLOTS;
    uint64_t before = report->told[at];
    if (!before && report->told_count == TOLD_MAX)
        return true;
    report->told_count += !before;
    if (line->event == FP_EVENT_STEP) {
        report->told[at] = hash;
        return !(before & ONLY_BY_OTHER_NODES);
    }
    if (!before)
        report->told[at] = hash | ONLY_BY_OTHER_NODES;
    return !before;
}

static bool is_repeat(const struct fp_step_line *line, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (strcmp(line->findings[i].id, line->findings[index].id) == 0)
            return true;
    return false;
}

static void count_stale(struct fp_report *report, const struct fp_step_line *line, const char *id,
                        const char *message)
{
    char uid[24];
    const char *program = line->program;
    if (!is_of_kind(report, id, stale))
        return;
    (void)snprintf(uid, sizeof uid, "%lld", line->uid);
    if (program && fp_equal(fp_base_name(program), "slurm_script")) /* in a folder for each job */
        program = "(batch script)";
    fp_counts_add(&report->stale, FP_COUNT_KEY(uid, program, id), line->time, message);
}

static void count_findings(struct fp_report *report, const struct fp_step_line *line)
{
    for (size_t i = 0; i < line->finding_count; i++) {
        const struct fp_logged_finding *finding = &line->findings[i];
        bool is_fault = !fp_equal(finding->severity, "info"); /* other nodes log only those */
        if (is_repeat(line, i))
            continue;
        if (is_fault && line->event != FP_EVENT_REFUSAL &&
            (line->event != FP_EVENT_STEP || is_of_kind(report, finding->id, of_node)))
            fp_count_node_fault(&report->nodes, line, finding->id, finding->message);
        if (line->event > FP_EVENT_REFUSAL ||
            (is_fault && line->event != FP_EVENT_REFUSAL && !is_news(report, line, finding->id)))
            continue;
        fp_counts_add(&report->findings, FP_COUNT_KEY(finding->id), line->time, NULL);
        count_stale(report, line, finding->id, finding->message);
    }
}

static bool has_finding(const struct fp_step_line *line, const char *id)
{
    for (size_t i = 0; i < line->finding_count; i++)
        if (strcmp(line->findings[i].id, id) == 0)
            return true;
    return false;
}

static void count_observed(struct fp_report *report, const struct fp_step_line *line)
{
    report->observed.steps++;
    report->observed.bound += line->bound;
    for (size_t i = 0; i < line->rule_count; i++)
        fp_counts_add(&report->observed.rules, FP_COUNT_KEY(line->rules[i]), line->time, NULL);
    for (size_t i = 0; i < line->variable_count; i++)
        fp_counts_add(&report->observed.variables, FP_COUNT_KEY(line->variables[i].name),
                      line->time, NULL);
    if (line->mpi_type)
        fp_counts_add(&report->observed.mpi_types, FP_COUNT_KEY(line->mpi_type), line->time, NULL);
}

static void count_step(struct fp_report *report, const struct fp_step_line *line)
{
    report->steps++;
    for (size_t i = 0; i < line->rule_count; i++) {
        fp_counts_add(&report->rules, FP_COUNT_KEY(line->rules[i]), line->time, NULL);
        if (!has_finding(line, line->rules[i]))
            count_stale(report, line, line->rules[i], NULL);
    }
    if (line->observe)
        count_observed(report, line);
}

static void count(struct fp_report *report, const struct fp_step_line *line)
{
    if (!report->matched++ || line->time < report->first)
        report->first = line->time;
    if (line->time > report->last)
        report->last = line->time;
    if (line->event == FP_EVENT_STEP)
        count_step(report, line);
    if (line->event == FP_EVENT_FAILURE) {
        report->failures += line->step && is_news(report, line, NULL);
        fp_count_node_fault(&report->nodes, line, "failure", line->cause);
    }
    report->refusals += line->event == FP_EVENT_REFUSAL;
    count_findings(report, line);
    fp_count_node(&report->nodes, line);
}

static int oldest_first(const void *one, const void *other)
{
    const struct fp_kept_line *a = one, *b = other;
    long long order = a->time != b->time ? a->time - b->time : a->number - b->number;
    return (order > 0) - (order < 0);
}

void fp_report_trim(struct fp_report *report)
{
    size_t extra =
        report->kept_count > FP_REPORT_LISTED ? report->kept_count - FP_REPORT_LISTED : 0;
    qsort(report->kept, report->kept_count, sizeof *report->kept, oldest_first);
    for (size_t i = 0; i < extra; i++)
        free(report->kept[i].text);
    report->kept_count -= extra;
    memmove(report->kept, report->kept + extra, report->kept_count * sizeof *report->kept);
}

/* Blank lines, a byte-order mark alone, and journalctl's "-- No entries --". */
static bool says_nothing(const char *text)
{
    text += strspn(text, " \t\r\xef\xbb\xbf\xfe\xff");
    return !*text || fp_starts_with(text, "-- ");
}

void fp_report_take(struct fp_report *report, char *text, size_t length)
{
    if (text && says_nothing(text))
        return;
    struct fp_step_line line;
    bool lists = text && (report->filter.job_count || report->filter.uid >= 0);
    char *copy = lists ? strndup(text, length) : NULL;
    report->lines++;
    if (!text || !fp_step_line_parse(text, &line)) {
        report->skipped++;
    } else if (is_wanted(&report->filter, &line)) {
        count(report, &line);
        if (report->kept_count == FP_COUNT(report->kept))
            fp_report_trim(report);
        if (copy)
            report->kept[report->kept_count++] =
                (struct fp_kept_line){line.time, report->lines, copy};
        return;
    }
    free(copy);
}

bool fp_report_overflowed(const struct fp_report *report)
{
    return report->rules.overflowed || report->findings.overflowed || report->stale.overflowed ||
           report->observed.rules.overflowed || report->observed.variables.overflowed ||
           report->observed.mpi_types.overflowed || report->nodes.faults.overflowed ||
           report->nodes.fabrics.overflowed || report->nodes.stacks.overflowed ||
           report->told_count == TOLD_MAX;
}
