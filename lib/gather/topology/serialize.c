/* An image is a header, rows of 32-bit numbers, and then the key and the cards' strings. */
#include "gather/topology/serialize.h"

#include <stdint.h>
#include <string.h>

#define MAGIC 0x3170746f70626166ULL /* "fabpotp1": the last byte is the format's version */

enum { CPU_WORDS = 6, MEMORY_WORDS = 4, GROUP_WORDS = 2, CARD_WORDS = 3 };

struct header {
    uint64_t checksum; /* of all that follows */
    uint64_t magic;
    uint32_t cpus, memories, groups, cards;
    uint64_t uneven;
};

static uint64_t checksum(const char *image, size_t size)
{
    uint64_t sum = size;
    for (size_t at = sizeof sum; at < size; at += sizeof sum) {
        uint64_t word = 0;
        memcpy(&word, image + at, size - at < sizeof word ? size - at : sizeof word);
        sum = (sum ^ word) * 0x9e3779b97f4a7c15ULL;
        sum ^= sum >> 32;
    }
    return sum;
}

static uint64_t strings_offset(const struct header *header)
{
    uint64_t words = (uint64_t)header->cpus * CPU_WORDS +
                     (uint64_t)header->memories * MEMORY_WORDS +
                     (uint64_t)header->groups * GROUP_WORDS + (uint64_t)header->cards * CARD_WORDS;
    return sizeof *header + words * sizeof(int32_t);
}

static char *put(char *at, const int32_t *row, size_t words)
{
    return mempcpy(at, row, words * sizeof *row);
}

static char *put_rows(char *at, const struct fp_layout *layout)
{
    for (size_t i = 0; i < layout->cpu_count; i++) {
        const struct fp_cpu *cpu = &layout->cpus[i];
        at = put(at, (int32_t[]){cpu->id, cpu->core, cpu->package, cpu->l3, cpu->numa, cpu->slow},
                 CPU_WORDS);
    }
    for (size_t i = 0; i < layout->memory_count; i++) {
        const struct fp_memory *node = &layout->memories[i];
        at = put(at, (int32_t[]){node->id, (int32_t)node->kind, node->near.first, node->near.count},
                 MEMORY_WORDS);
    }
    for (size_t i = 0; i < layout->group_count; i++)
        at = put(at, (int32_t[]){layout->groups[i].first, layout->groups[i].count}, GROUP_WORDS);
    for (size_t i = 0; i < layout->card_count; i++) {
        const struct fp_card *card = &layout->cards[i];
        at = put(at, (int32_t[]){(int32_t)card->kind, card->near.first, card->near.count},
                 CARD_WORDS);
    }
    return at;
}

char *fp_image_write(struct fp_arena *arena, const struct fp_layout *layout, const char *key,
                     size_t *size)
{
    struct header header = {
        .magic = MAGIC,
        .cpus = (uint32_t)layout->cpu_count,
        .memories = (uint32_t)layout->memory_count,
        .groups = (uint32_t)layout->group_count,
        .cards = (uint32_t)layout->card_count,
        .uneven = layout->uneven,
    };
    struct fp_strings strings = {0};
    fp_strings_add(arena, &strings, key);
    for (size_t i = 0; i < layout->card_count; i++) {
        fp_strings_add(arena, &strings, layout->cards[i].pci);
        fp_strings_add(arena, &strings, layout->cards[i].name);
        fp_strings_add(arena, &strings, layout->cards[i].bridges);
    }
    *size = strings_offset(&header);
    for (size_t i = 0; i < strings.count; i++)
        *size += strlen(strings.items[i]) + 1;

    char *image = fp_alloc(arena, *size, 1);
    char *at = put_rows(mempcpy(image, &header, sizeof header), layout);
    for (size_t i = 0; i < strings.count; i++)
        at = stpcpy(at, strings.items[i]) + 1;
    header.checksum = checksum(image, *size);
    return memcpy(image, &header, sizeof header);
}

static const char *get(const char *at, int32_t *row, size_t words)
{
    memcpy(row, at, words * sizeof *row);
    return at + words * sizeof *row;
}

static const char *get_rows(const char *at, struct fp_layout *layout)
{
    int32_t row[CPU_WORDS];
    for (size_t i = 0; i < layout->cpu_count; i++) {
        at = get(at, row, CPU_WORDS);
        layout->cpus[i] = (struct fp_cpu){row[0], row[1], row[2], row[3], row[4], row[5], false};
    }
    for (size_t i = 0; i < layout->memory_count; i++) {
        at = get(at, row, MEMORY_WORDS);
        layout->memories[i] =
            (struct fp_memory){row[0], (enum fp_memory_kind)row[1], {row[2], row[3]}};
    }
    for (size_t i = 0; i < layout->group_count; i++) {
        at = get(at, row, GROUP_WORDS);
        layout->groups[i] = (struct fp_span){row[0], row[1]};
    }
    for (size_t i = 0; i < layout->card_count; i++) {
        at = get(at, row, CARD_WORDS);
        layout->cards[i].kind = (enum fp_card_kind)row[0];
        layout->cards[i].near = (struct fp_span){row[1], row[2]};
    }
    return at;
}

/* Returns NULL past the last string. */
static const char *get_string(struct fp_arena *arena, const char **at, const char *end)
{
    if (*at == end)
        return NULL;
    const char *text = fp_strdup(arena, *at);
    *at += strlen(text) + 1;
    return text;
}

bool fp_image_read(struct fp_arena *arena, const char *image, size_t size, const char *key,
                   struct fp_layout *layout)
{
    struct header header;
    if (size <= sizeof header || image[size - 1])
        return false;
    memcpy(&header, image, sizeof header);
    if (header.magic != MAGIC || strings_offset(&header) >= size ||
        header.checksum != checksum(image, size))
        return false;

    struct fp_layout found = {
        .known = true,
        .uneven = header.uneven,
        .cpus = fp_alloc(arena, header.cpus, sizeof *found.cpus),
        .cpu_count = header.cpus,
        .memories = fp_alloc(arena, header.memories, sizeof *found.memories),
        .memory_count = header.memories,
        .groups = fp_alloc(arena, header.groups, sizeof *found.groups),
        .group_count = header.groups,
        .cards = fp_alloc(arena, header.cards, sizeof *found.cards),
        .card_count = header.cards,
    };
    const char *at = get_rows(image + sizeof header, &found), *end = image + size;
    if (strcmp(at, key) != 0)
        return false;
    at += strlen(key) + 1;
    for (size_t i = 0; i < found.card_count; i++) {
        found.cards[i].pci = get_string(arena, &at, end);
        found.cards[i].name = get_string(arena, &at, end);
        found.cards[i].bridges = get_string(arena, &at, end);
    }
    if (!fp_layout_is_sound(&found))
        return false;
    *layout = found;
    return true;
}
