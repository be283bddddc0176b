#include "show/running_kinds.h"

#include "base/table.h"

#include <stdlib.h>
#include <string.h>

static void mix(uint64_t *hash, long long value)
{
    *hash = (*hash ^ (uint64_t)value) * 0x100000001b3U + 1;
}

static void mix_text(uint64_t *hash, const char *text)
{
    mix(hash, fp_name_hash(text ? text : ""));
}

static void add_rank(struct fp_node_kind *kind, const struct fp_running_rank *rank)
{
    const struct fp_loaded_set *loaded = &kind->first->sets[rank->libraries];
    uint64_t *aspects = kind->aspects;
    kind->ranks++;
    mix_text(&aspects[FP_ASPECT_PROGRAMS], rank->program);
    mix_text(&aspects[FP_ASPECT_CPUS], rank->cpus);
    mix(&aspects[FP_ASPECT_THREADS], rank->threads);
    mix(&aspects[FP_ASPECT_MEMORY],
        rank->memory_count && !rank->interleaves ? rank->memory->numa : -1);
    for (size_t i = 0; i < rank->devices.count; i++)
        mix_text(&aspects[FP_ASPECT_DEVICES], rank->devices.items[i]);
    for (size_t i = 0; i < loaded->count; i++) {
        mix_text(&aspects[FP_ASPECT_LIBRARIES], loaded->items[i].path);
        mix_text(&aspects[FP_ASPECT_LIBRARIES], loaded->items[i].version);
        mix(&aspects[FP_ASPECT_LIBRARIES], loaded->items[i].size);
    }
}

static struct fp_node_kind kind_of(struct fp_arena *arena, const struct fp_running_node *node)
{
    struct fp_node_kind kind = {.first = node};
    for (size_t i = 0; i < node->rank_count; i++)
        if (node->ranks[i].asked_for)
            add_rank(&kind, &node->ranks[i]);
    if (kind.ranks) {
        mix_text(&kind.aspects[FP_ASPECT_FABRIC], fp_running_fabric(arena, &node->node));
        mix(&kind.aspects[FP_ASPECT_CPUS], (long long)node->layout.cpu_count);
    }
    return kind;
}

static int common_first(const void *one, const void *other)
{
    const struct fp_node_kind *a = one, *b = other;
    if (!a->ranks != !b->ranks)
        return a->ranks ? -1 : 1;
    if (a->names.count != b->names.count)
        return a->names.count > b->names.count ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

struct fp_node_kinds fp_node_kinds(struct fp_arena *arena, const struct fp_running_job *job,
                                   bool fold)
{
    struct fp_node_kinds kinds = {fp_alloc(arena, job->node_count, sizeof *kinds.items), 0};
    for (size_t i = 0; i < job->node_count; i++) {
        if (job->nodes[i].silence)
            continue;
        struct fp_node_kind kind = kind_of(arena, &job->nodes[i]);
        size_t n = fold ? 0 : kinds.count;
        while (n < kinds.count &&
               memcmp(kinds.items[n].aspects, kind.aspects, sizeof kind.aspects) != 0)
            n++;
        if (n == kinds.count)
            kinds.items[kinds.count++] = kind;
        fp_strings_add(arena, &kinds.items[n].names, job->nodes[i].name);
    }
    qsort(kinds.items, kinds.count, sizeof *kinds.items, common_first);
    return kinds;
}

const char *fp_kind_differences(struct fp_arena *arena, const struct fp_node_kind *kind,
                                const struct fp_node_kind *usual)
{
    static const char *const names[] = {"fabric",    "programs", "CPUs",  "threads",
                                        "libraries", "devices",  "memory"};
    struct fp_strings differences = {0};
    bool same_ranks = kind->ranks == usual->ranks; /* or else all that follows differs too */
    for (size_t i = 0; i < (same_ranks ? FP_ASPECTS : FP_ASPECT_PROGRAMS); i++)
        if (kind->aspects[i] != usual->aspects[i])
            fp_strings_add(arena, &differences, names[i]);
    if (!same_ranks)
        fp_strings_add(arena, &differences, "the number of ranks");
    return fp_join(arena, &differences, ", ");
}
