#include "facts/layout.h"

const struct fp_field fp_correction_fields[] = {
    FP_FIELD(fp_correction, xml, STRING),
    FP_FIELD(fp_correction, l3_sizes, STRING),
    FP_FIELD(fp_correction, reserved_cpus, STRING),
    FP_FIELD(fp_correction, reserved_per_numa, INT),
    {0},
};

static const struct fp_field cpu_fields[] = {
    FP_FIELD(fp_cpu, id, INT),        FP_FIELD(fp_cpu, core, INT),
    FP_FIELD(fp_cpu, package, INT),   FP_FIELD(fp_cpu, l3, INT),
    FP_FIELD(fp_cpu, numa, INT),      FP_FIELD(fp_cpu, slow, BOOL),
    FP_FIELD(fp_cpu, reserved, BOOL), {0},
};

static const struct fp_field span_fields[] = {
    FP_FIELD(fp_span, first, INT),
    FP_FIELD(fp_span, count, INT),
    {0},
};

static const char *const memory_kinds[] = {"plain", "fast", "special", "empty", NULL};

static const struct fp_field memory_fields[] = {
    FP_FIELD(fp_memory, id, INT),
    FP_ENUM_FIELD(fp_memory, kind, memory_kinds),
    FP_STRUCT_FIELD(fp_memory, near, span_fields),
    {0},
};

static const char *const card_kinds[] = {"nic", "nvidia", "amd", "intel", NULL};

static const struct fp_field card_fields[] = {
    FP_ENUM_FIELD(fp_card, kind, card_kinds),
    FP_STRUCT_FIELD(fp_card, near, span_fields),
    FP_FIELD(fp_card, pci, NAME),
    FP_FIELD(fp_card, name, STRING),
    FP_FIELD(fp_card, bridges, STRING),
    {0},
};

const struct fp_field fp_layout_fields[] = {
    FP_FIELD(fp_layout, known, BOOL),
    FP_FIELD(fp_layout, imagined, BOOL),
    FP_FIELD(fp_layout, uneven, BOOL),
    FP_ARRAY_FIELD(fp_layout, cpus, cpu_count, fp_cpu, cpu_fields),
    FP_ARRAY_FIELD(fp_layout, memories, memory_count, fp_memory, memory_fields),
    FP_ARRAY_FIELD(fp_layout, groups, group_count, fp_span, span_fields),
    FP_ARRAY_FIELD(fp_layout, cards, card_count, fp_card, card_fields),
    FP_FIELD(fp_layout, affinity, IDSET),
    FP_FIELD(fp_layout, cpuset, IDSET),
    FP_FIELD(fp_layout, correction_fault, STRING),
    {0},
};

static bool is_id(int number, int least)
{
    return number >= least && number < FP_ID_LIMIT;
}

static bool span_is_sound(const struct fp_layout *layout, struct fp_span span)
{
    return span.first >= 0 && span.count >= 0 &&
           (size_t)span.first + (size_t)span.count <= layout->cpu_count;
}

static bool cpus_are_sound(const struct fp_layout *layout)
{
    struct fp_idset seen = {0};
    for (size_t i = 0; i < layout->cpu_count; i++) {
        const struct fp_cpu *cpu = &layout->cpus[i];
        if (!is_id(cpu->id, 0) || !is_id(cpu->core, i ? cpu[-1].core : 0) ||
            !is_id(cpu->package, 0) || !is_id(cpu->l3, -1) || !is_id(cpu->numa, -1) ||
            fp_idset_has(&seen, cpu->id))
            return false;
        fp_idset_add(&seen, cpu->id);
    }
    return layout->cpu_count > 0;
}

bool fp_layout_is_sound(const struct fp_layout *layout)
{
    bool sound = cpus_are_sound(layout) && layout->memory_count <= FP_ID_LIMIT &&
                 layout->group_count <= 4 * (size_t)FP_ID_LIMIT &&
                 layout->card_count <= 2 * (size_t)FP_CARDS_MAX;
    for (size_t i = 0; sound && i < layout->memory_count; i++) {
        const struct fp_memory *memory = &layout->memories[i];
        sound = is_id(memory->id, 0) && (unsigned)memory->kind <= FP_MEMORY_EMPTY &&
                span_is_sound(layout, memory->near);
    }
    for (size_t i = 0; sound && i < layout->group_count; i++)
        sound = span_is_sound(layout, layout->groups[i]);
    for (size_t i = 0; sound && i < layout->card_count; i++) {
        const struct fp_card *card = &layout->cards[i];
        sound = card->pci && card->name && card->bridges && (unsigned)card->kind <= FP_CARD_INTEL &&
                span_is_sound(layout, card->near) && card->near.count > 0;
    }
    return sound;
}

const struct fp_memory *fp_layout_memory(const struct fp_layout *layout, int id)
{
    for (size_t i = 0; i < layout->memory_count; i++)
        if (layout->memories[i].id == id)
            return &layout->memories[i];
    return NULL;
}
