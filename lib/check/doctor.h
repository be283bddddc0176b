/* The checks of `fabprep doctor` that need more than facts. The others are rules. */
#ifndef FABPREP_CHECK_DOCTOR_H
#define FABPREP_CHECK_DOCTOR_H

#include "check/free_space.h"
#include "facts/facts.h"
#include "plan/plan.h"

/* Pure: whether `folder` has room for the shared memory of `ranks` ranks. */
void fp_check_space(const char *folder, const struct fp_space *space, int ranks,
                    struct fp_plan *plan);

/* Looks at this machine: /dev/shm, the temporary folder, and the --mpi types of its Slurm. */
void fp_check_machine(const struct fp_facts *facts, struct fp_plan *plan);

#endif
