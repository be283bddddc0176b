/* Finding and starting a rank's program as its launcher would. */
#ifndef FABPREP_AGENT_PROGRAM_H
#define FABPREP_AGENT_PROGRAM_H

#include <limits.h>
#include <stdbool.h>

/* The agent's first argument. */
#define AGENT_FOR_HYDRA "hydra"

/* Looks on PATH. Open MPI first looks in version 4's --path, and last in the current folder. */
bool program_find(const char *name, bool as_open_mpi, char path[PATH_MAX]);

/* Returns the words of both in one list, to be freed; or NULL. */
char **command_join(char *const first[], char *const rest[]);

/* Becomes the program at first[0], with the words of both. Returns if it cannot. */
void command_run_behind(char *const first[], char *const rest[]);

/* As glibc's execvp, which unlike musl's gives a file without a #! line to the shell. Returns why
 * it could not. */
int command_run_as_hydra(char *const command[]);

#endif
