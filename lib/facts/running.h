/* Facts about a job while it runs: what each node's inspector saw of its ranks. */
#ifndef FABPREP_FACTS_RUNNING_H
#define FABPREP_FACTS_RUNNING_H

#include "facts/layout.h"
#include "facts/node.h"
#include "facts/stack.h"

#include <stdint.h>

struct fp_loaded {
    const char *name; /* "libmpi", "libucp" */
    const char *path;
    const char *version; /* or NULL */
    long long size;      /* 0 if the file cannot be read */
};

/* The MPI and transport libraries of some ranks. */
struct fp_loaded_set {
    enum fp_mpi mpi;
    bool speaks_pmi; /* PMI-1 or PMI-2; true where that does not show */
    struct fp_loaded *items;
    size_t count;
};

/* What a rank has sent and received over TCP, on the connections that are still open. */
struct fp_tcp_flow {
    const char *address; /* NULL stands for the node's other ranks */
    long long bytes, per_second;
};

struct fp_memory_share {
    int numa;
    long long bytes;
};

enum fp_pmix_link { FP_PMIX_NOT_OFFERED, FP_PMIX_OFFERED, FP_PMIX_UNUSED, FP_PMIX_CONNECTED };

struct fp_running_rank {
    int pid;
    int number;         /* as its launcher counts, or -1 */
    const char *step;   /* "0", "batch" */
    const char *launch; /* the same for the ranks that were started together */
    const char *program;
    uint32_t task; /* a hash of its arguments, folder and input */
    double seconds;

    const char *cpus; /* a list: those of its first thread and of its busy ones */
    int threads, busy_threads;
    struct fp_memory_share *memory; /* its own pages, not those of files; largest share first */
    size_t memory_count;
    bool interleaves;

    int libraries; /* an index of the node's sets */
    struct fp_strings devices;
    struct fp_strings settings; /* NAME=VALUE, for the variables that choose a transport */
    struct fp_tcp_flow *flows;  /* the largest first */
    size_t flow_count;

    bool communicates; /* it holds what MPI_Init opens */
    bool by_mpirun, pmi_offered;
    enum fp_pmix_link pmix;

    bool asked_for; /* it is of the step that the user named; not saved */
};

struct fp_running_node {
    const char *name;
    const char *silence; /* why it did not answer, and so has none of the rest; or NULL */
    struct fp_node node;
    struct fp_layout layout; /* whose `affinity` is the job's CPUs, if Slurm holds it to them */
    int granted_cpus;
    struct fp_strings addresses;
    const char *tcp_fault; /* why connections do not show, or NULL */
    struct fp_loaded_set *sets;
    size_t set_count;
    struct fp_running_rank *ranks;
    size_t rank_count;
};

struct fp_running_job {
    const char *name; /* "17", "17_3.0" */
    struct fp_running_node *nodes;
    size_t node_count;
};

extern const struct fp_field fp_running_node_fields[];

/* Whether every number in a node's answer is safe to use as an index and in sums. */
bool fp_running_node_is_sound(const struct fp_running_node *node);

/* Returns NULL if the set has no library of that name. */
const struct fp_loaded *fp_loaded_find(const struct fp_loaded_set *set, const char *name);

/* "rank 3", or "process 4711" if it has no number. */
const char *fp_running_rank_name(struct fp_arena *arena, const struct fp_running_rank *rank);

/* "infiniband (mlx5_0, mlx5_1)", with the cards that are active. */
const char *fp_running_fabric(struct fp_arena *arena, const struct fp_node *node);

/* "1.5 GiB" */
const char *fp_bytes_text(struct fp_arena *arena, long long bytes);

#endif
