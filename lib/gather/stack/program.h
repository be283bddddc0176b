/* From a command to the program that it finally starts: through wrappers, scripts, Python and
 * containers. Each of those readers calls back here for the command that it finds. */
#ifndef FABPREP_GATHER_STACK_PROGRAM_H
#define FABPREP_GATHER_STACK_PROGRAM_H

#include "facts/stack.h"
#include "gather/stack/command.h"
#include "gather/stack/files.h"

#define FP_NESTING_MAX 16  /* scripts, interpreters and containers within each other */
#define FP_COMMANDS_MAX 64 /* that are read for one program of a step */

struct fp_reader {
    struct fp_arena *arena;
    struct fp_files *files; /* the host's, or a container's */
    bool thorough;
    bool as_written; /* scripts and containers are not looked into */
    int depth;
    int *commands; /* how many have been read */
};

/* How much of a command shows, whether or not that includes an MPI. */
enum fp_sight { FP_UNSEEN, FP_SEEN };

/* Takes env, numactl and the like off `command`. Returns whether one of them is `fabprep exec`. */
bool fp_look_through_wrappers(const struct fp_reader *reader, struct fp_command *command,
                              struct fp_stack *stack);

/* Reads what the command's first word names. `stack` may hold settings and traits already. */
enum fp_sight fp_read_program(const struct fp_reader *reader, const struct fp_command *command,
                              struct fp_stack *stack);

/* Both, for a command that another has led to. `stack` is new, but for `outer`'s settings. */
enum fp_sight fp_read_inner(const struct fp_reader *reader, struct fp_command *command,
                            const struct fp_stack *outer, struct fp_stack *stack);

/* Makes `inner` the stack of the command that starts it, if it has an MPI, and otherwise keeps only
 * the traits that hold all the same. `starter` is the name for the evidence, or NULL. */
void fp_adopt_stack(struct fp_arena *arena, struct fp_stack *stack, const struct fp_stack *inner,
                    const char *starter);

/* Keeps in `stack` only what also holds for `other`, since one plan serves both programs. */
void fp_merge_stacks(struct fp_arena *arena, struct fp_stack *stack, const struct fp_stack *other);

/* The same for two ways through one script, of which a task takes either. */
void fp_merge_branches(struct fp_arena *arena, struct fp_stack *stack,
                       const struct fp_stack *other);

/* For the program itself: notes if a script has given each task other words, variables or folder.
 */
void fp_doubt_if_tasks_differ(struct fp_arena *arena, const struct fp_command *command,
                              struct fp_stack *stack);

/* Reads the libraries of `file`, a program or a library, as `command` would load it. */
void fp_read_file_libraries(const struct fp_reader *reader, const struct fp_command *command,
                            struct fp_file *file, struct fp_stack *stack);

/* The readers. Each fills `stack` only through fp_adopt_stack, or with traits. */
enum fp_sight fp_read_shell(const struct fp_reader *reader, const struct fp_command *command,
                            struct fp_stack *stack);
enum fp_sight fp_read_python(const struct fp_reader *reader, const struct fp_command *command,
                             const char *interpreter, struct fp_stack *stack);
enum fp_sight fp_read_container(const struct fp_reader *reader, const struct fp_command *command,
                                struct fp_stack *stack);
enum fp_sight fp_read_container_step(const struct fp_reader *reader,
                                     const struct fp_command *command, struct fp_stack *stack);

/* What a shell exports once it has sourced these files. If they cannot all be followed,
 * LD_LIBRARY_PATH is among the values that are not known. */
struct fp_env fp_shell_source_all(const struct fp_reader *reader, const struct fp_command *command,
                                  const struct fp_strings *paths);

#endif
