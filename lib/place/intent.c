#include "place/intent.h"

#include "base/text.h"
#include "launch/resolve.h"
#include "launch/variables.h"
#include "place/masks.h"

#include <stdlib.h>
#include <string.h>

static const char lone_task[] = "a node's only task keeps all its CPUs";

/* srun's options: from its command line where the plugin ran there, and else from variables. */
struct srun {
    struct fp_strings flags;
    const struct fp_env *env;
};

static bool mentions(const char *text, const char *word)
{
    return text && strcasestr(text, word);
}

/* Returns NULL if no component of the step has the option. `variable` may be NULL. */
static const char *option(const struct srun *srun, const char *flag, const char *variable)
{
    const char *value = variable ? fp_env_get(srun->env, variable) : NULL;
    size_t length = strlen(flag);
    for (size_t i = 0; i < srun->flags.count; i++)
        if (fp_starts_with(srun->flags.items[i], flag) && srun->flags.items[i][length] == '=')
            value = srun->flags.items[i] + length + 1;
    return fp_is_set(value) ? value : NULL;
}

/* In a heterogeneous step, only the variable is sure to be this component's. */
static const char *own_option(const struct srun *srun, const char *flag, const char *variable)
{
    return fp_strings_has(&srun->flags, ":") ? fp_env_get(srun->env, variable)
                                             : option(srun, flag, variable);
}

/* The number that `text` starts with, or 0. */
static int leading_count(const char *text)
{
    long count = text ? strtol(text, NULL, 10) : 0;
    return count < 0 ? 0 : count > FP_RANKS_MAX ? FP_RANKS_MAX : (int)count;
}

static int cpus_per_task(const struct fp_job *job, const struct srun *srun)
{
    int asked = leading_count(own_option(srun, "cpus-per-task", "SLURM_CPUS_PER_TASK"));
    if (job->cpus.cpus_per_task < 1)
        return asked;
    /* Slurm says 1 without -c, and before 23.11 the variable may be sbatch's alone. */
    return job->cpus.cpus_per_task > 1 || asked == 1 ? job->cpus.cpus_per_task : 0;
}

static int threads_per_core(const struct srun *srun)
{
    const char *hint = own_option(srun, "hint", "SLURM_HINT");
    int threads = leading_count(own_option(srun, "threads-per-core", "SLURM_THREADS_PER_CORE"));
    return threads ? threads : mentions(hint, "nomultithread") || mentions(hint, "compute_bound");
}

static bool has_own_cpu_bind(const struct fp_job *job, const struct srun *srun)
{
    if (!job->can.see_bind_options)
        return job->cpus.asked_cpu_bind ||
               fp_equal(fp_env_get(&job->env, "SLURM_CPU_BIND_TYPE"), "none") ||
               mentions(fp_env_get(&job->env, "SLURM_CPU_BIND"), "none");
    const char *type = job->cpus.asked_cpu_bind;
    if (!fp_equal(type, "threads") && !fp_equal(type, "cores"))
        return fp_is_set(type);
    /* These two are also what srun makes of its options about SMT. */
    bool implied = option(srun, "hint", "SLURM_HINT") ||
                   option(srun, "threads-per-core", "SLURM_THREADS_PER_CORE") ||
                   option(srun, "ntasks-per-core", "SLURM_NTASKS_PER_CORE");
    const char *flag = option(srun, "cpu-bind", NULL);
    return !implied || mentions(flag, "thread") || mentions(flag, "core");
}

static bool has_own_mem_bind(const struct fp_job *job)
{
    return fp_is_set(job->can.see_bind_options ? job->cpus.asked_mem_bind
                                               : fp_env_get(&job->env, "SLURM_MEM_BIND_TYPE"));
}

static const char *gpu_binding(const struct srun *srun)
{
    const char *binding = option(srun, "gpu-bind", "SLURM_GPU_BIND");
    const char *general = option(srun, "tres-bind", "SLURM_TRES_BIND");
    return binding ? binding : mentions(general, "gpu") ? general : NULL;
}

