#include "diagnose/counts.h"

#include <stdlib.h>
#include <string.h>

#define BUCKETS 32768
#define ALLOCATION_OVERHEAD 16

struct fp_counts fp_counts_new(struct fp_arena *arena, size_t budget)
{
    return (struct fp_counts){.arena = arena,
                              .budget = budget,
                              .buckets = fp_alloc(arena, BUCKETS, sizeof(struct fp_count *))};
}

static const char *part(const struct fp_count_key *key, size_t index)
{
    return key->parts[index] ? key->parts[index] : "";
}

static uint64_t stir(uint64_t hash)
{
    hash *= 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

uint64_t fp_count_hash(uint64_t seed, struct fp_count_key key)
{
    uint64_t hash = stir(seed);
    for (size_t i = 0; i < FP_COUNT_PARTS; i++) {
        const char *text = part(&key, i);
        size_t left = strlen(text);
        uint64_t word;
        for (; left >= sizeof word; left -= sizeof word, text += sizeof word) {
            memcpy(&word, text, sizeof word);
            hash = stir(hash ^ word);
        }
        for (word = 1; left; left--)
            word = word << 8 | (unsigned char)*text++;
        hash = stir(hash ^ word);
    }
    return stir(hash);
}

static int compare_keys(const struct fp_count_key *a, const struct fp_count_key *b)
{
    int order = 0;
    for (size_t i = 0; i < FP_COUNT_PARTS && !order; i++)
        order = strcmp(part(a, i), part(b, i));
    return order;
}

/* The seed differs from run to run, so that no log can be made to fill one bucket. */
static uint64_t hash_of(const struct fp_counts *counts, struct fp_count_key key)
{
    return fp_count_hash((uintptr_t)counts->buckets, key);
}

static struct fp_count **link_of(const struct fp_counts *counts, struct fp_count_key key,
                                 uint64_t hash)
{
    struct fp_count **link = &counts->buckets[hash % BUCKETS];
    while (*link && ((*link)->hash != hash || compare_keys(&(*link)->key, &key) != 0))
        link = &(*link)->next;
    return link;
}

struct fp_count *fp_counts_find(const struct fp_counts *counts, struct fp_count_key key)
{
    return *link_of(counts, key, hash_of(counts, key));
}

static size_t cost_of(const char *text)
{
    return text ? strlen(text) + ALLOCATION_OVERHEAD : 0;
}

struct fp_count *fp_counts_reserve(struct fp_counts *counts, struct fp_count_key key,
                                   const char *note)
{
    uint64_t hash = hash_of(counts, key);
    struct fp_count **link = link_of(counts, key, hash);
    if (*link)
        return *link;
    size_t cost = sizeof **link + ALLOCATION_OVERHEAD + cost_of(note);
    for (size_t i = 0; i < FP_COUNT_PARTS; i++)
        cost += cost_of(key.parts[i]);
    if (cost > counts->budget) {
        counts->overflowed = true;
        return NULL;
    }
    counts->budget -= cost;
    counts->size++;
    *link = fp_alloc(counts->arena, 1, sizeof **link);
    for (size_t i = 0; i < FP_COUNT_PARTS; i++)
        (*link)->key.parts[i] = key.parts[i] ? fp_strdup(counts->arena, key.parts[i]) : "";
    (*link)->hash = hash;
    (*link)->note = fp_strdup(counts->arena, note);
    return *link;
}

void fp_counts_add(struct fp_counts *counts, struct fp_count_key key, long long time,
                   const char *note)
{
    struct fp_count *entry = fp_counts_reserve(counts, key, note);
    if (!entry)
        return;
    if (!entry->count++ || time < entry->first)
        entry->first = time;
    if (time > entry->last)
        entry->last = time;
}

static int highest_first(const void *one, const void *other)
{
    const struct fp_count *a = *(struct fp_count *const *)one;
    const struct fp_count *b = *(struct fp_count *const *)other;
    return a->count == b->count ? compare_keys(&a->key, &b->key) : a->count < b->count ? 1 : -1;
}

struct fp_count **fp_counts_sorted(const struct fp_counts *counts)
{
    struct fp_count **sorted = fp_alloc(counts->arena, counts->size + 1, sizeof *sorted);
    size_t size = 0;
    for (size_t i = 0; i < BUCKETS; i++)
        for (struct fp_count *entry = counts->buckets[i]; entry; entry = entry->next)
            if (entry->count)
                sorted[size++] = entry;
    qsort((void *)sorted, size, sizeof *sorted, highest_first);
    return sorted;
}
