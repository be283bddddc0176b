/* Ranks are first cut by numbers alone, as pieces of cells. Which units of a cell serve its pieces
 * is settled last. */
#include "place/assign.h"

#include "place/quotas.h"

#include <assert.h>
#include <stdlib.h>

struct piece {
    int rank, size;
};

/* The part of one L3 that lies in one domain. */
struct cell {
    int l3, package;
    int size, free;
    int prime; /* units that are the first of a fast core */
    int *units;
    struct piece *pieces;
    int piece_count;
};

struct domain {
    int numa, size, widest;
    bool fast, beside_gpu;
    struct cell *cells;
    size_t cell_count;
};

struct carving {
    struct fp_arena *arena;
    const struct fp_unit *units;
    struct domain *domains;
    size_t domain_count, cell_count;
    int size;
    int l3s_needed; /* by a rank of that size, at the least */
    int cut;        /* ranks so far */
    bool pack;
};

static int least(int a, int b)
{
    return a < b ? a : b;
}

static int most(int a, int b)
{
    return a > b ? a : b;
}

/* An idle efficiency core is worth more than the second thread of a fast one. */
static int cost_of(const struct fp_unit *unit)
{
    return 2 * unit->sibling + unit->slow;
}

static struct domain *domain_of(struct carving *carving, const struct fp_unit *unit)
{
    for (size_t i = carving->domain_count; i-- > 0;)
        if (carving->domains[i].numa == unit->numa)
            return &carving->domains[i];
    struct domain *domain = FP_APPEND(carving->arena, carving->domains, carving->domain_count);
    domain->numa = unit->numa;
    return domain;
}

static struct cell *cell_of(struct carving *carving, struct domain *domain,
                            const struct fp_unit *unit)
{
    if (domain->cell_count && domain->cells[domain->cell_count - 1].l3 == unit->l3)
        return &domain->cells[domain->cell_count - 1];
    struct cell *cell = FP_APPEND(carving->arena, domain->cells, domain->cell_count);
    cell->l3 = unit->l3;
    cell->package = unit->package;
    carving->cell_count++;
    return cell;
}

/* Returns the size of the largest L3. Cores without one count as sharing one per domain. */
static int survey(struct carving *carving, int count)
{
    int largest = 1, run = 0;
    for (int i = 0; i < count; i++) {
        const struct fp_unit *unit = &carving->units[i];
        struct domain *domain = domain_of(carving, unit);
        struct cell *cell = cell_of(carving, domain, unit);
        *FP_APPEND(carving->arena, cell->units, cell->size) = i;
        cell->free++;
        cell->prime += cost_of(unit) == 0;
        domain->size++;
        domain->widest = most(domain->widest, cell->size);
        domain->fast = domain->fast || !unit->slow;
        domain->beside_gpu = domain->beside_gpu || unit->beside_gpu;
        run = i && unit->l3 >= 0 && unit->l3 == unit[-1].l3 ? run + 1 : 1;
        largest = most(largest, most(run, cell->size));
    }
    return largest;
}

int fp_carve_size(struct fp_arena *arena, const struct fp_unit *units, int count, int ranks)
{
    struct carving carving = {.arena = arena};
    for (int i = 0; i < count; i++)
        domain_of(&carving, &units[i])->size++;
    int low = 1, high = count / ranks;
    while (low < high) {
        int size = (low + high + 1) / 2, room = 0;
        for (size_t i = 0; i < carving.domain_count; i++)
            room += carving.domains[i].size / size;
        if (room >= ranks)
            low = size;
        else
            high = size - 1;
    }
    return low;
}

/* A compact place is whole L3s of the domain's widest kind, and a rest inside one more. */
static int rest_of(const struct carving *carving, const struct domain *domain)
{
    return carving->size - (carving->l3s_needed - 1) * domain->widest;
}

static int widest_cells(const struct domain *domain)
{
    int count = 0;
    for (size_t i = 0; i < domain->cell_count; i++)
        count += domain->cells[i].size == domain->widest;
    return count;
}

static int compact_places(const struct carving *carving, const struct domain *domain)
{
    int wholes = carving->l3s_needed - 1, rest = rest_of(carving, domain), rests = 0;
    for (size_t i = 0; i < domain->cell_count; i++)
        rests += domain->cells[i].size / rest;
    int places = rests / (wholes * (domain->widest / rest) + 1);
    return wholes ? least(places, widest_cells(domain) / wholes) : places;
}

