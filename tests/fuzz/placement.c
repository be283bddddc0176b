/* Placement and its pictures, for any layout that passes as sound and any of Slurm's texts.
 *
 * Each line of the input is one of these, and anything else is a variable, NAME=VALUE:
 *   cpu ID CORE PACKAGE L3 NUMA SLOW    memory ID KIND FIRST COUNT    card KIND FIRST COUNT
 *   group FIRST COUNT                   step RANKS CPUS CPUS-PER-TASK FRONT-END
 *   options TEXT    cores LIST    affinity LIST    l3 SIZES */
#include "fuzz.h"

#include "base/text.h"
#include "gather/topology/serialize.h"
#include "gather/topology/topology.h"
#include "place/place.h"
#include "rules/rules.h"
#include "show/picture.h"

#include <string.h>

#define MOST_RANKS 300

static bool read_row(struct fp_arena *arena, const char *word, const char *text,
                     struct fp_facts *facts)
{
    struct fp_layout *layout = &facts->layout;
    int n[6];
    for (size_t i = 0; i < FP_COUNT(n); i++) {
        char *end;
        n[i] = (int)strtol(text, &end, 10);
        text = end;
    }
    if (fp_equal(word, "cpu")) {
        *FP_APPEND(arena, layout->cpus, layout->cpu_count) =
            (struct fp_cpu){n[0], n[1], n[2], n[3], n[4], n[5], false};
        fp_idset_add(&layout->cpuset, n[0]);
    } else if (fp_equal(word, "memory")) {
        *FP_APPEND(arena, layout->memories, layout->memory_count) =
            (struct fp_memory){n[0], (enum fp_memory_kind)n[1], {n[2], n[3]}};
    } else if (fp_equal(word, "card")) {
        const char *pci = fp_format(arena, "%zu", layout->card_count);
        *FP_APPEND(arena, layout->cards, layout->card_count) =
            (struct fp_card){(enum fp_card_kind)n[0], {n[1], n[2]}, pci, text, text};
    } else if (fp_equal(word, "group")) {
        *FP_APPEND(arena, layout->groups, layout->group_count) = (struct fp_span){n[0], n[1]};
    } else if (fp_equal(word, "step")) {
        facts->job.ranks = (int)((unsigned)n[0] % MOST_RANKS);
        facts->job.cpus.cpu_count = n[1];
        facts->job.cpus.cpus_per_task = n[2];
        unsigned can = (unsigned)n[3];
        facts->job.can = (struct fp_abilities){!(can & 2), can & 1, !(can & 4), !(can & 2),
                                               can & 3,    can & 1, false};
    } else {
        return false;
    }
    return true;
}

static void read_line(struct fp_arena *arena, const char *line, struct fp_facts *facts)
{
    char *rest = fp_strdup(arena, line);
    const char *word = strsep(&rest, " =");
    if (!rest || read_row(arena, word, rest, facts))
        return;
    if (fp_equal(word, "options"))
        facts->job.options = rest;
    else if (fp_equal(word, "cores"))
        facts->job.cpus.step_cores = rest;
    else if (fp_equal(word, "affinity"))
        fp_idset_parse(&facts->layout.affinity, rest, NULL);
    else if (fp_equal(word, "l3"))
        facts->site.topology.l3_sizes = rest;
    else
        fp_env_set(arena, &facts->job.env, word, rest);
}

static void require_disjoint(const struct fp_plan *plan)
{
    struct fp_idset taken = {0}, cpus;
    for (size_t i = 0; fp_plan_is_bound(plan) && i < plan->rank_count; i++) {
        REQUIRE(fp_idset_parse(&cpus, plan->ranks[i].cpus, NULL) == 0 && fp_idset_count(&cpus));
        for (int id = fp_idset_next(&cpus, -1); id >= 0; id = fp_idset_next(&cpus, id)) {
            REQUIRE(!fp_idset_has(&taken, id));
            fp_idset_add(&taken, id);
        }
    }
}

static void draw(struct fp_arena *arena, const struct fp_facts *facts, const struct fp_plan *plan)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fp_picture_text(out, facts, plan, false);
    (void)fflush(out);
    struct fp_strings lines = fp_split(arena, text, "\n");
    for (size_t i = 0; i < lines.count; i++)
        REQUIRE(strlen(lines.items[i]) <= 100);
    fp_picture_svg(out, facts, plan);
    fp_picture_slurm(out, plan);
    if (fp_plan_is_bound(plan)) {
        fp_picture_table(out, plan);
        fp_picture_rankfile(out, &facts->layout, plan, 1);
    }
    (void)fclose(out);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fp_arena *arena = fp_arena_new();
    struct fp_facts facts = {.job.in_slurm = true, .stack.mpi = FP_MPI_MPICH, .layout.known = true};
    struct fp_strings lines = fp_split(arena, fp_strndup(arena, (const char *)data, size), "\n");
    for (size_t i = 0; i < lines.count; i++)
        read_line(arena, lines.items[i], &facts);
    fp_options_parse(&facts.options, facts.job.options, NULL);

    struct fp_layout copy;
    size_t image_size;
    const char *elf = fp_layout_serialize(arena, &facts.layout, "key", &image_size);
    bool sound = fp_layout_is_sound(&facts.layout);
    REQUIRE(fp_layout_deserialize(arena, elf, image_size, "key", &copy) == sound);
    REQUIRE(!fp_layout_deserialize(arena, (const char *)data, size, "key", &copy));
    if (sound)
        fp_layout_correct(arena, &facts.layout, &facts.site.topology, NULL);

    struct fp_plan *plan = fp_plan_new(arena, &facts.options, (size_t)facts.job.ranks);
    fp_place_step(&facts, plan);
    fp_rules_report(&facts, FP_STAGE_PLACEMENT, plan);
    require_disjoint(plan);
    draw(arena, &facts, plan);
    fp_arena_free(arena);
    return 0;
}
