#include "decide/submission.h"

#include "base/text.h"
#include "base/words.h"
#include "decide/agent.h"
#include "decide/container.h"
#include "decide/inherited.h"
#include "decide/mpi_type.h"
#include "launch/variables.h"
#include "rules/rules.h"

static const char placement_options[] =
    "cpu-bind mem-bind hint cpus-per-task threads-per-core ntasks-per-core ntasks-per-socket "
    "extra-node-info distribution exact overlap overcommit gpu-bind gpus-per-task ntasks-per-gpu "
    "cpus-per-gpu tres-bind tres-per-task task-prolog";

/* The start of a value tells its kind; a list of masks may be very long. */
static const char *flag_word(struct fp_arena *arena, const char *name, const char *value)
{
    struct fp_strings pieces = fp_split(arena, value, " \t\r\n");
    return value ? fp_format(arena, "%s=%.200s", name, fp_join(arena, &pieces, "")) : name;
}

static const char *placement_flags(struct fp_arena *arena, const struct fp_facts *facts)
{
    const char *binding = fp_users_binding(arena, &facts->job.env, "SLURM_CPU_BIND");
    struct fp_strings words = {0};
    for (size_t n = 0; n < facts->submission.line.component_count; n++) {
        const struct fp_srun_component *component = &facts->submission.line.components[n];
        if (n > 0)
            fp_strings_add(arena, &words, ":");
        if (fp_is_set(binding) && !fp_srun_component_option(component, "cpu-bind"))
            fp_strings_add(arena, &words, flag_word(arena, "cpu-bind", binding));
        for (size_t i = 0; i < component->option_count; i++) {
            const struct fp_srun_option *option = &component->options[i];
            if (fp_word_in(option->name, placement_options))
                fp_strings_add(arena, &words, flag_word(arena, option->name, option->value));
        }
    }
    return fp_join(arena, &words, " ");
}

static void tell_nodes(const struct fp_facts *facts, const char *name, const char *value,
                       struct fp_plan *plan)
{
    fp_plan_change(plan, &facts->job.env,
                   (struct fp_setting){name, facts->submission.by == FP_BY_SRUN ? value : NULL,
                                       "srun-flags", "the nodes cannot see what srun sees", NULL});
}

/* When `strict` refuses on one node only, the ranks elsewhere would wait for it for ever. */
static void end_step_with_any_task(const struct fp_facts *facts, struct fp_plan *plan)
{
    if (fp_step_is_one_world(facts, plan) &&
        !fp_srun_option(&facts->submission.line, "kill-on-bad-exit") &&
        !fp_env_get(&facts->job.env, FP_KILL_VARIABLE))
        fp_plan_change(plan, &facts->job.env,
                       (struct fp_setting){FP_KILL_VARIABLE, "1", "strict",
                                           "ranks must not wait for one that was refused", NULL});
}

/* Only a step that is meant as one world takes Slurm's PMI into a clean environment. */
static const char *prefix_for_pmi(const struct fp_facts *facts, const struct fp_plan *plan)
{
    const struct fp_submission *submission = &facts->submission;
    bool is_meant = fp_srun_value(&submission->line, "mpi") || !submission->farm;
    if (plan->options.observe || submission->lone_task || !is_meant ||
        !fp_step_is_one_world(facts, plan))
        return NULL;
    const char *prefix = NULL;
    for (size_t i = 0; i < submission->client_count; i++) {
        if (submission->clients[i].mpi == FP_MPI_UNKNOWN)
            return NULL;
        prefix = prefix ? prefix : fp_container_prefix(&submission->clients[i].traits);
    }
    return prefix;
}

static void keep_only_notes(struct fp_plan *plan)
{
    struct fp_settings notes = {0};
    for (size_t i = 0; i < plan->env.count; i++)
        if (fp_starts_with(plan->env.items[i].name, FP_VAR_PREFIX))
            fp_settings_put(plan->arena, &notes, plan->env.items[i]);
    plan->env = notes;
}

void fp_plan_submission(const struct fp_facts *facts, struct fp_plan *plan)
{
    tell_nodes(facts, FP_VAR_SITE_OPTIONS, fp_site_deciding_options(plan->arena, &facts->site),
               plan);
    if (plan->options.off)
        return;
    tell_nodes(facts, FP_VAR_SRUN_FLAGS, placement_flags(plan->arena, facts), plan);
    tell_nodes(facts, FP_VAR_CONTAINER, facts->submission.in_container ? "1" : NULL, plan);
    const struct fp_srun *line = &facts->submission.line;
    tell_nodes(facts, FP_VAR_PYXIS,
               line->component_count == 1 ? fp_srun_pyxis_options(plan->arena, line->components)
                                          : NULL,
               plan);
    fp_plan_inherited(facts, plan);
    fp_plan_mpi_type(facts, plan);
    tell_nodes(facts, FP_VAR_PASS_PMI, prefix_for_pmi(facts, plan), plan);
    fp_plan_agent(facts, plan);
    if (fp_submission_starts_daemons(&facts->submission))
        fp_rules_report(facts, FP_STAGE_LAUNCHER, plan);
    if (facts->submission.by == FP_BY_SRUN && plan->options.strict)
        end_step_with_any_task(facts, plan);
    if (plan->options.observe)
        keep_only_notes(plan);
}
