#include "gather/slurm/launch.h"

#include "base/file.h"
#include "base/proc.h"
#include "base/text.h"
#include "base/words.h"
#include "gather/slurm/job.h"
#include "gather/stack/files.h"
#include "gather/stack/mca.h"
#include "launch/mpirun.h"
#include "launch/variables.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENVIRONMENT_MAX (8 << 20)

static void read_launcher(struct fp_arena *arena, const char *launcher, struct fp_launch *launch)
{
    char *rest = fp_strdup(arena, launcher);
    strsep(&rest, FP_PROCESS_SEPARATOR);
    launch->directory = strsep(&rest, FP_PROCESS_SEPARATOR);
    while (rest)
        fp_strings_add(arena, &launch->line, strsep(&rest, FP_PROCESS_SEPARATOR));
}

static const char *read_variables(struct fp_arena *arena, pid_t pid, size_t *length)
{
    return fp_read_file(arena, AT_FDCWD, fp_format(arena, "/proc/%d/environ", (int)pid),
                        ENVIRONMENT_MAX, length, NULL);
}

/* Hydra gives a rank mpiexec's variables, so only its parent's are sure to describe this node. */
static void read_parent(struct fp_arena *arena, struct fp_job *job)
{
    struct fp_launch *launch = &job->launch;
    char program[PATH_MAX];
    size_t length = 0;
    const char *entries = read_variables(arena, launch->parent, &length);
    const char *node = entries ? fp_proc_variable(entries, length, "SLURMD_NODENAME") : NULL;
    long long granted = 0;
    if (node)
        job->node_name = node;
    if (entries)
        fp_parse_number(fp_proc_variable(entries, length, "SLURM_CPUS_ON_NODE"), 0, INT_MAX,
                        &granted);
    /* salloc's shell has only the job's list. */
    launch->granted_cpus =
        granted ? (int)granted : fp_most_per_node(fp_env_get(&job->env, "SLURM_JOB_CPUS_PER_NODE"));
    launch->program =
        fp_strdup(arena, fp_proc_link(launch->parent, "exe", program, sizeof program));
    sched_getaffinity(launch->parent, sizeof launch->cpus.words, (cpu_set_t *)launch->cpus.words);
}

/* No node knows how the ranks are dealt out to the others, and all must take the same number. */
static int most_ranks(const struct fp_job *job)
{
    if (job->ranks == job->total_ranks)
        return job->ranks;
    const char *slots = fp_env_get(&job->inherited, FP_VAR_MPIRUN_SLOTS);
    int room = fp_most_per_node(slots ? slots : fp_env_get(&job->env, "SLURM_JOB_CPUS_PER_NODE"));
    int even = (job->total_ranks - 1) / job->nodes + 1;
    room = job->total_ranks && job->total_ranks < room ? job->total_ranks : room;
    return even > room ? even : room;
}

void fp_job_mark_ranks(struct fp_arena *arena, struct fp_job *job, int ranks, int total,
                       const char *launcher)
{
    job->kind = FP_STEP_RANKS;
    job->local_rank = 0;
    job->cpus = (struct fp_slurm_cpus){0};
    /* Ranks may spawn others on any node of the job, and must agree with them. */
    job->nodes = (int)fp_env_number(&job->env, "SLURM_JOB_NUM_NODES", INT_MAX, 1);
    job->nodes += !job->nodes;
    job->ranks = ranks;
    job->total_ranks = total;
    job->most_ranks = most_ranks(job);
    if (!total)
        job->total_ranks = fp_job_ranks_if_full(job);
    read_launcher(arena, launcher, &job->launch);
    read_parent(arena, job);
}

static bool names_hosts(const struct fp_job *job)
{
    static const char flags[] =
        "H host hosts hostfile machinefile default-hostfile rankfile rf novm";
    const struct fp_strings *line = &job->launch.line;
    for (size_t i = 1; i < line->count; i++) {
        char name[32];
        const char *word = line->items[i] + strspn(line->items[i], "-");
        *(char *)mempcpy(name, word, strnlen(word, sizeof name - 1)) = '\0';
        name[strcspn(name, "=")] = '\0';
        if ((word > line->items[i] && fp_word_in(name, flags)) || strcasestr(word, "rankfile:") ||
            strstr(word, "_hostfile"))
            return true;
    }
    return job->launch.in_step != NULL;
}

