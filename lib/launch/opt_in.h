/* The file that makes `off` the default, beside the configuration file. Unlike a default within
 * that file, it holds while the configuration is broken. */
#ifndef FABPREP_LAUNCH_OPT_IN_H
#define FABPREP_LAUNCH_OPT_IN_H

#include "launch/options.h"

#include <limits.h>

/* `config` is NULL for the installed file. Returns `path`. */
char *fp_opt_in_path(const char *config, char path[PATH_MAX]);

bool fp_opt_in_is_needed(const char *config);

/* Lays the site's `off` beneath resolved options. */
void fp_options_default_to_off(struct fp_options *options);

#endif
