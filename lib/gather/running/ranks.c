/* A process that has loaded an MPI is a rank. A task without one is stood for by its busiest
 * process, unless all it does is launch others. */
#include "gather/running/readers.h"

#include "base/text.h"
#include "base/words.h"
#include "gather/stack/command.h"
#include "launch/key.h"

#include <ctype.h>

#define SCRIPT_WORK_SECONDS 1 /* less is a script's own housekeeping */
#define BRIEF_WORK_SECONDS 0.1
#define WRAPPERS_MAX 64

static bool is_launcher_name(const char *path)
{
    return fp_is_launcher(path) || fp_is_daemon_name(path) ||
           fp_word_in(fp_base_name(path), "srun prte orte-dvm mpirun_rsh mpispawn");
}

static bool is_launcher(const struct fp_job_process *process)
{
    return is_launcher_name(process->name) ||
           (process->program && is_launcher_name(process->program));
}

static bool is_candidate(const struct fp_job_process *process)
{
    return process->step && !is_launcher(process) &&
           !fp_starts_with(process->program, FP_LIBEXEC_DIR "/") &&
           !fp_equal(fp_base_name(process->program), "inspector");
}

/* torchrun is a Python like its workers, which alone have LOCAL_RANK. */
static bool starts_task(const struct fp_job_process *process)
{
    const struct fp_job_process *parent = process->parent;
    return !parent || !parent->step || is_launcher(parent) ||
           (fp_env_get(&process->env, "LOCAL_RANK") && !fp_env_get(&parent->env, "LOCAL_RANK"));
}

static struct fp_job_process *task_of(struct fp_job_process *process)
{
    for (int depth = 0; depth < WRAPPERS_MAX && !starts_task(process); depth++)
        process = process->parent;
    return process;
}

static bool is_mpi_rank(const struct fp_job_process *process)
{
    const struct fp_job_process *parent = process->parent;
    bool is_fork = parent && parent->has_mpi && fp_equal(parent->program, process->program);
    return process->has_mpi && !is_fork;
}

/* Of two that do little, the child is the program if it is about as old as its wrapper. A script's
 * passing commands would be gone by the second look. */
static bool is_busier(const struct fp_job_process *process, const struct fp_job_process *other)
{
    if (!other || process->has_mpi != other->has_mpi)
        return !other || process->has_mpi;
    if (process->cpu_seconds >= BRIEF_WORK_SECONDS && process->cpu_seconds > other->cpu_seconds)
        return true;
    return process->parent == other && other->cpu_seconds < SCRIPT_WORK_SECONDS &&
           process->seconds >= 1 && process->seconds >= other->seconds / 2;
}

static bool stands_for_task(struct fp_job_process *process)
{
    const struct fp_job_process *task = task_of(process);
    bool is_script =
        !isdigit((unsigned char)*process->step) && !(task->parent && task->parent->step);
    return task->busiest == process && !task->launches && !process->has_mpi &&
           (!is_script || process->cpu_seconds >= SCRIPT_WORK_SECONDS);
}

struct fp_job_processes fp_job_ranks(struct fp_arena *arena, struct fp_job_processes *all)
{
    for (struct fp_job_process *process = all->items; process < all->items + all->count;
         process++) {
        if (!process->step)
            continue;
        struct fp_job_process *task = task_of(process);
        if (task == process && process->parent && process->parent->step)
            task_of(process->parent)->launches = true;
        task->launches = task->launches || is_launcher(process);
        if (!is_candidate(process))
            continue;
        fp_process_read_maps(arena, process);
        if (is_busier(process, task->busiest))
            task->busiest = process;
    }
    struct fp_job_processes ranks = {0};
    for (struct fp_job_process *process = all->items; process < all->items + all->count; process++)
        if (is_candidate(process) && (is_mpi_rank(process) || stands_for_task(process)))
            *FP_APPEND(arena, ranks.items, ranks.count) = *process;
    return ranks;
}
