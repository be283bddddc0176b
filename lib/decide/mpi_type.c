#include "decide/submission.h"

#include "base/text.h"
#include "gather/slurm/submission.h"
#include "launch/key.h"

#include <string.h>

#define TYPE_VARIABLE "SLURM_MPI_TYPE"

/* Where the SLURM_MPI_TYPE in the environment comes from. */
enum origin { UNSET, USER, OUTER_STEP, FABPREP };

/* The types that all components can work under, or 0. A step that also has tasks without MPI gets
 * none: given a PMI server, the others would wait for those for ever. */
static unsigned spoken_by_all(const struct fp_step_request *request)
{
    unsigned spoken = request->stack_count ? FP_PMI_ANY : 0;
    for (size_t i = 0; i < request->stack_count; i++)
        spoken &= fp_pmi_spoken(&request->stacks[i]);
    return spoken;
}

static enum origin origin_of(const struct fp_step_request *request, const char *type)
{
    if (!fp_is_set(type))
        return UNSET;
    unsigned family = fp_pmi_of_type(type);
    const char *note = fp_env_get(request->env, FP_MPI_ORIGIN_VARIABLE);
    const char *colon = note ? strchr(note, ':') : NULL;
    if (colon && family && family == fp_pmi_of_type(colon + 1))
        return fp_starts_with(note, "chosen:") ? FABPREP : OUTER_STEP;
    long long step = fp_env_number(request->env, "SLURM_STEP_ID", UINT32_MAX, -1);
    if (step == FP_STEP_ID_INTERACTIVE && family == FP_PMI_NONE)
        return OUTER_STEP;
    bool is_default = family && family == fp_pmi_of_type(request->offer.default_type);
    return step >= 0 && !note && is_default ? OUTER_STEP : USER;
}

static void note_origin(const struct fp_step_request *request, struct fp_plan *plan,
                        const char *how, const char *type)
{
    fp_step_change(request, plan,
                   (struct fp_setting){FP_MPI_ORIGIN_VARIABLE,
                                       type ? fp_format(plan->arena, "%s:%s", how, type) : NULL,
                                       "mpi-type", "an inner srun must not take it for a wish",
                                       NULL});
}

/* Slurm's pmi2 plugin joins components only in a heterogeneous job. In a plain one they hang. */
static unsigned able_to_join(const struct fp_step_request *request)
{
    bool divides_job = request->srun->component_count > 1 &&
                       fp_is_set(fp_env_get(request->env, "SLURM_JOB_ID")) &&
                       !fp_env_get(request->env, "SLURM_HET_SIZE");
    return divides_job ? FP_PMI_ANY & ~FP_PMI_PMI2 : FP_PMI_ANY;
}

static void check_users_type(const struct fp_step_request *request, const char *type, bool by_flag,
                             struct fp_plan *plan)
{
    unsigned spoken = spoken_by_all(request);
    bool meant_apart =
        fp_pmi_of_type(type) == FP_PMI_NONE && (request->farm || !(spoken & able_to_join(request)));
    if (spoken && !request->lone_task && !meant_apart)
        fp_pmi_report_wrong_type(&request->stacks[0], &request->offer, type, by_flag, plan);
}

static void set_type(const struct fp_step_request *request, const char *type, const char *why,
                     struct fp_plan *plan)
{
    fp_step_change(request, plan,
                   (struct fp_setting){TYPE_VARIABLE, type, "mpi-type", why, FP_MPI_GUIDE});
    note_origin(request, plan, "chosen", type);
}

/* Under a PMI server, a lone task could neither spawn nor run an MPI helper. */
static void choose_for_lone_task(const struct fp_step_request *request, const char *current,
                                 const char *spoken_type, struct fp_plan *plan)
{
    if (fp_pmi_needs_server(&request->stacks[0]) && spoken_type)
        set_type(request, spoken_type, "this MPI cannot start under srun without its PMI", plan);
    else if (fp_pmi_aborts_under(&request->stacks[0], current))
        set_type(request, "none", "this MPI aborts under a PMI that it does not speak", plan);
}

static void choose(const struct fp_step_request *request, const char *current, struct fp_plan *plan)
{
    unsigned spoken = spoken_by_all(request);
    if (!spoken || spoken == FP_PMI_ANY || (fp_pmi_of_type(current) & spoken))
        return;
    const char *type = fp_pmi_choose(spoken & able_to_join(request), &request->offer);
    if (request->lone_task)
        choose_for_lone_task(request, current, type, plan);
    else if (!type && fp_pmi_choose(spoken, &request->offer))
        fp_pmi_report_components_apart(plan);
    else if (request->farm && type)
        fp_pmi_report_farm(&request->stacks[0], request->farm, type, plan);
    else if (type)
        set_type(request, type, "the program's ranks find each other through this PMI", plan);
    else if (!request->farm)
        fp_pmi_report_none_shared(&request->stacks[0], &request->offer, plan);
}

bool fp_step_is_one_world(const struct fp_step_request *request, const struct fp_plan *plan)
{
    const struct fp_setting *planned = fp_settings_find(&plan->env, TYPE_VARIABLE);
    const char *type = fp_srun_value(request->srun, "mpi");
    if (!type)
        type = planned ? planned->value : fp_env_get(request->env, TYPE_VARIABLE);
    if (fp_is_set(type) && fp_pmi_of_type(type) != FP_PMI_NONE)
        return true;
    unsigned spoken = spoken_by_all(request);
    return spoken & (fp_is_set(type) ? FP_PMI_NONE
                                     : FP_PMI_NONE | fp_pmi_of_type(request->offer.default_type));
}

void fp_plan_mpi_type(const struct fp_step_request *request, struct fp_plan *plan)
{
    const char *inherited = fp_env_get(request->env, TYPE_VARIABLE);
    enum origin origin = origin_of(request, inherited);
    if (origin == FABPREP)
        fp_step_change(request, plan,
                       (struct fp_setting){TYPE_VARIABLE, NULL, "mpi-type",
                                           "it was chosen for an outer step's program", NULL});
    if (origin != OUTER_STEP)
        note_origin(request, plan, "", NULL);
    if (!request->srun)
        return;
    for (size_t i = 1; i < request->stack_count && !plan->finding_count && !request->farm; i++)
        fp_pmi_report_conflict(&request->stacks[0], &request->stacks[i], plan);
    /* From 23.11 the variable beats a flag in any component but the last, so none is set here. */
    const char *flag = fp_srun_value(request->srun, "mpi");
    if (flag) {
        note_origin(request, plan, "given", fp_pmi_of_type(flag) ? flag : NULL);
        check_users_type(request, flag, true, plan);
    } else if (origin == USER) {
        check_users_type(request, inherited, false, plan);
    } else {
        choose(request, origin == OUTER_STEP ? inherited : request->offer.default_type, plan);
    }
}
