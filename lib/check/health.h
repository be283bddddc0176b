/* Comparing a node with what the site expects of it. */
#ifndef FABPREP_CHECK_HEALTH_H
#define FABPREP_CHECK_HEALTH_H

#include "facts/node.h"
#include "facts/site.h"
#include "plan/plan.h"

/* Adds an error to `report` for each expectation about fabric, ports and rate that `node` misses.
 * A pure function. */
void fp_health_check_cards(const struct fp_expectations *expect, const struct fp_node *node,
                           struct fp_plan *report);

/* Adds a warning for each fabric card that has no active port, whatever is expected. */
void fp_health_check_idle_cards(const struct fp_node *node, struct fp_plan *report);

/* The same as the first for locked memory, shared memory and the provider, on this machine. To
 * probe the provider, it leaves the calling process with an empty /dev/shm of its own. */
void fp_health_check_machine(const struct fp_site *site, struct fp_plan *report);

#endif
