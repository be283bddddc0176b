/* Which NICs and GPUs a step's ranks may be given. */
#ifndef FABPREP_PLACE_CANDIDATES_H
#define FABPREP_PLACE_CANDIDATES_H

#include "place/intent.h"

struct fp_offer {
    struct fp_card *cards; /* at most FP_CARDS_MAX */
    int count;
    const char **labels; /* of GPUs: what the step's runtime calls each */
    bool granted;        /* the GPUs are the step's own, so none should be idle */
    const char *refusal; /* why gpu=near cannot act, or NULL */
};

/* The cards of the node's compute rails, or else the topology's NICs that are not down. */
struct fp_offer fp_offer_nics(struct fp_arena *arena, const struct fp_facts *facts);

struct fp_offer fp_offer_gpus(struct fp_arena *arena, const struct fp_facts *facts,
                              const struct fp_intent *intent);

/* Whether fabprep's numbers for that maker's GPUs mean the same to its runtime. */
bool fp_gpu_numbers_hold(const struct fp_env *env, enum fp_card_kind kind);

/* The variable that lists the GPUs which a program of that maker's runtime sees. */
const char *fp_gpu_variable(enum fp_card_kind kind);

#endif
