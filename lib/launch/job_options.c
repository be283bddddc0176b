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

void fp_job_options_read(const struct fp_env_access *env, bool flags_too,
                         struct fp_options_text *options)
{
    const char *variable = env->get(env->context, FP_OPTIONS_VARIABLE);
    options->text[0] = '\0';
    fp_options_append(options, env->get(env->context, FP_VAR_JOB_OPTIONS));
    if (!fp_equal(variable, env->get(env->context, FP_VAR_SEEN_OPTIONS)))
        fp_options_append(options, variable);
    if (flags_too)
        fp_options_append(options, env->get(env->context, FP_VAR_FLAG_OPTIONS));
}

struct fp_options_text fp_job_options(const struct fp_env_access *env)
{
    struct fp_options_text options;
    fp_job_options_read(env, true, &options);
    return options;
}

void fp_job_options_pass_on(const struct fp_env_access *env, bool flags_too)
{
    struct fp_options_text options, seen = {""};
    fp_job_options_read(env, flags_too, &options);
    if (!*options.text)
        return;
    env->set(env->context, FP_VAR_JOB_OPTIONS, options.text);
    fp_options_append(&seen, env->get(env->context, FP_OPTIONS_VARIABLE));
    if (*seen.text)
        env->set(env->context, FP_VAR_SEEN_OPTIONS, seen.text);
    if (flags_too)
        env->set(env->context, FP_VAR_FLAG_OPTIONS, NULL);
}
