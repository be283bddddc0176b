#include "show/picture_model.h"

#include "base/text.h"
#include "place/candidates.h"
#include "place/distribute.h"
#include "place/masks.h"
#include "place/step_cpus.h"

#include <string.h>

struct stage {
    struct fp_arena *arena;
    const struct fp_layout *layout;
    const struct fp_plan *plan;
    struct fp_idset step_cpus;
    int *rank_of;            /* by CPU id, counted from 1 */
    struct fp_idset crowded; /* the CPUs of several ranks */
    int *domain_at;          /* by position */
    struct fp_scene *scene;
    int cores, l3s;
    bool any_idle, any_barred, any_shared, any_slow;
};

static void find_ranks(struct stage *stage)
{
    stage->rank_of = fp_alloc(stage->arena, FP_ID_LIMIT, sizeof *stage->rank_of);
    for (size_t rank = 0; rank < stage->plan->rank_count; rank++) {
        struct fp_idset cpus;
        const char *list = stage->plan->ranks[rank].cpus;
        if (!list || fp_idset_parse(&cpus, list, NULL) < 0)
            continue;
        for (int id = fp_idset_next(&cpus, -1); id >= 0; id = fp_idset_next(&cpus, id)) {
            if (stage->rank_of[id])
                fp_idset_add(&stage->crowded, id);
            else
                stage->rank_of[id] = (int)rank + 1;
        }
    }
}

static struct fp_scene_core core_of(struct stage *stage, const struct fp_cpu *cpus, size_t threads)
{
    struct fp_scene_core core = {FP_CORE_BARRED, false, cpus->slow, cpus->id};
    for (size_t i = 0; i < threads; i++) {
        int rank = stage->rank_of[cpus[i].id] - 1;
        core.shared = core.shared || fp_idset_has(&stage->crowded, cpus[i].id) ||
                      (rank >= 0 && core.rank >= 0 && rank != core.rank);
        if (rank >= 0 && (core.rank < 0 || rank < core.rank))
            core.rank = rank;
        else if (core.rank == FP_CORE_BARRED && !cpus[i].reserved &&
                 fp_idset_has(&stage->step_cpus, cpus[i].id))
            core.rank = FP_CORE_IDLE;
    }
    stage->cores++;
    stage->any_idle = stage->any_idle || core.rank == FP_CORE_IDLE;
    stage->any_barred = stage->any_barred || core.rank == FP_CORE_BARRED;
    stage->any_shared = stage->any_shared || core.shared;
    stage->any_slow = stage->any_slow || core.slow;
    return core;
}

static const char *domain_title(const struct stage *stage, size_t position)
{
    const struct fp_layout *layout = stage->layout;
    const struct fp_cpu *cpu = &layout->cpus[position];
    const char *title =
        cpu->numa < 0 ? "no local memory" : fp_format(stage->arena, "NUMA %d", cpu->numa);
    for (size_t i = 0; i < layout->memory_count; i++) {
        const struct fp_memory *memory = &layout->memories[i];
        if (memory->kind == FP_MEMORY_FAST && memory->id != cpu->numa &&
            fp_span_has(memory->near, (int)position))
            title = fp_format(stage->arena, "%.60s + HBM %d", title, memory->id);
    }
    return fp_format(stage->arena, "%s, package %d", title, cpu->package);
}

static void add_cores(struct stage *stage)
{
    const struct fp_layout *layout = stage->layout;
    struct fp_scene_domain *domain = NULL;
    struct fp_scene_box *box = NULL;
    for (size_t at = 0, end; at < layout->cpu_count; at = end) {
        const struct fp_cpu *cpu = &layout->cpus[at];
        bool new_domain = !domain || cpu->numa != cpu[-1].numa;
        bool new_l3 = !box || cpu->l3 != cpu[-1].l3;
        if (new_domain) {
            domain = FP_APPEND(stage->arena, stage->scene->domains, stage->scene->count);
            domain->title = domain_title(stage, at);
        }
        if (new_domain || new_l3)
            box = FP_APPEND(stage->arena, domain->boxes, domain->count);
        stage->l3s += new_l3 && cpu->l3 >= 0;
        for (end = at; end < layout->cpu_count && layout->cpus[end].core == cpu->core; end++)
            stage->domain_at[end] = (int)stage->scene->count - 1;
        struct fp_scene_core core = core_of(stage, cpu, end - at);
        *FP_APPEND(stage->arena, box->cores, box->count) = core;
    }
}

