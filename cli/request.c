/* From the flags of `plan` to a plan. */
#include "cli.h"

#include "base/child.h"
#include "base/text.h"
#include "check/verify.h"
#include "decide/decide.h"
#include "decide/relevant.h"
#include "facts/saved.h"
#include "gather/gather.h"
#include "gather/replay.h"
#include "gather/slurm/job.h"
#include "launch/mpirun.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NODES_MAX 1000000

const struct fp_abilities cli_abilities = {
    .see_program = true, .bind = true, .set_memory_policy = true};

void cli_parse_request(struct fp_arena *arena, const struct cli_command *command,
                       const struct cli_flag *own, int argc, char **argv,
                       struct cli_request *request)
{
    const struct cli_flag shared[] = {
        {"options", "TEXT", "job options, as for --fabprep", &request->options},
        {"nodes", "N", "nodes in the step", &request->nodes},
        {"ranks", "N", "ranks on one node", &request->ranks},
        {"job", "ID", "the job's id, for the key", &request->job},
        {"step", "ID", "the step's id, or batch", &request->step},
        {"config", "FILE", "the site's configuration", &request->config},
        {"sysroot", "DIR", "read devices below DIR instead of /", &request->sysroot},
        {"topology", "XML", "take the CPUs from an hwloc file", &request->topology},
        {"save", "FILE", "write the facts to FILE", &request->save},
        {"replay", "FILE", "take the facts from FILE", &request->replay},
        {0},
    };
    struct cli_flag *flags = NULL;
    size_t count = 0;
    for (; own && own->name; own++)
        *FP_APPEND(arena, flags, count) = *own;
    for (size_t i = 0; i < FP_COUNT(shared); i++)
        *FP_APPEND(arena, flags, count) = shared[i];
    request->command = cli_parse(arena, command, flags, argc, argv);
    request->pid = getpid();
    request->start_ms = fp_now_ms();
    request->verify_ms = FP_VERIFY_DEADLINE_MS;
}

static void take_ids(const struct cli_request *request, struct fp_job *job)
{
    job->id.job = (uint32_t)cli_number("job", request->job, 0, UINT32_MAX, job->id.job);
    job->in_slurm = job->in_slurm || request->job;
    if (!request->step)
        return;
    job->id.step = strcasecmp(request->step, "batch") == 0
                       ? FP_STEP_ID_BATCH
                       : (uint32_t)cli_number("step", request->step, 0, UINT32_MAX, 0);
    job->kind = fp_step_kind_of(job->id.step);
}

static void take_flags(struct fp_arena *arena, const struct cli_request *request,
                       struct fp_job *job)
{
    take_ids(request, job);
    fp_job_resize(job, (int)cli_number("nodes", request->nodes, 1, NODES_MAX, 0),
                  (int)cli_number("ranks", request->ranks, 1, FP_RANKS_MAX, 0));
    fp_job_add_options(arena, job, request->options);
}

/* In a script, `plan` and `doctor` describe the step that srun would start, while `env` and `exec`
 * set what a launcher may copy to every node. */
static enum fp_step_kind kind_for(const struct cli_request *request, const struct fp_job *job)
{
    bool in_script = job->in_slurm ? job->local_rank < 0 : job->nodes > 1;
    return request->for_use && in_script ? FP_STEP_LAUNCHER : FP_STEP_TASKS;
}

/* A launcher gets a key of its own. A task of srun has its step's. Any other program may be one
 * rank of a launch, which shares the key that it inherits. */
void cli_choose_key(const struct cli_request *request, bool is_launcher,
                    const struct fp_options *options, struct fp_job *job)
{
    if (!request->for_use || request->job || request->step)
        return;
    if (is_launcher && !request->for_shell) {
        job->id.step = fp_launch_step((uint32_t)request->pid);
        if (!job->in_slurm)
            job->id.job = (uint32_t)time(NULL);
    } else if (job->local_rank < 0 && options->key == FP_KEY_STEP) {
        job->inherited_key = fp_env_get(&job->inherited, FP_OPEN_MPI_KEY);
    }
}

