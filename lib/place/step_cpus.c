/* No one source always gives a step's CPUs. The cpuset may be wider than the step; Slurm's masks
 * may be narrower; and its abstract ids stand for cores or for threads, depending on slurm.conf. */
#include "place/step_cpus.h"

#include "place/masks.h"

#include <string.h>

static bool is_subset(const struct fp_idset *inner, const struct fp_idset *outer)
{
    for (size_t i = 0; i < FP_COUNT(inner->words); i++)
        if (inner->words[i] & ~outer->words[i])
            return false;
    return true;
}

static bool is_same(const struct fp_idset *one, const struct fp_idset *other)
{
    return memcmp(one, other, sizeof *one) == 0;
}

static void intersect(struct fp_idset *set, const struct fp_idset *with)
{
    for (size_t i = 0; i < FP_COUNT(set->words); i++)
        set->words[i] &= with->words[i];
}

struct census {
    int cpus, cores, most_threads;
};

static struct census count(const struct fp_layout *layout, const struct fp_idset *set)
{
    struct census census = {0};
    int core = -1, threads = 0;
    for (size_t i = 0; i < layout->cpu_count; i++) {
        if (!fp_idset_has(set, layout->cpus[i].id))
            continue;
        threads = layout->cpus[i].core == core ? threads + 1 : 1;
        core = layout->cpus[i].core;
        census.cpus++;
        census.cores += threads == 1;
        if (threads > census.most_threads)
            census.most_threads = threads;
    }
    return census;
}

/* A `limit` of 0 keeps every thread. */
static void limit_threads(const struct fp_layout *layout, struct fp_idset *set, int limit)
{
    int core = -1, threads = 0;
    for (size_t i = 0; limit && i < layout->cpu_count; i++) {
        if (!fp_idset_has(set, layout->cpus[i].id))
            continue;
        threads = layout->cpus[i].core == core ? threads + 1 : 1;
        core = layout->cpus[i].core;
        if (threads > limit)
            fp_idset_remove(set, layout->cpus[i].id);
    }
}

/* Empty unless the caller's own mask is among them, which shows that they are in force. */
static struct fp_idset union_of_masks(struct fp_arena *arena, const struct fp_facts *facts)
{
    struct fp_strings masks = fp_slurm_masks(arena, &facts->job.env);
    struct fp_idset all = {0}, mask;
    bool in_force = false;
    for (size_t i = 0; i < masks.count; i++) {
        if (i && strcmp(masks.items[i], masks.items[i - 1]) == 0)
            continue;
        if (fp_idset_parse(&mask, masks.items[i], NULL) < 0)
            return (struct fp_idset){0};
        intersect(&mask, &facts->layout.cpuset);
        in_force = in_force || is_same(&mask, &facts->layout.affinity);
        for (size_t word = 0; word < FP_COUNT(all.words); word++)
            all.words[word] |= mask.words[word];
    }
    return in_force ? all : (struct fp_idset){0};
}

/* Reads abstract ids as cores or as threads. Empty if that reading contradicts the other facts. */
static struct fp_idset reading(const struct fp_layout *layout, const struct fp_idset *ids,
                               bool as_cores, const struct fp_idset *masks)
{
    struct fp_idset cpus = {0};
    for (size_t i = 0; i < layout->cpu_count; i++)
        if (fp_idset_has(ids, as_cores ? layout->cpus[i].core : (int)i))
            fp_idset_add(&cpus, layout->cpus[i].id);
    intersect(&cpus, &layout->cpuset);
    struct census census = count(layout, &cpus);
    bool complete = (as_cores ? census.cores : census.cpus) == fp_idset_count(ids);
    return complete && is_subset(masks, &cpus) ? cpus : (struct fp_idset){0};
}

static struct fp_idset allocated_cpus(const struct fp_facts *facts, const struct fp_idset *masks)
{
    const struct fp_layout *layout = &facts->layout;
    struct fp_idset ids = {0};
    if (!facts->job.cpus.step_cores || fp_idset_parse(&ids, facts->job.cpus.step_cores, NULL) < 0)
        return ids;
    struct fp_idset cores = reading(layout, &ids, true, masks);
    if (facts->job.cpus.cpu_count > fp_idset_count(&ids) || is_same(&cores, &layout->cpuset)) {
        /* Half of an SMT node's threads, in a cpuset of the whole node, look like all its cores. */
        bool doubtful = facts->job.cpus.cpu_count <= fp_idset_count(&ids) &&
                        count(layout, masks).most_threads > 1 &&
                        count(layout, masks).cores < fp_idset_count(&ids);
        if (!doubtful)
            return cores;
    }
    struct fp_idset threads = reading(layout, &ids, false, masks);
    if (!fp_idset_count(&cores) || is_same(&threads, &layout->cpuset))
        return threads;
    struct census in_masks = count(layout, masks);
    if (!fp_idset_count(&threads) || (in_masks.cpus > 1 && in_masks.most_threads == 1))
        return cores;
    intersect(&cores, &threads);
    return cores;
}

/* Without masks or ids, the caller's CPUs are the step's only if Slurm says that it has as many. */
static bool cpuset_is_the_steps(const struct fp_facts *facts)
{
    const struct fp_layout *layout = &facts->layout;
    long long granted = facts->job.cpus.cpu_count;
    if (!granted)
        granted = fp_env_number(&facts->job.env, "SLURM_CPUS_ON_NODE", FP_RANKS_MAX, 0);
    struct census census = count(layout, &layout->cpuset);
    bool fenced = (size_t)census.cpus < layout->cpu_count;
    return is_same(&layout->affinity, &layout->cpuset) &&
           granted >= (fenced ? census.cores : census.cpus);
}

/* Where nothing holds the launcher to the job's CPUs, they do not show. */
static struct fp_idset launchers_cpus(const struct fp_facts *facts)
{
    const struct fp_launch *launch = &facts->job.launch;
    bool are_the_jobs = count(&facts->layout, &launch->cpus).cores <= launch->granted_cpus;
    return are_the_jobs ? launch->cpus : (struct fp_idset){0};
}

struct fp_idset fp_step_cpus(struct fp_arena *arena, const struct fp_facts *facts,
                             const struct fp_intent *intent)
{
    const struct fp_layout *layout = &facts->layout;
    struct fp_idset cpus = layout->affinity;
    if (facts->job.kind == FP_STEP_RANKS) {
        cpus = launchers_cpus(facts);
    } else if (intent->is_task && facts->job.in_slurm) {
        struct fp_idset masks = union_of_masks(arena, facts);
        struct census in_masks = count(layout, &masks);
        cpus = allocated_cpus(facts, &masks);
        if (!fp_idset_count(&cpus) && !in_masks.cpus && cpuset_is_the_steps(facts))
            cpus = layout->cpuset;
        struct census allocated = count(layout, &cpus);
        /* Only the masks show which sibling threads Slurm holds back. */
        if (in_masks.cores >= allocated.cores)
            cpus = masks;
        else if (in_masks.cpus)
            limit_threads(layout, &cpus, in_masks.most_threads);
        else if (facts->job.cpus.cpu_count > 0)
            limit_threads(layout, &cpus, (facts->job.cpus.cpu_count - 1) / allocated.cores + 1);
        if (in_masks.cpus)
            return cpus;
    }
    limit_threads(layout, &cpus, intent->threads_per_core);
    return cpus;
}
