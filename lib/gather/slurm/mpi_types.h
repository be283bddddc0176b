/* The --mpi types that this Slurm offers, read from its files and never from the controller. */
#ifndef FABPREP_GATHER_SLURM_MPI_TYPES_H
#define FABPREP_GATHER_SLURM_MPI_TYPES_H

#include "base/env.h"
#include "base/list.h"

struct fp_mpi_offer {
    bool known;               /* false if Slurm's plugins were not found */
    bool from_site;           /* `types` is the site's list */
    const char *default_type; /* MpiDefault; NULL if slurm.conf cannot be read */
    struct fp_strings types;  /* those that will load, "pmix" before "pmix_v5"; never "none" */
    const char *pmix_lacks;   /* the library without which the pmix plugin cannot load, or NULL */
};

/* `site_types`, unless it is empty, replaces the search for plugins. `library_dir` is the folder of
 * libslurm; if that is NULL, it is found through the srun on PATH. */
void fp_mpi_offer_read(struct fp_arena *arena, const struct fp_env *env,
                       const struct fp_strings *site_types, const char *library_dir,
                       struct fp_mpi_offer *offer);

#endif
