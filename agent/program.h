/* Finding a rank's program as its launcher would. */
#ifndef FABPREP_AGENT_PROGRAM_H
#define FABPREP_AGENT_PROGRAM_H

#include <limits.h>
#include <stdbool.h>

/* The agent's first argument. */
#define AGENT_FOR_HYDRA "hydra"

/* Looks on PATH, and then, as Open MPI does, perhaps in the current folder. */
bool program_find(const char *name, bool here_too, char path[PATH_MAX]);

#endif
