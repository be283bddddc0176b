#include "decide/mpi_type.h"

#include "base/text.h"
#include "base/words.h"
#include "decide/pmi.h"
#include "launch/variables.h"
#include "rules/rules.h"

#include <string.h>

static const char joins_ranks[] = "the program's ranks find each other through this PMI";

/* Where the SLURM_MPI_TYPE in the environment comes from. */
enum origin { UNSET, USER, OUTER_STEP, FABPREP };

/* The types that all components can work under, or 0. A step that also has tasks without MPI gets
 * none: given a PMI server, the others would wait for those for ever. */
static unsigned spoken_by_all(const struct fp_submission *submission)
{
    unsigned spoken = submission->client_count ? FP_PMI_ANY : 0;
    for (size_t i = 0; i < submission->client_count; i++)
        spoken &= fp_pmi_spoken(&submission->clients[i]);
    return spoken;
}

static enum origin origin_of(const struct fp_facts *facts, const char *type)
{
    if (!fp_is_set(type))
        return UNSET;
    unsigned family = fp_pmi_of_type(type);
    const char *note = fp_env_get(&facts->job.env, FP_VAR_MPI_ORIGIN);
    const char *colon = note ? strchr(note, ':') : NULL;
    if (colon && family && family == fp_pmi_of_type(colon + 1))
        return fp_starts_with(note, FP_MPI_CHOSEN) ? FABPREP : OUTER_STEP;
    long long step = fp_env_number(&facts->job.env, "SLURM_STEP_ID", UINT32_MAX, -1);
    if (step == FP_STEP_ID_INTERACTIVE && family == FP_PMI_NONE)
        return OUTER_STEP;
    bool is_default = family && family == fp_pmi_of_type(facts->submission.available.default_type);
    return step >= 0 && !note && is_default ? OUTER_STEP : USER;
}

/* Slurm's pmi2 plugin joins components only in a heterogeneous job. In a plain one they hang. */
static unsigned able_to_join(const struct fp_facts *facts)
{
    bool divides_job = facts->submission.line.component_count > 1 &&
                       fp_is_set(fp_env_get(&facts->job.env, "SLURM_JOB_ID")) &&
                       !fp_env_get(&facts->job.env, "SLURM_HET_SIZE");
    return divides_job ? FP_PMI_ANY & ~FP_PMI_PMI2 : FP_PMI_ANY;
}

static bool closes_descriptors(const struct fp_submission *submission)
{
    for (size_t i = 0; i < submission->client_count; i++)
        if (fp_strings_has(&submission->clients[i].traits, "closes-descriptors"))
            return true;
    return false;
}

static struct fp_mpi_choice no_type(const char *why)
{
    return (struct fp_mpi_choice){.why = why};
}

static struct fp_mpi_choice hindered(enum fp_mpi_obstacle obstacle, const char *why)
{
    return (struct fp_mpi_choice){.why = why, .obstacle = obstacle};
}

static struct fp_mpi_choice chosen(const char *type, const char *why)
{
    return (struct fp_mpi_choice){.type = type, .why = why};
}

static struct fp_mpi_choice keep_users_type(struct fp_arena *arena, const struct fp_facts *facts,
                                            const char *type, bool by_flag)
{
    const struct fp_submission *submission = &facts->submission;
    unsigned spoken = spoken_by_all(submission);
    bool meant_apart = fp_pmi_of_type(type) == FP_PMI_NONE &&
                       (submission->farm || !(spoken & able_to_join(facts)));
    bool to_join = spoken && !submission->lone_task && !meant_apart;
    return hindered(to_join ? FP_OBSTACLE_OWN_TYPE : FP_NO_OBSTACLE,
                    fp_format(arena, "the step has its own %s=%.40s",
                              by_flag ? "--mpi" : FP_MPI_TYPE_VARIABLE, type));
}

/* Under a PMI server, a lone task could neither spawn nor run an MPI helper. */
static struct fp_mpi_choice choose_for_lone_task(const struct fp_pmi_client *client,
                                                 const char *current, const char *spoken_type)
{
    if (fp_pmi_needs_server(client) && spoken_type)
        return chosen(spoken_type, "this MPI cannot start under srun without its PMI");
    if (fp_pmi_aborts_under(client, current))
        return chosen("none", "this MPI aborts under a PMI that it does not speak");
    return no_type("a lone task has no ranks to find");
}

static struct fp_mpi_choice choose(struct fp_arena *arena, const struct fp_facts *facts,
                                   const char *current)
{
    const struct fp_submission *submission = &facts->submission;
    const struct fp_mpi_types *available = &submission->available;
    unsigned spoken = spoken_by_all(submission);
    if (facts->options.mpi == FP_MPI_OFF)
        return no_type("mpi=off");
    if (!spoken)
        return no_type("not every task shows an MPI with a PMI in common");
    if (spoken == FP_PMI_ANY)
        return no_type("Slurm's own PMI library works under any");
    if (closes_descriptors(submission))
        spoken &= ~(unsigned)FP_PMI_PMI2;
    if (!spoken)
        return hindered(submission->lone_task || submission->farm ? FP_NO_OBSTACLE
                                                                  : FP_OBSTACLE_DESCRIPTOR,
                        "conda run would close the connection to pmi2");
    if (fp_pmi_of_type(current) & spoken)
        return no_type(fp_format(arena, "%.40s, which srun has already, suits", current));
    const char *type = fp_pmi_choose(spoken & able_to_join(facts), available);
    if (submission->lone_task && submission->doubt)
        return no_type(submission->doubt);
    if (submission->lone_task)
        return choose_for_lone_task(submission->clients, current, type);
    if (!type && fp_pmi_choose(spoken, available))
        return hindered(FP_OBSTACLE_COMPONENTS, "pmi2 hangs on components within a plain job");
    if (submission->farm)
        return (struct fp_mpi_choice){
            .why = submission->doubt
                       ? submission->doubt
                       : "the tasks run one program with different arguments or input",
            .obstacle = FP_OBSTACLE_FARM,
            .joining = type};
    if (type)
        return chosen(type, joins_ranks);
    return hindered(FP_OBSTACLE_NONE_OFFERED, available->known
                                                  ? "this Slurm offers none that the program speaks"
                                                  : "Slurm's plugins were not found");
}

