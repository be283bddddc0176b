#include "decide/keys.h"

#include "base/text.h"

#include <string.h>

#define SOURCE "https://github.com/open-mpi/ompi/issues/13397"

static const char *const forms[FP_KEY_SPELLINGS] = {
    "16 hex digits, a dash and 16 more",
    "a UUID of 8-4-4-4-12 hex digits",
    "a UUID of 8-4-4-4-12 hex digits",
    "up to 32 hex digits without dashes",
};

static void report_malformed(const struct fp_job *job, struct fp_plan *plan, int spelling,
                             const char *outcome, const char *fix)
{
    const char *name = fp_key_variable(spelling), *value = fp_env_get(&job->env, name);
    fp_plan_report(
        plan, (struct fp_finding){
                  .id = "key-malformed",
                  .severity = FP_WARNING,
                  .message = fp_format(plan->arena, "%s=\"%.60s\" (%zu characters) is not %s; %s",
                                       name, value, strlen(value), forms[spelling], outcome),
                  .fix = fp_format(plan->arena, "Remove the line that sets %s%s.", name, fix),
                  .source = SOURCE,
              });
}

static const char *reason(const struct fp_job *job, const struct fp_plan *plan,
                          const struct fp_key_choice *choice)
{
    if (choice->from_user)
        return fp_format(plan->arena, "Your key from %s, as the other transports spell it.",
                         choice->from_user);
    const char *scope = plan->options.key == FP_KEY_JOB ? "job"
                        : job->kind == FP_STEP_LAUNCHER ? "launch"
                                                        : "step";
    return fp_format(plan->arena,
                     "The key by which Open MPI, PSM2, PSM3 and OPX tell the ranks of this %s from "
                     "all others. On Omni-Path, Open MPI 5 does not start without it.",
                     scope);
}

/* The launcher's own node runs ranks outside this step, and they must have the same key. So the
 * daemons get a new one only where none was inherited and no node is outside. */
static bool daemons_need_key(const struct fp_job *job, struct fp_plan *plan,
                             const struct fp_key_choice *choice)
{
    bool inherited = false;
    for (int i = 0; i < FP_KEY_SPELLINGS; i++) {
        inherited = inherited || choice->action[i] != FP_KEY_SET;
        if (choice->action[i] == FP_KEY_REPAIR)
            report_malformed(job, plan, i, "it cannot be repaired under a plain mpirun",
                             ", or run `fabprep exec -- mpirun ...`");
    }
    return !inherited && job->on_all_nodes;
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
    if (job->kind == FP_STEP_DAEMONS && !daemons_need_key(job, plan, &choice))
        return;
    for (int i = 0; i < FP_KEY_SPELLINGS; i++) {
        char text[FP_KEY_TEXT_SIZE];
        if (choice.action[i] == FP_KEY_KEEP || (choice.action[i] == FP_KEY_SET && without_uuids &&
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
        if (choice.action[i] == FP_KEY_REPAIR)
            report_malformed(job, plan, i, "a valid key takes its place",
                             ": every step gets a key without it");
    }
}
