#include "place/distribute.h"

#include "place/assign.h"
#include "place/masks.h"

#include <stdlib.h>

struct distribution {
    struct fp_arena *arena;
    const struct fp_layout *layout;
    const struct fp_bind_request *request;
    struct fp_idset beside_gpu; /* positions */
};

struct fp_cpu_list fp_cpu_list_of(struct fp_arena *arena, const struct fp_layout *layout,
                                  const struct fp_idset *set, bool with_reserved)
{
    struct fp_cpu_list cpu_list = {
        fp_alloc(arena, (size_t)fp_idset_count(set), sizeof *cpu_list.at), 0};
    for (size_t i = 0; i < layout->cpu_count; i++)
        if (fp_idset_has(set, layout->cpus[i].id) && (with_reserved || !layout->cpus[i].reserved))
            cpu_list.at[cpu_list.count++] = (int)i;
    return cpu_list;
}

/* By the kernel's number, a CPU's place in the layout plus one; 0 for one that is not there. */
const int *fp_cpu_places(struct fp_arena *arena, const struct fp_layout *layout)
{
    int *places = fp_alloc(arena, FP_ID_LIMIT, sizeof *places);
    for (size_t i = 0; i < layout->cpu_count; i++)
        places[layout->cpus[i].id] = (int)i + 1;
    return places;
}

struct fp_cpu_list fp_cpu_list_at(struct fp_arena *arena, const int *places,
                                  const struct fp_idset *set)
{
    struct fp_idset in_order = {0};
    size_t count = 0;
    for (int id = -1; (id = fp_idset_next(set, id)) >= 0; count++)
        fp_idset_add(&in_order, places[id] - 1);
    struct fp_cpu_list cpu_list = {fp_alloc(arena, count, sizeof *cpu_list.at), 0};
    for (int place = -1; (place = fp_idset_next(&in_order, place)) >= 0;)
        cpu_list.at[cpu_list.count++] = place;
    return cpu_list;
}

/* The threads of the core that starts at index `first` of the list. */
static int core_width(const struct fp_layout *layout, struct fp_cpu_list cpu_list, int first)
{
    int end = first + 1;
    while (end < cpu_list.count &&
           layout->cpus[cpu_list.at[end]].core == layout->cpus[cpu_list.at[first]].core)
        end++;
    return end - first;
}

int fp_cpu_list_cores(const struct fp_layout *layout, struct fp_cpu_list cpu_list)
{
    int cores = 0;
    for (int i = 0; i < cpu_list.count; i += core_width(layout, cpu_list, i))
        cores++;
    return cores;
}

