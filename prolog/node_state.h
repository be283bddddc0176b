/* A node's state in Slurm, through scontrol. */
#ifndef FABPREP_PROLOG_NODE_STATE_H
#define FABPREP_PROLOG_NODE_STATE_H

#include "facts/site.h"

/* Whether NHC has taken the node out of service, and so resumes it once all checks pass. False if
 * Slurm does not answer. */
bool node_is_held_by_nhc(struct fp_arena *arena, const struct fp_site *site, const char *node);

/* A node that is drained already is left as it is. */
int node_drain(struct fp_arena *arena, const struct fp_site *site, const char *node,
               const char *faults, struct fp_error *err);

#endif
