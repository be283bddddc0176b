#include "plugin.h"

#include "base/text.h"
#include "launch/paths.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static int take_deadline(struct settings *settings, const char *value, struct fp_error *err)
{
    char *end;
    double seconds = strtod(value, &end);
    if (end[strspn(end, "s\r")] || !(seconds >= 0.001 && seconds <= LONGEST_DEADLINE_S))
        return fp_fail(err, 0, "deadline takes seconds from 0.001 to %d, not \"%.40s\"",
                       LONGEST_DEADLINE_S, value);
    settings->deadline_ms = (int)(seconds * 1000);
    return 0;
}

static int take_word(struct settings *settings, const char *word, struct fp_error *err)
{
    if (value_of(word, "config"))
        return take_path(&settings->config, word, err);
    if (value_of(word, "planner"))
        return take_path(&settings->planner, word, err);
    if (value_of(word, "deadline"))
        return take_deadline(settings, value_of(word, "deadline"), err);
    if (fp_options_parse(&(struct fp_options){0}, word, err) < 0)
        return -1;
    fp_options_append(&settings->options, word);
    return 0;
}

static bool kill_switch_is_on(const char *config)
{
    char path[PATH_MAX];
    int folder = (int)(fp_base_name(config) - config);
    (void)snprintf(path, sizeof path, "%.*s%s", folder, config, FP_KILL_SWITCH_NAME);
    return access(path, F_OK) == 0;
}

void settings_read(struct settings *settings, int argc, char **argv)
{
    *settings = (struct settings){.planner = FP_PLANNER, .deadline_ms = FP_DEADLINE_MS};
    for (int i = 0; i < argc; i++) {
        struct fp_error err;
        if (take_word(settings, argv[i], &err) < 0) {
            fp_fail(&settings->fault, 0, "in plugstack.conf: %s", err.text);
            settings->broken = true;
        }
    }
    settings->disabled = kill_switch_is_on(settings->config ? settings->config : FP_CONFIG_FILE);
}

void settings_begin_request(const struct settings *settings, spank_t spank,
                            struct fp_request *request)
{
    char *version = NULL;
    spank_get_item(spank, S_SLURM_VERSION, &version);
    fp_request_begin(request);
    fp_request_fact(request, "slurm_version", version);
    fp_request_fact(request, "config", settings->config);
    fp_request_fact(request, "plugin_options", settings->options.text);
    fp_request_number(request, "deadline_ms", settings->deadline_ms);
}
