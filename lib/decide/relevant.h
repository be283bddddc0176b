/* What of the facts a plan depends on, so that a saved file holds nothing else of the user's. */
#ifndef FABPREP_DECIDE_RELEVANT_H
#define FABPREP_DECIDE_RELEVANT_H

#include "facts/facts.h"

/* Returns `facts` with only those of the user's variables that planning reads. */
struct fp_facts fp_facts_that_matter(struct fp_arena *arena, const struct fp_facts *facts);

#endif