/* Gives `size` units of `cell` to the rank that is being cut. */
static void take(struct carving *carving, struct cell *cell, int size)
{
    assert(cell && cell->free >= size); /* no quota exceeds the places that were counted */
    *FP_APPEND(carving->arena, cell->pieces, cell->piece_count) =
        (struct piece){carving->cut, size};
    cell->free -= size;
}

static int by_free_units(const void *a, const void *b)
{
    const struct cell *one = *(struct cell *const *)a, *other = *(struct cell *const *)b;
    return one->free != other->free ? other->free - one->free : one->units[0] - other->units[0];
}

/* Returns the domain's cells, emptiest first unless packing. */
static struct cell **cells_by_room(const struct carving *carving, const struct domain *domain)
{
    struct cell **cells = fp_alloc(carving->arena, domain->cell_count, sizeof(struct cell *));
    for (size_t i = 0; i < domain->cell_count; i++)
        cells[i] = &domain->cells[i];
    if (!carving->pack)
        qsort(cells, domain->cell_count, sizeof(struct cell *), by_free_units);
    return cells;
}

/* Deals ranks to the L3s in rounds, so that each rank has the most cache. */
static void deal_small_ranks(struct carving *carving, const struct domain *domain, int goal,
                             bool prime_only)
{
    struct cell **cells = cells_by_room(carving, domain);
    for (size_t open = domain->cell_count, kept; open && carving->cut < goal; open = kept) {
        kept = 0;
        for (size_t i = 0; i < open && carving->cut < goal; i++) {
            struct cell *cell = cells[i];
            int room = (cell->free - (prime_only ? cell->size - cell->prime : 0)) / carving->size;
            for (int n = least(room, carving->pack ? goal - carving->cut : 1); n > 0; n--) {
                take(carving, cell, carving->size);
                carving->cut++;
            }
            if (room > 0)
                cells[kept++] = cell;
        }
    }
}

/* Returns the next untouched cell of `low` to `high` units, or NULL. */
static struct cell *next_untouched(const struct domain *domain, size_t *at, int low, int high)
{
    for (; *at < domain->cell_count; ++*at) {
        struct cell *cell = &domain->cells[*at];
        if (cell->free == cell->size && cell->size >= low && cell->size <= high)
            return cell;
    }
    return NULL;
}

/* Any choice of L3 for a rest works out, as long as enough whole ones are left. A rest takes an L3
 * of its own while it can, and otherwise joins another rest. */
static void cut_large_ranks(struct carving *carving, const struct domain *domain, int goal)
{
    int wholes = carving->l3s_needed - 1, rest = rest_of(carving, domain), wide = domain->widest;
    int spare = widest_cells(domain) - (goal - carving->cut) * wholes;
    size_t at_wide = 0, at_narrow = 0, at_opened = 0, opened_count = 0;
    struct cell **opened = fp_alloc(carving->arena, domain->cell_count, sizeof(struct cell *));
    for (; carving->cut < goal; carving->cut++) {
        for (int i = 0; i < wholes; i++)
            take(carving, next_untouched(domain, &at_wide, wide, wide), wide);
        while (at_opened < opened_count && opened[at_opened]->free < rest)
            at_opened++;
        struct cell *cell = at_opened < opened_count ? opened[at_opened] : NULL, *own = NULL;
        if (!cell || !carving->pack)
            own = spare-- > 0 ? next_untouched(domain, &at_wide, wide, wide)
                              : next_untouched(domain, &at_narrow, rest, wide - 1);
        if (own)
            cell = opened[opened_count++] = own;
        take(carving, cell, rest);
    }
}

/* Cuts ranks from the free units of `cells`, in order, until `goal` or until too few are left. */
static void cut_runs(struct carving *carving, struct cell **cells, size_t count, int goal)
{
    int available = 0;
    for (size_t i = 0; i < count; i++)
        available += cells[i]->free;
    for (; carving->cut < goal && available >= carving->size; carving->cut++) {
        available -= carving->size;
        for (int missing = carving->size, size; missing > 0; missing -= size) {
            while (!(*cells)->free)
                cells++;
            size = least(missing, (*cells)->free);
            take(carving, *cells, size);
        }
    }
}

static void fill_domain(struct carving *carving, const struct domain *domain,
                        const struct fp_share *share)
{
    int goal = carving->cut + share->quota;
    int compact_goal = carving->cut + least(share->quota, share->compact);
    if (carving->l3s_needed > 1) {
        cut_large_ranks(carving, domain, compact_goal);
    } else {
        deal_small_ranks(carving, domain, compact_goal, true);
        deal_small_ranks(carving, domain, compact_goal, false);
    }
    if (carving->cut < goal)
        cut_runs(carving, cells_by_room(carving, domain), domain->cell_count, goal);
}

