/* TaskProlog: asks the planner, as the plugin does, and tells Slurm what to export.
 *
 * It runs with the user's variables, so it needs libc alone and is linked statically where that is
 * possible: no LD_PRELOAD or LD_LIBRARY_PATH can then keep it from starting. */
#include "log_failure.h"
#include "task.h"

#include "base/text.h"
#include "launch/fail_open.h"
#include "launch/programs.h"
#include "launch/protocol.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPLY_BYTES (16 << 20)

static char reply[REPLY_BYTES]; /* pages that the reply does not reach cost nothing */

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

struct task {
    uint32_t step;
    int rank; /* on this node, or -1 for a script */
    bool is_daemon;
    struct fp_options options;
};

static void print_to_task(const char *text)
{
    while (fp_is_set(text)) {
        size_t length = strcspn(text, "\r\n");
        printf("print %.*s\n", (int)length, text);
        text += length + (text[length] != '\0');
    }
}

/* Logs a failure, once per node. Returns whether the task may go on. */
static bool fail_open(const struct task *task, const char *cause, bool is_logged)
{
    bool stops = fp_fallback_stops(&task->options);
    if (task->rank > 0 || task->options.off)
        return !stops;
    if (!is_logged)
        complain("task-prolog", cause);
    char line[1024];
    (void)snprintf(line, sizeof line, "fabprep: cannot plan this step: %s. %s.", cause,
                   fp_fallback_outcome(&task->options));
    if (stops || task->options.show)
        print_to_task(fp_make_printable(line));
    return !stops;
}

static int ask_planner(const struct task *task, struct fp_error *err)
{
    struct fp_request request;
    fp_request_begin(&request);
    fp_request_number(&request, "task_prolog", 1);
    fp_request_number(&request, "step", task->step);
    fp_request_number(&request, "deadline_ms", FP_DEADLINE_MS);
    fp_request_fact(&request, "daemons", task->is_daemon ? "1" : NULL);
    for (char **entry = environ; *entry; entry++)
        fp_request_add(&request, FP_REQUEST_VARIABLE, *entry);
    return fp_request_send(&request, FP_PLANNER, FP_DEADLINE_MS, reply, sizeof reply, err);
}

/* A process can set no memory policy but its own, so the plan's is left out. */
static bool apply_plan(const struct task *task)
{
    bool refused = fp_reply_find(reply, -1, FP_REPLY_REFUSE) != NULL;
    if (task->rank <= 0 && (refused || task->options.show))
        print_to_task(fp_reply_find(reply, -1, FP_REPLY_PRINT));
    if (refused)
        return false;
    const char *cpus = task->rank < 0 ? NULL : fp_reply_find(reply, task->rank, FP_REPLY_CPUS);
    struct fp_error err;
    bool unbound = cpus && task_bind(cpus, &err) < 0;
    fp_reply_apply(reply, unbound ? -1 : task->rank, &env); /* a rank's variables name its CPUs */
    return !unbound || fail_open(task, err.text, false);
}

static bool give_key_alone(const struct task *task, const char *cause)
{
    bool planner_has_logged =
        fp_equal(reply, FP_REPLY_HEADER) && reply[sizeof FP_REPLY_HEADER] == FP_REPLY_FAILED;
    if (!fail_open(task, cause, planner_has_logged))
        return false;
    fp_fallback_keys(&env, task->step, task->is_daemon, &task->options);
    return true;
}

static const char *mark_for(uint32_t job, uint32_t step)
{
    static char mark[32];
    (void)snprintf(mark, sizeof mark, "%u.%u", job, step);
    return mark;
}

static bool is_handled(uint32_t job, uint32_t step)
{
    return fp_equal(getenv(FP_HANDLED_VARIABLE), mark_for(job, step));
}

/* Returns whether the task may go on. */
static bool prepare_task(uint32_t job)
{
    if (is_handled(job, task_claimed_step()))
        return true;
    struct task task = {.step = task_step(), .rank = -1};
    if (is_handled(job, task.step))
        return true;
    uint32_t rank;
    if (task.step < FP_STEP_FIRST_SPECIAL && task_number("SLURM_LOCALID", &rank) &&
        rank < FP_RANKS_MAX) {
        task.rank = (int)rank;
        task.is_daemon = task_is_daemon();
    }
    task.options = fp_fallback_options(&env, NULL);
    struct stat status;
    struct fp_error err;
    bool may_go_on = true;
    if (lstat(FP_CONFIG_DIR "/" FP_KILL_SWITCH_NAME, &status) == 0 ||
        (task.options.off && !task.options.show))
        fp_owned_settle(&env, task.is_daemon);
    else
        may_go_on =
            ask_planner(&task, &err) == 0 ? apply_plan(&task) : give_key_alone(&task, err.text);
    /* Where the variables mislead, `fabprep exec` goes by the mark. */
    if (task.step != task_claimed_step() || getenv(FP_HANDLED_VARIABLE))
        set_variable(NULL, FP_HANDLED_VARIABLE, mark_for(job, task.step));
    return may_go_on;
}

int main(void)
{
    uint32_t job;
    if (task_is_within_site_prolog())
        return EXIT_SUCCESS;
    if (task_number("SLURM_JOB_ID", &job) && !prepare_task(job))
        return EXIT_FAILURE;
    (void)fflush(stdout);
    return task_run_site_prolog();
}
