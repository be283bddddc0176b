/* The commands of a script that start no program of interest, and what they do to its state. */
#ifndef FABPREP_GATHER_STACK_SHELL_BUILTINS_H
#define FABPREP_GATHER_STACK_SHELL_BUILTINS_H

#include "gather/stack/command.h"
#include "gather/stack/files.h"
#include "gather/stack/shell_state.h"

enum fp_outcome { FP_SUCCEEDS, FP_FAILS, FP_EITHER, FP_NO_BUILTIN };

/* `words` are expanded. Stores what the command prints in `output`, where that is known. */
enum fp_outcome fp_shell_builtin(struct fp_files *files, struct fp_shell_state *state,
                                 const struct fp_strings *words, const char **output);

/* Carries out `word`, which is NAME=VALUE or NAME+=VALUE with its value expanded. */
void fp_shell_assign(struct fp_shell_state *state, const char *word, bool exports);

/* For `let` and (( )): sets the names before =, += and the like, ++ or --. */
void fp_shell_assign_sums(struct fp_shell_state *state, const struct fp_strings *words);

/* Returns false unless `source path [name]` activates a Python environment, or prepares for that.
 */
bool fp_shell_activates(struct fp_files *files, struct fp_shell_state *state, const char *path,
                        const char *name);

/* The command that `words` are in that state. */
struct fp_command fp_shell_command(const struct fp_shell_state *state, struct fp_strings words);

#endif
