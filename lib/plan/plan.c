#include "plan/plan.h"

#include "base/text.h"

#define MANY_SETTINGS 32

struct fp_plan *fp_plan_new(struct fp_arena *arena, const struct fp_options *options, size_t ranks)
{
    struct fp_plan *plan = fp_alloc(arena, 1, sizeof *plan);
    plan->arena = arena;
    plan->options = *options;
    plan->ranks = fp_alloc(arena, ranks, sizeof *plan->ranks);
    plan->rank_count = ranks;
    return plan;
}

static struct fp_setting *find(const struct fp_settings *settings, const char *name)
{
    if (settings->places) {
        const size_t *place = fp_table_get(settings->places, name);
        return place ? &settings->items[*place] : NULL;
    }
    for (size_t i = 0; i < settings->count; i++)
        if (fp_equal(settings->items[i].name, name))
            return &settings->items[i];
    return NULL;
}

const struct fp_setting *fp_settings_find(const struct fp_settings *settings, const char *name)
{
    return find(settings, name);
}

static void note_place(struct fp_arena *arena, struct fp_settings *settings, size_t index)
{
    size_t *place = fp_alloc(arena, 1, sizeof *place);
    *place = index;
    *fp_table_slot(arena, settings->places, settings->items[index].name) = place;
}

void fp_settings_put(struct fp_arena *arena, struct fp_settings *settings,
                     struct fp_setting setting)
{
    struct fp_setting *place = find(settings, setting.name);
    if (place) {
        *place = setting;
        return;
    }
    *FP_APPEND(arena, settings->items, settings->count) = setting;
    if (settings->places) {
        note_place(arena, settings, settings->count - 1);
    } else if (settings->count == MANY_SETTINGS) {
        settings->places = fp_alloc(arena, 1, sizeof *settings->places);
        for (size_t i = 0; i < settings->count; i++)
            note_place(arena, settings, i);
    }
}

void fp_plan_change(struct fp_plan *plan, const struct fp_env *env, struct fp_setting setting)
{
    if (setting.value || fp_env_get(env, setting.name))
        fp_settings_put(plan->arena, &plan->env, setting);
}

void fp_plan_add_finding(struct fp_plan *plan, struct fp_finding finding)
{
    for (size_t i = 0; i < plan->finding_count; i++)
        if (fp_equal(plan->findings[i].id, finding.id) &&
            fp_equal(plan->findings[i].message, finding.message))
            return;
    if (!finding.fix)
        finding.fix = "";
    *FP_APPEND(plan->arena, plan->findings, plan->finding_count) = finding;
}

bool fp_plan_report(struct fp_plan *plan, struct fp_finding finding)
{
    if (fp_strings_has(&plan->muted, finding.id))
        return false;
    fp_plan_add_finding(plan, finding);
    return true;
}

void fp_plan_mute(struct fp_plan *plan, const char *id)
{
    struct fp_finding *kept = NULL;
    size_t count = 0;
    for (size_t i = 0; i < plan->finding_count; i++)
        if (!fp_equal(plan->findings[i].id, id))
            *FP_APPEND(plan->arena, kept, count) = plan->findings[i];
    plan->findings = kept;
    plan->finding_count = count;
    fp_strings_add_once(plan->arena, &plan->muted, id);
}

bool fp_plan_is_bound(const struct fp_plan *plan)
{
    return plan->rank_count && plan->ranks[0].cpus;
}

bool fp_plan_has_error(const struct fp_plan *plan)
{
    for (size_t i = 0; i < plan->finding_count; i++)
        if (plan->findings[i].severity == FP_ERROR)
            return true;
    return false;
}

bool fp_finding_is_notice(const struct fp_finding *finding)
{
    return finding->severity != FP_INFO && finding->scope != FP_ON_REQUEST;
}

bool fp_plan_refuses(const struct fp_plan *plan)
{
    for (size_t i = 0; i < plan->finding_count; i++)
        if (plan->findings[i].severity == FP_ERROR && fp_finding_is_notice(&plan->findings[i]))
            return plan->options.strict && !plan->options.observe;
    return false;
}

const char *fp_severity_name(enum fp_severity severity)
{
    static const char *const names[] = {"info", "warning", "error"};
    return names[severity];
}
