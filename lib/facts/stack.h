/* Facts about the libraries that a command will load. */
#ifndef FABPREP_FACTS_STACK_H
#define FABPREP_FACTS_STACK_H

#include "base/env.h"
#include "base/list.h"
#include "json/fields.h"

enum fp_program_kind {
    FP_PROGRAM_NONE,    /* no command was given */
    FP_PROGRAM_MISSING, /* no regular file has that name */
    FP_PROGRAM_OPAQUE, /* a script that shows no MPI; or unreadable, static, truncated or foreign */
    FP_PROGRAM_CONTAINER, /* its image cannot be read, or shows no MPI */
    FP_PROGRAM_DYNAMIC,   /* its libraries were read */
};

enum fp_mpi {
    FP_MPI_UNKNOWN,
    FP_MPI_OPEN_MPI,
    FP_MPI_MPICH,
    FP_MPI_INTEL,
    FP_MPI_CRAY,
    FP_MPI_MVAPICH,
    FP_MPI_OTHER, /* an MPI whose maker does not show */
};

/* "unknown", "openmpi", "mpich", "intel-mpi", "cray-mpich", "mvapich", "other", NULL */
extern const char *const fp_mpi_names[];

/* Both are NULL if the library is not loaded; `version` alone, if it does not show. */
struct fp_library {
    const char *path, *version;
};

/* A library that the search path puts in front of the one that was meant. */
struct fp_shadow {
    const char *name; /* "libpmix", "libfabric", "libmpi" or "PMI_Init" */
    struct fp_library loaded, meant;
    bool older;
};

struct fp_stack {
    enum fp_program_kind kind;
    const char *program; /* the path of what finally runs, behind wrappers and launchers */
    enum fp_mpi mpi;
    struct fp_library libmpi, libfabric, libpmix, libucx;
    const char *slurm_pmi2; /* for Intel MPI only: the path of Slurm's libpmi2, or NULL */

    /* What else is there.
     *   transports the MPI can use: ofi, ucx, psm2
     *   Open MPI's components:      mtl-ofi, btl-ofi, btl-openib
     *   libfabric's providers:      fi-cxi, fi-efa, fi-psm2, fi-psm3, fi-opx, fi-verbs, fi-lnx
     *   PMI clients:                pmix, pmi1, pmi2, slurm-pmi, cray-pmi, pmix-munge,
     *                               pmi-over-pmix (libpmi is the stand-in of PMIx 3)
     *   other libraries:            nccl, gasnet, gtl, openmp, cuda, hip, level-zero
     *   the program:                mpi-cancel, mpi-spawn (it may call those; looked for only with
     * lnx) the command:                binds-itself (numactl, taskset), where (`fabprep where`),
     *                               mixed (several programs with different stacks: only what holds
     *                               for all of them is given),
     *                               from-launcher (the program shows no MPI, so the stack is that
     *                               of the launcher's installation),
     *                               plans-again (`fabprep exec` stands before the program),
     *                               names-launcher (a script of it may start mpirun),
     *                               closes-descriptors (conda run),
     *                               stand-in, stand-in-unread (what became of the option stack=)
     *   Python:                     may-use-mpi (`doubt` is only that the evidence is weak), torch,
     *                               torchrun, torchrun-alone (for one node), torchrun-c10d
     *   a container:                container (the stack is its image's), no-verbs, singularity,
     *                               clean-env (it drops the job's variables), own-users and
     *                               own-memory (each task has those namespaces to itself)
     *   scripts on the way:         unseen-script (see `unseen`), picks-interfaces (one names
     *                               btl_tcp_if_include or _exclude) */
    struct fp_strings traits;

    /* How a script, Python or a container leads to the MPI: a name, and what each thing does with
     * the next, as in "main.py", "imports model". Empty for a program that loads it by itself. */
    struct fp_strings evidence;
    const char *doubt; /* why the tasks may not be meant as one world, or NULL */

    const char *launcher; /* the path of mpirun, mpiexec or their daemon, if the command is one */
    bool is_daemon;       /* orted, prted, hydra_pmi_proxy or hydra_bstrap_proxy */
    enum fp_mpi launcher_mpi;
    const char *launcher_version;
    const char *path_launcher; /* the mpirun on PATH; only when thorough */
    enum fp_mpi path_launcher_mpi;

    /* Settings made other than in the environment, under the names of the variables that they
     * stand for (OMPI_MCA_btl_tcp_if_include). */
    struct fp_env launcher_settings; /* --mca, -x, -genv, env(1): they beat the environment */
    struct fp_env user_settings;     /* the user's MCA files; UCX's, NCCL's and libfabric's */
    struct fp_env system_settings;   /* the installation's MCA files */

    struct fp_env batch_exports; /* what the batch script will export itself */

    /* Task prologs and wrappers set their variables after fabprep. */
    struct fp_strings script_variables; /* the lists of Open MPI and libfabric that they name */
    struct fp_env script_settings;      /* the pml, mtl and btl that they give Open MPI */
    const char *unseen;                 /* one that may set any variable, or NULL */

    struct fp_strings missing; /* needed libraries that are not found; all, only when thorough */
    struct fp_shadow *shadows;
    size_t shadow_count;
};

extern const struct fp_field fp_stack_fields[];

/* Such as "Open MPI 5.0.8". `version` may be NULL. */
const char *fp_mpi_title(struct fp_arena *arena, enum fp_mpi mpi, const char *version);

/* The evidence as a sentence, or NULL. */
const char *fp_stack_evidence(struct fp_arena *arena, const struct fp_stack *stack);

#endif
