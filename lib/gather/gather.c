#include "gather/gather.h"

#include "base/text.h"
#include "decide/agent.h"
#include "facts/providers.h"
#include "facts/rails.h"
#include "gather/node/node.h"
#include "gather/site/site.h"
#include "gather/slurm/launch.h"
#include "gather/slurm/prologs.h"
#include "gather/slurm/submission.h"
#include "gather/stack/exports.h"
#include "gather/stack/stack.h"
#include "gather/topology/topology.h"

#include <string.h>

/* Only the command's program tells these kinds of step from the others. */
static void settle_kind(struct fp_arena *arena, struct fp_facts *facts)
{
    struct fp_job *job = &facts->job;
    if (facts->stack.is_daemon)
        fp_job_mark_daemons(arena, job);
    else if (facts->stack.launcher && !job->can.act_in_launch)
        job->kind = FP_STEP_LAUNCHER;
}

/* Whether a variable may be set for a library that the program does not show. If not, the files of
 * such libraries stay unopened. */
static bool may_set_unasked(const struct fp_facts *facts)
{
    const struct fp_options *options = &facts->options;
    const char *provider = fp_env_get(&facts->job.env, FP_PROVIDER_INCLUDE);
    if (provider && strcasestr(provider, "lnx"))
        return true;
    return facts->site.env.count || facts->site.rule_texts.count || *options->provider ||
           options->nic_near || options->lnx == FP_LNX_ON ||
           facts->node.installed > FP_FABRIC_INFINIBAND;
}

static bool may_steer_interfaces(const struct fp_facts *facts)
{
    if (facts->stack.mpi == FP_MPI_UNKNOWN && !fp_strings_has(&facts->stack.traits, "nccl"))
        return false;
    for (size_t i = 0; i < facts->node.netdev_count; i++) {
        const struct fp_netdev *netdev = &facts->node.netdevs[i];
        if (netdev->has_address && netdev->kind != FP_NETDEV_LOOPBACK &&
            !fp_netdev_reaches_nodes(netdev))
            return true;
    }
    return false;
}

static void read_stack(struct fp_arena *arena, struct fp_facts *facts, bool thorough)
{
    const struct fp_job *job = &facts->job;
    struct fp_stack *stack = &facts->stack;
    struct fp_stack_query query = fp_job_stack_query(facts);
    query.thorough = thorough;
    bool wary = thorough || may_set_unasked(facts);
    fp_stack_read_with_choices(arena, &query, job->kind == FP_STEP_RANKS ? &job->launch : NULL,
                               wary, stack);
    settle_kind(arena, facts);
    /* Unlike a shell, Slurm has no default for PATH. */
    if (job->kind == FP_STEP_DAEMONS && job->command.count && !fp_env_get(&job->env, "PATH") &&
        !strchr(job->command.items[0], '/'))
        stack->kind = FP_PROGRAM_MISSING;
    if (wary && job->kind == FP_STEP_BATCH && job->command.count)
        stack->batch_exports = fp_script_exports(arena, job->command.items[0]);
    if (job->kind == FP_STEP_DAEMONS || (!wary && !may_steer_interfaces(facts)))
        return;
    struct fp_strings prologs = fp_later_prologs(arena, facts);
    fp_stack_read_prologs(arena, &query, &prologs, stack);
    if (stack->mpi == FP_MPI_OPEN_MPI && stack->kind == FP_PROGRAM_DYNAMIC)
        fp_stack_read_own_lists(arena, stack);
}

/* The agent will read all that the ranks need. Under --export=NONE, libraries may be lost. */
static bool needs_only_daemon(const struct fp_job *job)
{
    return job->launch.served && !fp_equal(fp_env_get(&job->env, "SLURM_EXPORT_ENV"), "NONE");
}

static int read_step(struct fp_arena *arena, struct fp_facts *facts,
                     const struct fp_sources *sources, struct fp_error *err)
{
    const struct fp_job *job = &facts->job;
    if (needs_only_daemon(job)) {
        struct fp_stack_query query = fp_job_stack_query(facts);
        fp_stack_find_program(arena, &query, &facts->stack);
        return 0;
    }
    if (fp_node_read(arena, sources->sysroot, &facts->node, err) < 0)
        return -1;
    fp_node_settle(&facts->node, facts->site.cards);
    read_stack(arena, facts, sources->thorough);
    if (facts->submission.supposed)
        fp_submission_suppose(arena, facts);
    return fp_layout_read(arena, facts, sources->topology, sources->thorough, err);
}

int fp_facts_gather(struct fp_arena *arena, struct fp_facts *facts,
                    const struct fp_sources *sources, struct fp_error *err)
{
    struct fp_job *job = &facts->job;
    enum fp_submitter submitter = facts->submission.by;
    if (submitter)
        fp_submission_parse(arena, facts);
    else if (job->kind != FP_STEP_RANKS && fp_starts_daemon(job->command.items, job->command.count))
        fp_job_mark_daemons(arena, job);
    const struct fp_srun *line = submitter ? &facts->submission.line : NULL;
    if (fp_site_read(arena, sources->config, job, line, &facts->site, err) < 0 ||
        fp_facts_settle_options(facts, err) < 0)
        return -1;
    if (job->kind == FP_STEP_RANKS && facts->options.mpirun == FP_MPIRUN_OFF)
        facts->options.off = true;
    if (facts->options.off && !sources->thorough)
        return 0;
    fp_launch_read(arena, facts);
    if (submitter == FP_BY_SRUN)
        fp_submission_read(arena, facts);
    if (!submitter && read_step(arena, facts, sources, err) < 0)
        return -1;
    job->has_own_agent = fp_wants_agent(facts) && fp_home_names_agent(arena, &job->env);
    return 0;
}
