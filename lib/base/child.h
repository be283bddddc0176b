/* Running a helper program under a deadline. Nothing here allocates. */
#ifndef FABPREP_BASE_CHILD_H
#define FABPREP_BASE_CHILD_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct fp_child {
    char *const *argv; /* argv[0] is the program's path */
    char *const *envp;
    int input_fd; /* its standard input, or -1 for none */
    int deadline_ms;
    char *output; /* receives its standard output, with a NUL added */
    size_t output_size;
    size_t output_length; /* set by fp_child_run, also on failure */
    /* Optional. Output that it accepts is a success at once, and `ending` is then the child. */
    bool (*is_whole)(const char *output, size_t length);
    pid_t ending;
};

/* Runs the child with default signal handling, no standard error and no other descriptor. It is
 * killed if the caller dies. Returns 0 if it exits 0 in time and its output fits. Otherwise
 * returns -1, with the child and its process group killed and `err` saying what happened. Its
 * number is ECANCELED if someone else told the child to end. */
int fp_child_run(struct fp_child *child, struct fp_error *err);

/* Gives an `ending` child that long to exit, and leaves nothing of it. */
void fp_child_reap(pid_t pid, int deadline_ms);

/* Like fp_child_run, for `work` in a fork of the caller, which keeps all descriptors but standard
 * output. argv[0] only names it in messages. The caller must have one thread. */
int fp_child_call(struct fp_child *child, void (*work)(void *context), void *context,
                  struct fp_error *err);

/* Closes all but the three standard ones. Safe after a fork. */
void fp_close_other_descriptors(void);

/* Milliseconds on a clock that never jumps. */
double fp_now_ms(void);

#endif