static bool is_one_core(struct fp_arena *arena, const struct fp_idset *cpus)
{
    struct fp_idset siblings = {0};
    const char *path =
        fp_format(arena, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
                  fp_idset_next(cpus, -1));
    const char *list = fp_read_file(arena, AT_FDCWD, path, FP_IDSET_TEXT_MAX, NULL, NULL);
    return list && fp_idset_parse(&siblings, list, NULL) == 0 &&
           fp_idset_count(cpus) <= fp_idset_count(&siblings);
}

/* Several nodes may share a machine, each with a daemon of this same launch. */
static bool serves_other_node(struct fp_arena *arena, const struct fp_job *job, pid_t daemon)
{
    size_t length = 0;
    const char *entries = read_variables(arena, daemon, &length);
    const char *node = entries ? fp_proc_variable(entries, length, "SLURMD_NODENAME") : NULL;
    return node && !fp_equal(node, job->node_name);
}

static bool is_rank_of_another(struct fp_arena *arena, const struct fp_job *job, pid_t pid,
                               const struct fp_idset *cpus)
{
    const struct fp_launch *launch = &job->launch;
    struct fp_idset its = {0};
    char program[PATH_MAX];
    if (sched_getaffinity(pid, sizeof its.words, (cpu_set_t *)its.words) < 0 ||
        memcmp(&its, cpus, sizeof its) != 0)
        return false;
    pid_t parent = fp_proc_parent(pid);
    return parent != launch->parent && *launch->program &&
           fp_equal(fp_proc_link(parent, "exe", program, sizeof program), launch->program) &&
           !serves_other_node(arena, job, parent);
}

/* The planner has the CPUs of the node's first rank. Only a launch that leaves CPUs idle is worth
 * the walk through /proc. */
static bool shares_core(struct fp_arena *arena, const struct fp_job *job)
{
    struct fp_idset own = {0};
    if (sched_getaffinity(0, sizeof own.words, (cpu_set_t *)own.words) < 0 ||
        job->ranks * fp_idset_count(&own) >= fp_idset_count(&job->launch.cpus) ||
        !is_one_core(arena, &own))
        return false;
    struct fp_strings names = fp_folder_list(arena, "/proc", "", "");
    for (size_t i = 0; i < names.count; i++) {
        long long pid;
        if (fp_parse_number(names.items[i], 1, INT_MAX, &pid) &&
            is_rank_of_another(arena, job, (pid_t)pid, &own))
            return true;
    }
    return false;
}

static void read_for_ranks(struct fp_arena *arena, struct fp_job *job)
{
    struct fp_launch *launch = &job->launch;
    launch->in_step = fp_env_get(&job->inherited, FP_VAR_MPIRUN_STEP);
    launch->ignores_nodes =
        !launch->through_srun && job->nodes > 1 && job->ranks > 1 && !names_hosts(job);
    launch->shares_core = job->first_node && shares_core(arena, job);
    if (launch->through_srun &&
        fp_equal(fp_env_get(&job->inherited, FP_VAR_MPIRUN), FP_MPIRUN_BY_PLUGIN))
        launch->in_step = NULL; /* that srun has told */
}

void fp_launch_read(struct fp_arena *arena, struct fp_facts *facts)
{
    struct fp_job *job = &facts->job;
    struct fp_env_access inherited = fp_env_access(arena, &job->inherited);
    if (facts->submission.by) {
        job->launch.in_step = fp_env_get(&job->inherited, FP_VAR_MPIRUN_STEP);
    } else if (job->kind == FP_STEP_DAEMONS) {
        job->launch.served = fp_daemons_are_served(&inherited, &facts->options);
        job->launch.was_planned = fp_env_get(&job->inherited, FP_VAR_EXEC) != NULL;
    } else if (job->kind == FP_STEP_RANKS) {
        read_for_ranks(arena, job);
    }
}

bool fp_home_names_agent(struct fp_arena *arena, const struct fp_env *env)
{
    struct fp_env settings = {0};
    const char *home = fp_env_get(env, "HOME");
    if (fp_is_set(home))
        fp_mca_read(arena, ".openmpi/mca-params.conf,.prte/mca-params.conf", home, "", &settings);
    return fp_env_get(&settings, "orte_fork_agent") ||
           fp_env_get(&settings, "odls_base_exec_agent");
}
