/* Binding the calling process. Nothing here allocates. */
#ifndef FABPREP_LAUNCH_BINDING_H
#define FABPREP_LAUNCH_BINDING_H

#include "launch/options.h"

/* `cpus` is a list of OS indexes. */
int fp_bind_cpus(const char *cpus, struct fp_error *err);

/* Sets the memory policy over the list `nodes`. FP_MEM_OFF does nothing. */
int fp_bind_memory(enum fp_mem_mode mode, const char *nodes, struct fp_error *err);

#endif
