/* In each task, just before its program starts: apply the task's slice of the plan, or fail open.
 */
#include "step.h"

#include "base/text.h"
#include "launch/mpirun.h"
#include "launch/opt_in.h"
#include "launch/resolve.h"
#include "launch/start.h"

#include <stdio.h>
#include <string.h>

#define NO_ARRAY_TASK 0xfffffffeU /* Slurm's NO_VAL */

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
    else if (get_variable(spank, name)) /* Slurm's own search is slower */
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

struct command {
    const char *const *words;
    int count;
};

static struct command command_of(spank_t spank)
{
    struct command command = {0};
    spank_get_item(spank, S_JOB_ARGV, &command.count, &command.words);
    return command;
}

static struct fp_start describe_task(const struct settings *settings, spank_t spank,
                                     struct command command)
{
    struct fp_start task = {
        .env = {get_variable, set_variable, spank}, .tell = tell, .bind = fp_reply_bind};
    uint32_t step = 0;
    spank_get_item(spank, S_JOB_STEPID, &step);
    spank_get_item(spank, S_TASK_ID, &task.rank);
    task.id = fp_step_id_in(&task.env, step);
    task.options = fp_options_at_hand(&task.env, settings->line.options.text, settings->disabled);
    if (settings->opt_in)
        fp_options_default_to_off(&task.options);
    task.keeps_inherited = fp_starts_daemon(command.words, (size_t)command.count);
    task.leaves_to_agent = task.keeps_inherited && fp_daemons_are_served(&task.env, &task.options);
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
    fp_plugstack_pass_on(&settings->line, &task->env);
    set_unless_empty(spank, FP_VAR_CPU_BIND,
                     task->id.step < FP_STEP_FIRST_SPECIAL ? step_asked_cpu_bind() : NULL);
    set_variable(spank, FP_VAR_SITE_OPTIONS, NULL);
    set_variable(spank, FP_VAR_FINDINGS, NULL);
    if (task->id.step == FP_STEP_ID_BATCH)
        fp_job_options_pass_on(&task->env, true);
}

/* A job that an array's task has submitted inherits that task's ids, and only its batch step can
 * tell. */
static void note_inherited_array(const struct fp_start *task)
{
    spank_t spank = task->env.context;
    uint32_t index = 0;
    char job[16];
    if (task->id.step != FP_STEP_ID_BATCH || !get_variable(spank, "SLURM_ARRAY_TASK_ID") ||
        spank_get_item(spank, S_JOB_ARRAY_TASK_ID, &index) != ESPANK_SUCCESS ||
        index != NO_ARRAY_TASK)
        return;
    (void)snprintf(job, sizeof job, "%u", task->id.job);
    set_variable(spank, FP_VAR_NO_ARRAY, job);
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

void task_start(const struct settings *settings, spank_t spank)
{
    struct command command = command_of(spank);
    struct fp_start task = describe_task(settings, spank, command);
    const char *name = get_variable(spank, "SLURMD_NODENAME");
    char node[64]; /* a copy, since Slurm may move its variables */
    (void)snprintf(node, sizeof node, "%s", name ? name : "this node");
    task.node = node;
    note_inherited_array(&task);
    /* Under `optional`, Slurm would ignore an error returned from a hook. */
    if (!prepare(settings, &task))
        fp_start_refuse();
    if (task.leaves_to_agent && !step_left_host() &&
        fp_starts_with(fp_base_name(command.words[0]), "hydra"))
        fp_preload_hydra_hook(&task.env);
    container_pass_pmi(&task.env);
    leave_notes(settings, &task);
}
