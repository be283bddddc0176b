/* fabprep's own variables, which carry its notes from a command to the nodes and from a job to its
 * steps. They are internal. The prefix takes them through --export=NONE. */
#ifndef FABPREP_LAUNCH_VARIABLES_H
#define FABPREP_LAUNCH_VARIABLES_H

#include "base/env_access.h"

#define FP_VAR_PREFIX "SLURM_FABPREP_"

/* From one srun, sbatch or salloc to its nodes. */
#define FP_VAR_FLAG_OPTIONS FP_VAR_PREFIX "FLAGS"        /* its --fabprep and --spank */
#define FP_VAR_SITE_OPTIONS FP_VAR_PREFIX "SITE_OPTIONS" /* for a node that cannot plan */
#define FP_VAR_SRUN_FLAGS FP_VAR_PREFIX "SRUN_FLAGS"     /* "cpu-bind=cores exact : overlap" */
#define FP_VAR_CONTAINER FP_VAR_PREFIX "CONTAINER"       /* it asks for one */
#define FP_VAR_PYXIS FP_VAR_PREFIX "PYXIS"               /* its options, which Slurm hides there */
#define FP_VAR_PASS_PMI FP_VAR_PREFIX "PASS_PMI"         /* into a container, under this prefix */
#define FP_VAR_MPI_WHY FP_VAR_PREFIX "MPI_WHY"           /* for `show` */
#define FP_VAR_FINDINGS FP_VAR_PREFIX "FINDINGS"         /* srun's, for the step's log line */

/* From a job to its steps. */
#define FP_VAR_JOB_OPTIONS FP_VAR_PREFIX "JOB_OPTIONS"
#define FP_VAR_SEEN_OPTIONS FP_VAR_PREFIX "SEEN_OPTIONS" /* the FABPREP_OPTIONS among those */
#define FP_VAR_STEP FP_VAR_PREFIX "STEP"                 /* JOB.STEP, once the plugin has acted */
#define FP_VAR_NO_ARRAY FP_VAR_PREFIX "NO_ARRAY" /* the job whose SLURM_ARRAY_* are inherited */

/* From the plugin to the agent, `fabprep exec` and the other commands in its tasks. */
#define FP_VAR_PLUGIN_OPTIONS FP_VAR_PREFIX "PLUGIN_OPTIONS"
#define FP_VAR_CONFIG FP_VAR_PREFIX "CONFIG"
#define FP_VAR_PLANNER FP_VAR_PREFIX "PLANNER"
#define FP_VAR_DEADLINE FP_VAR_PREFIX "DEADLINE_MS"
#define FP_VAR_CPU_BIND FP_VAR_PREFIX "CPU_BIND" /* the type of the step's own --cpu-bind */

/* From a script or a shell to the ranks of its mpirun. */
#define FP_VAR_AGENT FP_VAR_PREFIX "AGENT"   /* shell lines that Open MPI runs before each rank */
#define FP_VAR_MPIRUN FP_VAR_PREFIX "MPIRUN" /* the front end that has set them */
#define FP_VAR_MPIRUN_SITE FP_VAR_PREFIX "MPIRUN_SITE"   /* like FP_VAR_SITE_OPTIONS */
#define FP_VAR_MPIRUN_SLOTS FP_VAR_PREFIX "MPIRUN_SLOTS" /* its SLURM_TASKS_PER_NODE */
#define FP_VAR_MPIRUN_STEP FP_VAR_PREFIX "MPIRUN_STEP"   /* srun started this script or shell */

/* To mpirun's daemons. */
#define FP_VAR_LAUNCHER FP_VAR_PREFIX "LAUNCHER" /* from their srun: a struct fp_process */
#define FP_VAR_EXEC FP_VAR_PREFIX "EXEC"         /* `fabprep exec` has planned the launch */

/* Who chose the --mpi type, which Slurm leaves in the tasks: chosen:, observed: or given:TYPE. */
#define FP_VAR_MPI_ORIGIN FP_VAR_PREFIX "MPI"
#define FP_MPI_CHOSEN "chosen:"
#define FP_MPI_OBSERVED "observed:"
#define FP_MPI_GIVEN "given:"

#define FP_VAR_UNDO_LOG FP_VAR_PREFIX "SET"
/* Set where that log has an unset. It lacks the prefix so that --export=NONE drops it, as it would
 * have dropped the unset variable, which is then not given back. */
#define FP_VAR_UNSET "FABPREP_UNSET"

/* The rule bridges-left-to-script sets one more, SLURM_FABPREP_INTERFACES, for bridges-daemons. */

/* Apptainer and Singularity take variables with these prefixes even into a clean environment. */
#define FP_APPTAINER_PREFIX "APPTAINERENV_"
#define FP_SINGULARITY_PREFIX "SINGULARITYENV_"
#define FP_CONTAINER_EVALUATES "$`\\\"\n" /* a shell reads their values */

/* Slurm's own: srun's --mpi, and its --kill-on-bad-exit, which `strict` gives an MPI step. */
#define FP_MPI_TYPE_VARIABLE "SLURM_MPI_TYPE"
#define FP_KILL_VARIABLE "SLURM_KILL_BAD_EXIT"
#define FP_MEMLOCK_VARIABLE "SLURM_RLIMIT_MEMLOCK" /* the limit that it is to give a task */

enum fp_lifetime { FP_FOR_ONE_COMMAND, FP_FOR_ONE_JOB };

/* Unsets the variables that an outer command or job left, and that must not outlive it. */
void fp_forget_variables(const struct fp_env_access *env, enum fp_lifetime lifetime);

#endif
