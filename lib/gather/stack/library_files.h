/* Where UCX, NCCL and libfabric look for their own configuration. A variable beats these files, so
 * what they set goes into the stack's user_settings, whoever wrote them. */
#ifndef FABPREP_GATHER_STACK_LIBRARY_FILES_H
#define FABPREP_GATHER_STACK_LIBRARY_FILES_H

#include "facts/stack.h"
#include "gather/stack/command.h"
#include "gather/stack/loader.h"

/* Reads the files of the libraries that `loader` has loaded. */
void fp_read_own_files(struct fp_loader *loader, struct fp_stack *stack);

/* Of those, NCCL's alone. */
void fp_read_nccl_files(struct fp_loader *loader, struct fp_stack *stack);

/* Reads those that any other library would take, should `command` turn out to load it. */
void fp_guess_own_files(struct fp_files *files, const struct fp_command *command,
                        struct fp_stack *stack);

/* Adds those of `more` that `settings` lacks. */
void fp_settings_fill(struct fp_arena *arena, struct fp_env *settings, const struct fp_env *more);

#endif
