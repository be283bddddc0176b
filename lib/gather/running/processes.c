/* Which processes are a job's, and of which step. */
#include "gather/running/readers.h"

#include "base/proc.h"
#include "base/text.h"
#include "base/words.h"
#include "facts/job_name.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define ENVIRONMENT_BYTES (1 << 20)
#define ANCESTORS_MAX 256 /* a reused pid could make a ring of parents */

/* Fields of /proc/PID/stat, counted from the state. */
enum { PARENT = 1, USER_TIME = 11, SYSTEM_TIME = 12, START_TIME = 19 };

FILE *fp_process_open(pid_t pid, const char *name)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    return fopen(path, "re");
}

/* The inspector's memory counts against the job's limit, so whole environments are not kept. */
static void read_environment(struct fp_arena *arena, struct fp_job_process *process)
{
    static const char wanted[] =
        "SLURM_JOB_ID SLURM_STEP_ID SLURMD_NODENAME SLURM_PROCID PMI_RANK PMI_FD PMI_PORT "
        "PMIX_RANK PMIX_NAMESPACE OMPI_COMM_WORLD_RANK MPI_LOCALRANKID RANK LOCAL_RANK "
        "LD_LIBRARY_PATH OMPI_MCA_pml OMPI_MCA_mtl OMPI_MCA_btl UCX_TLS UCX_NET_DEVICES "
        "OMPI_MCA_opal_common_ofi_provider_include FI_PROVIDER I_MPI_FABRICS I_MPI_OFI_PROVIDER "
        "MPIR_CVAR_OFI_USE_PROVIDER NCCL_IB_DISABLE NCCL_NET";
    static char entries[ENVIRONMENT_BYTES];
    size_t length = fp_proc_read(process->pid, "environ", entries, sizeof entries);
    for (char *entry = entries, *next; entry < entries + length; entry = next) {
        next = entry + strlen(entry) + 1;
        const char *name = strsep(&entry, "=");
        if (entry && fp_starts_with(name, "PMIX_SERVER_URI"))
            fp_env_set(arena, &process->env, "PMIX_SERVER_URI", entry);
        else if (entry && *name && fp_word_in(name, wanted))
            fp_env_set(arena, &process->env, name, entry);
    }
}

/* A program that was rebuilt while it runs is still the same one on all nodes. */
static const char *without_deleted(struct fp_arena *arena, const char *path)
{
    const char *mark = strrchr(path, ' ');
    return fp_equal(mark, " (deleted)") ? fp_strndup(arena, path, (size_t)(mark - path))
                                        : fp_strdup(arena, path);
}

static bool read_process(struct fp_arena *arena, pid_t pid, struct fp_job_process *process)
{
    char text[1024], program[PATH_MAX];
    double fields[START_TIME + 1] = {0}, ticks = (double)sysconf(_SC_CLK_TCK);
    struct timespec uptime = {0};
    fp_proc_read(pid, "stat", text, sizeof text);
    char *name = strchr(text, '('), *at = strrchr(text, ')');
    if (!name || !at || strlen(at) < strlen(") S "))
        return false;
    *at = '\0';
    at += strlen(") S");
    for (size_t i = PARENT; i < FP_COUNT(fields); i++)
        fields[i] = strtod(at, &at);
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    *process = (struct fp_job_process){
        .pid = pid,
        .parent_pid = (pid_t)fields[PARENT],
        .name = fp_strdup(arena, name + 1),
        .cpu_seconds = (fields[USER_TIME] + fields[SYSTEM_TIME]) / ticks,
        .seconds =
            (double)uptime.tv_sec + (double)uptime.tv_nsec / 1e9 - fields[START_TIME] / ticks,
    };
    if (*fp_proc_link(pid, "exe", program, sizeof program)) {
        process->program = without_deleted(arena, program);
        read_environment(arena, process);
    }
    return true;
}

static int by_pid(const void *one, const void *other)
{
    return ((const struct fp_job_process *)one)->pid - ((const struct fp_job_process *)other)->pid;
}

