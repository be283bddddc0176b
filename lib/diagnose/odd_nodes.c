#include "diagnose/odd_nodes.h"

#include "base/text.h"
#include "facts/node.h"

#include <stdio.h>

#define MIB ((size_t)1 << 20)
#define UPGRADE_SECONDS 86400 /* what ended this long before the usual began is history */

enum { GROUP, VALUE, NODE }; /* the parts of a key */

struct fp_node_counts fp_node_counts_new(struct fp_arena *arena)
{
    return (struct fp_node_counts){fp_counts_new(arena, 4 * MIB), fp_counts_new(arena, 4 * MIB),
                                   fp_counts_new(arena, 8 * MIB)};
}

void fp_count_node(struct fp_node_counts *counts, const struct fp_step_line *line)
{
    if (!line->node)
        return;
    /* The step of mpirun's daemons logs "none", since it does not look. */
    if (line->fabric && !fp_equal(line->fabric, "none"))
        fp_counts_add(&counts->fabrics, FP_COUNT_KEY(line->partition, line->fabric, line->node),
                      line->time, NULL);
    if (!line->program || !line->mpi || (!line->mpi_version && !line->libfabric))
        return;
    char versions[160];
    (void)snprintf(versions, sizeof versions, "%.40s %.40s%s%.40s", line->mpi,
                   line->mpi_version ? line->mpi_version : "?",
                   line->libfabric ? ", libfabric " : "", line->libfabric ? line->libfabric : "");
    fp_counts_add(&counts->stacks, FP_COUNT_KEY(line->program, versions, line->node), line->time,
                  NULL);
}

void fp_count_node_fault(struct fp_node_counts *counts, const struct fp_step_line *line,
                         const char *id, const char *message)
{
    if (line->node)
        fp_counts_add(&counts->faults, FP_COUNT_KEY(NULL, id, line->node), line->time, message);
}

static int fabric_rank(const char *name)
{
    int rank = 0;
    while (fp_fabric_names[rank] && !fp_equal(fp_fabric_names[rank], name))
        rank++;
    return fp_fabric_names[rank] ? rank : 0;
}

/* Gives each group's entry the value that most of its nodes have, as its note. Of two fabrics on as
 * many nodes, the better is the usual one. */
static struct fp_counts usual_values(struct fp_arena *arena, struct fp_count *const *seen)
{
    struct fp_counts nodes = fp_counts_new(arena, SIZE_MAX), usual = fp_counts_new(arena, SIZE_MAX);
    for (; *seen; seen++)
        fp_counts_add(&nodes, FP_COUNT_KEY((*seen)->key.parts[GROUP], (*seen)->key.parts[VALUE]),
                      (*seen)->first, NULL);
    for (struct fp_count **value = fp_counts_sorted(&nodes); *value; value++) {
        const char *const *parts = (*value)->key.parts;
        struct fp_count *group = fp_counts_reserve(&usual, FP_COUNT_KEY(parts[GROUP]), NULL);
        if (!group->count || (group->count == (*value)->count &&
                              fabric_rank(parts[VALUE]) > fabric_rank(group->note))) {
            group->count = (*value)->count;
            group->first = (*value)->first;
            group->note = parts[VALUE];
        }
    }
    return usual;
}

static struct fp_odd_node odd_node(const struct fp_count *seen, const char *what, const char *usual)
{
    const char *const *parts = seen->key.parts;
    return (struct fp_odd_node){
        parts[NODE], what,        parts[VALUE], usual, *parts[GROUP] ? parts[GROUP] : NULL,
        seen->note,  seen->count, seen->last};
}

/* A node's fabric is the last that it logged. Its libraries go by each user's modules, so it stands
 * out only if it has never had the usual ones. */
static void add_unusual(struct fp_odd_nodes *odd, const struct fp_counts *counts, bool of_fabric,
                        size_t most)
{
    struct fp_count **seen = fp_counts_sorted(counts);
    struct fp_arena *scratch = fp_arena_new();
    struct fp_counts usual = usual_values(scratch, seen);
    for (most += odd->count; *seen && odd->count < most; seen++) {
        const char *const *parts = (*seen)->key.parts;
        const struct fp_count *group = fp_counts_find(&usual, FP_COUNT_KEY(parts[GROUP]));
        const struct fp_count *as_usual =
            fp_counts_find(counts, FP_COUNT_KEY(parts[GROUP], group->note, parts[NODE]));
        if (as_usual ? of_fabric && as_usual->last < (*seen)->last
                     : of_fabric || (*seen)->last + UPGRADE_SECONDS >= group->first)
            *FP_APPEND(counts->arena, odd->items, odd->count) = odd_node(
                *seen, of_fabric ? "fabric" : "libraries", fp_strdup(counts->arena, group->note));
    }
    fp_arena_free(scratch);
}

struct fp_odd_nodes fp_odd_nodes(const struct fp_node_counts *counts, size_t most)
{
    struct fp_odd_nodes odd = {0};
    add_unusual(&odd, &counts->fabrics, true, most);
    struct fp_count **faults = fp_counts_sorted(&counts->faults);
    for (size_t i = 0; i < most && faults[i]; i++)
        *FP_APPEND(counts->faults.arena, odd.items, odd.count) = odd_node(faults[i], "fault", NULL);
    add_unusual(&odd, &counts->stacks, false, most);
    return odd;
}
