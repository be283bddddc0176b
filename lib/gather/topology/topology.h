/* Reading a node's layout, and correcting it as the site says. */
#ifndef FABPREP_GATHER_TOPOLOGY_TOPOLOGY_H
#define FABPREP_GATHER_TOPOLOGY_TOPOLOGY_H

#include "facts/facts.h"

/* Fills facts->layout if the job, stack and options in `facts` call for it, and otherwise reads
 * no file. Returns -1 for a malformed topology or one with no allowed CPU. `xml`, unless it is
 * NULL, stands in for this machine. */
int fp_layout_read(struct fp_arena *arena, struct fp_facts *facts, const char *xml, bool thorough,
                   struct fp_error *err);

/* For the prolog, as root: stores this node's topology in `dir` unless it is there and current. */
int fp_layout_refresh_cache(struct fp_arena *arena, const char *dir, struct fp_error *err);

/* Returns -1 and names the cause if a list in `correction` is malformed. */
int fp_correction_check(const struct fp_correction *correction, struct fp_error *err);

/* Marks the reserved CPUs and redraws the L3s. Fails like fp_correction_check. */
int fp_layout_correct(struct fp_arena *arena, struct fp_layout *layout,
                      const struct fp_correction *correction, struct fp_error *err);

#endif
