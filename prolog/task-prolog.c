/* TaskProlog: asks the planner, as the plugin does, and tells Slurm what to export.
 *
 * It runs with the user's variables, so it needs libc alone and is linked statically where that is
 * possible: no LD_PRELOAD or LD_LIBRARY_PATH can then keep it from starting. */
#include "log_failure.h"
#include "task.h"

#include "base/text.h"
#include "launch/kill_switch.h"
#include "launch/mpirun.h"
#include "launch/opt_in.h"
#include "launch/paths.h"
#include "launch/protocol.h"
#include "launch/resolve.h"
#include "launch/start.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REPLY_BYTES (16 << 20)

static char reply[REPLY_BYTES]; /* pages that the reply does not reach cost nothing */
static struct fp_error failure;

static const char *get_variable(void *context, const char *name)
{
    (void)context;
    return getenv(name);
}

/* Slurm's lines have no quoting, so a value with a line break cannot be exported at all. */
static bool fits_on_line(const char *name, const char *value)
{
    return fp_is_variable_name(name) && !(value && strpbrk(value, "\r\n"));
}

static void set_variable(void *context, const char *name, const char *value)
{
    (void)context;
    if (!fits_on_line(name, value))
        return;
    if (value) {
        printf("export %s=%s\n", name, value);
        setenv(name, value, 1);
    } else if (getenv(name)) {
        printf("unset %s\n", name);
        unsetenv(name);
    }
}

static const struct fp_env_access env = {get_variable, set_variable, NULL};

static void print_to_task(const char *text)
{
    while (fp_is_set(text)) {
        size_t length = strcspn(text, "\r\n");
        printf("print %.*s\n", (int)length, text);
        text += length + (text[length] != '\0');
    }
}

static int ask_planner(const struct fp_start *task, struct fp_error *err)
{
    struct fp_request request;
    fp_request_begin(&request);
    fp_request_number(&request, "task_prolog", 1);
    fp_request_number(&request, "reaches_mpirun", 1);
    fp_request_number(&request, "step", task->id.step);
    fp_request_number(&request, "deadline_ms", FP_DEADLINE_MS);
    fp_request_fact(&request, "daemons", task->keeps_inherited ? "1" : NULL);
    for (char **entry = environ; *entry; entry++)
        fp_request_add(&request, FP_REQUEST_VARIABLE, *entry);
    return fp_request_send(&request, FP_PLANNER, FP_DEADLINE_MS, reply, sizeof reply, err);
}

/* Slurm shows a TaskProlog's lines in the task's standard output, where only `show` expects them.
 */
static void tell(const struct fp_start *task, enum fp_news news, const char *lines, bool stops)
{
    bool planner_has_logged =
        fp_equal(reply, FP_REPLY_HEADER) && reply[sizeof FP_REPLY_HEADER] == FP_REPLY_FAILED;
    if (task->rank > 0)
        return;
    if (news != FP_NEWS_OF_PLAN && !planner_has_logged)
        log_failure("task-prolog", failure.text);
    if (stops || task->options.show)
        print_to_task(lines);
}

/* A process can set no memory policy but its own, so the plan has none. */
static int bind_task(const char *plan, int rank, struct fp_error *err)
{
    const char *cpus = fp_reply_find(plan, rank, FP_REPLY_CPUS);
    return cpus && task_bind(cpus, &failure) < 0 ? fp_fail(err, 0, "%s", failure.text) : 0;
}

static bool is_handled(uint32_t step)
{
    return fp_equal(getenv(FP_VAR_STEP), fp_step_mark(fp_step_id_in(&env, step)).text);
}

/* Returns whether the task may go on. */
static bool prepare_task(void)
{
    if (is_handled(task_claimed_step()))
        return true;
    struct fp_start task = {.env = env,
                            .options = fp_options_at_hand(&env, NULL, fp_kill_switch_is_on(NULL)),
                            .id = fp_step_id_in(&env, task_step()),
                            .rank = -1,
                            .tell = tell,
                            .bind = bind_task};
    if (is_handled(task.id.step))
        return true;
    if (fp_opt_in_is_needed(NULL))
        fp_options_default_to_off(&task.options);
    uint32_t rank;
    if (task.id.step < FP_STEP_FIRST_SPECIAL && task_number("SLURM_LOCALID", &rank) &&
        rank < FP_RANKS_MAX) {
        task.rank = (int)rank;
        task.keeps_inherited = task_daemon() != TASK_NO_DAEMON;
        task.leaves_to_agent = task.keeps_inherited && fp_daemons_are_served(&env, &task.options);
    }
    bool may_go_on = true;
    if (fp_is_surely_off(&task.options))
        fp_start_with_key_alone(&task);
    else
        may_go_on = ask_planner(&task, &failure) == 0 ? fp_start_planned(&task, reply)
                                                      : fp_start_unplanned(&task, failure.text);
    if (task.leaves_to_agent && task_daemon() == TASK_HYDRA_DAEMON)
        fp_preload_hydra_hook(&env);
    /* Where the variables mislead, `fabprep exec` goes by the mark. */
    if (task.id.step != task_claimed_step() || getenv(FP_VAR_STEP))
        set_variable(NULL, FP_VAR_STEP, fp_step_mark(task.id).text);
    return may_go_on;
}

int main(void)
{
    uint32_t job;
    if (task_is_within_site_prolog())
        return EXIT_SUCCESS;
    if (task_number("SLURM_JOB_ID", &job) && !prepare_task())
        return EXIT_FAILURE;
    (void)fflush(stdout);
    return task_run_site_prolog();
}
