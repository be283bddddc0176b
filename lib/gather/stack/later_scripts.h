/* What runs between fabprep and the program, and may set variables after it. */
#ifndef FABPREP_GATHER_STACK_LATER_SCRIPTS_H
#define FABPREP_GATHER_STACK_LATER_SCRIPTS_H

#include "facts/stack.h"
#include "gather/stack/command.h"
#include "gather/stack/files.h"

/* Follows `command` through wrappers and scripts to the programs that it starts. Adds to the
 * stack's script_variables, unseen and user_settings. */
void fp_follow_command(struct fp_files *files, const struct fp_command *command,
                       struct fp_stack *stack);

/* Adds the trait picks-interfaces, if a script or the launcher's line names one of their lists. */
void fp_note_interface_choice(struct fp_arena *arena, struct fp_stack *stack);

#endif
