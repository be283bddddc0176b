#include "facts/running.h"

#include "base/text.h"

#define BYTES_MAX (1LL << 55)
#define SHARES_MAX 64

static const struct fp_field loaded_fields[] = {
    FP_FIELD(fp_loaded, name, NAME),
    FP_FIELD(fp_loaded, path, NAME),
    FP_FIELD(fp_loaded, version, STRING),
    FP_FIELD(fp_loaded, size, LONG),
    {0},
};

static const struct fp_field set_fields[] = {
    FP_ENUM_FIELD(fp_loaded_set, mpi, fp_mpi_names),
    FP_FIELD(fp_loaded_set, speaks_pmi, BOOL),
    FP_ARRAY_FIELD(fp_loaded_set, items, count, fp_loaded, loaded_fields),
    {0},
};

static const struct fp_field flow_fields[] = {
    FP_FIELD(fp_tcp_flow, address, STRING),
    FP_FIELD(fp_tcp_flow, bytes, LONG),
    FP_FIELD(fp_tcp_flow, per_second, LONG),
    {0},
};

static const struct fp_field share_fields[] = {
    FP_FIELD(fp_memory_share, numa, INT),
    FP_FIELD(fp_memory_share, bytes, LONG),
    {0},
};

static const char *const pmix_links[] = {"not-offered", "offered", "unused", "connected", NULL};

static const struct fp_field rank_fields[] = {
    FP_FIELD(fp_running_rank, pid, INT),
    FP_FIELD(fp_running_rank, number, INT),
    FP_FIELD(fp_running_rank, step, NAME),
    FP_FIELD(fp_running_rank, launch, NAME),
    FP_FIELD(fp_running_rank, program, NAME),
    FP_FIELD(fp_running_rank, task, UINT32),
    FP_FIELD(fp_running_rank, seconds, DOUBLE),
    FP_FIELD(fp_running_rank, cpus, NAME),
    FP_FIELD(fp_running_rank, threads, INT),
    FP_FIELD(fp_running_rank, busy_threads, INT),
    FP_ARRAY_FIELD(fp_running_rank, memory, memory_count, fp_memory_share, share_fields),
    FP_FIELD(fp_running_rank, interleaves, BOOL),
    FP_FIELD(fp_running_rank, libraries, INT),
    FP_FIELD(fp_running_rank, devices, STRINGS),
    FP_FIELD(fp_running_rank, settings, STRINGS),
    FP_ARRAY_FIELD(fp_running_rank, flows, flow_count, fp_tcp_flow, flow_fields),
    FP_FIELD(fp_running_rank, communicates, BOOL),
    FP_FIELD(fp_running_rank, by_mpirun, BOOL),
    FP_FIELD(fp_running_rank, pmi_offered, BOOL),
    FP_ENUM_FIELD(fp_running_rank, pmix, pmix_links),
    {0},
};

const struct fp_field fp_running_node_fields[] = {
    FP_STRUCT_FIELD(fp_running_node, node, fp_node_fields),
    FP_STRUCT_FIELD(fp_running_node, layout, fp_layout_fields),
    FP_FIELD(fp_running_node, granted_cpus, INT),
    FP_FIELD(fp_running_node, addresses, STRINGS),
    FP_FIELD(fp_running_node, tcp_fault, STRING),
    FP_ARRAY_FIELD(fp_running_node, sets, set_count, fp_loaded_set, set_fields),
    FP_ARRAY_FIELD(fp_running_node, ranks, rank_count, fp_running_rank, rank_fields),
    {0},
};

static bool is_size(long long bytes)
{
    return bytes >= 0 && bytes <= BYTES_MAX;
}

static bool rank_is_sound(const struct fp_running_rank *rank, size_t sets)
{
    bool sound = rank->libraries >= 0 && (size_t)rank->libraries < sets &&
                 rank->flow_count <= SHARES_MAX && rank->memory_count <= SHARES_MAX;
    for (size_t i = 0; i < rank->flow_count; i++)
        sound = sound && is_size(rank->flows[i].bytes) && is_size(rank->flows[i].per_second);
    for (size_t i = 0; i < rank->memory_count; i++)
        sound = sound && is_size(rank->memory[i].bytes);
    return sound;
}

bool fp_running_node_is_sound(const struct fp_running_node *node)
{
    for (size_t i = 0; i < node->rank_count; i++)
        if (!rank_is_sound(&node->ranks[i], node->set_count))
            return false;
    return node->layout.known ? fp_layout_is_sound(&node->layout) : !node->layout.cpu_count;
}

const struct fp_loaded *fp_loaded_find(const struct fp_loaded_set *set, const char *name)
{
    for (size_t i = 0; i < set->count; i++)
        if (fp_equal(set->items[i].name, name))
            return &set->items[i];
    return NULL;
}

const char *fp_running_rank_name(struct fp_arena *arena, const struct fp_running_rank *rank)
{
    return rank->number < 0 ? fp_format(arena, "process %d", rank->pid)
                            : fp_format(arena, "rank %d", rank->number);
}

const char *fp_running_fabric(struct fp_arena *arena, const struct fp_node *node)
{
    struct fp_strings cards = {0};
    for (size_t i = 0; i < node->device_count; i++)
        if (node->devices[i].active && node->devices[i].fabric == node->fabric)
            fp_strings_add(arena, &cards, node->devices[i].name);
    const char *name = fp_fabric_names[node->fabric];
    return cards.count ? fp_format(arena, "%s (%s)", name, fp_join(arena, &cards, ", ")) : name;
}

const char *fp_bytes_text(struct fp_arena *arena, long long bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1000 && unit + 1 < FP_COUNT(units); unit++)
        amount /= 1024;
    return fp_format(arena, "%.*f %s", unit && amount < 10, amount, units[unit]);
}