static void label_boxes(const struct stage *stage)
{
    for (size_t i = 0; i < stage->scene->count; i++) {
        for (size_t j = 0; j < stage->scene->domains[i].count; j++) {
            struct fp_scene_box *box = &stage->scene->domains[i].boxes[j];
            int *ids = fp_alloc(stage->arena, box->count, sizeof *ids);
            for (size_t core = 0; core < box->count; core++)
                ids[core] = box->cores[core].cpu;
            box->cpus = fp_list_text(stage->arena, ids, (int)box->count);
        }
    }
}

static const char *card_line(const struct stage *stage, const struct fp_card *card)
{
    static const char *const kinds[] = {"NIC", "NVIDIA GPU", "AMD GPU", "Intel GPU"};
    const struct fp_plan *plan = stage->plan;
    int *ranks = NULL, count = 0;
    for (size_t i = 0; fp_plan_is_bound(plan) && i < plan->rank_count; i++)
        if (fp_equal(plan->ranks[i].nic, card->pci) ||
            fp_strings_has(&plan->ranks[i].gpus, card->pci))
            *FP_APPEND(stage->arena, ranks, count) = (int)i;
    const char *served = count ? fp_list_text(stage->arena, ranks, count) : "";
    if (strlen(served) > 36)
        served = fp_format(stage->arena, "%d, %d and %d more", ranks[0], ranks[1], count - 2);
    const char *joint = !count ? "" : count == 1 ? ": rank " : ": ranks ";
    return fp_printable(stage->arena,
                        fp_format(stage->arena, "%s %.16s%s%.20s%s%s", kinds[card->kind], card->pci,
                                  *card->name ? " " : "", card->name, joint, served));
}

static void add_card(const struct stage *stage, const struct fp_card *card)
{
    int first = stage->domain_at[card->near.first];
    int last = stage->domain_at[card->near.first + card->near.count - 1];
    fp_strings_add(stage->arena,
                   first == last ? &stage->scene->domains[first].cards : &stage->scene->cards,
                   card_line(stage, card));
}

static const char *counted(const struct stage *stage, size_t count, const char *noun)
{
    return fp_format(stage->arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static void add_captions(const struct stage *stage)
{
    struct fp_arena *arena = stage->arena;
    struct fp_strings title = {0}, legend = {0};
    fp_strings_add(arena, &title, counted(stage, (size_t)stage->cores, "core"));
    if (stage->layout->cpu_count > (size_t)stage->cores)
        fp_strings_add(arena, &title, counted(stage, stage->layout->cpu_count, "thread"));
    fp_strings_add(arena, &title, counted(stage, stage->scene->count, "NUMA node"));
    if (stage->l3s)
        fp_strings_add(arena, &title, counted(stage, (size_t)stage->l3s, "L3 cache"));
    stage->scene->title = fp_join(arena, &title, ", ");
    if (fp_plan_is_bound(stage->plan)) {
        stage->scene->title =
            fp_format(arena, "%s on %s", counted(stage, stage->plan->rank_count, "rank"),
                      stage->scene->title);
        fp_strings_add(arena, &legend, "0 a core's rank");
    }
    if (stage->any_shared)
        fp_strings_add(arena, &legend, "+ and others");
    if (stage->any_idle)
        fp_strings_add(arena, &legend, ". no rank");
    if (stage->any_barred)
        fp_strings_add(arena, &legend, "x not the step's");
    if (stage->any_slow)
        fp_strings_add(arena, &legend, "e efficiency core");
    if (stage->l3s)
        fp_strings_add(arena, &legend, "[ ] an L3");
    stage->scene->legend = fp_join(arena, &legend, "   ");
}

const struct fp_scene *fp_scene_of(const struct fp_facts *facts, const struct fp_plan *plan)
{
    const struct fp_layout *layout = &facts->layout;
    if (!layout->known || !fp_layout_is_sound(layout))
        return NULL;
    struct fp_intent intent = fp_intent_of(plan->arena, facts);
    struct stage stage = {
        .arena = plan->arena,
        .layout = layout,
        .plan = plan,
        .step_cpus = fp_step_cpus(plan->arena, facts, &intent),
        .domain_at = fp_alloc(plan->arena, layout->cpu_count, sizeof(int)),
        .scene = fp_alloc(plan->arena, 1, sizeof(struct fp_scene)),
    };
    if (!fp_idset_count(&stage.step_cpus))
        stage.step_cpus = layout->cpuset;
    find_ranks(&stage);
    add_cores(&stage);
    label_boxes(&stage);
    struct fp_candidates nics = fp_candidate_nics(plan->arena, facts);
    for (int i = 0; i < nics.count; i++)
        add_card(&stage, &nics.cards[i]);
    for (size_t i = 0; i < layout->card_count; i++)
        if (layout->cards[i].kind != FP_CARD_NIC)
            add_card(&stage, &layout->cards[i]);
    add_captions(&stage);
    return stage.scene;
}
