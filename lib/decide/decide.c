#include "decide/decide.h"

#include "base/text.h"
#include "decide/agent.h"
#include "decide/container.h"
#include "decide/keys.h"
#include "decide/mpi_type.h"
#include "decide/submission.h"
#include "decide/torch.h"
#include "place/place.h"
#include "rules/rules.h"
#include "rules/variables.h"

/* The user's choice may be spelled as a synonym, or as the opposite list. */
static bool user_has_chosen(struct fp_arena *arena, const struct fp_facts *facts, const char *name)
{
    const struct fp_stack *stack = &facts->stack;
    struct fp_strings names = {0};
    fp_add_related_variables(arena, name, &names);
    for (size_t i = 0; i < names.count; i++)
        if (fp_env_get(&facts->job.env, names.items[i]) ||
            fp_env_get(&stack->launcher_settings, names.items[i]) ||
            fp_env_get(&stack->user_settings, names.items[i]))
            return true;
    return fp_script_names_rival(arena, stack, name);
}

/* Open MPI 4's mpirun makes a key for each launch. On a card, PSM2 and PSM3 follow it, unless a
 * script has passed on one UUID to all its launches. */
static bool leaves_uuids_to_launchers(const struct fp_facts *facts)
{
    enum fp_step_kind kind = facts->job.kind;
    bool is_script = kind == FP_STEP_BATCH || kind == FP_STEP_INTERACTIVE ||
                     (kind == FP_STEP_LAUNCHER && !facts->stack.launcher);
    return is_script && facts->node.installed > FP_FABRIC_ETHERNET;
}

/* A key in a file that libfabric reads is the user's, like one in a variable. */
static void plan_keys(const struct fp_facts *facts, struct fp_plan *plan)
{
    struct fp_job job = facts->job;
    for (int i = 0; i < FP_KEY_SPELLINGS; i++) {
        const char *name = fp_key_variable(i);
        const char *value = fp_env_get(&facts->stack.user_settings, name);
        if (value && fp_starts_with(name, "FI_") && !fp_env_get(&job.env, name)) {
            job.env = fp_env_copy(plan->arena, &job.env);
            fp_env_set(plan->arena, &job.env, name, value);
        }
    }
    fp_plan_keys(&job, leaves_uuids_to_launchers(facts), plan);
}

static void plan_site_variables(const struct fp_facts *facts, struct fp_plan *plan)
{
    /* The daemons' step does not hold the ranks of the launcher's own node. */
    if (facts->job.kind == FP_STEP_DAEMONS)
        return;
    for (size_t i = 0; i < facts->site.env.count; i++) {
        const struct fp_variable *variable = &facts->site.env.items[i];
        if (!fp_settings_find(&plan->env, variable->name) &&
            !user_has_chosen(plan->arena, facts, variable->name))
            fp_settings_put(plan->arena, &plan->env,
                            (struct fp_setting){
                                .name = variable->name,
                                .value = variable->value,
                                .rule = "site-env",
                                .why = "The site's configuration sets it.",
                                .source = facts->site.path,
                            });
    }
}

/* Had fabprep set such a value too, it would take it for its own, and remove it under `off`. */
static void leave_exports_to_script(const struct fp_env *exports, struct fp_plan *plan)
{
    struct fp_settings kept = {0};
    for (size_t i = 0; i < plan->env.count; i++) {
        const struct fp_setting *setting = &plan->env.items[i];
        if (!setting->value || !fp_equal(fp_env_get(exports, setting->name), setting->value))
            fp_settings_put(plan->arena, &kept, *setting);
    }
    plan->env = kept;
}

struct fp_plan *fp_plan_make(struct fp_arena *arena, const struct fp_facts *facts)
{
    struct fp_plan *plan = fp_plan_new(arena, &facts->options, (size_t)facts->job.ranks);
    fp_rules_mute(facts->site.rules, plan);
    if (facts->submission.by) {
        fp_plan_submission(facts, plan);
        return plan;
    }
    if (facts->options.off) {
        plan->placement = "fabprep is off";
        return plan;
    }
    plan->users_agent = fp_users_agent(facts);
    if (plan->users_agent)
        return plan;
    if (facts->job.kind == FP_STEP_DAEMONS || facts->job.kind == FP_STEP_RANKS)
        fp_rules_report(facts, FP_STAGE_LAUNCHER, plan);
    if (facts->job.launch.served)
        return plan;
    fp_plan_mpi_type(facts, plan);
    plan_keys(facts, plan);
    plan_site_variables(facts, plan);
    fp_rules_report(facts, FP_STAGE_KEYS, plan);
    fp_place_step(facts, plan);
    fp_rules_report(facts, FP_STAGE_PLACEMENT, plan);
    fp_plan_torch(facts, plan);
    fp_rules_apply(facts, plan);
    fp_plan_container(facts, plan);
    if (facts->options.verify)
        fp_rules_report(facts, FP_STAGE_VERIFY, plan);
    fp_plan_agent(facts, plan);
    if (facts->stack.batch_exports.count)
        leave_exports_to_script(&facts->stack.batch_exports, plan);
    return plan;
}
