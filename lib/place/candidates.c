#include "place/candidates.h"

#include "base/text.h"
#include "facts/rails.h"

static void add_card(struct fp_arena *arena, struct fp_candidates *candidates, struct fp_card card,
                     const char *label)
{
    if (candidates->count == FP_CARDS_MAX)
        return;
    candidates->labels =
        fp_grow(arena, candidates->labels, (size_t)candidates->count, sizeof *candidates->labels);
    candidates->labels[candidates->count] = label;
    *FP_APPEND(arena, candidates->cards, candidates->count) = card;
}

/* A card that the topology lacks lies with its NUMA node, or else equally far from every CPU. */
static struct fp_card locate(const struct fp_layout *layout, const struct fp_device *device)
{
    struct fp_card card = {FP_CARD_NIC, {0, (int)layout->cpu_count}, device->pci, "", ""};
    const struct fp_memory *memory = fp_layout_memory(layout, device->numa);
    if (memory && memory->near.count)
        card.near = memory->near;
    for (size_t i = 0; i < layout->card_count; i++)
        if (layout->cards[i].kind == FP_CARD_NIC && fp_equal(layout->cards[i].pci, device->pci))
            card = layout->cards[i];
    if (device->name)
        card.name = device->name;
    return card;
}

static bool is_unfit(const struct fp_rails *rails, const char *pci)
{
    const struct fp_node *node = rails->node;
    bool listed = false;
    for (size_t i = 0; i < node->device_count; i++) {
        if (!fp_equal(node->devices[i].pci, pci))
            continue;
        if (node->devices[i].active && fp_card_counts(rails, &node->devices[i]))
            return false;
        listed = true;
    }
    return listed;
}

struct fp_candidates fp_candidate_nics(struct fp_arena *arena, const struct fp_facts *facts)
{
    const struct fp_node *node = &facts->node;
    struct fp_rails rails = fp_rails_find(node, facts->site.cards);
    struct fp_candidates candidates = {0};
    for (size_t i = 0; rails.fabric > FP_FABRIC_ETHERNET && i < node->device_count; i++) {
        const struct fp_device *device = &node->devices[i];
        if (device->pci && !device->unaddressed && fp_card_computes(&rails, device))
            add_card(arena, &candidates, locate(&facts->layout, device), NULL);
    }
    if (candidates.count)
        return candidates;
    for (size_t i = 0; i < facts->layout.card_count; i++) {
        const struct fp_card *card = &facts->layout.cards[i];
        if (card->kind == FP_CARD_NIC && !is_unfit(&rails, card->pci))
            add_card(arena, &candidates, *card, NULL);
    }
    return candidates;
}

const char *fp_gpu_variable(enum fp_card_kind kind)
{
    return kind == FP_CARD_AMD     ? "ROCR_VISIBLE_DEVICES"
           : kind == FP_CARD_INTEL ? "ZE_AFFINITY_MASK"
                                   : "CUDA_VISIBLE_DEVICES";
}

/* Level Zero counts tiles unless it is told to count cards, and a card may have two. The numbers
 * in a mask that the step has already can only be dealt out, whatever they count. */
bool fp_gpu_numbers_hold(const struct fp_env *env, enum fp_card_kind kind)
{
    return kind != FP_CARD_INTEL || fp_env_get(env, fp_gpu_variable(kind)) ||
           fp_equal(fp_env_get(env, "ZE_FLAT_DEVICE_HIERARCHY"), "COMPOSITE");
}

/* Each maker's runtime counts its own GPUs from 0, in the order of their bus ids. */
static struct fp_candidates all_gpus(struct fp_arena *arena, const struct fp_layout *layout)
{
    struct fp_candidates candidates = {0};
    int counts[FP_CARD_INTEL + 1] = {0};
    for (size_t i = 0; i < layout->card_count; i++) {
        const struct fp_card *card = &layout->cards[i];
        if (card->kind != FP_CARD_NIC)
            add_card(arena, &candidates, *card, fp_format(arena, "%d", counts[card->kind]++));
    }
    return candidates;
}

/* The program's runtime if the node has GPUs for it, and else the maker of the most. */
static enum fp_card_kind maker(const struct fp_candidates *all, const struct fp_stack *stack)
{
    static const char *const runtimes[] = {NULL, "cuda", "hip", "level-zero"};
    int scores[FP_CARD_INTEL + 1] = {0};
    for (int i = 0; i < all->count; i++) {
        enum fp_card_kind kind = all->cards[i].kind;
        scores[kind] += fp_strings_has(&stack->traits, runtimes[kind]) ? FP_CARDS_MAX : 1;
    }
    enum fp_card_kind best = FP_CARD_NVIDIA;
    for (enum fp_card_kind kind = FP_CARD_AMD; kind <= FP_CARD_INTEL; kind++)
        if (scores[kind] > scores[best])
            best = kind;
    return best;
}

/* `ids` count the node's GPUs of that maker, and `labels` are the same GPUs as the step sees them.
 * They differ where a device cgroup hides the others. */
static struct fp_candidates granted_gpus(struct fp_arena *arena, const struct fp_candidates *all,
                                         enum fp_card_kind kind, const struct fp_strings *ids,
                                         const struct fp_strings *labels)
{
    struct fp_candidates candidates = {.granted = true};
    for (size_t i = 0; ids->count == labels->count && i < ids->count; i++)
        for (int j = 0; j < all->count; j++)
            if (all->cards[j].kind == kind && fp_equal(all->labels[j], ids->items[i]) &&
                !fp_starts_with(labels->items[i], "MIG-"))
                add_card(arena, &candidates, all->cards[j], labels->items[i]);
    if (!candidates.count)
        return (struct fp_candidates){.refusal =
                                          "none of the node's GPUs is known to be the step's"};
    if ((size_t)candidates.count != ids->count)
        return (struct fp_candidates){.refusal =
                                          "the step's GPUs are not all in the node's topology"};
    return candidates;
}

struct fp_candidates fp_candidate_gpus(struct fp_arena *arena, const struct fp_facts *facts,
                                       const struct fp_intent *intent)
{
    const struct fp_env *env = &facts->job.env;
    struct fp_candidates all = all_gpus(arena, &facts->layout);
    if (!all.count)
        return (struct fp_candidates){.refusal = "the node has no GPU"};
    if (intent->own_gpu_bind)
        return (struct fp_candidates){.refusal = "the step has its own GPU binding"};
    if (facts->layout.imagined && !facts->options.gpu_near)
        return all;

    enum fp_card_kind kind = maker(&all, &facts->stack);
    if (facts->options.gpu_near && !fp_gpu_numbers_hold(env, kind))
        return (struct fp_candidates){.refusal = "Level Zero may count tiles and not cards, unless "
                                                 "ZE_FLAT_DEVICE_HIERARCHY is COMPOSITE"};
    const char *visible = fp_env_get(env, fp_gpu_variable(kind));
    const char *granted = fp_env_get(env, "SLURM_STEP_GPUS");
    if (!granted && (!intent->is_task || facts->job.kind == FP_STEP_RANKS))
        granted = fp_env_get(env, "SLURM_JOB_GPUS");
    if (!visible && !granted && !(intent->is_task && facts->job.in_slurm))
        return all;
    if (!visible && !intent->is_task)
        visible = granted;
    struct fp_strings labels = fp_split(arena, visible, ", ");
    struct fp_strings ids = granted ? fp_split(arena, granted, ", ") : labels;
    return granted_gpus(arena, &all, kind, &ids, &labels);
}
