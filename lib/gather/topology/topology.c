/* Where a step's layout comes from, and whether it needs one. */
#include "gather/topology/topology.h"
#include "gather/topology/cache.h"
#include "gather/topology/discover.h"
#include "place/intent.h"

#include <sched.h>
#include <string.h>

static void read_affinity(struct fp_idset *cpus)
{
    if (sched_getaffinity(0, sizeof cpus->words, (cpu_set_t *)cpus->words) < 0)
        *cpus = (struct fp_idset){0};
}

/* The kernel cuts a request for every CPU down to the cpuset. That works for either version of
 * cgroups without knowing a path, and a wider mask moves no thread. */
static void read_own_cpus(struct fp_layout *layout)
{
    struct fp_idset all;
    memset(&all, 0xff, sizeof all);
    read_affinity(&layout->affinity);
    layout->cpuset = layout->affinity;
    if (!fp_idset_count(&layout->affinity) ||
        sched_setaffinity(0, sizeof all.words, (cpu_set_t *)all.words) < 0)
        return;
    read_affinity(&layout->cpuset);
    sched_setaffinity(0, sizeof all.words, (cpu_set_t *)layout->affinity.words);
}

static bool is_needed(struct fp_arena *arena, const struct fp_facts *facts)
{
    if (facts->options.show || !facts->job.can.act_in_launch)
        return true;
    if (!fp_job_is_ranks(&facts->job))
        return facts->job.nodes > 1; /* the rules ask whether it is uneven */
    struct fp_intent intent = fp_intent_of(arena, facts);
    if (intent.left_alone)
        return intent.follows_slurm;
    /* A map that cannot fit is reported with the object that is too small. */
    return facts->options.bind == FP_BIND_PPR ||
           facts->job.ranks <= fp_idset_count(&facts->layout.cpuset);
}

static int read_topology(struct fp_arena *arena, const struct fp_facts *facts, const char *xml,
                         struct fp_layout *layout, struct fp_error *err)
{
    xml = xml ? xml : facts->site.topology.xml;
    if (xml)
        return fp_discover_file(arena, xml, layout, err);
    if (facts->site.cache_dir && fp_cache_load(arena, facts->site.cache_dir, layout))
        return 0;
    /* nic=near needs no walk of the PCI tree: the node's facts give each NIC's NUMA node. */
    bool for_command = !facts->job.can.act_in_launch;
    bool cards = facts->options.gpu_near || facts->options.show ||
                 (for_command && facts->job.local_rank < 0);
    unsigned flags = (cards ? FP_DISCOVER_CARDS : 0) | (for_command ? FP_DISCOVER_APART : 0);
    return fp_discover_node(arena, flags, layout, err);
}

int fp_layout_read(struct fp_arena *arena, struct fp_facts *facts, const char *xml, bool thorough,
                   struct fp_error *err)
{
    struct fp_layout *layout = &facts->layout, found = {0};
    *layout = found;
    if (!xml) {
        read_own_cpus(layout);
        if (!thorough && !is_needed(arena, facts))
            return 0;
    }
    if (read_topology(arena, facts, xml, &found, err) < 0 ||
        fp_layout_correct(arena, &found, &facts->site.topology, err) < 0)
        return -1;
    found.imagined = xml != NULL;
    found.affinity = layout->affinity;
    for (size_t i = 0; found.imagined && i < found.cpu_count; i++)
        fp_idset_add(&found.affinity, found.cpus[i].id);
    found.cpuset = found.imagined ? found.affinity : layout->cpuset;
    *layout = found;
    return 0;
}
