/* What a TaskProlog can learn about its task, and do to it. Needs libc alone. */
#ifndef FABPREP_PROLOG_TASK_H
#define FABPREP_PROLOG_TASK_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* Returns false, leaving `number` alone, unless the variable holds a number. */
bool task_number(const char *name, uint32_t *number);

/* The step's id by the task's variables. A job submitted from a step inherits that step's. */
uint32_t task_claimed_step(void);

/* The step's id as the plugin would see it. */
uint32_t task_step(void);

/* Whether the step looks like that of the daemons of mpirun or mpiexec. */
enum task_daemon { TASK_NO_DAEMON, TASK_OPEN_MPI_DAEMON, TASK_HYDRA_DAEMON };
enum task_daemon task_daemon(void);

/* Binds the task, which is another process, to the list `cpus`. */
int task_bind(const char *cpus, struct fp_error *err);

/* Replaces this process with the site's own TaskProlog. Returns the status to exit with if there
 * is none, or if it cannot be run. */
int task_run_site_prolog(void);

/* Whether that script has called this program again. */
bool task_is_within_site_prolog(void);

#endif
