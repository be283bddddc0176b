/* A site's correction of the topology. */
#include "facts/layout.h"

#include <stdlib.h>
#include <string.h>

#define SEPARATORS ", \t"

/* Returns the next size, 0 at the end of the list, and -1 if it is malformed. */
static int next_size(const char **at)
{
    *at += strspn(*at, SEPARATORS);
    if (!**at)
        return 0;
    char *end;
    long size = strtol(*at, &end, 10);
    *at = end;
    return size > 0 && size <= FP_ID_LIMIT && strchr(SEPARATORS, *end) ? (int)size : -1;
}

static int sum_of_sizes(const char *sizes)
{
    int sum = 0;
    for (int size; sizes && (size = next_size(&sizes)) != 0;) {
        sum += size;
        if (size < 0 || sum > FP_ID_LIMIT)
            return -1;
    }
    return sum;
}

int fp_correction_check(const struct fp_correction *correction, struct fp_error *err)
{
    struct fp_idset reserved;
    struct fp_error cause;
    if (sum_of_sizes(correction->l3_sizes) < 0)
        return fp_fail(err, 0, "the L3 sizes \"%.60s\" are not numbers of cores like 8,8,8,8,6,6",
                       correction->l3_sizes);
    if (correction->reserved_cpus &&
        fp_idset_parse(&reserved, correction->reserved_cpus, &cause) < 0)
        return fp_fail(err, 0, "reserved CPUs: %s", cause.text);
    if (correction->reserved_per_numa < 0)
        return fp_fail(err, 0, "the cores reserved per NUMA node cannot be fewer than 0");
    return 0;
}

static bool starts_core(const struct fp_layout *layout, size_t position)
{
    return !position || layout->cpus[position].core != layout->cpus[position - 1].core;
}

/* Returns the position after the domain that starts at `first`, and counts its cores. */
static size_t domain_end(const struct fp_layout *layout, size_t first, int *cores)
{
    size_t end = first;
    for (*cores = 0; end < layout->cpu_count && layout->cpus[end].numa == layout->cpus[first].numa;)
        *cores += starts_core(layout, end++);
    return end;
}

/* The sizes describe each domain, or else the whole node. */
static const char *misfit(struct fp_arena *arena, const struct fp_layout *layout, const char *sizes)
{
    int sum = sum_of_sizes(sizes), cores;
    if (sum == layout->cpus[layout->cpu_count - 1].core + 1)
        return NULL;
    for (size_t first = 0, end; first < layout->cpu_count; first = end) {
        end = domain_end(layout, first, &cores);
        if (cores != sum)
            return fp_format(arena,
                             "the site's L3 sizes %s add up to %d cores, but NUMA node %d has %d",
                             sizes, sum, layout->cpus[first].numa, cores);
    }
    return NULL;
}

static void redraw_l3s(struct fp_layout *layout, const char *sizes)
{
    const char *at = sizes;
    int l3 = -1, cores_left = 0;
    for (size_t i = 0; i < layout->cpu_count; i++) {
        if (starts_core(layout, i) && cores_left-- == 0) {
            if (!at[strspn(at, SEPARATORS)])
                at = sizes;
            cores_left = next_size(&at) - 1;
            l3++;
        }
        layout->cpus[i].l3 = l3;
    }
}

static void reserve(struct fp_layout *layout, const struct fp_correction *correction)
{
    struct fp_idset listed = {0};
    if (correction->reserved_cpus)
        fp_idset_parse(&listed, correction->reserved_cpus, NULL);
    int cores_seen = 0;
    for (size_t i = 0; i < layout->cpu_count; i++) {
        struct fp_cpu *cpu = &layout->cpus[i];
        if (i && cpu->numa != cpu[-1].numa)
            cores_seen = 0;
        cores_seen += starts_core(layout, i);
        cpu->reserved =
            cores_seen <= correction->reserved_per_numa || fp_idset_has(&listed, cpu->id);
    }
}

int fp_layout_correct(struct fp_arena *arena, struct fp_layout *layout,
                      const struct fp_correction *correction, struct fp_error *err)
{
    if (fp_correction_check(correction, err) < 0)
        return -1;
    if (correction->reserved_cpus || correction->reserved_per_numa)
        reserve(layout, correction);
    if (sum_of_sizes(correction->l3_sizes) > 0) {
        layout->correction_fault = misfit(arena, layout, correction->l3_sizes);
        if (!layout->correction_fault)
            redraw_l3s(layout, correction->l3_sizes);
    }
    return 0;
}
