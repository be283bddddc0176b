/* The record of what fabprep changed in an environment.
 *
 * Variables flow from a batch script into its steps, and from a step into the jobs that it
 * submits. The record travels with them, so that an inner step can tell fabprep's values from the
 * user's. Nothing here allocates. */
#ifndef FABPREP_LAUNCH_UNDO_LOG_H
#define FABPREP_LAUNCH_UNDO_LOG_H

#include <stdbool.h>
#include <stddef.h>

/* Holds comma-separated entries NAME=VALUE, NAME=VALUE=EARLIER or, for an unset, -NAME==EARLIER,
 * with "%", "," and "=" in the values percent-encoded. The SLURM_ prefix carries it through
 * --export=NONE. */
#define FP_OWNED_VARIABLE "SLURM_FABPREP_SET"

/* Set where the record has an unset. --export=NONE drops it, as it would have dropped that
 * variable, which is then not given back. */
#define FP_UNSET_VARIABLE "FABPREP_UNSET"

/* "JOB.STEP" of the last step that the plugin saw, so that task-prolog can step aside. */
#define FP_HANDLED_VARIABLE "SLURM_FABPREP_STEP"

#define FP_OWNED_MAX 16384

/* An environment, wherever it is kept. */
struct fp_env_access {
    /* Returns NULL if unset. The result holds until the next call. */
    const char *(*get)(void *context, const char *name);
    /* A NULL `value` unsets. */
    void (*set)(void *context, const char *name, const char *value);
    void *context;
};

/* A record being written. Start it as {.env = ...}. */
struct fp_owned {
    struct fp_env_access env;
    size_t length;
    char text[FP_OWNED_MAX];
};

/* Sets a variable and notes it. A NULL `value` unsets it. A change that no longer fits in the
 * record is made but not noted. */
void fp_owned_set(struct fp_owned *record, const char *name, const char *value);

/* Stores the record in its environment. */
void fp_owned_store(const struct fp_owned *record);

/* Takes back each recorded change whose value still stands, and removes the record. */
void fp_owned_undo(const struct fp_env_access *env);

/* Sets again each recorded variable that Slurm's --export mode has dropped. */
void fp_owned_redo(const struct fp_env_access *env);

/* Redoes if `keep`, and otherwise undoes. A launcher's daemons must keep what the ranks on the
 * launcher's own node have. */
void fp_owned_settle(const struct fp_env_access *env, bool keep);

#endif
