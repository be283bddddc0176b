/* The installed library: a front end like the others, which holds no rule of its own. */
#include "api/fabprep.h"

#include "check/verify.h"
#include "decide/decide.h"
#include "show/describe.h"

#include <limits.h>

struct fabprep {
    struct fp_arena *arena;
    struct fp_facts facts;
    struct fp_sources sources;
    const char *options;
    bool sealed; /* fabprep_plan has been called */
    struct fp_plan *plan;
    struct fabprep_finding *findings;
    struct fp_error err;
};

static struct fp_strings copy_all(struct fp_arena *arena, char *const *texts)
{
    struct fp_strings copy = {0};
    for (; texts && *texts; texts++)
        fp_strings_add(arena, &copy, fp_strdup(arena, *texts));
    return copy;
}

struct fabprep *fabprep_new(char *const *environment)
{
    struct fp_arena *arena = fp_arena_new();
    struct fabprep *handle = fp_alloc(arena, 1, sizeof *handle);
    struct fp_strings entries = copy_all(arena, environment);
    fp_strings_add(arena, &entries, NULL);
    handle->arena = arena;
    fp_job_from_environment(arena, (char *const *)entries.items, FP_STEP_UNKNOWN,
                            &handle->facts.job);
    /* The caller starts ranks, even if it runs in a batch script or as a task itself. */
    handle->facts.job.kind = FP_STEP_TASKS;
    handle->facts.job.local_rank = -1;
    return handle;
}

void fabprep_free(struct fabprep *handle)
{
    if (handle)
        fp_arena_free(handle->arena);
}

const char *fabprep_error(const struct fabprep *handle)
{
    return handle->err.text;
}

static int check_open(struct fabprep *handle)
{
    return handle->sealed ? fp_fail(&handle->err, 0, "this handle has planned already") : 0;
}

int fabprep_set(struct fabprep *handle, enum fabprep_input input, const char *value)
{
    const char **const slots[] = {
        [FABPREP_OPTIONS] = &handle->options,
        [FABPREP_CONFIG] = &handle->sources.config,
        [FABPREP_SYSROOT] = &handle->sources.sysroot,
        [FABPREP_TOPOLOGY] = &handle->sources.topology,
    };
    struct fp_options checked = {0};
    if (check_open(handle) < 0)
        return -1;
    if ((size_t)input >= FP_COUNT(slots))
        return fp_fail(&handle->err, 0, "there is no input %d", (int)input);
    if (input == FABPREP_OPTIONS && fp_options_parse(&checked, value, &handle->err) < 0)
        return -1;
    *slots[input] = fp_strdup(handle->arena, value);
    return 0;
}

int fabprep_set_command(struct fabprep *handle, char *const *argv)
{
    if (check_open(handle) < 0)
        return -1;
    handle->facts.job.command = copy_all(handle->arena, argv);
    return 0;
}

int fabprep_set_step(struct fabprep *handle, uint32_t job, uint32_t step)
{
    if (check_open(handle) < 0)
        return -1;
    handle->facts.job.id.job = job;
    handle->facts.job.id.step = step;
    return 0;
}

int fabprep_set_ranks(struct fabprep *handle, const int *ranks, int nodes, int node)
{
    long long total = 0;
    int most = 0;
    if (check_open(handle) < 0)
        return -1;
    if (!ranks || node < 0 || node >= nodes)
        return fp_fail(&handle->err, 0, "there is no node %d among %d", node, ranks ? nodes : 0);
    for (int i = 0; i < nodes; i++) {
        if (ranks[i] < 1 || ranks[i] > FP_RANKS_MAX)
            return fp_fail(&handle->err, 0, "node %d has %d ranks, not from 1 to %d", i, ranks[i],
                           FP_RANKS_MAX);
        total += ranks[i];
        most = ranks[i] > most ? ranks[i] : most;
    }
    if (total > INT_MAX)
        return fp_fail(&handle->err, 0, "a step has at most %d ranks", INT_MAX);
    struct fp_job *job = &handle->facts.job;
    job->nodes = nodes;
    job->ranks = ranks[node];
    job->most_ranks = most;
    job->total_ranks = (int)total;
    job->first_node = job->first_of_component = node == 0;
    return 0;
}

static void publish_findings(struct fabprep *handle)
{
    static const enum fabprep_severity severities[] = {
        [FP_INFO] = FABPREP_INFO, [FP_WARNING] = FABPREP_WARNING, [FP_ERROR] = FABPREP_ERROR};
    const struct fp_plan *plan = handle->plan;
    handle->findings = fp_alloc(handle->arena, plan->finding_count, sizeof *handle->findings);
    for (size_t i = 0; i < plan->finding_count; i++) {
        const struct fp_finding *found = &plan->findings[i];
        handle->findings[i] = (struct fabprep_finding){
            severities[found->severity], found->id, found->message, found->fix ? found->fix : ""};
    }
}

int fabprep_plan(struct fabprep *handle)
{
    struct fp_job *job = &handle->facts.job;
    if (check_open(handle) < 0)
        return -1;
    handle->sealed = true;
    fp_job_add_options(handle->arena, job, handle->options);
    if (fp_facts_gather(handle->arena, &handle->facts, &handle->sources, &handle->err) < 0)
        return -1;
    struct fp_plan *plan = handle->plan = fp_plan_make(handle->arena, &handle->facts);
    if (plan->options.verify && !plan->options.off)
        fp_verify_plan(&handle->facts, plan, FP_VERIFY_DEADLINE_MS);
    publish_findings(handle);
    if (fp_plan_refuses(plan))
        return fp_fail(&handle->err, 0, "the option `strict` stops a step with an error finding");
    return 0;
}

static int check_rank(struct fabprep *handle, int rank)
{
    if (!handle->plan)
        return fp_fail(&handle->err, 0, "this handle has no plan");
    if (rank < 0 || rank >= handle->facts.job.ranks)
        return fp_fail(&handle->err, 0, "there is no rank %d among this node's %d", rank,
                       handle->facts.job.ranks);
    return 0;
}

char *const *fabprep_environment(struct fabprep *handle, int rank)
{
    if (check_rank(handle, rank) < 0)
        return NULL;
    struct fp_env env = fp_env_copy(handle->arena, &handle->facts.job.env);
    fp_plan_apply(handle->plan, rank, &env);
    return fp_env_entries(handle->arena, &env);
}

const char *fabprep_cpus(struct fabprep *handle, int rank)
{
    if (check_rank(handle, rank) < 0)
        return NULL;
    const struct fp_plan *plan = handle->plan;
    if (plan->options.observe || (size_t)rank >= plan->rank_count || !plan->ranks[rank].cpus)
        return "";
    return plan->ranks[rank].cpus;
}

int fabprep_bind(struct fabprep *handle, int rank)
{
    return check_rank(handle, rank) < 0 ? -1 : fp_plan_bind(handle->plan, rank, &handle->err);
}

const struct fabprep_finding *fabprep_get_finding(const struct fabprep *handle, size_t index)
{
    return handle->plan && index < handle->plan->finding_count ? &handle->findings[index] : NULL;
}
