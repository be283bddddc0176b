/* Python's environments, and the tools that run a command in one: uv, conda and its kin. */
#ifndef FABPREP_GATHER_STACK_ENVIRONMENTS_H
#define FABPREP_GATHER_STACK_ENVIRONMENTS_H

#include "facts/stack.h"
#include "gather/stack/command.h"
#include "gather/stack/files.h"

bool fp_is_conda(const char *program);

/* Whether the command is `uv run` or `conda run`. */
bool fp_runs_in_environment(const struct fp_command *command);

/* Returns what such a command runs, or one without words if that does not show. `tool` is the path
 * of its first word. Adds the tool's traits to `stack`. */
struct fp_command fp_environment_command(struct fp_files *files, const struct fp_command *command,
                                         const char *tool, struct fp_stack *stack);

/* Returns the folder of the conda environment of that name or path, or NULL. `tool` may be NULL. */
const char *fp_conda_prefix(struct fp_files *files, const struct fp_command *command,
                            const char *tool, const char *name);

/* The PATH of `env` once the environment in `prefix` is active. */
const char *fp_activated_path(struct fp_arena *arena, const struct fp_env *env, const char *prefix);

#endif
