/* Facts about the plain mpirun whose ranks or daemons are planned for. They are not saved. */
#ifndef FABPREP_FACTS_LAUNCH_H
#define FABPREP_FACTS_LAUNCH_H

#include "base/idset.h"
#include "base/list.h"

enum fp_launcher_family { FP_LAUNCHER_PRRTE, FP_LAUNCHER_ORTE, FP_LAUNCHER_HYDRA };

struct fp_launch {
    /* For a step of daemons. */
    bool served;      /* the agent will plan for their ranks */
    bool was_planned; /* `fabprep exec` has */

    /* For ranks. */
    enum fp_launcher_family family;
    int parent;             /* the process that forks them: mpirun, or its daemon */
    const char *program;    /* that process's */
    struct fp_strings line; /* mpirun's words, if every node knows them */
    const char *directory;  /* and its working directory */
    bool spawned, several_programs;
    bool through_srun;
    unsigned spared_keys;         /* 1 << spelling, for the keys that stay the launcher's */
    struct fp_idset cpus;         /* that the launcher has on this node */
    int granted_cpus;             /* as Slurm counts them */
    struct fp_strings ranks_cpus; /* as it has bound each rank; only where the plan needs them */
    bool ignores_nodes;           /* it started nothing on the job's other nodes, unasked */
    bool shares_core;             /* the first rank, with one of another launch */

    /* "script" or "shell", if srun started what starts mpirun, and nobody has said so yet. */
    const char *in_step;
};

#endif
