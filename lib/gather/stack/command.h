/* Command lines that start another command: wrappers, launchers and --multi-prog files. */
#ifndef FABPREP_GATHER_STACK_COMMAND_H
#define FABPREP_GATHER_STACK_COMMAND_H

#include "base/env.h"
#include "base/list.h"

/* A command, and the surroundings in which it will run. */
struct fp_command {
    struct fp_strings words;
    struct fp_env env; /* shared with the caller, so copy it before a change */
    const char *directory;
};

struct fp_commands {
    struct fp_command *items;
    size_t count;
};

/* Returns the path of the file that `name` runs, or NULL. As in Slurm, a name that is not on PATH
 * is also tried in the working directory. */
const char *fp_command_find(struct fp_arena *arena, const struct fp_command *command,
                            const char *name);

/* The same among `files`, which may be a container's. */
struct fp_files;
const char *fp_command_find_in(struct fp_files *files, const struct fp_command *command,
                               const char *name);

/* Whether the variable says how a rank runs, and not what it works on. */
bool fp_only_tunes(const char *variable);

/* Whether it is one by which a wrapper gives each rank its device, or the like. */
bool fp_names_device_or_rank(const char *variable);

/* These go by the name or path of a program. */
bool fp_is_interpreter(const char *program);
bool fp_is_python(const char *program);
bool fp_is_container_runtime(const char *program);
bool fp_is_launcher(const char *program);

/* Whether Slurm or one of its plugins starts the tasks inside a container. */
bool fp_is_container_step(const struct fp_env *env);

/* The value of pyxis's --container-NAME, with "_" for "-", or NULL. */
const char *fp_pyxis_option(struct fp_arena *arena, const struct fp_env *env, const char *name);

/* If `command` is env, numactl or the like with a command to run, makes it that command and returns
 * true. Adds the variables that the wrapper sets to `settings`, and sets `binds` if it pins. */
bool fp_unwrap(struct fp_arena *arena, struct fp_command *command, struct fp_env *settings,
               bool *binds);

/* Returns the commands that mpirun or mpiexec will start, and adds to `settings` the parameters and
 * variables that its options set. */
struct fp_commands fp_launcher_commands(struct fp_arena *arena, const struct fp_command *launcher,
                                        struct fp_env *settings);

/* Returns the commands in the text of a --multi-prog file, or none if it is no such text. */
struct fp_commands fp_multi_prog_commands(struct fp_arena *arena, const struct fp_command *outer,
                                          const char *text);

#endif
