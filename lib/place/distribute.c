#include "place/distribute.h"

#include "place/assign.h"
#include "place/masks.h"

#include <stdlib.h>

struct seating {
    struct fp_arena *arena;
    const struct fp_layout *layout;
    const struct fp_wish *wish;
    struct fp_idset beside_gpu; /* positions */
};

struct fp_seat fp_seat_of(struct fp_arena *arena, const struct fp_layout *layout,
                          const struct fp_idset *set, bool with_reserved)
{
    struct fp_seat seat = {fp_alloc(arena, (size_t)fp_idset_count(set), sizeof *seat.at), 0};
    for (size_t i = 0; i < layout->cpu_count; i++)
        if (fp_idset_has(set, layout->cpus[i].id) && (with_reserved || !layout->cpus[i].reserved))
            seat.at[seat.count++] = (int)i;
    return seat;
}

/* The threads of the core that starts at index `first` of the seat. */
static int core_width(const struct fp_layout *layout, struct fp_seat seat, int first)
{
    int end = first + 1;
    while (end < seat.count && layout->cpus[seat.at[end]].core == layout->cpus[seat.at[first]].core)
        end++;
    return end - first;
}

int fp_seat_cores(const struct fp_layout *layout, struct fp_seat seat)
{
    int cores = 0;
    for (int i = 0; i < seat.count; i += core_width(layout, seat, i))
        cores++;
    return cores;
}

