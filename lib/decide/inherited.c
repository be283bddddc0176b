#include "decide/inherited.h"

#include "base/text.h"

#include <string.h>

static bool starts_another_job(const struct fp_facts *facts)
{
    const char *job = fp_env_get(&facts->job.env, "SLURM_JOB_ID");
    if (!job)
        job = fp_env_get(&facts->job.env, "SLURM_JOBID");
    if (facts->submission.by != FP_BY_SRUN || !fp_is_set(job))
        return true;
    const char *asked = fp_srun_value(&facts->submission.line, "jobid");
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

static void drop_binding(const struct fp_facts *facts, const char *name, struct fp_plan *plan)
{
    static const char *const parts[] = {"_TYPE", "_LIST", "_VERBOSE", "_PREFER", "_SORT"};
    struct fp_setting drop = {name, NULL, "inherited-binding",
                              "it names the CPUs or memory of another job or node",
                              "https://github.com/huggingface/datatrove/issues/248"};
    if (!fp_users_binding(plan->arena, &facts->job.env, name))
        fp_plan_change(plan, &facts->job.env, drop);
    for (size_t i = 0; i < FP_COUNT(parts); i++) {
        drop.name = fp_format(plan->arena, "%s%s", name, parts[i]);
        fp_plan_change(plan, &facts->job.env, drop);
    }
}

/* On its own node, a launcher stays within the CPUs of the step that started it. */
static bool starts_daemons_elsewhere(const struct fp_facts *facts)
{
    if (!fp_submission_starts_daemons(&facts->submission))
        return false;
    const struct fp_srun *line = &facts->submission.line;
    const char *nodes = fp_srun_value(line, "nodes"), *list = fp_srun_value(line, "nodelist");
    return !fp_equal(nodes, "1") ||
           (list && !fp_equal(list, fp_env_get(&facts->job.env, "SLURMD_NODENAME")));
}

void fp_plan_inherited(const struct fp_facts *facts, struct fp_plan *plan)
{
    if (starts_another_job(facts) || starts_daemons_elsewhere(facts)) {
        drop_binding(facts, "SLURM_CPU_BIND", plan);
        drop_binding(facts, "SLURM_MEM_BIND", plan);
    }
}
