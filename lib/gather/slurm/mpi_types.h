/* The --mpi types that this Slurm offers, read from its files and never from the controller. */
#ifndef FABPREP_GATHER_SLURM_MPI_TYPES_H
#define FABPREP_GATHER_SLURM_MPI_TYPES_H

#include "base/env.h"
#include "facts/submission.h"

/* `site_types`, unless it is empty, replaces the search for plugins. `library_dir` is the folder of
 * libslurm; if that is NULL, it is found through the srun on PATH. */
void fp_mpi_types_read(struct fp_arena *arena, const struct fp_env *env,
                       const struct fp_strings *site_types, const char *library_dir,
                       struct fp_mpi_types *available);

#endif
