/* The files from which Open MPI takes parameters. Each parameter is stored under the name of the
 * variable that stands for it. A file that cannot be read adds nothing. */
#ifndef FABPREP_GATHER_STACK_MCA_H
#define FABPREP_GATHER_STACK_MCA_H

#include "base/env.h"
#include "base/list.h"

#define FP_SETTINGS_FILE_MAX (1 << 20)
#define FP_SETTINGS_MAX 4096

/* Lays the settings in `text` over `settings`: lines of "name = value", whose names get `prefix`,
 * and the "--mca name value" and "-x NAME=value" of tune files. */
void fp_mca_parse(struct fp_arena *arena, const char *text, const char *prefix,
                  struct fp_env *settings);

/* The same for a comma-separated list of files, relative to `directory`. The first file wins. */
void fp_mca_read(struct fp_arena *arena, const char *paths, const char *directory,
                 const char *prefix, struct fp_env *settings);

/* The same among `files`, which may be a container's. */
struct fp_files;
void fp_mca_read_in(struct fp_files *files, const char *paths, const char *directory,
                    const char *prefix, struct fp_env *settings);

/* If words[0] is an option that sets a parameter or a variable, such as --mca, -x or -genv, stores
 * the setting and returns the number of words that it takes. Otherwise returns 0. */
size_t fp_mca_option(struct fp_arena *arena, const char *const *words, size_t count,
                     struct fp_env *settings);

#endif
