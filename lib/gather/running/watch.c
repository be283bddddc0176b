#include "gather/running/watch.h"

#include "base/child.h"
#include "base/proc.h"
#include "base/text.h"
#include "facts/rails.h"
#include "gather/node/node.h"
#include "gather/running/readers.h"
#include "gather/site/site.h"
#include "gather/slurm/job.h"
#include "gather/topology/topology.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void read_machine(struct fp_arena *arena, struct fp_running_node *node)
{
    struct fp_facts *facts = fp_alloc(arena, 1, sizeof *facts);
    struct fp_error unused;
    fp_job_from_environment(arena, environ, FP_STEP_UNKNOWN, &facts->job);
    fp_site_read(arena, NULL, &facts->job, NULL, &facts->site, &unused);
    fp_node_read(arena, NULL, &node->node, &unused);
    fp_node_settle(&node->node, facts->site.cards);
    node->node.netdev_count = 0;
    facts->site.topology = (struct fp_correction){0}; /* ranks run on the machine as it is */
    if (fp_layout_read(arena, facts, NULL, true, &unused) == 0)
        node->layout = facts->layout;
    node->name = facts->job.node_name;
    node->granted_cpus = (int)fp_env_number(&facts->job.env, "SLURM_CPUS_ON_NODE", INT_MAX, 0);
    node->addresses = fp_own_addresses(arena);
}

/* mpirun's ranks inherit Slurm's variables from its daemons, so the launchers' own come first. */
static int number_of(const struct fp_job_process *process)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"};
    const struct fp_env *env = &process->env;
    long long number = fp_env_get(env, "LOCAL_RANK") ? fp_env_number(env, "RANK", INT_MAX, -1) : -1;
    for (size_t i = 0; i < FP_COUNT(names) && number < 0; i++)
        number = fp_env_number(env, names[i], INT_MAX, -1);
    if (number < 0 && fp_parse_number(process->step, 0, INT_MAX, &number))
        number = fp_env_number(env, "SLURM_PROCID", INT_MAX, -1);
    return (int)number;
}

/* Tasks that differ in these may be separate cases by design. */
static uint32_t task_hash(pid_t pid)
{
    char words[8192], link[PATH_MAX];
    size_t length = fp_proc_read(pid, "cmdline", words, sizeof words);
    uint32_t hash = fp_name_hash(fp_proc_link(pid, "cwd", link, sizeof link));
    for (const char *word = words; word < words + length; word += strlen(word) + 1)
        hash = 31 * hash + fp_name_hash(word);
    bool reads_file =
        *fp_proc_link(pid, "fd/0", link, sizeof link) == '/' && !fp_starts_with(link, "/dev/");
    return reads_file ? 31 * hash + fp_name_hash(link) : hash;
}

static struct fp_strings transport_settings(struct fp_arena *arena, const struct fp_env *env)
{
    static const char *const prefixes[] = {"OMPI_MCA_", "UCX_", "FI_", "I_MPI_", "MPIR_", "NCCL_"};
    struct fp_strings settings = {0};
    for (size_t i = 0; i < env->count; i++)
        for (size_t n = 0; n < FP_COUNT(prefixes); n++)
            if (fp_starts_with(env->items[i].name, prefixes[n]))
                fp_strings_add(
                    arena, &settings,
                    fp_format(arena, "%s=%.100s", env->items[i].name, env->items[i].value));
    return settings;
}

static struct fp_running_rank describe(struct fp_arena *arena, const struct fp_job_process *process)
{
    const struct fp_env *env = &process->env;
    const char *world = fp_env_get(env, "PMIX_NAMESPACE");
    return (struct fp_running_rank){
        .pid = process->pid,
        .number = number_of(process),
        .step = process->step,
        .launch = world ? world : process->step,
        .program = process->program,
        .task = task_hash(process->pid),
        .seconds = process->seconds,
        .settings = transport_settings(arena, env),
        .communicates = process->maps_shared_memory,
        .by_mpirun = fp_env_get(env, "OMPI_COMM_WORLD_RANK") || fp_env_get(env, "MPI_LOCALRANKID"),
        .pmi_offered = fp_env_get(env, "PMI_FD") || fp_env_get(env, "PMI_PORT"),
    };
}

static int in_order(const void *one, const void *other)
{
    const struct fp_running_rank *a = one, *b = other;
    int order = strverscmp(a->step, b->step);
    return order ? order : a->number != b->number ? a->number - b->number : a->pid - b->pid;
}

/* One that has ended meanwhile has no CPUs. */
static void keep_living(struct fp_running_node *node)
{
    size_t count = 0;
    for (size_t i = 0; i < node->rank_count; i++)
        if (*node->ranks[i].cpus)
            node->ranks[count++] = node->ranks[i];
    node->rank_count = count;
    qsort(node->ranks, count, sizeof *node->ranks, in_order);
}

void fp_watch_node(struct fp_arena *arena, const struct fp_strings *jobs,
                   struct fp_running_node *node)
{
    struct fp_files *files = fp_alloc(arena, 1, sizeof *files);
    struct fp_sockets before, after;
    struct fp_error err;
    files->arena = arena;
    read_machine(arena, node);
    struct fp_job_processes all = fp_job_processes_read(arena, jobs, node->name);
    struct fp_job_processes ranks = fp_job_ranks(arena, &all);
    node->ranks = fp_alloc(arena, ranks.count, sizeof *node->ranks);
    node->rank_count = ranks.count;

    fp_sockets_read(arena, &before, &err);
    for (size_t i = 0; i < ranks.count; i++)
        fp_threads_begin(arena, &ranks.items[i]);
    nanosleep(&(struct timespec){.tv_nsec = FP_WATCH_MS * 1000000L}, NULL);
    if (fp_sockets_read(arena, &after, &err) < 0)
        node->tcp_fault = fp_strdup(arena, err.text);
    for (size_t i = 0; i < ranks.count; i++) {
        node->ranks[i] = describe(arena, &ranks.items[i]);
        fp_threads_end(arena, &ranks.items[i], after.at_ms - before.at_ms, &node->ranks[i]);
    }
    fp_descriptors_read(arena, &ranks, &before, &after, node);
    for (size_t i = 0; i < ranks.count; i++) {
        node->ranks[i].libraries = fp_loaded_set_of(files, &ranks.items[i], node);
        fp_memory_locate(arena, &node->layout, &node->ranks[i]);
    }
    keep_living(node);
}
