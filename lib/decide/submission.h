/* The facts about one srun, sbatch or salloc, and the pure planning that follows from them. */
#ifndef FABPREP_DECIDE_SUBMISSION_H
#define FABPREP_DECIDE_SUBMISSION_H

#include "decide/pmi.h"
#include "facts/srun_line.h"

struct fp_step_request {
    const struct fp_env *env;
    const char *slurm_version;
    const struct fp_srun *srun; /* NULL for sbatch and salloc */
    bool in_container;
    struct fp_stack *stacks; /* one for each component, or none if they were not read */
    size_t stack_count;
    bool lone_task;
    const char *farm; /* a program that tasks run with different arguments or input, or NULL */
    struct fp_mpi_offer offer; /* read only if some stack has an MPI */
};

/* Chooses SLURM_MPI_TYPE, and takes back the one that was chosen for an outer step. */
void fp_plan_mpi_type(const struct fp_step_request *request, struct fp_plan *plan);

/* Whether the step's tasks will wait for each other, under the type that `plan` leaves. */
bool fp_step_is_one_world(const struct fp_step_request *request, const struct fp_plan *plan);

/* Drops what an outer job or step left in the environment that does not fit this one. */
void fp_plan_inherited(const struct fp_step_request *request, struct fp_plan *plan);

/* The value of SLURM_CPU_BIND or SLURM_MEM_BIND; NULL if it is unset or an outer step wrote it. */
const char *fp_users_binding(struct fp_arena *arena, const struct fp_env *env, const char *name);

/* Adds `setting` to the plan, unless it would unset what is not set. */
void fp_step_change(const struct fp_step_request *request, struct fp_plan *plan,
                    struct fp_setting setting);

#endif
