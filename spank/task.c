/* In each task, just before its program starts: apply the task's slice of the plan, or fail open.
 */
#include "step.h"

#include "base/text.h"
#include "launch/resolve.h"
#include "launch/start.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define REASON_TRAVEL_NS 700000000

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

/* One task speaks for the node. Under --pty, Slurm shows the output of the first alone. */
static void tell(const struct fp_start *task, enum fp_news news, const char *lines, bool stops)
{
    (void)stops;
    if ((task->rank == 0 || !get_variable(task->env.context, "SLURM_PTY_PORT")) &&
        step_claim(news == FP_NEWS_OF_BINDING ? STEP_BINDING_MESSAGE : STEP_PLAN_MESSAGE))
        say(lines);
}

static struct fp_start describe_task(const struct settings *settings, spank_t spank)
{
    struct fp_start task = {
        .env = {get_variable, set_variable, spank}, .tell = tell, .bind = fp_reply_bind};
    char **arguments;
    int count = 0;
    uint32_t step = 0;
    spank_get_item(spank, S_JOB_STEPID, &step);
    spank_get_item(spank, S_TASK_ID, &task.rank);
    spank_get_item(spank, S_JOB_ARGV, &count, &arguments);
    task.id = fp_step_id_in(&task.env, step);
    task.options = fp_options_at_hand(&task.env, settings->line.options.text, settings->disabled);
    task.keeps_inherited = count > 0 && arguments[0] && fp_is_daemon_name(arguments[0]);
    return task;
}

static void set_unless_empty(spank_t spank, const char *name, const char *value)
{
    set_variable(spank, name, fp_is_set(value) ? value : NULL);
}

static void leave_notes(const struct settings *settings, const struct fp_start *task)
{
    spank_t spank = task->env.context;
    set_variable(spank, FP_VAR_STEP, fp_step_mark(task->id).text);
    set_unless_empty(spank, FP_VAR_PLUGIN_OPTIONS, settings->line.options.text);
    set_unless_empty(spank, FP_VAR_CONFIG, settings->line.config);
    set_unless_empty(spank, FP_VAR_CPU_BIND,
                     task->id.step < FP_STEP_FIRST_SPECIAL ? step_asked_cpu_bind() : NULL);
    set_variable(spank, FP_VAR_SITE_OPTIONS, NULL);
    if (task->id.step == FP_STEP_ID_BATCH)
        fp_job_options_pass_on(&task->env, true);
}

static bool prepare(const struct settings *settings, const struct fp_start *task)
{
    struct fp_error err;
    /* In a container, whatever is at the planner's path is not ours. */
    if (fp_is_surely_off(&task->options) || step_left_host()) {
        fp_start_with_key_alone(task);
        return true;
    }
    if (settings->broken)
        return fp_start_unplanned(task, settings->fault.text);
    const char *reply = step_plan(settings, task->env.context, &err);
    return reply ? fp_start_planned(task, reply) : fp_start_unplanned(task, err.text);
}

/* The first failed task makes srun end the step, and drop output that is still on its way. So the
 * reason gets time to arrive. */
static void refuse(void)
{
    (void)nanosleep(&(struct timespec){.tv_nsec = REASON_TRAVEL_NS}, NULL);
    _exit(EXIT_FAILURE);
}

void task_start(const struct settings *settings, spank_t spank)
{
    struct fp_start task = describe_task(settings, spank);
    const char *name = get_variable(spank, "SLURMD_NODENAME");
    char node[64]; /* a copy, since Slurm may move its variables */
    (void)snprintf(node, sizeof node, "%s", name ? name : "this node");
    task.node = node;
    /* Under `optional`, Slurm would ignore an error returned from a hook. */
    if (!prepare(settings, &task))
        refuse();
    leave_notes(settings, &task);
}