static int ascending(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int *fp_seat_ids(struct fp_arena *arena, const struct fp_layout *layout, struct fp_seat seat)
{
    int *ids = fp_alloc(arena, (size_t)seat.count, sizeof *ids);
    for (int i = 0; i < seat.count; i++)
        ids[i] = layout->cpus[seat.at[i]].id;
    if (seat.count > 1)
        qsort(ids, (size_t)seat.count, sizeof *ids, ascending);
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
static int common_width(const struct fp_layout *layout, struct fp_seat seat)
{
    int common = core_width(layout, seat, 0);
    for (int i = common, width; i < seat.count; i += width) {
        width = core_width(layout, seat, i);
        common = common_divisor(width, common);
    }
    return common;
}

/* Cuts the cores into units of `grain` threads, or leaves them whole if that is 0. */
static struct fp_unit *make_units(const struct seating *seating, struct fp_seat pool, int grain,
                                  int count)
{
    struct fp_unit *units = fp_alloc(seating->arena, (size_t)count, sizeof *units), *unit = units;
    for (int i = 0, width; i < pool.count; i += width) {
        width = core_width(seating->layout, pool, i);
        const struct fp_cpu *cpu = &seating->layout->cpus[pool.at[i]];
        int size = grain ? grain : width;
        for (int sibling = 0; sibling * size < width; sibling++)
            *unit++ = (struct fp_unit){
                .package = cpu->package,
                .numa = cpu->numa,
                .l3 = cpu->l3,
                .sibling = sibling,
                .slow = cpu->slow,
                .beside_gpu = fp_idset_has(&seating->beside_gpu, pool.at[i]),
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
static struct cut cut_by_threads(const struct fp_layout *layout, struct fp_seat pool, int ranks,
                                 int threads)
{
    int cores = fp_seat_cores(layout, pool), width = common_width(layout, pool);
    int whole = (threads - 1) / width + 1;
    if (width * cores == pool.count && ranks * whole <= cores)
        return (struct cut){0, cores, whole, threads};
    int grain = common_divisor(threads, width);
    return (struct cut){grain, pool.count / grain, threads / grain, threads};
}

/* Returns a size of 0 where only the domains can tell it. The ranks are known to fit. */
static struct cut choose_cut(const struct seating *seating, struct fp_seat pool, int ranks)
{
    const struct fp_wish *wish = seating->wish;
    int cores = fp_seat_cores(seating->layout, pool);
    if (wish->cores)
        return (struct cut){0, cores, wish->cores, 0};
    if (wish->threads)
        return cut_by_threads(seating->layout, pool, ranks, wish->threads);
    if (ranks > cores) {
        int width = common_width(seating->layout, pool), threads = pool.count / ranks;
        while (width % threads)
            threads--;
        return cut_by_threads(seating->layout, pool, ranks, threads);
    }
    int size = wish->mode == FP_BIND_PPR ? cores / ranks : wish->mode == FP_BIND_PACK;
    return (struct cut){0, cores, size, 0};
}

/* Cuts `ranks` seats from `pool`, and keeps the first `wanted`. */
static void seat_pool(const struct seating *seating, struct fp_seat pool, int ranks, int wanted,
                      struct fp_seat *seats)
{
    const struct fp_wish *wish = seating->wish;
    struct cut cut = choose_cut(seating, pool, ranks);
    const struct fp_unit *units = make_units(seating, pool, cut.grain, cut.count);
    if (!cut.size)
        cut.size = fp_carve_size(seating->arena, units, cut.count, ranks);
    if (!wish->cores && !cut.threads && wish->least_cores > cut.size &&
        wish->least_cores <= cut.count / ranks)
        cut.size = wish->least_cores;
    const int *owner =
        fp_carve(seating->arena, units, cut.count, ranks, cut.size, wish->mode == FP_BIND_PACK);

    for (int i = 0; i < cut.count; i++)
        if (owner[i] >= 0 && owner[i] < wanted)
            seats[owner[i]].count += units[i].count;
    int *positions = fp_alloc(seating->arena, (size_t)pool.count, sizeof *positions);
    for (int rank = 0; rank < wanted; rank++) {
        seats[rank].at = positions;
        positions += seats[rank].count;
        seats[rank].count = 0;
    }
    for (int i = 0; i < cut.count; i++) {
        if (owner[i] < 0 || owner[i] >= wanted)
            continue;
        struct fp_seat *seat = &seats[owner[i]];
        for (int j = 0; j < units[i].count && (!cut.threads || seat->count < cut.threads); j++)
            seat->at[seat->count++] = pool.at[units[i].first + j];
    }
}

static const char *plural(long long count)
{
    return count == 1 ? "" : "s";
}

/* Returns NULL if the ranks fit, and else the end of a sentence about the pool. */
static const char *shortfall(const struct seating *seating, struct fp_seat pool, int ranks)
{
    const struct fp_wish *wish = seating->wish;
    const char *unit = wish->cores ? "core" : "CPU";
    int has = wish->cores ? fp_seat_cores(seating->layout, pool) : pool.count;
    int size = wish->cores ? wish->cores : wish->threads ? wish->threads : 1;
    long long needs = (long long)ranks * size;
    if (needs <= has)
        return NULL;
    return fp_format(seating->arena, "has %d %s%s, %lld too few for %d rank%s of %d %s%s", has,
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
static struct fp_seat *split(struct fp_arena *arena, const struct fp_layout *layout,
                             struct fp_seat usable, enum fp_level level, int *count)
{
    struct fp_seat *objects = NULL;
    *count = 0;
    for (int i = 0; i < usable.count; i++) {
        int name = object_of(&layout->cpus[usable.at[i]], level);
        int oldest = level == FP_LEVEL_NUMA || !*count ? 0 : *count - 1;
        struct fp_seat *object = NULL;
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
                          struct fp_seat usable, struct fp_map map)
{
    int count;
    split(arena, layout, usable, map.level, &count);
    return (long long)count * map.ranks;
}

static const char *const level_words[] = {"node", "package", "NUMA node", "L3 cache", "core"};

static const char *describe_object(const struct seating *seating, struct fp_seat object)
{
    enum fp_level level = seating->wish->map.level;
    const struct fp_cpu *cpu = &seating->layout->cpus[object.at[0]];
    const char *cpus = fp_list_text(
        seating->arena, fp_seat_ids(seating->arena, seating->layout, object), object.count);
    if (level == FP_LEVEL_L3 && cpu->l3 < 0)
        level = FP_LEVEL_NUMA;
    if (level == FP_LEVEL_NODE || object_of(cpu, level) < 0)
        return fp_format(seating->arena, "the %s (CPUs %.80s)", level_words[level], cpus);
    return fp_format(seating->arena, "%s %d (CPU%s %.80s)", level_words[level],
                     object_of(cpu, level), plural(object.count), cpus);
}

/* As in Open MPI, each object gets its full number of ranks before the next gets any. */
static int seat_by_map(const struct seating *seating, struct fp_seat usable, struct fp_seat *seats,
                       struct fp_error *err)
{
    struct fp_map map = seating->wish->map;
    int count, ranks = seating->wish->ranks;
    const struct fp_seat *object =
        split(seating->arena, seating->layout, usable, map.level, &count);
    long long capacity = (long long)count * map.ranks;
    if (ranks > capacity)
        return fp_fail(err, 0, "%d %s%s at %d each can hold %lld rank%s, %lld too few for %d",
                       count, level_words[map.level], plural(count), map.ranks, capacity,
                       plural(capacity), ranks - capacity, ranks);
    for (int seated = 0; seated < ranks; seated += map.ranks, object++) {
        const char *fault = shortfall(seating, *object, map.ranks);
        if (fault)
            return fp_fail(err, 0, "%s %s", describe_object(seating, *object), fault);
        int wanted = ranks - seated < map.ranks ? ranks - seated : map.ranks;
        seat_pool(seating, *object, map.ranks, wanted, seats + seated);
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
static struct fp_seat *deal_cyclically(const struct seating *seating, const struct fp_seat *seats)
{
    const struct fp_cpu *cpus = seating->layout->cpus;
    size_t ranks = (size_t)seating->wish->ranks;
    struct turn *turns = fp_alloc(seating->arena, ranks, sizeof *turns);
    for (size_t i = 1; i < ranks; i++) {
        bool same = cpus[seats[i].at[0]].package == cpus[seats[i - 1].at[0]].package;
        turns[i] = (struct turn){same ? turns[i - 1].round + 1 : 0, (int)i};
    }
    qsort(turns, ranks, sizeof *turns, by_turn);
    struct fp_seat *dealt = fp_alloc(seating->arena, ranks, sizeof *dealt);
    for (size_t i = 0; i < ranks; i++)
        dealt[i] = seats[turns[i].index];
    return dealt;
}

static void find_gpus(struct seating *seating)
{
    for (size_t i = 0; i < seating->layout->card_count; i++) {
        const struct fp_card *card = &seating->layout->cards[i];
        for (int at = card->near.first; card->kind != FP_CARD_NIC && fp_span_has(card->near, at);)
            fp_idset_add(&seating->beside_gpu, at++);
    }
}

struct fp_seat *fp_seat_ranks(struct fp_arena *arena, const struct fp_layout *layout,
                              struct fp_seat usable, const struct fp_wish *wish,
                              struct fp_error *err)
{
    struct fp_wish settled = *wish;
    if (wish->mode == FP_BIND_PPR && wish->map.cores)
        settled.cores = wish->map.cores;
    struct seating seating = {.arena = arena, .layout = layout, .wish = &settled};
    if (wish->near_gpus)
        find_gpus(&seating);
    struct fp_seat *seats = fp_alloc(arena, (size_t)wish->ranks, sizeof *seats);
    if (wish->mode == FP_BIND_PPR) {
        if (seat_by_map(&seating, usable, seats, err) < 0)
            return NULL;
    } else {
        const char *fault = shortfall(&seating, usable, wish->ranks);
        if (fault) {
            fp_fail(err, 0, "the usable part of the node %s", fault);
            return NULL;
        }
        seat_pool(&seating, usable, wish->ranks, wish->ranks, seats);
    }
    return wish->cyclic ? deal_cyclically(&seating, seats) : seats;
}
