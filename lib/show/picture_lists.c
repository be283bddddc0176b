/* A placement as a table, and in the spellings of srun and mpirun. */
#include "place/distribute.h"
#include "place/masks.h"
#include "show/picture.h"

#include <string.h>

#define COLUMNS 100
#define WIDEST_ALIGNED 40

static int widen(int width, const char *text)
{
    int length = text ? (int)strlen(text) : 0;
    return length > width && length <= WIDEST_ALIGNED ? length : width;
}

/* Returns the new column. */
static int put_word(FILE *out, int column, int gap, const char *word)
{
    if (column + gap + (int)strlen(word) > COLUMNS)
        return fprintf(out, "\n      %s", word) - 1;
    return column + fprintf(out, "%*s%s", gap, "", word);
}

static void put_row(FILE *out, const struct fp_plan *plan, size_t number, int cpus, int numa)
{
    const struct fp_rank *rank = &plan->ranks[number];
    int column = fprintf(out, "%4zu  %-*s  %s", number, cpus, rank->cpus, rank->numa);
    int gap = 2 + (numa > (int)strlen(rank->numa) ? numa - (int)strlen(rank->numa) : 0);
    struct fp_strings words = {0};
    if (rank->nic)
        fp_strings_add(plan->arena, &words, fp_format(plan->arena, "nic %s", rank->nic));
    for (size_t i = 0; i < rank->gpus.count; i++)
        fp_strings_add(plan->arena, &words, fp_format(plan->arena, "gpu %s", rank->gpus.items[i]));
    if (rank->memory)
        fp_strings_add(plan->arena, &words, fp_format(plan->arena, "memory %s", rank->memory));
    for (size_t i = 0; i < rank->env.count; i++) {
        const struct fp_setting *setting = &rank->env.items[i];
        if (setting->value)
            fp_strings_add(plan->arena, &words,
                           fp_format(plan->arena, "%s=%s", setting->name, setting->value));
    }
    for (size_t i = 0; i < words.count; i++)
        column = put_word(out, column, i ? 2 : gap, fp_printable(plan->arena, words.items[i]));
    (void)fputc('\n', out);
}

void fp_picture_table(FILE *out, const struct fp_plan *plan)
{
    int cpus = widen(0, "cpus"), numa = widen(0, "numa");
    for (size_t i = 0; i < plan->rank_count; i++) {
        cpus = widen(cpus, plan->ranks[i].cpus);
        numa = widen(numa, plan->ranks[i].numa);
    }
    (void)fprintf(out, "rank  %-*s  numa\n", cpus, "cpus");
    for (size_t i = 0; i < plan->rank_count; i++)
        put_row(out, plan, i, cpus, numa);
}

static struct fp_idset cpus_of(const struct fp_rank *rank)
{
    struct fp_idset cpus = {0};
    fp_idset_parse(&cpus, rank->cpus, NULL);
    return cpus;
}

void fp_picture_slurm(FILE *out, const struct fp_plan *plan)
{
    if (!fp_plan_is_bound(plan)) {
        (void)fputs("--cpu-bind=none\n", out);
        return;
    }
    for (size_t i = 0; i < plan->rank_count; i++) {
        struct fp_idset cpus = cpus_of(&plan->ranks[i]);
        int *ids = NULL, count = 0;
        for (int id = fp_idset_next(&cpus, -1); id >= 0; id = fp_idset_next(&cpus, id))
            *FP_APPEND(plan->arena, ids, count) = id;
        (void)fprintf(out, "%s%s",
                      i ? "," : "--cpu-bind=mask_cpu:", fp_mask_text(plan->arena, ids, count));
    }
    (void)fputc('\n', out);
}

/* A rankfile's slots are cores in hwloc's logical order, not the kernel's CPU numbers. */
static const char *slots_of(struct fp_arena *arena, const struct fp_layout *layout,
                            const struct fp_rank *rank)
{
    struct fp_idset cpus = cpus_of(rank);
    struct fp_seat seat = fp_seat_of(arena, layout, &cpus, true);
    int *cores = fp_alloc(arena, (size_t)seat.count, sizeof *cores), count = 0;
    for (int i = 0; i < seat.count; i++)
        if (!count || cores[count - 1] != layout->cpus[seat.at[i]].core)
            cores[count++] = layout->cpus[seat.at[i]].core;
    return fp_list_text(arena, cores, count);
}

void fp_picture_rankfile(FILE *out, const struct fp_layout *layout, const struct fp_plan *plan,
                         int nodes)
{
    const char **slots = fp_alloc(plan->arena, plan->rank_count, sizeof *slots);
    for (size_t i = 0; i < plan->rank_count; i++)
        slots[i] = slots_of(plan->arena, layout, &plan->ranks[i]);
    for (int node = 0; node < nodes; node++)
        for (size_t i = 0; i < plan->rank_count; i++)
            (void)fprintf(out, "rank %zu=+n%d slot=%s\n", (size_t)node * plan->rank_count + i, node,
                          slots[i]);
}