/* Slurm's daemon for a step calls itself "slurmstepd: [17.0]". */
static bool is_step_daemon(const struct fp_job_process *process, struct fp_job_name *step)
{
    char title[128];
    if (!process || !fp_equal(process->name, "slurmstepd"))
        return false;
    fp_proc_read(process->pid, "cmdline", title, sizeof title);
    char *id = strchr(title, '[');
    if (id)
        id[strcspn(id, "] ")] = '\0';
    return id && fp_job_name_parse(id + 1, step, NULL) == 0 && *step->step;
}

/* Cuts a cgroup's line into the job's part, which is left in `text`, and the step's name. */
static const char *step_of_cgroup(pid_t pid, char *text, size_t size)
{
    fp_proc_read(pid, "cgroup", text, size);
    char *step = strstr(text, "/step_");
    if (!step)
        return NULL;
    *step = '\0';
    const char *line = strrchr(text, '\n');
    if (line)
        memmove(text, line + 1, strlen(line + 1) + 1);
    step += strlen("/step_");
    step[strcspn(step, "/\n")] = '\0';
    return step;
}

/* For a process that has left its parents, or came in through ssh. */
static const char *step_by_cgroup(struct fp_arena *arena, pid_t pid)
{
    char own[4096], its[4096];
    const char *step = step_of_cgroup(pid, its, sizeof its);
    bool same_job = step && step_of_cgroup(getpid(), own, sizeof own) && fp_equal(own, its);
    return same_job ? fp_strdup(arena, step) : NULL;
}

static bool has_our_host_name(pid_t pid)
{
    char own[64], its[64];
    return fp_equal(fp_proc_link(getpid(), "ns/uts", own, sizeof own),
                    fp_proc_link(pid, "ns/uts", its, sizeof its));
}

/* Launchers copy variables from node to node and from step to step, so those come last, and then
 * from the oldest ancestor. Several nodes may share one machine's processes. */
static const char *step_of(struct fp_arena *arena, const struct fp_job_process *process,
                           const struct fp_strings *jobs, const char *node)
{
    const struct fp_job_process *oldest = process, *at = process;
    struct fp_job_name step;
    for (int depth = 0; at && depth < ANCESTORS_MAX; at = at->parent, depth++) {
        if (fp_env_get(&at->env, "SLURM_JOB_ID"))
            oldest = at;
        if (!is_step_daemon(at->parent, &step))
            continue;
        const char *its_node = fp_env_get(&oldest->env, "SLURMD_NODENAME");
        bool is_here = its_node ? fp_equal(its_node, node) : has_our_host_name(oldest->pid);
        bool is_ours = fp_strings_has(jobs, fp_format(arena, "%lld", step.job));
        return is_here && is_ours ? fp_strdup(arena, step.step) : NULL;
    }
    const char *by_cgroup = step_by_cgroup(arena, process->pid);
    const char *job = fp_env_get(&oldest->env, "SLURM_JOB_ID");
    if (by_cgroup || !job || !fp_strings_has(jobs, job))
        return by_cgroup;
    if (!fp_equal(fp_env_get(&oldest->env, "SLURMD_NODENAME"), node) &&
        !has_our_host_name(oldest->pid))
        return NULL;
    long long number = fp_env_number(&oldest->env, "SLURM_STEP_ID", INT_MAX, -1);
    return number < 0 ? "batch" : fp_format(arena, "%lld", number);
}

struct fp_job_processes fp_job_processes_read(struct fp_arena *arena, const struct fp_strings *jobs,
                                              const char *name)
{
    struct fp_strings entries = fp_folder_list(arena, "/proc", "", "");
    struct fp_job_processes all = {fp_alloc(arena, entries.count, sizeof *all.items), 0};
    for (size_t i = 0; i < entries.count; i++) {
        long long pid;
        if (fp_parse_number(entries.items[i], 1, INT_MAX, &pid))
            all.count += read_process(arena, (pid_t)pid, &all.items[all.count]);
    }
    qsort(all.items, all.count, sizeof *all.items, by_pid);
    for (size_t i = 0; i < all.count; i++)
        all.items[i].parent = bsearch(&(struct fp_job_process){.pid = all.items[i].parent_pid},
                                      all.items, all.count, sizeof *all.items, by_pid);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].program)
            all.items[i].step = step_of(arena, &all.items[i], jobs, name);
    return all;
}
