/* The Prolog and the Epilog. Slurm drains the node unless they exit 0, so they do nothing that can
 * fail: they need libc alone, and the work is a child's, under a deadline. */
#ifndef FABPREP_PROLOG_GUARD_H
#define FABPREP_PROLOG_GUARD_H

/* Runs upkeep in the role "prolog" or "epilog", logs its failure, and returns 0. */
int run_guarded(char *role);

#endif
