#include "cli.h"

#include "base/child.h"
#include "base/text.h"
#include "show/describe.h"
#include "show/reply.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define MEMLOCK_VARIABLE "SLURM_RLIMIT_MEMLOCK"

/* As a shell reports them. */
enum { CANNOT_RUN = 126, NOT_FOUND = 127 };

/* The plan asks Slurm for the limit; here there is no Slurm left to ask. */
static void raise_memlock(void *context, const char *name, const char *value)
{
    const struct fp_env_access *env = context;
    struct rlimit limit;
    if (!fp_equal(name, MEMLOCK_VARIABLE) || !value || getrlimit(RLIMIT_MEMLOCK, &limit) < 0)
        return;
    rlim_t wanted = strtoull(value + (*value == 'U'), NULL, 10);
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    (void)setrlimit(RLIMIT_MEMLOCK, &limit);
    env->set(env->context, name, getenv(name));
}

static int write_reply(const struct cli_request *request, const struct fp_facts *facts,
                       const struct fp_plan *plan)
{
    const struct fp_job *job = &facts->job;
    fp_reply_begin(stdout);
    fp_reply_add_messages(stdout, facts, plan, plan->options.show && job->first_node);
    fp_reply_add_changes(stdout, plan);
    fp_reply_end(stdout);
    if (job->in_slurm && job->local_rank <= 0 && !plan->options.off)
        fp_site_log_step(facts, plan, fp_now_ms() - request->start_ms);
    return fp_plan_refuses(plan) ? CLI_FAULT : CLI_OK;
}

static void apply(struct fp_arena *arena, struct cli_guarded *planned)
{
    struct fp_env_access env = fp_env_access(arena, &planned->env);
    struct fp_error err;
    fp_reply_apply(planned->output, planned->rank, &env);
    fp_reply_variables(planned->output, -1, raise_memlock, &env);
    if (fp_reply_bind(planned->output, planned->rank, &err) < 0)
        cli_fail("%s", err.text);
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
    struct cli_guarded planned = cli_plan_guarded(arena, &request, write_reply);
    if (planned.output && planned.status != CLI_BAD_INPUT && planned.rank <= 0)
        (void)fputs(fp_reply_find(planned.output, -1, FP_REPLY_PRINT), stderr);
    if (planned.status != CLI_OK)
        return planned.status;
    if (planned.output)
        apply(arena, &planned);
    fp_strings_add(arena, &command, NULL);
    execvpe(command.items[0], (char *const *)command.items, fp_env_entries(arena, &planned.env));
    int failure = errno;
    cli_fail("cannot run %s: %s", command.items[0], strerror(failure));
    return failure == ENOENT ? NOT_FOUND : CANNOT_RUN;
}

const struct cli_command cli_exec = {"exec", "[--] PROGRAM [ARG...]",
                                     "Run a command, such as mpirun, under its plan", run};
