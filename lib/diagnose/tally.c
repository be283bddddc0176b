#include "diagnose/tally.h"

#include <inttypes.h>
#include <stdlib.h>

/* Errors further apart than this many lines come from different runs in one script. */
#define CAUSE_REACH 2000

struct fault {
    const struct fp_symptom *symptom;
    const struct fp_tally *tally;
    enum fp_severity severity;
    struct fault *cause; /* or NULL */
};

static struct fault *root_of(struct fault *fault)
{
    while (fault->cause)
        fault = fault->cause;
    return fault;
}

static bool follows(const struct fault *effect, const struct fault *cause)
{
    const struct fp_strings *ids = &effect->symptom->follows;
    bool named = fp_strings_has(ids, cause->symptom->rule->id) ||
                 (cause->severity == FP_ERROR && fp_strings_has(ids, "*"));
    return named && effect->tally->closing.line <= cause->tally->last_line + CAUSE_REACH &&
           cause->tally->closing.line <= effect->tally->last_line + CAUSE_REACH;
}

static void find_cause(struct fault *effect, struct fault *faults, size_t count,
                       enum fp_severity least)
{
    for (struct fault *cause = faults; cause < faults + count && !effect->cause; cause++)
        if (cause->severity >= least && root_of(cause) != effect && follows(effect, cause))
            effect->cause = cause;
}

/* A warning that led to an error is an error, so it is blamed only if no error can be. */
static void link_causes(struct fault *faults, size_t count)
{
    for (struct fault *effect = faults; effect < faults + count; effect++) {
        find_cause(effect, faults, count, FP_ERROR);
        find_cause(effect, faults, count, FP_INFO);
    }
    for (struct fault *effect = faults; effect < faults + count; effect++) {
        enum fp_severity weight =
            effect->cause && effect->symptom->is_fatal ? FP_ERROR : effect->severity;
        if (weight > root_of(effect)->severity)
            root_of(effect)->severity = weight;
    }
}

static const char *evidence(struct fp_arena *arena, const struct fp_tally *tally)
{
    const char *text = tally->closing.text;
    uint64_t line = tally->closing.line;
    if (tally->opening.line) {
        text = fp_format(arena, "%s ... %s", tally->opening.text, text);
        line = tally->opening.line;
    }
    const char *times =
        tally->lines > 1 ? fp_format(arena, ", one of %" PRIu64 " like it", tally->lines) : "";
    return fp_format(arena, "Line %" PRIu64 "%s: \"%s\"", line, times, text);
}

static int compare_faults(const void *left, const void *right)
{
    const struct fault *a = left, *b = right;
    if (a->tally->closing.line != b->tally->closing.line)
        return a->tally->closing.line < b->tally->closing.line ? -1 : 1;
    return (a->symptom > b->symptom) - (a->symptom < b->symptom);
}

void fp_tallies_report(const struct fp_symptoms *symptoms, const struct fp_tally *tallies,
                       struct fp_plan *plan)
{
    struct fault *faults = fp_alloc(plan->arena, symptoms->count + 1, sizeof *faults);
    size_t count = 0;
    for (size_t i = 0; i < symptoms->count; i++) {
        const struct fp_symptom *symptom = &symptoms->items[i];
        if (tallies[i].seen && !tallies[i].ruled_out &&
            (tallies[i].has_context || !symptom->needs_context))
            faults[count++] = (struct fault){symptom, &tallies[i], symptom->rule->severity, NULL};
    }
    qsort(faults, count, sizeof *faults, compare_faults);
    link_causes(faults, count);
    for (const struct fault *fault = faults; fault < faults + count; fault++) {
        if (fault->cause)
            continue;
        const struct fp_rule *rule = fault->symptom->rule;
        const char *message =
            fp_format(plan->arena, "%s. %s", rule->message ? rule->message : rule->why,
                      evidence(plan->arena, fault->tally));
        fp_plan_report(plan, (struct fp_finding){rule->id, fault->severity, message,
                                                 rule->fix ? rule->fix : "", rule->source,
                                                 FP_ONCE_PER_STEP});
    }
}
