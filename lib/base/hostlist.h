/* Node names in Slurm's short form. */
#ifndef FABPREP_BASE_HOSTLIST_H
#define FABPREP_BASE_HOSTLIST_H

#include "base/list.h"

/* "n[01-16,20],big3", sorted and without repeats. Up to three names are written out. */
const char *fp_hostlist(struct fp_arena *arena, const struct fp_strings *names);

/* The same for people: a list that would not fit on a line is cut, and says how many it has. */
const char *fp_hostlist_brief(struct fp_arena *arena, const struct fp_strings *names);

#endif
