/* What the user and Slurm have asked of a step's placement, as far as it shows without a topology.
 */
#ifndef FABPREP_PLACE_INTENT_H
#define FABPREP_PLACE_INTENT_H

#include "facts/facts.h"

struct fp_intent {
    const char *left_alone; /* why the step keeps Slurm's masks, or NULL if it is to be bound */
    bool follows_slurm;     /* it keeps them, but the job asks for mem=, nic=, gpu= or omp= */
    bool is_mpi;
    bool is_one_world;    /* its tasks are ranks that work together, so they may divide its CPUs */
    bool takes_all_cpus;  /* its OpenMP starts a thread on each CPU that it gets */
    bool is_task;         /* the caller is one of the step's tasks, and not just asking */
    bool own_cpu_bind;    /* the user gave --cpu-bind */
    bool own_mem_bind;    /* the user gave --mem-bind, and the job has no mem= of its own */
    bool own_gpu_bind;    /* the user said which task gets which GPU */
    bool cyclic;          /* --distribution deals the ranks out over the sockets */
    bool block;           /* it fills one socket after another */
    int cpus_per_task;    /* hardware threads; 0 without -c */
    int threads_per_core; /* 0 for all */
    int openmp_threads;   /* the user's OMP_NUM_THREADS, or 0 */
};

struct fp_intent fp_intent_of(struct fp_arena *arena, const struct fp_facts *facts);

#endif
