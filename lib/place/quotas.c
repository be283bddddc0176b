#include "place/quotas.h"

#include <stdbool.h>
#include <stdlib.h>

/* The fraction that a domain's share loses when it is rounded down. */
struct claim {
    long long remainder;
    int merit, index;
};

static int by_strength(const void *a, const void *b)
{
    const struct claim *one = a, *other = b;
    if (one->remainder != other->remainder)
        return one->remainder > other->remainder ? -1 : 1;
    return one->merit != other->merit ? other->merit - one->merit : one->index - other->index;
}

/* Equal claims that cannot all be met are met at even steps, so that every package gets some. */
static void round_up(struct fp_share *shares, struct claim *claims, int count, int ranks)
{
    qsort(claims, (size_t)count, sizeof *claims, by_strength);
    for (int first = 0, tied; ranks > 0; first += tied) {
        for (tied = 1; first + tied < count &&
                       claims[first + tied].remainder == claims[first].remainder &&
                       claims[first + tied].merit == claims[first].merit;)
            tied++;
        int met = tied < ranks ? tied : ranks;
        for (int i = 0; i < met; i++)
            shares[claims[first + i * tied / met].index].quota++;
        ranks -= met;
    }
}

void fp_share_out(struct fp_arena *arena, struct fp_share *shares, int count, int ranks)
{
    long long room = 0, compact = 0;
    for (int i = 0; i < count; i++) {
        room += shares[i].room;
        compact += shares[i].compact;
    }
    /* The compact places are a ceiling while they suffice, and a floor after that. A domain whose
     * share crosses that line is pinned to it, and the others share what is left. */
    bool ceiling = ranks <= compact, *pinned = fp_alloc(arena, (size_t)count, sizeof *pinned);
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < count; i++) {
            long long excess = (long long)shares[i].room * ranks - shares[i].compact * room;
            if (pinned[i] || (ceiling ? excess <= 0 : excess >= 0))
                continue;
            pinned[i] = changed = true;
            ranks -= shares[i].compact;
            room -= shares[i].room;
        }
    }

    struct claim *claims = fp_alloc(arena, (size_t)count, sizeof *claims);
    int left = ranks;
    for (int i = 0; i < count; i++) {
        claims[i] = (struct claim){0, shares[i].merit, i};
        shares[i].quota = pinned[i] ? shares[i].compact : 0;
        if (pinned[i] || !room)
            continue;
        shares[i].quota = (int)((long long)shares[i].room * ranks / room);
        claims[i].remainder = (long long)shares[i].room * ranks % room;
        left -= shares[i].quota;
    }
    if (left > 0)
        round_up(shares, claims, count, left);
}
