/* Which --mpi type lets a program's ranks find each other. These functions are pure. */
#ifndef FABPREP_DECIDE_PMI_H
#define FABPREP_DECIDE_PMI_H

#include "facts/stack.h"
#include "gather/slurm/mpi_types.h"
#include "plan/plan.h"

#define FP_MPI_GUIDE "https://slurm.schedmd.com/mpi_guide.html"

/* Sets of --mpi types. The empty set stands for "not known". */
enum {
    FP_PMI_PMI2 = 1 << 0,
    FP_PMI_PMIX = 1 << 1,
    FP_PMI_CRAY = 1 << 2,
    FP_PMI_NONE = 1 << 3,
    FP_PMI_ANY = (1 << 4) - 1,
};

/* The types under which `stack` works. */
unsigned fp_pmi_spoken(const struct fp_stack *stack);

/* The set that holds `type`, which may be NULL: "pmix_v5" is FP_PMI_PMIX. */
unsigned fp_pmi_of_type(const char *type);

/* The best offered type among `spoken`, or NULL. */
const char *fp_pmi_choose(unsigned spoken, const struct fp_mpi_offer *offer);

/* Whether even a lone task of srun needs a type that `stack` speaks. */
bool fp_pmi_needs_server(const struct fp_stack *stack);

/* Whether a lone task aborts under `type`, which `stack` does not speak, and starts under none. */
bool fp_pmi_aborts_under(const struct fp_stack *stack, const char *type);

/* Reports "tasks-left-apart": `type` would join the tasks that run `program`. */
void fp_pmi_report_farm(const struct fp_stack *stack, const char *program, const char *type,
                        struct fp_plan *plan);

/* Reports "components-left-apart": only pmi2 would do, and it cannot join this step. */
void fp_pmi_report_components_apart(struct fp_plan *plan);

/* Reports "no-common-pmi", and returns true, if it is certain that srun cannot start `stack`. */
bool fp_pmi_report_none_shared(const struct fp_stack *stack, const struct fp_mpi_offer *offer,
                               struct fp_plan *plan);

/* Reports "wrong-mpi-type" if it is certain that `stack` does not work under `type`, which the user
 * gave with --mpi if `by_flag`, and else in SLURM_MPI_TYPE. */
void fp_pmi_report_wrong_type(const struct fp_stack *stack, const struct fp_mpi_offer *offer,
                              const char *type, bool by_flag, struct fp_plan *plan);

/* Reports "conflicting-pmi" if it is certain that no type serves both programs of one step. */
void fp_pmi_report_conflict(const struct fp_stack *stack, const struct fp_stack *other,
                            struct fp_plan *plan);

#endif
