/* What a rule sees while it runs. */
#ifndef FABPREP_RULES_VIEW_H
#define FABPREP_RULES_VIEW_H

#include "facts/facts.h"
#include "plan/plan.h"

struct json_object;

/* What a rule with "each" is looking at. A port comes with its card; the rest is NULL. */
struct fp_subject {
    const struct fp_device *card;
    const struct fp_port *port;
    const char *variable;
};

struct fp_view {
    struct fp_arena *arena;
    const struct fp_facts *facts;
    const struct fp_plan *plan;

    /* The settings of earlier rules. A must-agree rule sees only `agreed`, those of its own kind,
     * so that nothing node-local can reach it through a variable. */
    struct fp_settings made, agreed;
    bool must_agree;

    size_t rank; /* the local rank, while per-rank values are worked out */
    struct fp_subject subject;
    struct json_object *rule; /* while its finding is worded */
};

#endif
