/* For `exec` and `env`, which stand before a program: whatever happens to planning, it still runs.
 */
#include "cli.h"

#include "base/child.h"
#include "base/text.h"
#include "check/verify.h"
#include "gather/site/site.h"
#include "gather/stack/command.h"
#include "launch/kill_switch.h"
#include "launch/opt_in.h"
#include "launch/protocol.h"
#include "launch/resolve.h"
#include "show/step_log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define OUTPUT_BYTES (16 << 20)
#define NO_PLAN (-1)

/* In memory that the child shares. */
struct outcome {
    int status;
    struct fp_error err;
    char output[]; /* pages that it does not reach cost nothing */
};

struct work {
    struct fp_arena *arena;
    struct cli_request request;
    cli_plan_writer *write;
    struct outcome *outcome;
};

/* With a sound configuration, a failure is that of the file which such a flag names. */
static bool is_fault_of_flag(const struct work *work, const struct fp_job *job)
{
    const struct cli_request *request = &work->request;
    struct fp_site site;
    return request->replay ||
           ((request->save || request->sysroot || request->topology) &&
            fp_site_read(work->arena, request->config, job, NULL, &site, NULL) == 0);
}

static void plan_in_child(void *context)
{
    struct work *work = context;
    struct fp_facts facts = {0};
    const struct fp_plan *plan =
        cli_try_plan(work->arena, &work->request, &facts, &work->outcome->err);
    if (plan)
        work->outcome->status = work->write(&work->request, &facts, plan);
    else if (is_fault_of_flag(work, &facts.job))
        work->outcome->status = cli_fail("%s", work->outcome->err.text);
    else if (facts.job.in_slurm)
        fp_log_failure(&facts, work->outcome->err.text);
    (void)fflush(stdout);
}

static int run_child(struct work work, bool verify, struct cli_planned *result,
                     struct fp_error *err)
{
    work.outcome = mmap(NULL, sizeof *work.outcome + OUTPUT_BYTES, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (work.outcome == MAP_FAILED)
        return fp_fail(err, errno, "cannot start planning");
    work.outcome->status = NO_PLAN;
    fp_fail(&work.outcome->err, 0, "planning ended early");
    work.request.verify_ms = verify ? FP_VERIFY_DEADLINE_MS : FP_DEADLINE_MS / 2;
    struct fp_child child = {.argv = (char *[]){"planning", NULL},
                             .deadline_ms = FP_DEADLINE_MS + (verify ? FP_VERIFY_DEADLINE_MS : 0),
                             .output = work.outcome->output,
                             .output_size = OUTPUT_BYTES};
    if (fp_child_call(&child, plan_in_child, &work, err) < 0)
        return -1;
    *err = work.outcome->err;
    result->status = work.outcome->status;
    result->output = child.output;
    return result->status == NO_PLAN ? -1 : 0;
}

static void tell(const struct fp_start *start, enum fp_news news, const char *lines, bool stops)
{
    (void)stops;
    if (start->rank <= 0 || news == FP_NEWS_OF_BINDING)
        (void)fputs(lines, stderr);
}

static struct fp_options options_without_site(const struct cli_request *request,
                                              const struct fp_job *job)
{
    const char *config = request->config ? request->config : job->config;
    struct fp_layers layers = {
        .words = {[FP_LAYER_PLUGSTACK] = job->plugin_options, [FP_LAYER_JOB] = job->options},
        .kill_switch = fp_kill_switch_is_on(config)};
    struct fp_options options;
    struct fp_error err;
    if (fp_options_resolve(&layers, &options, &err) < 0 && !layers.kill_switch)
        exit(cli_fail("%s", err.text));
    if (fp_opt_in_is_needed(config))
        fp_options_default_to_off(&options);
    return options;
}

struct cli_planned cli_plan_or_fail_open(struct fp_arena *arena, const struct cli_request *request,
                                         cli_plan_writer *write)
{
    struct fp_job job = cli_job(arena, request);
    struct cli_planned result = {.env = fp_alloc(arena, 1, sizeof *result.env)};
    *result.env = job.inherited;
    struct fp_options options = options_without_site(request, &job);
    cli_choose_key(request, job.command.count && fp_is_launcher(job.command.items[0]), &options,
                   &job);
    result.start = (struct fp_start){
        .env = fp_env_access(arena, result.env),
        .options = options,
        .id = job.id,
        .keeps_inherited = job.inherited_key && fp_options_want_key(&options),
        .rank = request->replay ? -1 : job.local_rank,
        .tell = tell,
        .bind = fp_reply_bind,
    };
    struct fp_error err;
    if (run_child((struct work){arena, *request, write, NULL}, options.verify, &result, &err) < 0) {
        result.output = NULL;
        result.status = fp_start_unplanned(&result.start, err.text) ? CLI_OK : CLI_FAULT;
    }
    return result;
}