void fp_report_on_mpi_type(const struct fp_facts *facts, const char *given, bool by_flag,
                           struct fp_plan *plan)
{
    plan->pmi = fp_pmi_fit(plan->arena, &facts->submission, given, by_flag);
    fp_rules_report(facts, FP_STAGE_MPI_TYPE, plan);
}

static void decide(const struct fp_facts *facts, struct fp_plan *plan)
{
    const struct fp_submission *submission = &facts->submission;
    const char *inherited = fp_env_get(&facts->job.env, FP_MPI_TYPE_VARIABLE);
    enum origin origin = origin_of(facts, inherited);
    /* From 23.11 the variable beats a flag in any component but the last, so none is set here. */
    const char *flag = fp_srun_value(&submission->line, "mpi");
    const char *own = flag ? flag : origin == USER ? inherited : NULL;
    const char *current = origin == OUTER_STEP ? inherited : submission->available.default_type;
    plan->mpi = own ? keep_users_type(plan->arena, facts, own, flag != NULL)
                    : choose(plan->arena, facts, current);
    if (submission->by == FP_BY_SRUN) /* the notices are srun's to print */
        fp_report_on_mpi_type(facts, own, flag != NULL, plan);
}

static void set(const struct fp_facts *facts, const char *name, const char *value, const char *why,
                struct fp_plan *plan)
{
    fp_plan_change(plan, &facts->job.env,
                   (struct fp_setting){name, value, "mpi-type", why, FP_MPI_GUIDE});
}

static void tell_slurm(const struct fp_facts *facts, struct fp_plan *plan)
{
    enum origin origin = origin_of(facts, fp_env_get(&facts->job.env, FP_MPI_TYPE_VARIABLE));
    const char *flag =
        facts->submission.by == FP_BY_SRUN ? fp_srun_value(&facts->submission.line, "mpi") : NULL;
    const char *type = plan->mpi.type, *note = NULL;
    if (type)
        note = fp_format(plan->arena, "%s%s",
                         plan->options.observe ? FP_MPI_OBSERVED : FP_MPI_CHOSEN, type);
    else if (fp_pmi_of_type(flag))
        note = fp_format(plan->arena, FP_MPI_GIVEN "%s", flag);
    if (type || origin == FABPREP)
        set(facts, FP_MPI_TYPE_VARIABLE, type, type ? plan->mpi.why : "it was an outer step's",
            plan);
    if (note || flag || origin != OUTER_STEP)
        set(facts, FP_VAR_MPI_ORIGIN, note, "an inner srun must not take it for the user's", plan);
    if (plan->options.show)
        set(facts, FP_VAR_MPI_WHY, plan->mpi.why, "the nodes show it", plan);
}

static struct fp_mpi_choice repeat_sruns_choice(const struct fp_env *env)
{
    const char *note = fp_env_get(env, FP_VAR_MPI_ORIGIN), *why = fp_env_get(env, FP_VAR_MPI_WHY);
    if (!fp_starts_with(note, FP_MPI_CHOSEN) && !fp_starts_with(note, FP_MPI_OBSERVED))
        return no_type(why);
    return chosen(strchr(note, ':') + 1, why ? why : joins_ranks);
}

void fp_plan_mpi_type(const struct fp_facts *facts, struct fp_plan *plan)
{
    const struct fp_submission *submission = &facts->submission;
    bool is_step = facts->job.kind == FP_STEP_TASKS;
    if (submission->by == FP_BY_SRUN)
        decide(facts, plan);
    if (submission->by)
        tell_slurm(facts, plan);
    else if (is_step && !submission->supposed)
        plan->mpi = repeat_sruns_choice(&facts->job.env);
    else if (is_step && facts->stack.kind != FP_PROGRAM_NONE)
        decide(facts, plan);
}

bool fp_step_is_one_world(const struct fp_facts *facts, const struct fp_plan *plan)
{
    const struct fp_submission *submission = &facts->submission;
    const struct fp_setting *planned = fp_settings_find(&plan->env, FP_MPI_TYPE_VARIABLE);
    const char *type = fp_srun_value(&submission->line, "mpi");
    if (!type)
        type = planned ? planned->value : fp_env_get(&facts->job.env, FP_MPI_TYPE_VARIABLE);
    if (fp_is_set(type) && fp_pmi_of_type(type) != FP_PMI_NONE)
        return true;
    unsigned in_force = fp_is_set(type) ? 0 : fp_pmi_of_type(submission->available.default_type);
    return spoken_by_all(submission) & (FP_PMI_NONE | in_force);
}

bool fp_mpi_type_uses_variable(const char *name)
{
    return fp_word_in(name, FP_MPI_TYPE_VARIABLE " " FP_VAR_MPI_ORIGIN " " FP_VAR_MPI_WHY
                                                 " SLURM_STEP_ID");
}
