#include "decide/container.h"

#include "base/text.h"
#include "base/words.h"
#include "launch/variables.h"

#include <string.h>

const char *fp_container_prefix(const struct fp_strings *traits)
{
    if (!fp_strings_has(traits, "clean-env"))
        return NULL;
    return fp_strings_has(traits, "singularity") ? FP_SINGULARITY_PREFIX : FP_APPTAINER_PREFIX;
}

static bool is_given_within(struct fp_arena *arena, const struct fp_facts *facts, const char *name)
{
    return fp_env_get(&facts->stack.launcher_settings, name) ||
           fp_env_get(&facts->job.env, fp_format(arena, FP_APPTAINER_PREFIX "%s", name)) ||
           fp_env_get(&facts->job.env, fp_format(arena, FP_SINGULARITY_PREFIX "%s", name));
}

/* A repair is of a value that stays outside. And what is passed in beats the image's own variables,
 * so an image that was not read gets only what the job has asked for, and the keys. */
static bool may_cross(const struct fp_facts *facts, const struct fp_setting *setting)
{
    if (fp_word_in(setting->rule, "key torch torch-gloo-interface"))
        return true;
    return facts->stack.mpi != FP_MPI_UNKNOWN && !fp_env_get(&facts->job.env, setting->name) &&
           !fp_starts_with(setting->name, "SLURM_") && !fp_equal(setting->rule, FP_AGENT_RULE);
}

static void pass_in(const struct fp_facts *facts, struct fp_arena *arena, struct fp_setting setting,
                    struct fp_settings *settings)
{
    if (!setting.value || strpbrk(setting.value, FP_CONTAINER_EVALUATES) ||
        !may_cross(facts, &setting) || is_given_within(arena, facts, setting.name))
        return;
    setting.name =
        fp_format(arena, "%s%s", fp_container_prefix(&facts->stack.traits), setting.name);
    setting.rule = "container-env";
    setting.why = "The container drops the job's variables, but for those with this prefix.";
    setting.source = "https://apptainer.org/docs/user/main/environment_and_metadata.html";
    fp_settings_put(arena, settings, setting);
}

static void pass_all_in(const struct fp_facts *facts, struct fp_arena *arena,
                        struct fp_settings *settings)
{
    for (size_t i = 0, count = settings->count; i < count; i++)
        pass_in(facts, arena, settings->items[i], settings);
}

void fp_plan_container(const struct fp_facts *facts, struct fp_plan *plan)
{
    if (!fp_container_prefix(&facts->stack.traits))
        return;
    pass_all_in(facts, plan->arena, &plan->env);
    for (size_t i = 0; i < plan->rank_count; i++)
        pass_all_in(facts, plan->arena, &plan->ranks[i].env);
    /* A key of the user's is in no plan. */
    for (int i = 0; i < FP_KEY_SPELLINGS && plan->options.key != FP_KEY_OFF; i++) {
        const char *name = fp_key_variable(i);
        if (!fp_settings_find(&plan->env, name))
            pass_in(facts, plan->arena,
                    (struct fp_setting){
                        .name = name, .value = fp_env_get(&facts->job.env, name), .rule = "key"},
                    &plan->env);
    }
}