static bool has_per_task_gpus(const struct srun *srun)
{
    if (gpu_binding(srun))
        return !mentions(gpu_binding(srun), "none");
    return option(srun, "gpus-per-task", "SLURM_GPUS_PER_TASK") ||
           option(srun, "ntasks-per-gpu", "SLURM_NTASKS_PER_GPU") ||
           mentions(option(srun, "tres-per-task", "SLURM_TRES_PER_TASK"), "gpu");
}

/* One level of --distribution=NODES:SOCKETS:CORES, and what follows it. */
static const char *distribution(const struct srun *srun, int level)
{
    const char *text = own_option(srun, "distribution", "SLURM_DISTRIBUTION");
    for (; text && level > 0; level--)
        text = strchr(text, ':') ? strchr(text, ':') + 1 : NULL;
    return text ? text : "";
}

static bool deals_sockets(const struct srun *srun, const char *method)
{
    return strncasecmp(distribution(srun, 1), method, strlen(method)) == 0;
}

static const char *never_bound(const struct fp_facts *facts)
{
    switch (facts->job.kind) {
    case FP_STEP_BATCH:
        return "a batch script is never bound";
    case FP_STEP_INTERACTIVE:
        return "an interactive shell is never bound";
    case FP_STEP_DAEMONS:
    case FP_STEP_LAUNCHER:
        return "a launcher binds its own ranks";
    case FP_STEP_RANKS:
        if (facts->job.launch.spawned)
            return "spawned ranks stay where the launcher has put them";
        return fp_option_is_jobs(&facts->options, FP_OPTION_BIND) &&
                       facts->options.bind > FP_BIND_OFF
                   ? NULL
                   : "a launcher binds its own ranks, unless the job gives bind=";
    case FP_STEP_TASKS:
        break;
    }
    if (facts->stack.launcher)
        return "a launcher binds its own ranks";
    return facts->options.bind == FP_BIND_OFF ? "bind=off" : NULL;
}

static const char *users_own_choice(const struct fp_facts *facts, const struct srun *srun,
                                    const struct fp_intent *intent)
{
    if (intent->own_cpu_bind)
        return "the step has its own --cpu-bind";
    if (has_own_mem_bind(&facts->job))
        return "the step has its own --mem-bind";
    if (has_per_task_gpus(srun))
        return "Slurm binds each task near its own GPUs";
    if (fp_strings_has(&facts->stack.traits, "binds-itself"))
        return "the command binds itself, with numactl or taskset";
    if (mentions(distribution(srun, 1), "fcyclic") || mentions(distribution(srun, 2), "cyclic"))
        return "--distribution deals out single CPUs";
    if (intent->is_task && !facts->job.can.see_bind_options &&
        !fp_slurm_masks_are_shared(&facts->job.env))
        return "each task has its own CPUs already, and only the plugin can tell who chose them";
    return NULL;
}

/* Slurm gives a step CPUs of its own unless it is told otherwise, which only srun sees. */
static const char *may_share_cpus(const struct srun *srun, const struct fp_intent *intent)
{
    if (fp_strings_has(&srun->flags, "overlap") || fp_env_get(srun->env, "SLURM_OVERLAP"))
        return "under --overlap, other steps have the same CPUs";
    if (fp_strings_has(&srun->flags, "overcommit") || fp_env_get(srun->env, "SLURM_OVERCOMMIT"))
        return "under --overcommit, other steps may have the same CPUs";
    if (intent->is_task && !fp_env_get(srun->env, FP_VAR_SRUN_FLAGS))
        return "only the plugin, in srun, can tell whether other steps have the same CPUs";
    return NULL;
}

static const char *left_alone(const struct fp_facts *facts, const struct srun *srun,
                              const struct fp_intent *intent)
{
    const char *reason = never_bound(facts);
    if (!reason && intent->is_task && !facts->job.can.bind)
        reason = "this command cannot bind the task that calls it";
    bool automatic = facts->options.bind == FP_BIND_AUTO;
    /* The job's own bind= outranks its --cpu-bind. The site's does not. */
    if (!reason && (automatic || !fp_option_is_jobs(&facts->options, FP_OPTION_BIND)))
        reason = users_own_choice(facts, srun, intent);
    if (reason || !automatic)
        return reason;
    if (!intent->is_one_world && !intent->cpus_per_task)
        return intent->is_mpi ? "the tasks are not one MPI job, and the step has no -c"
                              : "the program is not known to use MPI, and the step has no -c";
    reason = may_share_cpus(srun, intent);
    return reason || facts->job.ranks > 1 ? reason : lone_task;
}

