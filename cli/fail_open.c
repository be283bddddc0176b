/* For `exec` and `env`, which stand before a program: whatever happens to planning, it still runs.
 */
#include "cli.h"

#include "base/child.h"
#include "base/text.h"
#include "check/verify.h"
#include "gather/stack/command.h"
#include "launch/fail_open.h"
#include "launch/protocol.h"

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
    return request->replay || ((request->save || request->sysroot || request->topology) &&
                               fp_site_read(work->arena, request->config, job, &site, NULL) == 0);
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
    else if (facts.job.in_slurm && facts.job.local_rank <= 0)
        fp_site_log_failure(&facts, work->outcome->err.text);
    (void)fflush(stdout);
}

static int run_child(struct work work, bool verify, struct cli_guarded *result,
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

/* The key that a plan would have given, as far as that shows without reading a file. */
static void give_key(struct fp_arena *arena, const struct cli_request *request, struct fp_job *job,
                     const struct fp_options *options, struct fp_env *env)
{
    struct fp_env_access access = fp_env_access(arena, env);
    bool is_launcher = job->command.count && fp_is_launcher(job->command.items[0]);
    cli_choose_key(request, is_launcher, options, job);
    if (job->inherited_key && fp_fallback_has_key(options))
        return;
    fp_owned_undo(&access);
    fp_fallback_set_key(&access, job->id, options);
}

struct cli_guarded cli_plan_guarded(struct fp_arena *arena, const struct cli_request *request,
                                    cli_plan_writer *write)
{
    struct cli_guarded result = {0};
    struct fp_job job = cli_job(arena, request);
    struct fp_options options = {0};
    struct fp_error err;
    fp_options_parse(&options, job.plugin_options, NULL);
    if (fp_options_parse(&options, job.options, &err) < 0)
        exit(cli_fail("in the options: %s", err.text));
    result.env = job.inherited;
    result.rank = request->replay ? -1 : job.local_rank;
    if (run_child((struct work){arena, *request, write, NULL}, options.verify, &result, &err) == 0)
        return result;
    result.output = NULL;
    result.status = fp_fallback_stops(&options) ? CLI_FAULT : CLI_OK;
    if (!options.off && job.local_rank <= 0)
        cli_fail("cannot plan this command: %s. %s; tell your administrator.", err.text,
                 fp_fallback_outcome(&options));
    give_key(arena, request, &job, &options, &result.env);
    return result;
}
