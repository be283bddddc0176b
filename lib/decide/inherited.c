#include "decide/submission.h"

#include "base/text.h"

#include <string.h>

void fp_step_change(const struct fp_step_request *request, struct fp_plan *plan,
                    struct fp_setting setting)
{
    if (setting.value || fp_env_get(request->env, setting.name))
        fp_settings_put(plan->arena, &plan->env, setting);
}

static bool starts_another_job(const struct fp_step_request *request)
{
    const char *job = fp_env_get(request->env, "SLURM_JOB_ID");
    if (!job)
        job = fp_env_get(request->env, "SLURM_JOBID");
    if (!request->srun || !fp_is_set(job))
        return true;
    const char *asked = fp_srun_value(request->srun, "jobid");
    return asked && !fp_equal(asked, job);
}

/* Slurm writes NAME as "VERBOSE,TYPE" and then LIST, with those three beside it. A NAME that stands
 * alone, or says something else, is the user's. */
const char *fp_users_binding(struct fp_arena *arena, const struct fp_env *env, const char *name)
{
    const char *whole = fp_env_get(env, name);
    const char *type = fp_env_get(env, fp_format(arena, "%s_TYPE", name));
    const char *list = fp_env_get(env, fp_format(arena, "%s_LIST", name));
    if (!whole || (!type && !list))
        return whole;
    if (fp_is_set(list))
        return strstr(whole, list) ? NULL : whole;
    bool has_slurms_form = fp_starts_with(whole, "quiet") || fp_starts_with(whole, "verbose");
    return has_slurms_form && strstr(whole, type ? type : "") ? NULL : whole;
}

static void drop_binding(const struct fp_step_request *request, const char *name,
                         struct fp_plan *plan)
{
    static const char *const parts[] = {"_TYPE", "_LIST", "_VERBOSE", "_PREFER", "_SORT"};
    struct fp_setting drop = {name, NULL, "inherited-binding",
                              "it names the CPUs or memory of another job",
                              "https://github.com/huggingface/datatrove/issues/248"};
    if (!fp_users_binding(plan->arena, request->env, name))
        fp_step_change(request, plan, drop);
    for (size_t i = 0; i < FP_COUNT(parts); i++) {
        drop.name = fp_format(plan->arena, "%s%s", name, parts[i]);
        fp_step_change(request, plan, drop);
    }
}

void fp_plan_inherited(const struct fp_step_request *request, struct fp_plan *plan)
{
    if (starts_another_job(request)) {
        drop_binding(request, "SLURM_CPU_BIND", plan);
        drop_binding(request, "SLURM_MEM_BIND", plan);
    }
}
