/* Sharing cards among ranks as evenly as their choices allow. */
#ifndef FABPREP_PLACE_MATCH_H
#define FABPREP_PLACE_MATCH_H

#include "facts/layout.h"

#include <stdint.h>

/* A set of indexes into a list of cards. */
struct fp_choice {
    uint64_t words[FP_CARDS_MAX / 64];
};

static inline bool fp_choice_has(const struct fp_choice *choice, int card)
{
    return choice->words[card / 64] >> card % 64 & 1;
}

static inline void fp_choice_add(struct fp_choice *choice, int card)
{
    choice->words[card / 64] |= (uint64_t)1 << card % 64;
}

struct fp_matching {
    int *card; /* by rank */
    int *load; /* by card */
    int peak;
};

/* Gives each rank one card of its choice, which is not empty. No rank or chain of ranks could move
 * to even the loads further: so the peak is the least possible, and the most cards are in use.
 * Among ranks with the same choice, each gets one that it `prefers` (may be NULL) where possible.
 */
struct fp_matching fp_match(struct fp_arena *arena, const struct fp_choice *choices,
                            const struct fp_choice *prefers, int ranks, int cards);

#endif
