/* What must be mended in srun, sbatch or salloc, before any task exists. */
#ifndef FABPREP_GATHER_SLURM_SUBMISSION_H
#define FABPREP_GATHER_SLURM_SUBMISSION_H

#include "facts/job.h"
#include "facts/site.h"
#include "plan/plan.h"

/* srun's own options for the nodes, as space-separated long names with their values:
 * "cpu-bind=cores hint=nomultithread". Only those that bear on placement are listed, and a ":"
 * separates components. Always set by srun, so that an outer step's never lingers. */
#define FP_SRUN_FLAGS_VARIABLE "SLURM_FABPREP_SRUN_FLAGS"

/* How the step came by its --mpi type, as "chosen:TYPE" (by fabprep) or "given:TYPE" (by --mpi).
 * Slurm leaves the type in the tasks, where an inner srun would take it for the user's wish. */
#define FP_MPI_ORIGIN_VARIABLE "SLURM_FABPREP_MPI"

/* srun's --kill-on-bad-exit, which `strict` gives an MPI step. */
#define FP_KILL_VARIABLE "SLURM_KILL_BAD_EXIT"

struct fp_submission {
    const struct fp_strings *arguments; /* the whole command line, with the command's name */
    bool is_srun;
    const struct fp_job *job; /* the command's environment and directory */
    const struct fp_site *site;
    const char *slurm_library_dir; /* the folder of the libslurm that the command loaded, or NULL */
};

/* Returns the options on srun's command line, from --export, --fabprep and --spank, joined by
 * commas. Slurm has not parsed them yet when the --mpi type must be chosen. */
const char *fp_submit_options(struct fp_arena *arena, const struct fp_strings *arguments);

/* Adds to `plan` the variables to set and unset in the command's own environment, and findings. */
void fp_submit_plan(const struct fp_submission *submission, struct fp_plan *plan);

#endif
