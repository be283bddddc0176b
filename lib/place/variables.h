/* The variables that follow from a placement. */
#ifndef FABPREP_PLACE_VARIABLES_H
#define FABPREP_PLACE_VARIABLES_H

#include "place/candidates.h"
#include "place/distribute.h"
#include "plan/plan.h"

/* Makes SLURM_CPU_BIND and its parts describe the new masks. */
void fp_set_slurm_variables(const struct fp_facts *facts, const struct fp_seat *seats,
                            struct fp_plan *plan);

/* Shows each rank only the GPUs that the plan gives it. */
void fp_set_gpu_variables(const struct fp_facts *facts, const struct fp_offer *gpus,
                          struct fp_plan *plan);

/* One thread for each core of a rank, or with `per_cpu` for each of its CPUs. */
void fp_set_openmp_variables(const struct fp_facts *facts, const struct fp_seat *seats,
                             bool per_cpu, struct fp_plan *plan);

#endif