static bool is_joined(const struct fp_facts *facts)
{
    const char *type = fp_env_get(&facts->job.env, FP_MPI_TYPE_VARIABLE);
    if (fp_starts_with(fp_env_get(&facts->job.env, FP_VAR_MPI_ORIGIN), FP_MPI_OBSERVED))
        return true;
    const struct fp_strings *traits = &facts->stack.traits;
    return (fp_is_set(type) && !fp_equal(type, "none")) || fp_strings_has(traits, "slurm-pmi") ||
           fp_strings_has(traits, "where");
}

/* The job's options for tasks hold for mpirun's ranks only as far as they can. */
static void suit_to_mpirun(const struct fp_facts *facts, struct fp_intent *intent)
{
    const struct fp_stack *stack = &facts->stack;
    if ((long long)intent->cpus_per_task * facts->job.ranks >
        fp_idset_count(&facts->job.launch.cpus))
        intent->cpus_per_task = 0;
    if (stack->kind == FP_PROGRAM_DYNAMIC && fp_strings_has(&stack->traits, "from-launcher"))
        intent->is_mpi = false;
    intent->own_cpu_bind = intent->own_mem_bind = intent->own_gpu_bind = false;
}

struct fp_intent fp_intent_of(struct fp_arena *arena, const struct fp_facts *facts)
{
    const struct fp_job *job = &facts->job;
    bool of_mpirun = job->kind == FP_STEP_RANKS;
    const char *flags = of_mpirun ? NULL : fp_env_get(&job->env, FP_VAR_SRUN_FLAGS);
    struct srun srun = {fp_split(arena, flags, " "), &job->env};
    const struct fp_options *options = &facts->options;
    bool own_mem = options->mem != FP_MEM_OFF && fp_option_is_jobs(options, FP_OPTION_MEM);
    bool own_gpu = options->gpu_near && fp_option_is_jobs(options, FP_OPTION_GPU);
    struct fp_intent intent = {
        .is_mpi = (facts->stack.mpi != FP_MPI_UNKNOWN && !facts->stack.doubt) ||
                  fp_strings_has(&facts->stack.traits, "where") ||
                  (job->can.see_program && facts->stack.kind == FP_PROGRAM_NONE),
        .is_task = job->can.act_in_launch || (job->local_rank >= 0 && !facts->layout.imagined),
        .own_cpu_bind = has_own_cpu_bind(job, &srun),
        .own_mem_bind = has_own_mem_bind(job) && !own_mem,
        /* With --gpu-bind=none, a job's own gpu=near is the way to keep GPU IPC working. */
        .own_gpu_bind = has_per_task_gpus(&srun) || (gpu_binding(&srun) && !own_gpu),
        .cyclic = deals_sockets(&srun, "cyclic"),
        .block = deals_sockets(&srun, "block"),
        .cpus_per_task = cpus_per_task(job, &srun),
        .threads_per_core = threads_per_core(&srun),
        .openmp_threads = leading_count(fp_env_get(&job->env, "OMP_NUM_THREADS")),
    };
    if (of_mpirun)
        suit_to_mpirun(facts, &intent);
    intent.is_one_world = intent.is_mpi && (!intent.is_task || !job->in_slurm || is_joined(facts));
    intent.takes_all_cpus =
        !intent.openmp_threads && fp_strings_has(&facts->stack.traits, "openmp");
    intent.left_alone = left_alone(facts, &srun, &intent);
    /* The site's defaults are for steps whose CPUs are their own. */
    bool site_counts = intent.left_alone == lone_task && intent.cpus_per_task;
    intent.follows_slurm = intent.left_alone && intent.is_task &&
                           (of_mpirun || (job->kind == FP_STEP_TASKS && !facts->stack.launcher)) &&
                           !fp_strings_has(&facts->stack.traits, "binds-itself") &&
                           fp_options_need_cpus(options, site_counts);
    return intent;
}
