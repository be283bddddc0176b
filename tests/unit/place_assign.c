/* Properties of the placer on seeded machines, some against an exhaustive search. */
#include "suite.h"

#include "place/distribute.h"
#include "place/match.h"

#include <stdlib.h>
#include <string.h>

#define SEEDS 4
#define MACHINES_PER_SEED 400
#define TINY 10 /* cores that an exhaustive search can handle */

static unsigned state;

static int between(int low, int high)
{
    return low + rand_r(&state) % (high - low + 1);
}

/* L3s lie in domains, or domains in L3s, or there is no L3. */
static struct fp_layout random_layout(int most_cores, int most_threads)
{
    struct fp_layout layout = {.known = true};
    int cores = between(1, most_cores), style = between(0, 2), width = between(2, 8);
    int threads = between(1, most_threads), outer = 0, inner = 0;
    bool mixed = between(0, 3) == 0;
    for (int core = 0; core < cores; core++) {
        if (core && between(1, width) == 1) {
            inner++;
            outer += between(0, 2) == 0;
        }
        bool slow = mixed && between(0, 1);
        for (int thread = 0; thread < (slow ? 1 : threads); thread++)
            *FP_APPEND(arena, layout.cpus, layout.cpu_count) = (struct fp_cpu){
                .id = core + thread * cores,
                .core = core,
                .package = outer / 2,
                .l3 = style == 0   ? inner
                      : style == 1 ? outer
                                   : -1,
                .numa = style == 0 ? outer : inner,
                .slow = slow,
            };
    }
    return layout;
}

static struct fp_seat all_of(const struct fp_layout *layout)
{
    struct fp_idset every;
    memset(&every, 0xff, sizeof every);
    return fp_seat_of(arena, layout, &every, false);
}

static bool same_l3(const struct fp_cpu *one, const struct fp_cpu *other)
{
    return one->l3 == other->l3 && (one->l3 >= 0 || one->numa == other->numa);
}

/* The cost of a rank from position `first` to `last`: a domain's border outweighs all L3 borders.
 */
static int cost_of(const struct fp_layout *layout, int first, int last)
{
    const struct fp_cpu *one = &layout->cpus[first], *other = &layout->cpus[last];
    return 100 * (one->numa != other->numa) + !same_l3(one, other);
}

/* The cheapest way to take `ranks` sets of `size` from each set of cores, by trying them all. */
static int least_cost(const struct fp_layout *layout, int ranks, int size)
{
    enum { NEVER = 1 << 20 };
    unsigned all = (1U << layout->cpu_count) - 1;
    int *cost = fp_alloc(arena, all + 1, sizeof *cost), best = NEVER;
    for (unsigned set = 1; set <= all; set++) {
        cost[set] = NEVER;
        if (__builtin_popcount(set) % size)
            continue;
        for (unsigned rank = set; rank; rank = (rank - 1) & set) {
            if (__builtin_popcount(rank) != size)
                continue;
            int total =
                cost[set & ~rank] + cost_of(layout, __builtin_ctz(rank), 31 - __builtin_clz(rank));
            cost[set] = total < cost[set] ? total : cost[set];
        }
        if (__builtin_popcount(set) == ranks * size && cost[set] < best)
            best = cost[set];
    }
    return best;
}

START_TEST(no_placement_crosses_fewer_borders)
{
    state = (unsigned)_i;
    for (int machine = 0; machine < MACHINES_PER_SEED; machine++) {
        struct fp_layout layout = random_layout(TINY, 1);
        int cores = (int)layout.cpu_count, size = between(1, cores < 4 ? cores : 4);
        struct fp_wish wish = {.ranks = between(cores / size / 2 + 1, cores / size), .cores = size};
        const struct fp_seat *seats = fp_seat_ranks(arena, &layout, all_of(&layout), &wish, NULL);
        int cost = 0;
        for (int rank = 0; rank < wish.ranks; rank++)
            cost += cost_of(&layout, seats[rank].at[0], seats[rank].at[size - 1]);
        int least = least_cost(&layout, wish.ranks, size);
        ck_assert_msg(cost == least, "seed %d, machine %d: %d, not %d", _i, machine, cost, least);
    }
}
END_TEST

static struct fp_wish random_wish(int cores, int cpus)
{
    struct fp_wish wish = {.mode = between(0, 1) ? FP_BIND_SPREAD : FP_BIND_PACK};
    int unit = between(0, 2);
    wish.ranks = between(1, between(1, unit == 0 ? cores : cpus));
    if (unit == 0)
        wish.cores = between(1, cores / wish.ranks);
    else if (unit == 1)
        wish.threads = between(1, cpus / wish.ranks);
    return wish;
}

