/* Asking Slurm's commands about a job. */
#ifndef FABPREP_GATHER_RUNNING_QUEUE_H
#define FABPREP_GATHER_RUNNING_QUEUE_H

#include "base/list.h"
#include "facts/job_name.h"

/* A job, or one component of a heterogeneous one. */
struct fp_queued {
    const char *id;   /* its own number */
    const char *name; /* "17", "17_3" or "17+1" */
    const char *state, *uid, *user, *node_list, *reason;
    struct fp_strings nodes;
};

struct fp_queue {
    struct fp_queued *items;
    size_t count;
};

/* The caller's variables, without those that would steer srun or squeue, and with fabprep off. */
char **fp_slurm_environment(struct fp_arena *arena);

/* Reads what squeue printed, and leaves `nodes` empty. */
struct fp_queue fp_queue_parse(struct fp_arena *arena, const char *text);

/* Keeps in `queue` the components of the one running job of `uid` that `name` means. Otherwise
 * fails, and says what the job is instead. */
int fp_queue_choose(struct fp_arena *arena, const struct fp_job_name *name, unsigned uid,
                    struct fp_queue *queue, struct fp_error *err);

/* Does both for the caller, fills in `nodes`, and checks that the step, if one is named, runs. */
int fp_queue_find(struct fp_arena *arena, const struct fp_job_name *name, int deadline_ms,
                  struct fp_queue *queue, struct fp_error *err);

#endif
