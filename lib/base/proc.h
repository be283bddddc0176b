/* What /proc shows of a process. Nothing here allocates. */
#ifndef FABPREP_BASE_PROC_H
#define FABPREP_BASE_PROC_H

#include <stddef.h>
#include <sys/types.h>

/* Reads as much of /proc/PID/NAME as fits, adds a NUL and returns the length: 0 on failure. */
size_t fp_proc_read(pid_t pid, const char *name, char *text, size_t size);

/* Returns `target`, which is empty on failure. */
char *fp_proc_link(pid_t pid, const char *name, char *target, size_t size);

/* Returns 0 on failure. */
pid_t fp_proc_parent(pid_t pid);

/* Finds a variable in the `length` bytes of a process's "environ", or returns NULL. */
const char *fp_proc_variable(const char *entries, size_t length, const char *name);

#endif
