/* Where a rank's memory lies, from a sample of its pages. Reading all of numa_maps would walk every
 * page table, and hold up the rank's own mmap calls meanwhile. */
#include "gather/running/readers.h"

#include "base/proc.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SAMPLES 4096
#define HITS_LEAST 8
#define SHARES_MAX 16

struct range {
    unsigned long long start, bytes;
};

static long long own_bytes(pid_t pid)
{
    char text[4096];
    fp_proc_read(pid, "status", text, sizeof text);
    const char *line = strstr(text, "\nRssAnon:");
    return line ? 1024 * strtoll(line + strlen("\nRssAnon:"), NULL, 10) : 0;
}

/* Spreads SAMPLES addresses evenly over the heap and the other private memory that has no file. */
static size_t pick_pages(struct fp_arena *arena, pid_t pid, void **pages)
{
    struct range *ranges = NULL;
    size_t count = 0, picked = 0;
    unsigned long long total = 0, page = (unsigned long long)sysconf(_SC_PAGESIZE);
    FILE *maps = fp_process_open(pid, "maps");
    char *line = NULL, *rest;
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;) {
        unsigned long long start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (fp_starts_with(rest, " rw-p") && !strchr(rest, '/')) {
            *FP_APPEND(arena, ranges, count) = (struct range){start, end - start};
            total += end - start;
        }
    }
    free(line);
    if (maps)
        (void)fclose(maps);
    unsigned long long stride = (total / SAMPLES / page | 1) * page, at = 0; /* odd: no rhythm */
    for (size_t i = 0; i < count; at -= ranges[i++].bytes)
        for (; at < ranges[i].bytes; at += stride)
            if (picked < 2 * SAMPLES)
                pages[picked++] = (void *)(uintptr_t)(ranges[i].start + at);
    return picked;
}

static int largest_first(const void *one, const void *other)
{
    const struct fp_memory_share *a = one, *b = other;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static void sample(struct fp_arena *arena, const struct fp_layout *layout, long long bytes,
                   struct fp_running_rank *rank)
{
    static void *pages[2 * SAMPLES];
    static int homes[2 * SAMPLES];
    struct fp_arena *scratch = fp_arena_new();
    size_t count = pick_pages(scratch, rank->pid, pages);
    long long hits = 0;
    fp_arena_free(scratch);
    /* Without a list of targets, this call moves nothing and only tells. */
    if (syscall(SYS_move_pages, rank->pid, count, pages, NULL, homes, 0) < 0)
        return;
    for (size_t i = 0; i < count; i++)
        hits += homes[i] >= 0;
    for (size_t n = 0; n < layout->memory_count && hits >= HITS_LEAST; n++) {
        long long here = 0;
        for (size_t i = 0; i < count; i++)
            here += homes[i] == layout->memories[n].id;
        if (here)
            *FP_APPEND(arena, rank->memory, rank->memory_count) =
                (struct fp_memory_share){layout->memories[n].id, bytes * here / hits};
    }
    if (rank->memory_count)
        qsort(rank->memory, rank->memory_count, sizeof *rank->memory, largest_first);
    if (rank->memory_count > SHARES_MAX)
        rank->memory_count = SHARES_MAX;
}

void fp_memory_locate(struct fp_arena *arena, const struct fp_layout *layout,
                      struct fp_running_rank *rank)
{
    long long bytes = own_bytes(rank->pid);
    if (layout->memory_count == 1) {
        *FP_APPEND(arena, rank->memory, rank->memory_count) =
            (struct fp_memory_share){layout->memories->id, bytes};
        return;
    }
    char first[48]; /* "ADDRESS POLICY", for which the kernel walks only the first mapping */
    fp_proc_read(rank->pid, "numa_maps", first, sizeof first);
    rank->interleaves = strstr(first, "interleave");
    sample(arena, layout, bytes, rank);
}
