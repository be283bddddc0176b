/* Which --mpi type lets a program's ranks find each other. These functions are pure. */
#ifndef FABPREP_DECIDE_PMI_H
#define FABPREP_DECIDE_PMI_H

#include "facts/submission.h"
#include "plan/plan.h"

/* Sets of --mpi types. The empty set stands for "not known". */
enum {
    FP_PMI_PMI2 = 1 << 0,
    FP_PMI_PMIX = 1 << 1,
    FP_PMI_CRAY = 1 << 2,
    FP_PMI_NONE = 1 << 3,
    FP_PMI_ANY = (1 << 4) - 1,
};

/* The types under which `client` works. */
unsigned fp_pmi_spoken(const struct fp_pmi_client *client);

/* The set that holds `type`, which may be NULL: "pmix_v5" is FP_PMI_PMIX. */
unsigned fp_pmi_of_type(const char *type);

/* The best offered type among `spoken`, or NULL. */
const char *fp_pmi_choose(unsigned spoken, const struct fp_mpi_types *available);

/* Whether even a lone task of srun needs a type that `client` speaks. */
bool fp_pmi_needs_server(const struct fp_pmi_client *client);

/* Whether a lone task aborts under `type`, which `client` does not speak, and starts under none. */
bool fp_pmi_aborts_under(const struct fp_pmi_client *client, const char *type);

/* `given` is the user's own type, or NULL. It comes from --mpi if `by_flag`. */
struct fp_pmi_fit fp_pmi_fit(struct fp_arena *arena, const struct fp_submission *submission,
                             const char *given, bool by_flag);

#endif
