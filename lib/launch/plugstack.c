#include "launch/plugstack.h"

#include "base/text.h"
#include "launch/paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_DEADLINE_S 3600

static const char *value_of(const char *word, const char *name)
{
    size_t length = strlen(name);
    return strncasecmp(word, name, length) == 0 && word[length] == '=' ? word + length + 1 : NULL;
}

/* A relative path would be looked up in the job's directory, which is the user's. */
static int take_path(const char **path, const char *word, struct fp_error *err)
{
    const char *value = strchr(word, '=') + 1;
    if (*value != '/')
        return fp_fail(err, 0, "\"%.200s\" needs an absolute path", word);
    *path = value;
    return 0;
}

static int take_deadline(struct fp_plugstack *line, const char *value, struct fp_error *err)
{
    char *end;
    double seconds = strtod(value, &end);
    if (end[strspn(end, "s\r")] || !(seconds >= 0.001 && seconds <= LONGEST_DEADLINE_S))
        return fp_fail(err, 0, "deadline takes seconds from 0.001 to %d, not \"%.40s\"",
                       LONGEST_DEADLINE_S, value);
    line->deadline_ms = (int)(seconds * 1000);
    return 0;
}

static int take_word(struct fp_plugstack *line, const char *word, struct fp_error *err)
{
    if (value_of(word, "config"))
        return take_path(&line->config, word, err);
    if (value_of(word, "planner"))
        return take_path(&line->planner, word, err);
    if (value_of(word, "deadline"))
        return take_deadline(line, value_of(word, "deadline"), err);
    if (fp_options_parse(&(struct fp_options){0}, word, err) < 0)
        return -1;
    fp_options_append(&line->options, word);
    return 0;
}

int fp_plugstack_parse(const char *const *words, size_t count, struct fp_plugstack *line,
                       struct fp_error *err)
{
    int result = 0;
    *line = (struct fp_plugstack){.planner = FP_PLANNER, .deadline_ms = FP_DEADLINE_MS};
    for (size_t i = 0; i < count; i++)
        if (take_word(line, words[i], err) < 0)
            result = -1;
    return result;
}

void fp_plugstack_pass_on(const struct fp_plugstack *line, const struct fp_env_access *env)
{
    char deadline[16];
    (void)snprintf(deadline, sizeof deadline, "%d", line->deadline_ms);
    env->set(env->context, FP_VAR_PLUGIN_OPTIONS, *line->options.text ? line->options.text : NULL);
    env->set(env->context, FP_VAR_CONFIG, line->config);
    env->set(env->context, FP_VAR_PLANNER,
             fp_equal(line->planner, FP_PLANNER) ? NULL : line->planner);
    env->set(env->context, FP_VAR_DEADLINE, line->deadline_ms == FP_DEADLINE_MS ? NULL : deadline);
}

struct fp_plugstack fp_plugstack_passed_on(const struct fp_env_access *env)
{
    long long deadline_ms = FP_DEADLINE_MS;
    fp_parse_number(env->get(env->context, FP_VAR_DEADLINE), 1, LONGEST_DEADLINE_S * 1000LL,
                    &deadline_ms);
    const char *planner = env->get(env->context, FP_VAR_PLANNER);
    struct fp_plugstack line = {.config = env->get(env->context, FP_VAR_CONFIG),
                                .planner = planner ? planner : FP_PLANNER,
                                .deadline_ms = (int)deadline_ms};
    fp_options_append(&line.options, env->get(env->context, FP_VAR_PLUGIN_OPTIONS));
    return line;
}

void fp_plugstack_begin_request(const struct fp_plugstack *line, struct fp_request *request)
{
    fp_request_begin(request);
    fp_request_fact(request, "config", line->config);
    fp_request_fact(request, "plugin_options", line->options.text);
    fp_request_number(request, "deadline_ms", line->deadline_ms);
}
