/* The syntax of ucx.conf, nccl.conf and libfabric.conf. Nothing here reads a file. */
#ifndef FABPREP_GATHER_STACK_LIBRARY_CONF_H
#define FABPREP_GATHER_STACK_LIBRARY_CONF_H

#include "base/env.h"

#include <stdbool.h>

/* What the filters of a section in ucx.conf ask about. A filter on what is NULL here holds, so
 * that a doubt counts for the file. */
struct fp_ucx_host {
    const char *vendor; /* "Intel" or "AMD" */
    const char *product;
};

/* Each returns the variables that the `size` bytes of `text` set. */

/* An INI file in which the last value wins. */
struct fp_env fp_ucx_conf_parse(struct fp_arena *arena, const char *text, size_t size,
                                const struct fp_ucx_host *host);

/* Lines of NAME=value, taken literally, in which the first value wins: NCCL's and libfabric's. */
struct fp_env fp_plain_conf_parse(struct fp_arena *arena, const char *text, size_t size);

#endif
