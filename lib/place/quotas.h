/* How many ranks each NUMA domain gets. */
#ifndef FABPREP_PLACE_QUOTAS_H
#define FABPREP_PLACE_QUOTAS_H

#include "base/arena.h"

struct fp_share {
    int room;    /* the ranks that fit in the domain */
    int compact; /* how many of those can touch no more L3s than they must */
    int merit;   /* the higher wins where the rounding is a tie */
    int quota;   /* the result */
};

/* Splits `ranks`, which must fit, in proportion to room, filling the compact places first. */
void fp_share_out(struct fp_arena *arena, struct fp_share *shares, int count, int ranks);

#endif
