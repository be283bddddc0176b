/* The log of what fabprep changed in an environment.
 *
 * Variables flow from a batch script into its steps, and from a step into the jobs that it
 * submits. The log travels with them, so that an inner step can tell fabprep's values from the
 * user's. Nothing here allocates.
 *
 * Its entries are NAME=VALUE, NAME=VALUE=EARLIER or, for an unset, -NAME==EARLIER, between commas,
 * with "%", "," and "=" in the values percent-encoded. */
#ifndef FABPREP_LAUNCH_UNDO_LOG_H
#define FABPREP_LAUNCH_UNDO_LOG_H

#include "base/env_access.h"
#include "launch/variables.h"

#include <stdbool.h>
#include <stddef.h>

#define FP_UNDO_LOG_MAX 16384

/* A log being written. Start it as {.env = ...}. */
struct fp_undo_log {
    struct fp_env_access env;
    size_t length;
    char text[FP_UNDO_LOG_MAX];
};

/* Sets a variable and notes it. A NULL `value` unsets it. A change that no longer fits in the
 * log is made but not noted. */
void fp_undo_log_set(struct fp_undo_log *log, const char *name, const char *value);

/* Stores the log in its environment. */
void fp_undo_log_store(const struct fp_undo_log *log);

/* Takes back each logged change whose value still stands, and removes the log. */
void fp_undo(const struct fp_env_access *env);

/* Sets again each logged variable that Slurm's --export mode has dropped. */
void fp_redo(const struct fp_env_access *env);

/* Redoes if `keep`, and otherwise undoes. A launcher's daemons must keep what the ranks on the
 * launcher's own node have. */
void fp_undo_or_redo(const struct fp_env_access *env, bool keep);

#endif
