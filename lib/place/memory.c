#include "place/memory.h"

#include "place/masks.h"

struct nodes {
    struct fp_idset own;    /* the homes of a rank's cores, and the HBM or the like beside them */
    struct fp_idset usable; /* those of them that have memory, or stand-ins for those without */
    struct fp_idset fast;
};

static bool holds_heap(const struct fp_memory *memory)
{
    return memory->kind == FP_MEMORY_PLAIN || memory->kind == FP_MEMORY_FAST;
}

/* For a CPU with no memory of its own: that of its package, or else all. */
static void add_stand_ins(const struct fp_layout *layout, int package, struct fp_idset *set)
{
    for (int anywhere = 0, found = 0; anywhere < 2 && !found; anywhere++) {
        for (size_t i = 0; i < layout->memory_count; i++) {
            const struct fp_memory *memory = &layout->memories[i];
            if (!holds_heap(memory) ||
                !(anywhere ||
                  (memory->near.count && layout->cpus[memory->near.first].package == package)))
                continue;
            fp_idset_add(set, memory->id);
            found++;
        }
    }
}

static void add_nodes_of(const struct fp_layout *layout, const struct fp_idset *homes, int position,
                         struct nodes *nodes)
{
    const struct fp_cpu *cpu = &layout->cpus[position];
    bool has_memory = false;
    for (size_t i = 0; i < layout->memory_count; i++) {
        const struct fp_memory *memory = &layout->memories[i];
        bool beside = fp_span_has(memory->near, position) && holds_heap(memory) &&
                      !fp_idset_has(homes, memory->id);
        if (memory->id != cpu->numa && !beside)
            continue;
        fp_idset_add(&nodes->own, memory->id);
        if (memory->kind != FP_MEMORY_EMPTY) {
            fp_idset_add(&nodes->usable, memory->id);
            has_memory = true;
        }
        if (memory->kind == FP_MEMORY_FAST)
            fp_idset_add(&nodes->fast, memory->id);
    }
    if (!has_memory)
        add_stand_ins(layout, cpu->package, &nodes->usable);
    if (cpu->numa < 0)
        add_stand_ins(layout, cpu->package, &nodes->own);
}

/* Returns NULL for an empty set. */
static const char *text_of(struct fp_arena *arena, const struct fp_idset *set)
{
    int *ids = NULL, count = 0;
    for (int id = fp_idset_next(set, -1); id >= 0; id = fp_idset_next(set, id))
        *FP_APPEND(arena, ids, count) = id;
    return count ? fp_list_text(arena, ids, count) : NULL;
}

/* Memory beside a CPU hangs at or above its home, so CPUs with one home have the same nodes. */
static bool same_home(const struct fp_cpu *one, const struct fp_cpu *other)
{
    return one->numa == other->numa && one->package == other->package;
}

static bool all_at_home(const struct fp_layout *layout, struct fp_cpu_list cpu_list, int position)
{
    for (int i = 0; i < cpu_list.count; i++)
        if (!same_home(&layout->cpus[cpu_list.at[i]], &layout->cpus[position]))
            return false;
    return true;
}

static void settle_rank(struct fp_arena *arena, const struct fp_layout *layout,
                        const struct fp_idset *homes, struct fp_cpu_list cpu_list,
                        enum fp_mem_mode policy, struct fp_rank *rank)
{
    struct nodes nodes = {0};
    for (int i = 0; i < cpu_list.count; i++)
        if (!i || !same_home(&layout->cpus[cpu_list.at[i]], &layout->cpus[cpu_list.at[i - 1]]))
            add_nodes_of(layout, homes, cpu_list.at[i], &nodes);
    rank->numa = text_of(arena, &nodes.own);
    if (!rank->numa)
        rank->numa = "0"; /* a kernel without NUMA */
    if (policy == FP_MEM_PREFER)
        rank->memory = text_of(arena, &nodes.fast);
    if (policy != FP_MEM_OFF && !rank->memory)
        rank->memory = text_of(arena, &nodes.usable);
}

void fp_give_memory(const struct fp_layout *layout, const struct fp_cpu_list *cpu_lists,
                    enum fp_mem_mode policy, struct fp_plan *plan)
{
    struct fp_idset homes = {0};
    for (size_t i = 0; i < layout->cpu_count; i++)
        fp_idset_add(&homes, layout->cpus[i].numa);
    for (size_t i = 0; i < plan->rank_count; i++) {
        struct fp_rank *rank = &plan->ranks[i];
        int first = cpu_lists[i].at[0];
        if (i && all_at_home(layout, cpu_lists[i], first) &&
            all_at_home(layout, cpu_lists[i - 1], first)) {
            rank->numa = rank[-1].numa;
            rank->memory = rank[-1].memory;
        } else {
            settle_rank(plan->arena, layout, &homes, cpu_lists[i], policy, rank);
        }
    }
}
