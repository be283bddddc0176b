/* The parts of the inspector. All of them only read what the kernel publishes about a process: none
 * attaches to one, signals it or reads its memory. */
#ifndef FABPREP_GATHER_RUNNING_READERS_H
#define FABPREP_GATHER_RUNNING_READERS_H

#include "base/env.h"
#include "facts/running.h"
#include "gather/stack/files.h"

#include <stdio.h>

struct fp_thread {
    pid_t id;
    long long wanted_ns; /* on a CPU or waiting for one; -1 if the kernel does not count that */
    bool runnable;
};

struct fp_job_process {
    pid_t pid, parent_pid;
    const char *name, *program; /* `program` is NULL for another user's */
    double cpu_seconds, seconds;
    struct fp_env env; /* only what is of interest */
    struct fp_job_process *parent;

    const char *step; /* NULL unless it is the job's, on this node */
    struct fp_strings libraries;
    bool has_mpi, maps_shared_memory;

    /* Of the first process of a task. */
    bool launches;
    struct fp_job_process *busiest;

    /* Of a rank, from the first look. */
    struct fp_thread *threads;
    size_t thread_count;
};

struct fp_job_processes {
    struct fp_job_process *items; /* by pid */
    size_t count;
};

/* processes.c: all that show. Those of the jobs with these ids on the node `name` get their step.
 */
struct fp_job_processes fp_job_processes_read(struct fp_arena *arena, const struct fp_strings *jobs,
                                              const char *name);

/* Opens /proc/PID/NAME, or returns NULL. */
FILE *fp_process_open(pid_t pid, const char *name);

/* ranks.c: those that do the job's work, as opposed to its scripts, wrappers and launchers. */
struct fp_job_processes fp_job_ranks(struct fp_arena *arena, struct fp_job_processes *all);

/* loaded.c */
void fp_process_read_maps(struct fp_arena *arena, struct fp_job_process *process);
/* Returns the index of the process's set in `node`, which gains it if it is new. */
int fp_loaded_set_of(struct fp_files *files, const struct fp_job_process *process,
                     struct fp_running_node *node);

/* threads.c: the first look, and the second after `elapsed_ms`. */
void fp_threads_begin(struct fp_arena *arena, struct fp_job_process *process);
void fp_threads_end(struct fp_arena *arena, const struct fp_job_process *process, double elapsed_ms,
                    struct fp_running_rank *rank);

/* memory.c */
void fp_memory_locate(struct fp_arena *arena, const struct fp_layout *layout,
                      struct fp_running_rank *rank);

/* sockets.c */
struct fp_socket {
    unsigned long inode;
    const char *address, *peer;
    int port, peer_port;
    bool listens;
    long long bytes;
};

struct fp_sockets {
    struct fp_socket *items; /* by inode */
    size_t count;
    double at_ms;
};

/* The caller's user's TCP sockets. */
int fp_sockets_read(struct fp_arena *arena, struct fp_sockets *sockets, struct fp_error *err);
const struct fp_socket *fp_socket_find(const struct fp_sockets *sockets, unsigned long inode);
struct fp_strings fp_own_addresses(struct fp_arena *arena);

/* descriptors.c: gives each of the node's ranks, which `processes` are in order, its devices, its
 * flows and its link to PMIx. */
void fp_descriptors_read(struct fp_arena *arena, const struct fp_job_processes *processes,
                         const struct fp_sockets *before, const struct fp_sockets *after,
                         struct fp_running_node *node);

#endif
