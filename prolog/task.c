#include "task.h"

#include "base/idset.h"
#include "base/text.h"
#include "launch/key.h"
#include "launch/programs.h"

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
    task_number("SLURM_STEP_ID", &step);
    return step;
}

static void read_start_of(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    if (fd >= 0)
        close(fd);
}

/* Until it starts its program, a task is titled "slurmstepd: [JOB.STEP]". Where /proc hides it,
 * the cgroup's name tells the same. */
uint32_t task_step(void)
{
    uint32_t step = task_claimed_step(), pid = 0;
    if (step == FP_STEP_ID_BATCH)
        return step;
    char path[32], text[4096];
    task_number("SLURM_TASK_PID", &pid);
    (void)snprintf(path, sizeof path, "/proc/%u/cmdline", pid);
    read_start_of(path, text, sizeof text);
    if (fp_starts_with(text, "slurmstepd: ["))
        return strstr(text, ".batch") ? FP_STEP_ID_BATCH : step;
    read_start_of("/proc/self/cgroup", text, sizeof text);
    return strstr(text, "/step_batch") ? FP_STEP_ID_BATCH : step;
}

/* A TaskProlog does not see the program, so this goes by how launchers call srun. Hydra says what
 * it is. Open MPI asks for one unbound task on each node but its own. MPICH before 4.2 leaves no
 * sign and needs none: it hands its own variables to every rank. */
bool task_is_daemon(void)
{
    uint32_t tasks = 0, nodes = 0, job_nodes = 0;
    if (!task_number("SLURM_STEP_NUM_TASKS", &tasks) ||
        !task_number("SLURM_STEP_NUM_NODES", &nodes) || tasks != nodes ||
        !getenv(FP_OWNED_VARIABLE))
        return false;
    if (getenv("SLURM_EXTERNAL_LAUNCHER") || getenv("I_MPI_MPIRUN"))
        return true;
    task_number("SLURM_JOB_NUM_NODES", &job_nodes);
    return nodes < job_nodes && fp_equal(getenv("SLURM_CPU_BIND_TYPE"), "none") &&
           fp_equal(getenv("SLURM_NTASKS_PER_NODE"), "1");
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
