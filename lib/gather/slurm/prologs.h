/* The task prologs that Slurm runs after fabprep has set its variables. */
#ifndef FABPREP_GATHER_SLURM_PROLOGS_H
#define FABPREP_GATHER_SLURM_PROLOGS_H

#include "facts/facts.h"

/* Returns their paths. One that cannot be found out is given as a description, which names no
 * file. */
struct fp_strings fp_later_prologs(struct fp_arena *arena, const struct fp_facts *facts);

#endif
