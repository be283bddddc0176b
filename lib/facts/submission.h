/* Facts about the srun, sbatch or salloc that starts a step or a job. */
#ifndef FABPREP_FACTS_SUBMISSION_H
#define FABPREP_FACTS_SUBMISSION_H

#include "facts/srun_line.h"
#include "facts/stack.h"

enum fp_submitter { FP_BY_NO_COMMAND, FP_BY_SRUN, FP_BY_SBATCH_OR_SALLOC };

/* The --mpi types that this Slurm offers. */
struct fp_mpi_types {
    bool known;               /* false if Slurm's plugins were not found */
    bool from_site;           /* `types` is the site's list */
    const char *default_type; /* MpiDefault; NULL if slurm.conf cannot be read */
    struct fp_strings types;  /* those that will load, "pmix" before "pmix_v5"; never "none" */
    const char *pmix_lacks;   /* the library without which the pmix plugin cannot load, or NULL */
};

/* What of a component's stack decides how its ranks find each other. */
struct fp_pmi_client {
    const char *program;
    enum fp_mpi mpi;
    const char *version; /* or NULL */
    struct fp_strings traits;
    const char *doubt; /* as in its stack; not saved */
};

struct fp_submission {
    /* These three are for the command that is running now, and are not saved. */
    enum fp_submitter by;
    bool starts_shell; /* it is salloc */
    struct fp_srun line;

    bool supposed; /* none is running, and the rest is that of a plain `srun PROGRAM` */
    bool in_container;
    bool lone_task;
    const char *farm;              /* a program whose tasks may be separate cases, or NULL */
    const char *doubt;             /* why; NULL if srun gives them different arguments or input */
    struct fp_pmi_client *clients; /* by component, up to the first without an MPI; or none */
    size_t client_count;
    struct fp_mpi_types available; /* read only if all have an MPI */
};

extern const struct fp_field fp_submission_fields[];

/* Whether it is the srun of mpirun's daemons. */
bool fp_submission_starts_daemons(const struct fp_submission *submission);

#endif