static int ascending(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int *fp_cpu_list_ids(struct fp_arena *arena, const struct fp_layout *layout,
                     struct fp_cpu_list cpu_list)
{
    int *ids = fp_alloc(arena, (size_t)cpu_list.count, sizeof *ids);
    for (int i = 0; i < cpu_list.count; i++)
        ids[i] = layout->cpus[cpu_list.at[i]].id;
    if (cpu_list.count > 1)
        qsort(ids, (size_t)cpu_list.count, sizeof *ids, ascending);
    return ids;
}

static int common_divisor(int a, int b)
{
    while (b) {
        int remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

/* The largest number that divides every core's threads. */
static int common_width(const struct fp_layout *layout, struct fp_cpu_list cpu_list)
{
    int common = core_width(layout, cpu_list, 0);
    for (int i = common, width; i < cpu_list.count; i += width) {
        width = core_width(layout, cpu_list, i);
        common = common_divisor(width, common);
    }
    return common;
}

/* Cuts the cores into units of `grain` threads, or leaves them whole if that is 0. */
static struct fp_unit *make_units(const struct distribution *distribution, struct fp_cpu_list pool,
                                  int grain, int count)
{
    struct fp_unit *units = fp_alloc(distribution->arena, (size_t)count, sizeof *units),
                   *unit = units;
    for (int i = 0, width; i < pool.count; i += width) {
        width = core_width(distribution->layout, pool, i);
        const struct fp_cpu *cpu = &distribution->layout->cpus[pool.at[i]];
        int size = grain ? grain : width;
        for (int sibling = 0; sibling * size < width; sibling++)
            *unit++ = (struct fp_unit){
                .package = cpu->package,
                .numa = cpu->numa,
                .l3 = cpu->l3,
                .sibling = sibling,
                .slow = cpu->slow,
                .beside_gpu = fp_idset_has(&distribution->beside_gpu, pool.at[i]),
                .first = i + sibling * size,
                .count = size,
            };
    }
    return units;
}

/* How to cut a pool: into `count` units of `grain` threads, of which a rank takes `size`. */
struct cut {
    int grain, count, size;
    int threads; /* the most that a rank keeps of them, or 0 for all */
};

/* Ranks share no core while there are enough, even if that leaves a sibling thread idle. */
static struct cut cut_by_threads(const struct fp_layout *layout, struct fp_cpu_list pool, int ranks,
                                 int threads)
{
    int cores = fp_cpu_list_cores(layout, pool), width = common_width(layout, pool);
    int whole = (threads - 1) / width + 1;
    if (width * cores == pool.count && ranks * whole <= cores)
        return (struct cut){0, cores, whole, threads};
    int grain = common_divisor(threads, width);
    return (struct cut){grain, pool.count / grain, threads / grain, threads};
}

/* Returns a size of 0 where only the domains can tell it. The ranks are known to fit. */
static struct cut choose_cut(const struct distribution *distribution, struct fp_cpu_list pool,
                             int ranks)
{
    const struct fp_bind_request *request = distribution->request;
    int cores = fp_cpu_list_cores(distribution->layout, pool);
    if (request->cores)
        return (struct cut){0, cores, request->cores, 0};
    if (request->threads)
        return cut_by_threads(distribution->layout, pool, ranks, request->threads);
    if (ranks > cores) {
        int width = common_width(distribution->layout, pool), threads = pool.count / ranks;
        while (width % threads)
            threads--;
        return cut_by_threads(distribution->layout, pool, ranks, threads);
    }
    int size = request->mode == FP_BIND_PPR ? cores / ranks : request->mode == FP_BIND_PACK;
    return (struct cut){0, cores, size, 0};
}

/* Cuts `ranks` lists from `pool`, and keeps the first `wanted`. */
static void distribute_pool(const struct distribution *distribution, struct fp_cpu_list pool,
                            int ranks, int wanted, struct fp_cpu_list *cpu_lists)
{
    const struct fp_bind_request *request = distribution->request;
    struct cut cut = choose_cut(distribution, pool, ranks);
    const struct fp_unit *units = make_units(distribution, pool, cut.grain, cut.count);
    if (!cut.size)
        cut.size = fp_largest_rank_size(distribution->arena, units, cut.count, ranks);
    if (!request->cores && !cut.threads && request->least_cores > cut.size &&
        request->least_cores <= cut.count / ranks)
        cut.size = request->least_cores;
    const int *owner = fp_assign_units(distribution->arena, units, cut.count, ranks, cut.size,
                                       request->mode == FP_BIND_PACK);

    for (int i = 0; i < cut.count; i++)
        if (owner[i] >= 0 && owner[i] < wanted)
            cpu_lists[owner[i]].count += units[i].count;
    int *positions = fp_alloc(distribution->arena, (size_t)pool.count, sizeof *positions);
    for (int rank = 0; rank < wanted; rank++) {
        cpu_lists[rank].at = positions;
        positions += cpu_lists[rank].count;
        cpu_lists[rank].count = 0;
    }
    for (int i = 0; i < cut.count; i++) {
        if (owner[i] < 0 || owner[i] >= wanted)
            continue;
        struct fp_cpu_list *cpu_list = &cpu_lists[owner[i]];
        for (int j = 0; j < units[i].count && (!cut.threads || cpu_list->count < cut.threads); j++)
            cpu_list->at[cpu_list->count++] = pool.at[units[i].first + j];
    }
}

static const char *plural(long long count)
{
    return count == 1 ? "" : "s";
}

/* Returns NULL if the ranks fit, and else the end of a sentence about the pool. */
static const char *shortfall(const struct distribution *distribution, struct fp_cpu_list pool,
                             int ranks)
{
    const struct fp_bind_request *request = distribution->request;
    const char *unit = request->cores ? "core" : "CPU";
    int has = request->cores ? fp_cpu_list_cores(distribution->layout, pool) : pool.count;
    int size = request->cores ? request->cores : request->threads ? request->threads : 1;
    long long needs = (long long)ranks * size;
    if (needs <= has)
        return NULL;
    return fp_format(distribution->arena, "has %d %s%s, %lld too few for %d rank%s of %d %s%s", has,
                     unit, plural(has), needs - has, ranks, plural(ranks), size, unit,
                     plural(size));
}

static int object_of(const struct fp_cpu *cpu, enum fp_level level)
{
    switch (level) {
    case FP_LEVEL_PACKAGE:
        return cpu->package;
    case FP_LEVEL_NUMA:
        return cpu->numa;
    case FP_LEVEL_L3:
        return cpu->l3 >= 0 ? cpu->l3 : FP_ID_LIMIT + 1 + cpu->numa;
    case FP_LEVEL_CORE:
        return cpu->core;
    case FP_LEVEL_NODE:
        break;
    }
    return 0;
}

/* Splits `usable` into the objects of one level. Only a domain can be in several runs. */
static struct fp_cpu_list *split(struct fp_arena *arena, const struct fp_layout *layout,
                                 struct fp_cpu_list usable, enum fp_level level, int *count)
{
    struct fp_cpu_list *objects = NULL;
    *count = 0;
    for (int i = 0; i < usable.count; i++) {
        int name = object_of(&layout->cpus[usable.at[i]], level);
        int oldest = level == FP_LEVEL_NUMA || !*count ? 0 : *count - 1;
        struct fp_cpu_list *object = NULL;
        for (int j = *count - 1; j >= oldest && !object; j--)
            if (object_of(&layout->cpus[objects[j].at[0]], level) == name)
                object = &objects[j];
        if (!object)
            object = FP_APPEND(arena, objects, *count);
        *FP_APPEND(arena, object->at, object->count) = usable.at[i];
    }
    return objects;
}

long long fp_map_capacity(struct fp_arena *arena, const struct fp_layout *layout,
                          struct fp_cpu_list usable, struct fp_map map)
{
    int count;
    split(arena, layout, usable, map.level, &count);
    return (long long)count * map.ranks;
}

static const char *const level_words[] = {"node", "package", "NUMA node", "L3 cache", "core"};

static const char *describe_object(const struct distribution *distribution,
                                   struct fp_cpu_list object)
{
    enum fp_level level = distribution->request->map.level;
    const struct fp_cpu *cpu = &distribution->layout->cpus[object.at[0]];
    const char *cpus = fp_list_text(
        distribution->arena, fp_cpu_list_ids(distribution->arena, distribution->layout, object),
        object.count);
    if (level == FP_LEVEL_L3 && cpu->l3 < 0)
        level = FP_LEVEL_NUMA;
    if (level == FP_LEVEL_NODE || object_of(cpu, level) < 0)
        return fp_format(distribution->arena, "the %s (CPUs %.80s)", level_words[level], cpus);
    return fp_format(distribution->arena, "%s %d (CPU%s %.80s)", level_words[level],
                     object_of(cpu, level), plural(object.count), cpus);
}

/* As in Open MPI, each object gets its full number of ranks before the next gets any. */
static int distribute_by_map(const struct distribution *distribution, struct fp_cpu_list usable,
                             struct fp_cpu_list *cpu_lists, struct fp_error *err)
{
    struct fp_map map = distribution->request->map;
    int count, ranks = distribution->request->ranks;
    const struct fp_cpu_list *object =
        split(distribution->arena, distribution->layout, usable, map.level, &count);
    long long capacity = (long long)count * map.ranks;
    if (ranks > capacity)
        return fp_fail(err, 0, "%d %s%s at %d each can hold %lld rank%s, %lld too few for %d",
                       count, level_words[map.level], plural(count), map.ranks, capacity,
                       plural(capacity), ranks - capacity, ranks);
    for (int placed = 0; placed < ranks; placed += map.ranks, object++) {
        const char *fault = shortfall(distribution, *object, map.ranks);
        if (fault)
            return fp_fail(err, 0, "%s %s", describe_object(distribution, *object), fault);
        int wanted = ranks - placed < map.ranks ? ranks - placed : map.ranks;
        distribute_pool(distribution, *object, map.ranks, wanted, cpu_lists + placed);
    }
    return 0;
}

struct turn {
    int round, index;
};

static int by_turn(const void *a, const void *b)
{
    const struct turn *one = a, *other = b;
    return one->round != other->round ? one->round - other->round : one->index - other->index;
}

/* Renumbers the ranks so that they take turns on the packages. */
static struct fp_cpu_list *deal_cyclically(const struct distribution *distribution,
                                           const struct fp_cpu_list *cpu_lists)
{
    const struct fp_cpu *cpus = distribution->layout->cpus;
    size_t ranks = (size_t)distribution->request->ranks;
    struct turn *turns = fp_alloc(distribution->arena, ranks, sizeof *turns);
    for (size_t i = 1; i < ranks; i++) {
        bool same = cpus[cpu_lists[i].at[0]].package == cpus[cpu_lists[i - 1].at[0]].package;
        turns[i] = (struct turn){same ? turns[i - 1].round + 1 : 0, (int)i};
    }
    qsort(turns, ranks, sizeof *turns, by_turn);
    struct fp_cpu_list *dealt = fp_alloc(distribution->arena, ranks, sizeof *dealt);
    for (size_t i = 0; i < ranks; i++)
        dealt[i] = cpu_lists[turns[i].index];
    return dealt;
}

static void find_gpus(struct distribution *distribution)
{
    for (size_t i = 0; i < distribution->layout->card_count; i++) {
        const struct fp_card *card = &distribution->layout->cards[i];
        for (int at = card->near.first; card->kind != FP_CARD_NIC && fp_span_has(card->near, at);)
            fp_idset_add(&distribution->beside_gpu, at++);
    }
}

struct fp_cpu_list *fp_distribute_ranks(struct fp_arena *arena, const struct fp_layout *layout,
                                        struct fp_cpu_list usable,
                                        const struct fp_bind_request *request, struct fp_error *err)
{
    struct fp_bind_request settled = *request;
    if (request->mode == FP_BIND_PPR && request->map.cores)
        settled.cores = request->map.cores;
    struct distribution distribution = {.arena = arena, .layout = layout, .request = &settled};
    if (request->near_gpus)
        find_gpus(&distribution);
    struct fp_cpu_list *cpu_lists = fp_alloc(arena, (size_t)request->ranks, sizeof *cpu_lists);
    if (request->mode == FP_BIND_PPR) {
        if (distribute_by_map(&distribution, usable, cpu_lists, err) < 0)
            return NULL;
    } else {
        const char *fault = shortfall(&distribution, usable, request->ranks);
        if (fault) {
            fp_fail(err, 0, "the usable part of the node %s", fault);
            return NULL;
        }
        distribute_pool(&distribution, usable, request->ranks, request->ranks, cpu_lists);
    }
    return request->cyclic ? deal_cyclically(&distribution, cpu_lists) : cpu_lists;
}
