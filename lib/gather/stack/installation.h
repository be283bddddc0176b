/* The MPI installation to which a launcher or its daemon belongs. */
#ifndef FABPREP_GATHER_STACK_INSTALLATION_H
#define FABPREP_GATHER_STACK_INSTALLATION_H

#include "facts/stack.h"
#include "gather/stack/command.h"
#include "gather/stack/files.h"

struct fp_installation {
    enum fp_mpi mpi;
    const char *version;    /* or NULL */
    struct fp_file *libmpi; /* or NULL */
};

/* `path` is the launcher's file, and `command` gives its surroundings. */
struct fp_installation fp_installation_of(struct fp_files *files, const struct fp_command *command,
                                          const char *path);

#endif
