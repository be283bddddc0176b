/* In each task, just before its program starts: apply the task's slice of the plan, or fail open.
 */
#include "step.h"

#include "base/text.h"
#include "launch/fail_open.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct task {
    struct fp_env_access env;
    uint32_t step;
    int rank;       /* on this node */
    bool is_daemon; /* of mpirun or mpiexec */
};

/* spank_getenv would need a buffer for a value of any size. */
static const char *get_variable(void *spank, const char *name)
{
    char **entries = NULL;
    size_t length = strlen(name);
    spank_get_item(spank, S_JOB_ENV, &entries);
    for (; entries && *entries; entries++)
        if (**entries == *name && strncmp(*entries, name, length) == 0 && (*entries)[length] == '=')
            return *entries + length + 1;
    return NULL;
}

static void set_variable(void *spank, const char *name, const char *value)
{
    if (value)
        spank_setenv(spank, name, value, 1);
    else
        spank_unsetenv(spank, name);
}

static struct task describe_task(spank_t spank)
{
    struct task task = {.env = {get_variable, set_variable, spank}};
    char **arguments;
    int count = 0;
    spank_get_item(spank, S_JOB_STEPID, &task.step);
    spank_get_item(spank, S_TASK_ID, &task.rank);
    spank_get_item(spank, S_JOB_ARGV, &count, &arguments);
    task.is_daemon = count > 0 && arguments[0] && fp_is_daemon_name(arguments[0]);
    return task;
}

static const char *node_name(const struct task *task)
{
    const char *name = get_variable(task->env.context, "SLURMD_NODENAME");
    return name ? name : "this node";
}

/* Under --pty, Slurm shows the output of the first task alone. */
static bool is_speaker(const struct task *task, enum step_message message)
{
    return (task->rank == 0 || !get_variable(task->env.context, "SLURM_PTY_PORT")) &&
           step_claim(message);
}

static void bind_task(const struct task *task, const char *reply, bool strict)
{
    struct fp_error err;
    if (fp_reply_bind(reply, task->rank, &err) == 0)
        return;
    if (is_speaker(task, STEP_BINDING_MESSAGE))
        say_line("%s: %s. Use --fabprep=bind=off, and tell your administrator.", node_name(task),
                 err.text);
    if (strict)
        _exit(EXIT_FAILURE);
}

static void apply_plan(const struct task *task, const char *reply, bool strict)
{
    if (is_speaker(task, STEP_PLAN_MESSAGE))
        say(fp_reply_find(reply, -1, FP_REPLY_PRINT));
    if (fp_reply_find(reply, -1, FP_REPLY_REFUSE))
        _exit(EXIT_FAILURE);
    fp_reply_apply(reply, task->rank, &task->env);
    bind_task(task, reply, strict);
}

static void fail_open(const struct task *task, const struct fp_options *options,
                      const struct fp_error *err)
{
    if (!options->off && is_speaker(task, STEP_PLAN_MESSAGE))
        say_line("%s: cannot plan this step: %s. %s; tell your administrator.", node_name(task),
                 err->text, fp_fallback_outcome(options));
    /* Under `optional`, Slurm would ignore an error returned from a hook. */
    if (fp_fallback_stops(options))
        _exit(EXIT_FAILURE);
    fp_fallback_keys(&task->env, task->step, task->is_daemon, options);
}

/* Whether the options that the plugin sees by itself, with no help from srun, say `off`. */
static bool surely_off(const struct settings *settings, const struct task *task)
{
    struct fp_options options = {0};
    fp_options_parse(&options, settings->options.text, NULL);
    fp_options_parse(&options, fp_carried_options(&task->env).text, NULL);
    return settings->disabled || (options.off && !options.show);
}

static void carry(spank_t spank, const char *name, const char *value)
{
    set_variable(spank, name, fp_is_set(value) ? value : NULL);
}

static void leave_mark(const struct settings *settings, const struct task *task)
{
    spank_t spank = task->env.context;
    const char *job = get_variable(spank, "SLURM_JOB_ID");
    char mark[32];
    (void)snprintf(mark, sizeof mark, "%.12s.%u", job ? job : "0", task->step);
    set_variable(spank, FP_HANDLED_VARIABLE, mark);
    carry(spank, FP_CARRIED_PLUGIN, settings->options.text);
    carry(spank, FP_CARRIED_CONFIG, settings->config);
    carry(spank, FP_CARRIED_BINDING,
          task->step < FP_STEP_FIRST_SPECIAL ? step_asked_cpu_bind() : NULL);
    set_variable(spank, FP_CARRIED_SITE, NULL);
    if (task->step == FP_STEP_ID_BATCH)
        fp_carried_settle(&task->env, true);
}

void task_start(const struct settings *settings, spank_t spank)
{
    struct task task = describe_task(spank);
    struct fp_options options = fp_fallback_options(&task.env, settings->options.text);
    struct fp_error err;
    const char *reply;
    if (surely_off(settings, &task))
        fp_owned_settle(&task.env, task.is_daemon);
    else if (step_left_host()) /* whatever is at the planner's path in there is not ours */
        fp_fallback_keys(&task.env, task.step, task.is_daemon, &options);
    else if (settings->broken)
        fail_open(&task, &options, &settings->fault);
    else if ((reply = step_plan(settings, spank, &err)))
        apply_plan(&task, reply, options.strict);
    else
        fail_open(&task, &options, &err);
    leave_mark(settings, &task);
}
