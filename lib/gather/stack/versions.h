/* Which product a library is, and which release: from its symbols where they say, or else from the
 * numbers in its real file name. Versions are NULL where they do not show. */
#ifndef FABPREP_GATHER_STACK_VERSIONS_H
#define FABPREP_GATHER_STACK_VERSIONS_H

#include "facts/stack.h"
#include "gather/stack/files.h"

/* Whether a library of this name is an MPI itself, as opposed to its bindings or helpers. */
bool fp_is_mpi_library(const char *name);

/* Each of these takes a file that has an image. */
enum fp_mpi fp_identify_mpi(struct fp_files *files, struct fp_file *file, const char **version);
const char *fp_mpi_version(struct fp_files *files, struct fp_file *file);
const char *fp_libfabric_version(struct fp_files *files, struct fp_file *file);
const char *fp_libpmix_version(struct fp_files *files, struct fp_file *file);
const char *fp_libucx_version(struct fp_files *files, struct fp_file *file);

/* "40.30.4" for libmpi.so.40.30.4. Never NULL. */
const char *fp_file_numbers(struct fp_files *files, struct fp_file *file);

#endif
