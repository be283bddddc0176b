#include "gather/slurm/job.h"

#include "base/text.h"
#include "launch/job_options.h"
#include "launch/variables.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static int positive(const struct fp_env *env, const char *name, int fallback)
{
    long long number = fp_env_number(env, name, INT_MAX, 0);
    return number ? (int)number : fallback;
}

/* Reads a list such as "4(x2),3". */
static void read_ranks_per_node(struct fp_job *job, const char *list, long long node)
{
    while (list) {
        char *end;
        long ranks = strtol(list, &end, 10);
        long nodes = fp_starts_with(end, "(x") ? strtol(end + 2, &end, 10) : 1;
        if (ranks < 1 || ranks > FP_RANKS_MAX || nodes < 1 || nodes > INT_MAX)
            return;
        if (ranks > job->most_ranks)
            job->most_ranks = (int)ranks;
        if (node >= 0 && node < nodes)
            job->ranks = (int)ranks;
        node -= nodes;
        list = strchr(end, ',');
        list = list ? list + 1 : NULL;
    }
}

int fp_most_per_node(const char *list)
{
    struct fp_job job = {.most_ranks = 1};
    read_ranks_per_node(&job, list, -1);
    return job.most_ranks;
}

/* A rank that mpirun started has the Slurm variables of its daemon, and is not that task. */
static bool is_rank_of_launcher(const struct fp_env *env)
{
    return fp_env_get(env, "OMPI_COMM_WORLD_LOCAL_RANK") ||
           (fp_env_get(env, "MPI_LOCALRANKID") && !fp_env_get(env, "SLURM_MPI_TYPE"));
}

static void read_counts(struct fp_job *job)
{
    const struct fp_env *env = &job->env;
    bool is_step = job->id.step < FP_STEP_FIRST_SPECIAL;
    long long node = is_step ? fp_env_number(env, "SLURM_NODEID", INT_MAX, 0) : 0;
    job->first_node = job->first_of_component = node == 0;
    job->nodes = positive(env, is_step ? "SLURM_STEP_NUM_NODES" : "SLURM_JOB_NUM_NODES", 1);
    read_ranks_per_node(
        job, fp_env_get(env, is_step ? "SLURM_STEP_TASKS_PER_NODE" : "SLURM_TASKS_PER_NODE"), node);
    job->total_ranks =
        positive(env, is_step ? "SLURM_STEP_NUM_TASKS" : "SLURM_NTASKS", fp_job_ranks_if_full(job));
    if (is_step && !is_rank_of_launcher(env))
        job->local_rank = (int)fp_env_number(env, "SLURM_LOCALID", job->ranks - 1, -1);
    job->on_all_nodes = !is_step || fp_equal(fp_env_get(env, "SLURM_STEP_NODELIST"),
                                             fp_env_get(env, "SLURM_JOB_NODELIST"));
}

/* A job submitted from a step inherits that step's SLURM_STEP_ID, so the plugin's mark comes first.
 */
static uint32_t find_step(const struct fp_env *env, uint32_t job)
{
    uint32_t step = FP_STEP_ID_BATCH;
    fp_step_parse(fp_env_get(env, "SLURM_STEP_ID"), &step);
    const char *mark = fp_env_get(env, FP_VAR_STEP);
    char *end;
    if (mark && strtoul(mark, &end, 10) == job && *end == '.')
        fp_step_parse(end + 1, &step);
    return step;
}

void fp_job_respell_step(struct fp_arena *arena, struct fp_job *job)
{
    uint32_t step;
    if (!fp_step_parse(fp_env_get(&job->env, "SLURM_STEP_ID"), &step))
        return;
    bool has_a_steps_variables =
        step != FP_STEP_ID_BATCH || fp_env_get(&job->env, "SLURM_STEP_NODELIST");
    fp_env_set(arena, &job->env, "SLURM_STEP_ID",
               has_a_steps_variables ? fp_format(arena, "%u", step) : NULL);
}

static void read_slurm(struct fp_job *job, uint32_t step)
{
    const struct fp_env *env = &job->env;
    job->id.restarts = (uint32_t)fp_env_number(env, "SLURM_RESTART_COUNT", UINT32_MAX, 0);
    job->id.step = step == FP_STEP_UNKNOWN ? find_step(env, job->id.job) : step;
    job->kind = fp_step_kind_of(job->id.step);
    job->partition = fp_env_get(env, "SLURM_JOB_PARTITION");
    job->account = fp_env_get(env, "SLURM_JOB_ACCOUNT");
    job->node_name = fp_env_get(env, "SLURMD_NODENAME");
    read_counts(job);
}

static long long as_limit(unsigned long long bytes)
{
    return bytes > LLONG_MAX ? -1 : (long long)bytes;
}

/* Slurm applies SLURM_RLIMIT_MEMLOCK after the hooks and the TaskProlog, and then removes it. */
static void read_memlock(struct fp_job *job)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    (void)getrlimit(RLIMIT_MEMLOCK, &limit);
    const char *coming = fp_env_get(&job->env, FP_MEMLOCK_VARIABLE);
    if (fp_is_set(coming))
        limit.rlim_cur = strtoull(coming + (*coming == 'U'), NULL, 10);
    job->memlock = as_limit(limit.rlim_cur < limit.rlim_max ? limit.rlim_cur : limit.rlim_max);
    job->memlock_hard = as_limit(limit.rlim_max);
}

static void read_place(struct fp_arena *arena, struct fp_job *job)
{
    char text[PATH_MAX] = "";
    if (!job->node_name && gethostname(text, sizeof text - 1) == 0)
        job->node_name = fp_strndup(arena, text, strcspn(text, "."));
    job->directory = fp_strdup(arena, getcwd(text, sizeof text) ? text : "/");
}

void fp_job_from_environment(struct fp_arena *arena, char *const *entries, uint32_t step,
                             struct fp_job *job)
{
    *job = (struct fp_job){
        .slurm_version = *FP_SLURM_VERSION ? FP_SLURM_VERSION : NULL,
        .id = {.uid = getuid()},
        .nodes = 1,
        .total_ranks = 1,
        .most_ranks = 1,
        .ranks = 1,
        .local_rank = -1,
        .first_node = true,
        .first_of_component = true,
        .on_all_nodes = true,
        .inherited = fp_env_from_entries(arena, entries),
    };
    job->env = fp_env_copy(arena, &job->inherited);
    struct fp_env_access access = fp_env_access(arena, &job->env);
    fp_undo(&access);
    struct fp_options_text options = fp_job_options(&access);
    job->options = *options.text ? fp_strdup(arena, options.text) : NULL;
    job->plugin_options = fp_env_get(&job->env, FP_VAR_PLUGIN_OPTIONS);
    job->config = fp_env_get(&job->env, FP_VAR_CONFIG);
    job->cpus.asked_cpu_bind = fp_env_get(&job->env, FP_VAR_CPU_BIND);
    job->cluster = fp_env_get(&job->env, "SLURM_CLUSTER_NAME");
    job->id.job = (uint32_t)fp_env_number(&job->env, "SLURM_JOB_ID", UINT32_MAX, 0);
    job->in_slurm = job->id.job != 0;
    if (job->in_slurm)
        read_slurm(job, step);
    read_memlock(job);
    read_place(arena, job);
}
