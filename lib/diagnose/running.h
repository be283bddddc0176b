/* Judging a running job by what its nodes saw. Nothing here reads the world. */
#ifndef FABPREP_DIAGNOSE_RUNNING_H
#define FABPREP_DIAGNOSE_RUNNING_H

#include "facts/running.h"
#include "plan/plan.h"

/* Marks the ranks of `step`, or all if that is empty. An mpirun has its ranks in two steps, and
 * either stands for the whole launch. */
void fp_running_choose(struct fp_arena *arena, struct fp_running_job *job, const char *step);

/* Adds the findings on the marked ranks, and on the nodes that could not be seen. */
void fp_running_judge(const struct fp_running_job *job, struct fp_plan *plan);

/* The rest is private to this folder. */

struct fp_member {
    const struct fp_running_node *node;
    const struct fp_running_rank *rank;
    const struct fp_loaded_set *loaded;
};

/* Ranks that were started together, in the order of their nodes. */
struct fp_launch_members {
    struct fp_member *items;
    size_t count;
};

struct fp_launches {
    struct fp_launch_members **items;
    size_t count;
};

void fp_judge_traffic(const struct fp_running_job *job, const struct fp_launches *launches,
                      struct fp_plan *plan);
void fp_judge_world(const struct fp_launch_members *launch, struct fp_plan *plan);
void fp_judge_libraries(const struct fp_launch_members *launch, struct fp_plan *plan);
void fp_judge_places(const struct fp_running_job *job, struct fp_plan *plan);

#endif