static void fill_domains(struct carving *carving, int ranks)
{
    struct fp_share *shares = fp_alloc(carving->arena, carving->domain_count, sizeof *shares);
    int inside = 0;
    for (size_t i = 0; i < carving->domain_count; i++) {
        const struct domain *domain = &carving->domains[i];
        shares[i].room = domain->size / carving->size;
        shares[i].compact = compact_places(carving, domain);
        shares[i].merit = 2 * domain->fast + domain->beside_gpu;
        shares[i].quota = least(shares[i].room, ranks - inside);
        inside += shares[i].quota;
    }
    if (!carving->pack)
        fp_share_out(carving->arena, shares, (int)carving->domain_count, inside);
    for (size_t i = 0; i < carving->domain_count; i++)
        if (shares[i].quota)
            fill_domain(carving, &carving->domains[i], &shares[i]);
}

enum reach { WITHIN_L3, WITHIN_PACKAGE, ANYWHERE };

static bool within(enum reach reach, const struct cell *one, const struct cell *other)
{
    if (reach == WITHIN_L3)
        return one->l3 >= 0 && one->l3 == other->l3;
    return reach == ANYWHERE || one->package == other->package;
}

/* What the domains have left over is less than a rank each. A run moves on to another domain only
 * when it has used one up, which keeps the crossings few. */
static void cut_straddlers(struct carving *carving, enum reach reach, int ranks)
{
    struct cell **cells = fp_alloc(carving->arena, carving->cell_count, sizeof(struct cell *));
    size_t count = 0;
    for (size_t i = 0; i < carving->domain_count; i++) {
        const struct domain *domain = &carving->domains[i];
        if (reach == WITHIN_L3 && domain->cell_count > 1)
            continue;
        if (count && !within(reach, cells[0], &domain->cells[0])) {
            cut_runs(carving, cells, count, ranks);
            count = 0;
        }
        for (size_t j = 0; j < domain->cell_count; j++)
            cells[count++] = &domain->cells[j];
    }
    cut_runs(carving, cells, count, ranks);
}

enum { IDLE = -1, CHOSEN = -2 };

/* The cheapest units serve, and fast ones are handed out first so that ranks mix speeds least. */
static void hand_out(const struct carving *carving, struct cell *cell, int *owner)
{
    for (int cost = 0, missing = cell->size - cell->free; missing > 0; cost++) {
        for (int i = 0; i < cell->size && missing > 0; i++) {
            if (cost_of(&carving->units[cell->units[i]]) == cost) {
                owner[cell->units[i]] = CHOSEN;
                missing--;
            }
        }
    }
    struct piece *piece = cell->pieces;
    for (int slow = 0; slow < 2; slow++) {
        for (int i = 0; i < cell->size; i++) {
            int unit = cell->units[i];
            if (owner[unit] != CHOSEN || carving->units[unit].slow != slow)
                continue;
            owner[unit] = piece->rank;
            if (--piece->size == 0)
                piece++;
        }
    }
}

static void number_in_order(struct fp_arena *arena, int *owner, int count, int ranks)
{
    int *number = fp_alloc(arena, (size_t)ranks, sizeof *number), seen = 0; /* from 1 */
    for (int i = 0; i < count; i++) {
        if (owner[i] == IDLE)
            continue;
        if (!number[owner[i]])
            number[owner[i]] = ++seen;
        owner[i] = number[owner[i]] - 1;
    }
}

int *fp_carve(struct fp_arena *arena, const struct fp_unit *units, int count, int ranks, int size,
              bool pack)
{
    int *owner = fp_alloc(arena, (size_t)count, sizeof *owner);
    if (size == count)
        return owner;
    struct carving carving = {.arena = arena, .units = units, .size = size, .pack = pack};
    carving.l3s_needed = (size - 1) / survey(&carving, count) + 1;
    fill_domains(&carving, ranks);
    for (enum reach reach = WITHIN_L3; reach <= ANYWHERE && carving.cut < ranks; reach++)
        cut_straddlers(&carving, reach, ranks);

    for (int i = 0; i < count; i++)
        owner[i] = IDLE;
    for (size_t i = 0; i < carving.domain_count; i++)
        for (size_t j = 0; j < carving.domains[i].cell_count; j++)
            hand_out(&carving, &carving.domains[i].cells[j], owner);
    number_in_order(arena, owner, count, ranks);
    return owner;
}