struct fp_job cli_job(struct fp_arena *arena, const struct cli_request *request)
{
    struct fp_job job;
    fp_job_from_environment(arena, environ, FP_STEP_UNKNOWN, &job);
    job.can = cli_abilities;
    if (request->for_shell)
        job.can.bind = job.can.set_memory_policy = false;
    /* The agent would plan anew, without what the flags or the program have asked for. */
    job.can.reach_mpirun = request->for_shell && !request->command.count && !request->options &&
                           !request->config && !request->job && !request->step;
    job.command = request->command;
    take_flags(arena, request, &job);
    if (!request->step)
        job.kind = kind_for(request, &job);
    return job;
}

/* Outside a job, a program is taken to be meant for several ranks unless the flags say otherwise.
 */
static void count_tasks(const struct cli_request *request, struct fp_facts *facts)
{
    if (request->ranks || request->nodes ||
        (facts->job.in_slurm && !request->job && !request->replay))
        facts->submission.lone_task = facts->job.total_ranks == 1;
}

static int gather(struct fp_arena *arena, const struct cli_request *request, struct fp_facts *facts,
                  struct fp_error *err)
{
    struct fp_sources sources = {request->config, request->sysroot, request->topology,
                                 request->thorough || request->save};
    *facts = (struct fp_facts){.job = cli_job(arena, request)};
    facts->submission.supposed = !request->for_use;
    if (fp_facts_gather(arena, facts, &sources, err) < 0)
        return -1;
    count_tasks(request, facts);
    cli_choose_key(request, facts->stack.launcher != NULL, &facts->options, &facts->job);
    return 0;
}

static int replay(struct fp_arena *arena, const struct cli_request *request, struct fp_facts *facts,
                  struct fp_error *err)
{
    struct fp_json_file *file = fp_alloc(arena, 1, sizeof *file);
    if (request->sysroot || request->topology || request->config || request->command.count)
        return fp_fail(err, 0,
                       "--replay has the devices, CPUs, configuration and program from its "
                       "file; leave out --sysroot, --topology, --config and the program");
    if (fp_json_read(arena, request->replay, file, err) < 0 ||
        fp_facts_replay(arena, file, facts, err) < 0)
        return -1;
    take_flags(arena, request, &facts->job);
    count_tasks(request, facts);
    return fp_facts_settle_options(facts, err);
}

static int save(struct fp_arena *arena, const char *path, const struct fp_facts *facts,
                struct fp_error *err)
{
    FILE *out = fopen(path, "we");
    if (!out)
        return fp_fail(err, errno, "cannot write %s", path);
    struct fp_facts public = fp_facts_that_matter(arena, facts);
    fp_json_print(out, fp_facts_to_json(&public));
    bool failed = ferror(out);
    return fclose(out) != 0 || failed ? fp_fail(err, errno, "cannot write %s", path) : 0;
}

struct fp_plan *cli_try_plan(struct fp_arena *arena, const struct cli_request *request,
                             struct fp_facts *facts, struct fp_error *err)
{
    if ((request->replay ? replay : gather)(arena, request, facts, err) < 0 ||
        (request->save && save(arena, request->save, facts, err) < 0))
        return NULL;
    struct fp_plan *plan = fp_plan_make(arena, facts);
    if (plan->options.verify && !plan->options.off && !request->replay)
        fp_verify_plan(facts, plan, request->verify_ms);
    return plan;
}

struct fp_plan *cli_make_plan(struct fp_arena *arena, const struct cli_request *request,
                              struct fp_facts *facts)
{
    struct fp_error err;
    struct fp_plan *plan = cli_try_plan(arena, request, facts, &err);
    if (!plan)
        cli_fail("%s", err.text);
    return plan;
}
