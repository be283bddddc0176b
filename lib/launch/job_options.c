#include "launch/job_options.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

void fp_options_append(struct fp_options_text *options, const char *words)
{
    size_t length = strlen(options->text);
    if (fp_is_set(words))
        (void)snprintf(options->text + length, sizeof options->text - length, "%s%s",
                       length ? "," : "", words);
}

static struct fp_options_text without_flags(const struct fp_env_access *env)
{
    struct fp_options_text options = {""}, seen = {""};
    fp_options_append(&options, env->get(env->context, FP_CARRIED_JOB));
    fp_options_append(&seen, env->get(env->context, FP_CARRIED_SEEN));
    const char *variable = env->get(env->context, FP_OPTIONS_VARIABLE);
    if (!fp_equal(variable, seen.text))
        fp_options_append(&options, variable);
    return options;
}

struct fp_options_text fp_carried_options(const struct fp_env_access *env)
{
    struct fp_options_text options = without_flags(env);
    fp_options_append(&options, env->get(env->context, FP_CARRIED_FLAGS));
    return options;
}

void fp_carried_settle(const struct fp_env_access *env, bool flags_too)
{
    struct fp_options_text options = flags_too ? fp_carried_options(env) : without_flags(env);
    struct fp_options_text seen = {""};
    if (!*options.text)
        return;
    env->set(env->context, FP_CARRIED_JOB, options.text);
    fp_options_append(&seen, env->get(env->context, FP_OPTIONS_VARIABLE));
    if (*seen.text)
        env->set(env->context, FP_CARRIED_SEEN, seen.text);
    if (flags_too)
        env->set(env->context, FP_CARRIED_FLAGS, NULL);
}