/* Returns what is wrong, or NULL. */
static const char *fault_of(const struct fp_layout *layout, const struct fp_idset *allowed,
                            const struct fp_wish *wish, const struct fp_seat *seats, int cores)
{
    struct fp_idset taken = {0}, cores_taken = {0};
    int cores_held = 0;
    for (int rank = 0; rank < wish->ranks; rank++) {
        struct fp_seat seat = seats[rank];
        if (!seat.count || (wish->threads && seat.count != wish->threads) ||
            (wish->cores && fp_seat_cores(layout, seat) != wish->cores))
            return "a rank has the wrong size";
        if (rank && seat.at[0] < seats[rank - 1].at[0])
            return "the ranks are out of order";
        for (int i = 0; i < seat.count; i++) {
            const struct fp_cpu *cpu = &layout->cpus[seat.at[i]];
            if (!fp_idset_has(allowed, cpu->id) || fp_idset_has(&taken, cpu->id))
                return "a CPU is not allowed, or is given twice";
            fp_idset_add(&taken, cpu->id);
            fp_idset_add(&cores_taken, cpu->core);
        }
        cores_held += fp_seat_cores(layout, seat);
    }
    bool may_share = wish->threads || wish->ranks > cores;
    return may_share || cores_held == fp_idset_count(&cores_taken) ? NULL : "a core is shared";
}

START_TEST(ranks_are_disjoint_sized_and_ordered)
{
    state = (unsigned)_i;
    for (int machine = 0; machine < MACHINES_PER_SEED; machine++) {
        struct fp_layout layout = random_layout(120, 4);
        struct fp_idset allowed = {0};
        ck_assert_ptr_nonnull(layout.cpus);
        int gaps = between(0, 1);
        for (size_t i = 0; i < layout.cpu_count; i++)
            if (!i || !gaps || between(0, 3))
                fp_idset_add(&allowed, layout.cpus[i].id);
        struct fp_seat usable = fp_seat_of(arena, &layout, &allowed, false);
        int cores = fp_seat_cores(&layout, usable);
        struct fp_wish wish = random_wish(cores, usable.count);
        const struct fp_seat *seats = fp_seat_ranks(arena, &layout, usable, &wish, NULL);
        const char *fault = seats ? fault_of(&layout, &allowed, &wish, seats, cores) : "no fit";
        ck_assert_msg(!fault, "seed %d, machine %d: %s", _i, machine, fault);
    }
}
END_TEST

/* The sum of the squared loads is least only for the most even of all assignments. */
static int least_squares(const struct fp_choice *choices, int ranks, int cards)
{
    int ways = 1, best = ranks * ranks;
    for (int rank = 0; rank < ranks; rank++)
        ways *= cards;
    for (int way = 0; way < ways; way++) {
        int load[4] = {0}, squares = 0, rank = 0;
        for (int rest = way; rank < ranks && fp_choice_has(&choices[rank], rest % cards); rank++) {
            squares += 2 * load[rest % cards]++ + 1;
            rest /= cards;
        }
        if (rank == ranks && squares < best)
            best = squares;
    }
    return best;
}

START_TEST(no_assignment_of_cards_is_more_even)
{
    state = (unsigned)_i;
    for (int trial = 0; trial < MACHINES_PER_SEED; trial++) {
        struct fp_choice choices[6] = {0};
        int ranks = between(1, 6), cards = between(1, 4), load[4] = {0}, squares = 0;
        for (int rank = 0; rank < ranks; rank++)
            choices[rank].words[0] = (uint64_t)between(1, (1 << cards) - 1);
        struct fp_matching matching = fp_match(arena, choices, NULL, ranks, cards);
        for (int rank = 0; rank < ranks; rank++) {
            ck_assert(fp_choice_has(&choices[rank], matching.card[rank]));
            squares += 2 * load[matching.card[rank]]++ + 1;
        }
        ck_assert_int_eq(squares, least_squares(choices, ranks, cards));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, no_placement_crosses_fewer_borders, 0, SEEDS);
    tcase_add_loop_test(tests, ranks_are_disjoint_sized_and_ordered, 0, SEEDS);
    tcase_add_loop_test(tests, no_assignment_of_cards_is_more_even, 0, SEEDS);
}
