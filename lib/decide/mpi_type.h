/* Choosing srun's --mpi type. */
#ifndef FABPREP_DECIDE_MPI_TYPE_H
#define FABPREP_DECIDE_MPI_TYPE_H

#include "facts/facts.h"
#include "plan/plan.h"

/* Fills plan->mpi. For a command that is running, it also sets SLURM_MPI_TYPE, takes back the one
 * that was chosen for an outer step, and reports. On a node it repeats what srun chose. */
void fp_plan_mpi_type(const struct fp_facts *facts, struct fp_plan *plan);

/* Runs the rules on --mpi types. `given` is the user's own type, or NULL. */
void fp_report_on_mpi_type(const struct fp_facts *facts, const char *given, bool by_flag,
                           struct fp_plan *plan);

/* Whether the step's tasks will wait for each other, under the type that `plan` leaves. */
bool fp_step_is_one_world(const struct fp_facts *facts, const struct fp_plan *plan);

bool fp_mpi_type_uses_variable(const char *name);

#endif
