/* The file that switches fabprep off on a node, beside the configuration file. */
#ifndef FABPREP_LAUNCH_KILL_SWITCH_H
#define FABPREP_LAUNCH_KILL_SWITCH_H

#include <limits.h>
#include <stdbool.h>

/* `config` is NULL for the installed file. Returns `path`. */
char *fp_kill_switch_path(const char *config, char path[PATH_MAX]);

bool fp_kill_switch_is_on(const char *config);

#endif
