#include "place/variables.h"

#include "base/text.h"
#include "place/masks.h"

#include <string.h>

/* Well below the 128 KiB at which Slurm drops a variable. */
#define MASK_LIST_MAX 60000

#define SRUN_MANUAL "https://slurm.schedmd.com/srun.html"
#define GRES_GUIDE "https://slurm.schedmd.com/gres.html"

static void put(struct fp_plan *plan, struct fp_settings *settings, struct fp_setting model,
                const char *name, const char *value)
{
    model.name = name;
    model.value = value;
    fp_settings_put(plan->arena, settings, model);
}

static void put_masks(struct fp_plan *plan, struct fp_settings *settings, const char *verbosity,
                      const char *list)
{
    const struct fp_setting model = {
        .rule = "bind", .why = "Slurm's variables describe the new masks", .source = SRUN_MANUAL};
    char *whole = fp_alloc(plan->arena, strlen(verbosity) + strlen(list) + 1, 1);
    stpcpy(stpcpy(whole, verbosity), list);
    put(plan, settings, model, "SLURM_CPU_BIND", whole);
    put(plan, settings, model, "SLURM_CPU_BIND_TYPE", "mask_cpu:");
    put(plan, settings, model, "SLURM_CPU_BIND_LIST", list);
}

void fp_set_slurm_variables(const struct fp_facts *facts, const struct fp_seat *seats,
                            struct fp_plan *plan)
{
    bool verbose = fp_equal(fp_env_get(&facts->job.env, "SLURM_CPU_BIND_VERBOSE"), "verbose");
    const char *verbosity = verbose ? "verbose,mask_cpu:" : "quiet,mask_cpu:";
    struct fp_strings masks = {fp_alloc(plan->arena, plan->rank_count, sizeof(char *)), 0};
    size_t length = 0;
    for (size_t i = 0; i < plan->rank_count; i++) {
        const int *ids = fp_seat_ids(plan->arena, &facts->layout, seats[i]);
        masks.items[masks.count++] = fp_mask_text(plan->arena, ids, seats[i].count);
        length += strlen(masks.items[i]) + 1;
    }
    if (length <= MASK_LIST_MAX) {
        put_masks(plan, &plan->env, verbosity, fp_join(plan->arena, &masks, ","));
        return;
    }
    /* A list of one mask holds for whichever task reads it. */
    for (size_t i = 0; i < plan->rank_count; i++)
        put_masks(plan, &plan->ranks[i].env, verbosity, masks.items[i]);
}

/* HIP applies these to what ROCR_VISIBLE_DEVICES has left, and Slurm sets two of them itself. */
static void renumber_for_hip(const struct fp_env *env, struct fp_plan *plan, struct fp_rank *rank,
                             size_t count)
{
    static const char *const names[] = {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES",
                                        "GPU_DEVICE_ORDINAL"};
    const struct fp_setting model = {.rule = "gpu-near",
                                     .why = "HIP counts within ROCR_VISIBLE_DEVICES"};
    struct fp_strings numbers = {0};
    for (size_t i = 0; i < count; i++)
        fp_strings_add(plan->arena, &numbers, fp_format(plan->arena, "%zu", i));
    for (size_t i = 0; i < FP_COUNT(names); i++)
        if (fp_env_get(env, names[i]))
            put(plan, &rank->env, model, names[i], fp_join(plan->arena, &numbers, ","));
}

static void order_by_bus(const struct fp_env *env, struct fp_plan *plan, const char *name,
                         const char *value)
{
    const struct fp_setting model = {.rule = "gpu-near",
                                     .why = "the runtime must count GPUs by bus id, as Slurm does",
                                     .source = GRES_GUIDE};
    if (!fp_env_get(env, name))
        put(plan, &plan->env, model, name, value);
}

static void show_gpus(const struct fp_env *env, const struct fp_offer *gpus, enum fp_card_kind kind,
                      struct fp_plan *plan, struct fp_rank *rank)
{
    const struct fp_setting model = {
        .rule = "gpu-near", .why = "the step's GPUs nearest to the rank", .source = GRES_GUIDE};
    struct fp_strings labels = {0};
    for (size_t i = 0; i < rank->gpus.count; i++)
        for (int gpu = 0; gpu < gpus->count; gpu++)
            if (gpus->cards[gpu].kind == kind &&
                fp_equal(gpus->cards[gpu].pci, rank->gpus.items[i]))
                fp_strings_add(plan->arena, &labels, gpus->labels[gpu]);
    if (!labels.count || !fp_gpu_numbers_hold(env, kind))
        return;
    put(plan, &rank->env, model, fp_gpu_variable(kind), fp_join(plan->arena, &labels, ","));
    if (kind == FP_CARD_AMD)
        renumber_for_hip(env, plan, rank, labels.count);
    else if (kind == FP_CARD_NVIDIA)
        order_by_bus(env, plan, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
    else
        order_by_bus(env, plan, "ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1");
}

void fp_set_gpu_variables(const struct fp_facts *facts, const struct fp_offer *gpus,
                          struct fp_plan *plan)
{
    for (size_t i = 0; i < plan->rank_count; i++)
        for (enum fp_card_kind kind = FP_CARD_NVIDIA; kind <= FP_CARD_INTEL; kind++)
            show_gpus(&facts->job.env, gpus, kind, plan, &plan->ranks[i]);
}

static bool has(const struct fp_facts *facts, const struct fp_plan *plan, const char *name)
{
    return fp_is_set(fp_env_get(&facts->job.env, name)) || fp_settings_find(&plan->env, name);
}

void fp_set_openmp_variables(const struct fp_facts *facts, const struct fp_seat *seats,
                             bool per_cpu, struct fp_plan *plan)
{
    const struct fp_setting model = {.rule = "omp",
                                     .why = per_cpu
                                                ? "one OpenMP thread on each of the rank's CPUs"
                                                : "one OpenMP thread on each of the rank's cores"};
    bool pinned = has(facts, plan, "GOMP_CPU_AFFINITY") || has(facts, plan, "KMP_AFFINITY");
    bool count = !has(facts, plan, "OMP_NUM_THREADS");
    bool places = !pinned && !has(facts, plan, "OMP_PLACES");
    bool bind = !pinned && !has(facts, plan, "OMP_PROC_BIND");
    for (size_t i = 0; i < plan->rank_count; i++) {
        struct fp_settings *env = &plan->ranks[i].env;
        int cores = fp_seat_cores(&facts->layout, seats[i]);
        int threads = per_cpu ? seats[i].count : cores;
        if (threads < 2)
            continue;
        if (count)
            put(plan, env, model, "OMP_NUM_THREADS", fp_format(plan->arena, "%d", threads));
        if (places)
            put(plan, env, model, "OMP_PLACES", threads > cores ? "threads" : "cores");
        if (bind)
            put(plan, env, model, "OMP_PROC_BIND", "spread");
    }
}
