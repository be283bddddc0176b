#include "place/narrowing.h"

#include "place/masks.h"

/* The most CPUs that Slurm has left to any one task. */
static int widest_mask(const struct fp_facts *facts, const struct fp_strings *masks)
{
    int most = fp_idset_count(&facts->layout.affinity);
    for (size_t i = 0; i < masks->count; i++) {
        struct fp_idset mask;
        if (fp_idset_parse(&mask, masks->items[i], NULL) == 0 && fp_idset_count(&mask) > most)
            most = fp_idset_count(&mask);
    }
    return most;
}

const char *fp_avoid_narrowing(struct fp_arena *arena, const struct fp_facts *facts,
                               const struct fp_intent *intent, struct fp_seat usable,
                               struct fp_wish *wish)
{
    const struct fp_layout *layout = &facts->layout;
    struct fp_strings masks = fp_slurm_masks(arena, &facts->job.env);
    int had = widest_mask(facts, &masks);
    if (wish->threads >= had)
        return NULL;
    if (!intent->is_one_world)
        return "the tasks are not one MPI job, and Slurm gives each more CPUs than its -c";

    /* Where nothing holds a step to its CPUs, the kernel spreads all steps over the node. */
    bool is_unconfined = intent->is_task && !masks.count;
    if (is_unconfined && usable.count < fp_seat_of(arena, layout, &layout->affinity, false).count &&
        !intent->threads_per_core)
        return "Slurm lets the tasks run on more CPUs than the step's";
    if (is_unconfined || intent->takes_all_cpus || intent->openmp_threads > wish->threads) {
        int share = fp_seat_cores(layout, usable) / wish->ranks;
        /* More than -c is theirs only if the step has CPUs to spare. */
        if (usable.count > wish->threads * wish->ranks)
            wish->threads = 0;
        if (intent->takes_all_cpus || wish->least_cores > share)
            wish->least_cores = share;
        if (!wish->threads)
            wish->mode = FP_BIND_AUTO;
    }
    return NULL;
}
