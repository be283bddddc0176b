/* The last step before a program starts, the same in every front end: apply the planner's reply,
 * or fail open. Nothing here allocates. */
#ifndef FABPREP_LAUNCH_START_H
#define FABPREP_LAUNCH_START_H

#include "base/env_access.h"
#include "launch/key.h"

enum fp_news { FP_NEWS_OF_PLAN, FP_NEWS_OF_FAILURE, FP_NEWS_OF_BINDING };

struct fp_start {
    struct fp_env_access env;
    struct fp_options options; /* as far as they show without a plan */
    struct fp_step_id id;      /* for the key, if there is no plan */
    bool keeps_inherited;      /* a launcher's daemon or rank, whose peers have the same values */
    bool leaves_to_agent;      /* a daemon whose ranks will plan, and warn, for themselves */
    int rank;                  /* on this node, or -1 */
    const char *node;          /* for messages; may be NULL */

    /* Shows whole lines to the user, if it is this task's turn. `stops` if they end the step. */
    void (*tell)(const struct fp_start *start, enum fp_news news, const char *lines, bool stops);
    /* fp_reply_bind, unless the program is not the calling process. */
    int (*bind)(const char *reply, int rank, struct fp_error *err);
};

/* The id of step `step` of the job that `env` names. */
struct fp_step_id fp_step_id_in(const struct fp_env_access *env, uint32_t step);

/* The value of FP_VAR_STEP. */
struct fp_step_mark {
    char text[24];
};
struct fp_step_mark fp_step_mark(struct fp_step_id id);

/* These two return false if the program must not start, which only `strict` brings about. */
bool fp_start_planned(const struct fp_start *start, const char *reply);
bool fp_start_unplanned(const struct fp_start *start, const char *cause);

/* Ends a task that must not start, once its node's reason has had time to reach the user. */
_Noreturn void fp_start_refuse(void);

/* Raises this process's limit of locked memory as `reply` asks Slurm to, where no Slurm is left to
 * ask. The variable that asks goes back to `earlier`. */
void fp_start_raise_memlock(const struct fp_start *start, const char *reply, const char *earlier);

/* Settles what was inherited, and silently sets the key that a plan would have, if any. */
void fp_start_with_key_alone(const struct fp_start *start);

bool fp_options_want_key(const struct fp_options *options);

#endif
