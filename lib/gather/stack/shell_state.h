/* What is known at one point of a shell script, for every task at once, and its words there. */
#ifndef FABPREP_GATHER_STACK_SHELL_STATE_H
#define FABPREP_GATHER_STACK_SHELL_STATE_H

#include "base/env.h"
#include "base/list.h"

/* Within a value, these stand for a part that is not known: one that is the same in all tasks, one
 * that may differ, and those that come from a task's number on its node or in the step. */
#define FP_UNKNOWN "\x01"
#define FP_PER_TASK "\x02"
#define FP_LOCAL_RANK "\x03"
#define FP_RANK "\x05"

#define FP_NEXT_ITEM "\x06" /* between the items of an array */

#define FP_WORD_MAX 16384 /* a longer word or value is not known */

struct fp_shell_state {
    struct fp_arena *arena;
    const struct fp_env *inherited;
    struct fp_env assigned; /* by the script, which may also have unset them */
    struct fp_strings exported;
    struct fp_strings arguments; /* from $0 on */
    const char *directory;
    const char *source; /* the path of the file that is being read */

    bool live;      /* some task may get here */
    bool unsettled; /* something that cannot be read may have changed any variable */
    bool exports_all;
    int least_runs, most_runs; /* of MPI programs, on the ways here */

    /* Runs the text of a $(...), and returns what it prints. */
    const char *(*substitute)(struct fp_shell_state *state, const char *text);
    void *context;
};

bool fp_is_known(const char *value);
bool fp_may_differ(const char *value);

struct fp_shell_state fp_shell_fork(const struct fp_shell_state *state);

/* Makes `state` what holds whichever of the two ways a task has come. */
void fp_shell_join(struct fp_shell_state *state, const struct fp_shell_state *other);

/* Returns NULL if it is unset. */
const char *fp_shell_get(const struct fp_shell_state *state, const char *name);

/* A NULL `value` unsets. */
void fp_shell_set(struct fp_shell_state *state, const char *name, const char *value, bool exports);

/* The variables that the script has exported or changed. One that it has unset has a NULL value. */
struct fp_env fp_shell_exports(const struct fp_shell_state *state);

/* Adds the words that `word` becomes. Patterns for file names stay as they are. */
void fp_shell_expand(struct fp_shell_state *state, const char *word, struct fp_strings *words);

/* The same where the shell makes one word, as in an assignment. */
const char *fp_shell_expand_one(struct fp_shell_state *state, const char *word);

/* What stands for a value that is computed from the names in `text`. */
const char *fp_shell_unknown_from(const struct fp_shell_state *state, const char *text);

#endif
