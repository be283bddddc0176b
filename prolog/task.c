#include "task.h"

#include "base/idset.h"
#include "base/proc.h"
#include "base/text.h"
#include "launch/key.h"
#include "launch/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* While the site's script runs, this descriptor is open on it. A variable could be forged by a
 * user who wants to skip the script. */
#define CHAIN_FD 211

bool task_number(const char *name, uint32_t *number)
{
    long long value;
    if (!fp_parse_number(getenv(name), 0, UINT32_MAX, &value))
        return false;
    *number = (uint32_t)value;
    return true;
}

uint32_t task_claimed_step(void)
{
    uint32_t step = FP_STEP_ID_BATCH;
    fp_step_parse(getenv("SLURM_STEP_ID"), &step);
    return step;
}

/* Until it starts its program, a task is titled "slurmstepd: [JOB.STEP]". Where /proc hides it,
 * the cgroup's name tells the same. */
uint32_t task_step(void)
{
    uint32_t step = task_claimed_step(), pid = 0;
    if (step == FP_STEP_ID_BATCH)
        return step;
    char text[4096];
    task_number("SLURM_TASK_PID", &pid);
    fp_proc_read((pid_t)pid, "cmdline", text, sizeof text);
    if (fp_starts_with(text, "slurmstepd: ["))
        return strstr(text, ".batch") ? FP_STEP_ID_BATCH : step;
    fp_proc_read(getpid(), "cgroup", text, sizeof text);
    return strstr(text, "/step_batch") ? FP_STEP_ID_BATCH : step;
}

/* bash names the command that it starts in "_", which is all that shows MPICH before 4.2. */
static bool is_from_hydra(void)
{
    const char *command = fp_base_name(getenv("_") ? getenv("_") : "");
    return getenv("SLURM_EXTERNAL_LAUNCHER") || getenv("I_MPI_MPIRUN") ||
           fp_starts_with(command, "mpirun") || fp_starts_with(command, "mpiexec");
}

/* Its mpirun sets these for itself, in version 5 and in version 4. Its ranks have them too. */
static bool is_from_open_mpi(void)
{
    return (getenv("OMPI_TOOL_NAME") || getenv("PMIX_MCA_mca_base_component_show_load_errors")) &&
           !getenv("OMPI_COMM_WORLD_RANK");
}

/* A TaskProlog does not see the program, so this goes by how launchers call srun: with one task on
 * each node, which Open MPI leaves unbound, and does not start on its own node. */
enum task_daemon task_daemon(void)
{
    uint32_t tasks = 0, nodes = 0, job_nodes = 0;
    if (!task_number("SLURM_STEP_NUM_TASKS", &tasks) ||
        !task_number("SLURM_STEP_NUM_NODES", &nodes) || tasks != nodes || !getenv(FP_VAR_UNDO_LOG))
        return TASK_NO_DAEMON;
    task_number("SLURM_JOB_NUM_NODES", &job_nodes);
    bool per_node = fp_equal(getenv("SLURM_NTASKS_PER_NODE"), "1");
    if (per_node && is_from_open_mpi())
        return TASK_OPEN_MPI_DAEMON;
    if (is_from_hydra())
        return TASK_HYDRA_DAEMON;
    return per_node && nodes < job_nodes && fp_equal(getenv("SLURM_CPU_BIND_TYPE"), "none")
               ? TASK_OPEN_MPI_DAEMON
               : TASK_NO_DAEMON;
}

int task_bind(const char *cpus, struct fp_error *err)
{
    struct fp_idset set;
    uint32_t pid = 0;
    /* Within a container's own numbering, the task's id could be that of another process. */
    if (!task_number("SLURM_TASK_PID", &pid) || (pid_t)pid != getppid())
        return fp_fail(err, 0, "the task is not this program's parent, so it is left unbound");
    if (fp_idset_parse(&set, cpus, err) < 0)
        return -1;
    if (sched_setaffinity((pid_t)pid, sizeof set.words, (const cpu_set_t *)set.words) < 0)
        return fp_fail(err, errno, "cannot bind the task to CPUs %s", cpus);
    return 0;
}

bool task_is_within_site_prolog(void)
{
    struct stat held, script;
    return fstat(CHAIN_FD, &held) == 0 && stat(FP_SITE_TASK_PROLOG, &script) == 0 &&
           held.st_dev == script.st_dev && held.st_ino == script.st_ino;
}

int task_run_site_prolog(void)
{
    struct stat status;
    char target[4096];
    if (lstat(FP_SITE_TASK_PROLOG, &status) < 0)
        return EXIT_SUCCESS;
    int fd = open(FP_SITE_TASK_PROLOG, O_PATH | O_CLOEXEC);
    if (fd >= 0)
        dup2(fd, CHAIN_FD);
    /* A script may find its neighbours through $0, so it runs under the name that it always had. */
    ssize_t length = readlink(FP_SITE_TASK_PROLOG, target, sizeof target - 1);
    target[length > 0 ? length : 0] = '\0';
    char *path = *target == '/' ? target : FP_SITE_TASK_PROLOG;
    execv(path, (char *[]){path, NULL});
    /* Slurm fails the task too when it cannot run a TaskProlog. */
    printf("print fabprep: cannot run the site's TaskProlog %s: %s\n", FP_SITE_TASK_PROLOG,
           strerror(errno));
    return EXIT_FAILURE;
}
