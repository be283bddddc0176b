#include "decide/keys.h"

#include "base/text.h"

#define SOURCE "https://github.com/open-mpi/ompi/issues/13397"

static const char *reason(const struct fp_job *job, const struct fp_plan *plan,
                          const struct fp_key_choice *choice)
{
    if (choice->from_user)
        return fp_format(plan->arena, "Your key from %s, as the other transports spell it.",
                         choice->from_user);
    bool is_launch = job->kind == FP_STEP_LAUNCHER || job->kind == FP_STEP_RANKS;
    const char *scope = plan->options.key == FP_KEY_JOB ? "job" : is_launch ? "launch" : "step";
    return fp_format(plan->arena,
                     "The key by which Open MPI, PSM2, PSM3 and OPX tell the ranks of this %s from "
                     "all others. On Omni-Path, Open MPI 5 does not start without it.",
                     scope);
}

/* The launcher's own node runs ranks outside this step, and they must have the same key. So the
 * daemons get a new one only where none was inherited and no node is outside. */
static bool daemons_need_key(const struct fp_job *job, const struct fp_key_choice *choice)
{
    for (int i = 0; i < FP_KEY_SPELLINGS; i++)
        if (choice->action[i] != FP_KEY_SET)
            return false;
    return job->on_all_nodes;
}

void fp_plan_keys(const struct fp_job *job, bool without_uuids, struct fp_plan *plan)
{
    if (plan->options.key == FP_KEY_OFF)
        return;
    struct fp_key key = fp_key_derive(job->cluster, job->id, plan->options.key);
    fp_key_parse(job->inherited_key, 0, &key);
    struct fp_env env = job->env;
    struct fp_env_access access = fp_env_access(plan->arena, &env);
    struct fp_key_choice choice = fp_key_choose(&access, job->id, key);
    for (int i = 0; i < FP_KEY_SPELLINGS; i++)
        if (choice.action[i] == FP_KEY_REPAIR)
            fp_env_set(plan->arena, &plan->malformed_keys, fp_key_variable(i),
                       fp_env_get(&job->env, fp_key_variable(i)));
    if (job->kind == FP_STEP_DAEMONS && !daemons_need_key(job, &choice))
        return;
    for (int i = 0; i < FP_KEY_SPELLINGS; i++) {
        char text[FP_KEY_TEXT_SIZE];
        if (choice.action[i] == FP_KEY_KEEP || job->launch.spared_keys >> i & 1U ||
            (choice.action[i] == FP_KEY_SET && without_uuids &&
             fp_starts_with(fp_key_variable(i), "FI_PSM")))
            continue;
        fp_settings_put(plan->arena, &plan->env,
                        (struct fp_setting){
                            .name = fp_key_variable(i),
                            .value = fp_strdup(plan->arena, fp_key_format(choice.key, i, text)),
                            .rule = "key",
                            .why = reason(job, plan, &choice),
                            .source = SOURCE,
                        });
    }
}
