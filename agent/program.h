/* Finding a rank's program as its launcher would. */
#ifndef FABPREP_AGENT_PROGRAM_H
#define FABPREP_AGENT_PROGRAM_H

#include <limits.h>
#include <stdbool.h>

/* The agent's first argument. */
#define AGENT_FOR_HYDRA "hydra"

/* Looks on PATH. Open MPI first looks in version 4's --path, and last in the current folder. */
bool program_find(const char *name, bool as_open_mpi, char path[PATH_MAX]);

#endif
