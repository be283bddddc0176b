/* The --mpi types that this Slurm offers, read from its files and never from the controller. */
#ifndef FABPREP_GATHER_SLURM_MPI_TYPES_H
#define FABPREP_GATHER_SLURM_MPI_TYPES_H

#include "facts/job.h"
#include "facts/submission.h"

/* `site_types`, unless it is empty, replaces the search for plugins. Without `needs_pmix`, the
 * libraries of the pmix plugin are taken to be there. */
void fp_mpi_types_read(struct fp_arena *arena, const struct fp_job *job,
                       const struct fp_strings *site_types, bool needs_pmix,
                       struct fp_mpi_types *available);

#endif
