/* What other facts need to know of the node. */
#ifndef FABPREP_RULES_NODE_FACTS_H
#define FABPREP_RULES_NODE_FACTS_H

#include "rules/view.h"

/* The fact "fabric". What a must-agree rule sees depends on no port's state. */
enum fp_fabric fp_fabric_in_view(const struct fp_view *view);

#endif
