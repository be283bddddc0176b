/* What a rank can learn about its launch, from its variables and from the process that forked it.
 */
#ifndef FABPREP_AGENT_RANK_H
#define FABPREP_AGENT_RANK_H

#include "launch/mpirun.h"

struct rank {
    bool of_hydra, of_open_mpi_4;
    char **command;
    pid_t parent;                 /* mpirun itself, or its daemon */
    int index, count;             /* in the launch; `count` is 0 where Hydra does not tell it */
    int local_index, local_count; /* on this node */
    bool spawned;                 /* by MPI_Comm_spawn */
    bool several_programs;
    bool through_srun;    /* the launch has a step of daemons */
    const char *launcher; /* a struct fp_process's text, if every node has it; or NULL */
    uint32_t step;        /* for the key */
    uint32_t group;       /* tells a launch's ranks from those that they spawn */
};

/* Returns false unless the agent is to act, which it finds alike on every node of the launch. */
bool rank_read(struct rank *rank, const struct fp_options *options);

/* Takes back from the parent what the shell on the way drops or resets, such as bash's functions.
 */
void rank_restore_variables(const struct rank *rank);

#endif
