#include "cli.h"

#include "base/child.h"
#include "base/text.h"
#include "show/describe.h"
#include "show/reply.h"
#include "show/step_log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As a shell reports them. */
enum { CANNOT_RUN = 126, NOT_FOUND = 127 };

static int write_reply(const struct cli_request *request, const struct fp_facts *facts,
                       const struct fp_plan *plan)
{
    const struct fp_job *job = &facts->job;
    fp_reply_begin(stdout);
    fp_reply_add_messages(stdout, facts, plan, plan->options.show && job->first_node);
    if (job->in_slurm && facts->stack.launcher && !plan->options.off && !plan->options.observe)
        fp_reply_add(stdout, FP_REPLY_SET, FP_VAR_EXEC "=1");
    fp_reply_add_changes(stdout, plan);
    fp_reply_end(stdout);
    if (job->in_slurm)
        fp_log_step(facts, plan, fp_now_ms() - request->start_ms);
    return CLI_OK;
}

static int run(struct fp_arena *arena, int argc, char **argv)
{
    struct cli_request request = {.for_use = true};
    cli_parse_request(arena, &cli_exec, NULL, argc, argv, &request);
    struct fp_strings command = request.command;
    if (!command.count)
        return cli_fail("exec needs a command, as in: fabprep exec -- mpirun ./app");
    if (request.replay)
        request.command = (struct fp_strings){0};
    struct cli_planned planned = cli_plan_or_fail_open(arena, &request, write_reply);
    if (planned.status != CLI_OK)
        return planned.status;
    if (planned.output) {
        if (!fp_start_planned(&planned.start, planned.output))
            return CLI_FAULT;
        fp_start_raise_memlock(&planned.start, planned.output, getenv(FP_MEMLOCK_VARIABLE));
    }
    fp_strings_add(arena, &command, NULL);
    execvpe(command.items[0], (char *const *)command.items, fp_env_entries(arena, planned.env));
    int failure = errno;
    cli_fail("cannot run %s: %s", command.items[0], strerror(failure));
    return failure == ENOENT ? NOT_FOUND : CANNOT_RUN;
}

const struct cli_command cli_exec = {"exec", "[--] PROGRAM [ARG...]",
                                     "Run a command, such as mpirun, under its plan", run};
