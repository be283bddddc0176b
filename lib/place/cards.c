#include "place/cards.h"

#include "place/match.h"

/* A CPU's nearest cards are all those inside the smallest object around it that holds any. */
static struct fp_choice *nearest_cards(struct fp_arena *arena, const struct fp_layout *layout,
                                       const struct fp_candidates *candidates,
                                       const struct fp_cpu_list *cpu_lists, int ranks)
{
    const struct fp_choice **by_cpu =
        fp_alloc(arena, layout->cpu_count, sizeof(struct fp_choice *));
    for (size_t i = 0; i <= layout->group_count; i++) {
        struct fp_span machine = {0, (int)layout->cpu_count};
        struct fp_span group = i < layout->group_count ? layout->groups[i] : machine;
        struct fp_choice *inside = NULL;
        for (int card = 0; card < candidates->count; card++) {
            if (!fp_span_covers(group, candidates->cards[card].near))
                continue;
            inside = inside ? inside : fp_alloc(arena, 1, sizeof *inside);
            fp_choice_add(inside, card);
        }
        for (int at = group.first; inside && fp_span_has(group, at); at++)
            if (!by_cpu[at])
                by_cpu[at] = inside;
    }
    struct fp_choice *choices = fp_alloc(arena, (size_t)ranks, sizeof *choices);
    for (int rank = 0; rank < ranks; rank++)
        for (int i = 0; i < cpu_lists[rank].count; i++)
            for (size_t word = 0; word < FP_COUNT(choices->words); word++)
                choices[rank].words[word] |= by_cpu[cpu_lists[rank].at[i]]->words[word];
    return choices;
}

/* A far GPU of one's own is faster than a share of a near one. */
static void move_to_idle_gpus(struct fp_matching *matching, int ranks, int gpus)
{
    for (int gpu = 0; gpu < gpus; gpu++) {
        if (matching->load[gpu])
            continue;
        int mover = 0;
        for (int rank = 1; rank < ranks; rank++)
            if (matching->load[matching->card[rank]] >= matching->load[matching->card[mover]])
                mover = rank;
        if (matching->load[matching->card[mover]] < 2)
            return;
        matching->load[matching->card[mover]]--;
        matching->card[mover] = gpu;
        matching->load[gpu] = 1;
    }
}

/* The rank with the fewest GPUs among those near `gpu`, or with `anywhere` among all; or -1. */
static int neediest(const struct fp_plan *plan, const struct fp_choice *choices, int gpu,
                    bool anywhere)
{
    int best = -1;
    for (int rank = 0; rank < (int)plan->rank_count; rank++)
        if ((anywhere || fp_choice_has(&choices[rank], gpu)) &&
            (best < 0 || plan->ranks[rank].gpus.count < plan->ranks[best].gpus.count))
            best = rank;
    return best;
}

/* Returns each rank's first GPU. GPUs that are left over become further ones. */
static const int *give_gpus(const struct fp_layout *layout, const struct fp_cpu_list *cpu_lists,
                            const struct fp_candidates *gpus, struct fp_plan *plan)
{
    int ranks = (int)plan->rank_count;
    const struct fp_choice *choices = nearest_cards(plan->arena, layout, gpus, cpu_lists, ranks);
    struct fp_matching matching = fp_match(plan->arena, choices, NULL, ranks, gpus->count);
    if (gpus->granted)
        move_to_idle_gpus(&matching, ranks, gpus->count);
    for (int rank = 0; rank < ranks; rank++)
        fp_strings_add(plan->arena, &plan->ranks[rank].gpus, gpus->cards[matching.card[rank]].pci);
    for (int gpu = 0; gpu < gpus->count; gpu++) {
        if (matching.load[gpu])
            continue;
        int rank = neediest(plan, choices, gpu, false);
        if (rank < 0 && gpus->granted)
            rank = neediest(plan, choices, gpu, true);
        if (rank >= 0)
            fp_strings_add(plan->arena, &plan->ranks[rank].gpus, gpus->cards[gpu].pci);
    }
    return matching.card;
}

/* Shared PCI bridges count most, and then lying at the same CPUs. */
static int closeness(const struct fp_card *one, const struct fp_card *other)
{
    int shared = 0;
    for (size_t i = 0; one->bridges[i] && one->bridges[i] == other->bridges[i]; i++)
        shared += one->bridges[i] == '/';
    return 2 * shared +
           (fp_span_covers(one->near, other->near) || fp_span_covers(other->near, one->near));
}

static struct fp_choice closest_to(const struct fp_card *gpu, const struct fp_candidates *nics,
                                   const struct fp_choice *among)
{
    struct fp_choice closest = {0};
    int best = 0;
    for (int nic = 0; nic < nics->count; nic++) {
        int score = fp_choice_has(among, nic) ? closeness(gpu, &nics->cards[nic]) : -1;
        if (score > best) {
            best = score;
            closest = (struct fp_choice){0};
        }
        if (score == best)
            fp_choice_add(&closest, nic);
    }
    return closest;
}

void fp_give_cards(const struct fp_layout *layout, const struct fp_cpu_list *cpu_lists,
                   const struct fp_candidates *nics, const struct fp_candidates *gpus,
                   struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    int ranks = (int)plan->rank_count;
    const int *gpu_of = gpus->count ? give_gpus(layout, cpu_lists, gpus, plan) : NULL;
    if (!nics->count)
        return;
    const struct fp_choice *choices = nearest_cards(arena, layout, nics, cpu_lists, ranks);
    struct fp_choice *paired = gpu_of ? fp_alloc(arena, (size_t)ranks, sizeof *paired) : NULL;
    for (int rank = 0; paired && rank < ranks; rank++)
        paired[rank] = closest_to(&gpus->cards[gpu_of[rank]], nics, &choices[rank]);
    struct fp_matching matching = fp_match(arena, choices, paired, ranks, nics->count);
    if (paired) {
        /* Every rank gets a NIC beside its GPU, if that loads no NIC more. */
        struct fp_matching strict = fp_match(arena, paired, NULL, ranks, nics->count);
        if (strict.peak <= matching.peak)
            matching = strict;
    }
    for (int rank = 0; rank < ranks; rank++)
        plan->ranks[rank].nic = nics->cards[matching.card[rank]].pci;
}
