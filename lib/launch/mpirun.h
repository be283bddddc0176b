/* What the front ends share to reach the ranks of a plain mpirun; docs/mpirun.md has the whole way.
 * Nothing here allocates. */
#ifndef FABPREP_LAUNCH_MPIRUN_H
#define FABPREP_LAUNCH_MPIRUN_H

#include "base/env_access.h"
#include "launch/options.h"

#include <stdint.h>
#include <sys/types.h>

#define FP_ORTE_AGENT "OMPI_MCA_orte_fork_agent"
#define FP_PRRTE_AGENT "PRTE_MCA_odls_base_exec_agent"

/* The values of FP_VAR_MPIRUN. */
#define FP_MPIRUN_BY_PLUGIN "plugin"
#define FP_MPIRUN_BY_TASK_PROLOG "task-prolog"

/* The options of an mpirun in a job, as far as they show without reading a file. */
struct fp_options fp_mpirun_options(const struct fp_env_access *env, const char *plugstack,
                                    bool kill_switch);

/* Whether the job has the agent, and these options let it act. */
bool fp_mpirun_is_served(const struct fp_env_access *env, const struct fp_options *options);

/* For a step of daemons: whether the agent will plan for their ranks. */
bool fp_daemons_are_served(const struct fp_env_access *env, const struct fp_options *options);

/* Has a Hydra proxy that starts in `env` put the agent before its ranks, if this node has one. */
void fp_preload_hydra_hook(const struct fp_env_access *env);

/* A process as one text: its id, its working directory and its words, with this between them. */
#define FP_PROCESS_SEPARATOR "\x1f"
struct fp_process {
    char text[32768]; /* a longer command line is cut */
};

/* Returns false if there is no such process. */
bool fp_process_read(pid_t pid, struct fp_process *process);

enum fp_role {
    FP_ROLE_LAUNCHER,      /* or any other program */
    FP_ROLE_OPEN_MPI_SRUN, /* srun, or a script in its place, that starts orted or prted itself */
    FP_ROLE_HYDRA_SRUN,
    FP_ROLE_OPEN_MPI_DAEMON,
    FP_ROLE_HYDRA_DAEMON,
    FP_ROLE_SERVER, /* of a lone process that spawns, or a virtual machine for several launches */
};

enum fp_role fp_process_role(const struct fp_process *process);

/* The step id behind the key of one launch, which `number` tells from the job's others. */
uint32_t fp_launch_step(uint32_t number);

/* Open MPI 4 makes a key for each launch, which PSM2 and PSM3 follow unless they have their own.
 * Returns 1 << spelling for each key that is therefore left as it is. */
unsigned fp_keys_left_to_open_mpi_4(const struct fp_env_access *env);

#endif
