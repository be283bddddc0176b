#include "launch/fail_open.h"

#include "base/text.h"
#include "launch/job_options.h"

#include <unistd.h>

struct fp_options fp_fallback_options(const struct fp_env_access *env, const char *plugin_options)
{
    struct fp_options options = {0};
    fp_options_parse(&options, env->get(env->context, FP_CARRIED_SITE), NULL);
    fp_options_parse(&options, plugin_options, NULL);
    fp_options_parse(&options, fp_carried_options(env).text, NULL);
    return options;
}

static uint32_t number(const struct fp_env_access *env, const char *name)
{
    long long value = 0;
    fp_parse_number(env->get(env->context, name), 0, UINT32_MAX, &value);
    return (uint32_t)value;
}

bool fp_fallback_stops(const struct fp_options *options)
{
    return options->strict && !options->off && !options->observe;
}

const char *fp_fallback_outcome(const struct fp_options *options)
{
    return fp_fallback_stops(options) ? "The option `strict` stops it"
                                      : "It runs with its settings unchanged";
}

bool fp_fallback_has_key(const struct fp_options *options)
{
    return !options->off && !options->observe && options->key != FP_KEY_OFF;
}

void fp_fallback_set_key(const struct fp_env_access *env, struct fp_step_id id,
                         const struct fp_options *options)
{
    if (!fp_fallback_has_key(options))
        return;
    struct fp_key derived =
        fp_key_derive(env->get(env->context, "SLURM_CLUSTER_NAME"), id, options->key);
    struct fp_key_choice choice = fp_key_choose(env, id, derived);
    struct fp_owned record = {.env = *env};
    for (int i = 0; i < FP_KEY_SPELLINGS; i++) {
        char text[FP_KEY_TEXT_SIZE];
        if (choice.action[i] != FP_KEY_KEEP)
            fp_owned_set(&record, fp_key_variable(i), fp_key_format(choice.key, i, text));
    }
    fp_owned_store(&record);
}

void fp_fallback_keys(const struct fp_env_access *env, uint32_t step, bool is_daemon,
                      const struct fp_options *options)
{
    fp_owned_settle(env, is_daemon);
    struct fp_step_id id = {getuid(), number(env, "SLURM_JOB_ID"),
                            number(env, "SLURM_RESTART_COUNT"), step};
    if (!is_daemon)
        fp_fallback_set_key(env, id, options);
}
