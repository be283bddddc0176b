/* A program from PATH whose output is read while it runs. Nothing here allocates. */
#ifndef FABPREP_BASE_PIPED_H
#define FABPREP_BASE_PIPED_H

#include "base/error.h"

#include <stdbool.h>
#include <sys/types.h>

struct fp_piped {
    const char *const *argv;
    char *const *envp;
    int input_fd;     /* or -1 for none */
    bool with_errors; /* its standard error comes with its output, and is not dropped */

    pid_t pid;
    int output_fd;
};

/* The program gets SIGTERM if the caller dies. */
int fp_piped_start(struct fp_piped *child, struct fp_error *err);

/* Gives the program `patience_ms` to exit, then tells it to, then kills it. Returns whether it
 * exited with 0. */
bool fp_piped_end(struct fp_piped *child, double patience_ms);

#endif
