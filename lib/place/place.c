#include "place/place.h"

#include "base/text.h"
#include "gather/slurm/submission.h"
#include "place/advice.h"
#include "place/cards.h"
#include "place/masks.h"
#include "place/memory.h"
#include "place/narrowing.h"
#include "place/step_cpus.h"
#include "place/variables.h"

static void note(struct fp_plan *plan, const char *id, const char *message, const char *fix)
{
    fp_plan_report(plan, (struct fp_finding){id, FP_INFO, message, fix, NULL, FP_ON_REQUEST});
}

/* Everything that follows from where the ranks sit. */
static void furnish(const struct fp_facts *facts, const struct fp_intent *intent,
                    const struct fp_seat *seats, struct fp_plan *plan)
{
    const struct fp_options *options = &plan->options;
    /* Only a process can set its own memory policy, and a TaskProlog is another process. */
    bool can_set_memory = facts->job.front_end != FP_FROM_TASK_PROLOG;
    if (!can_set_memory && options->mem != FP_MEM_OFF)
        note(plan, "mem-not-applied", "a TaskProlog cannot set a task's memory policy",
             "start the program with fabprep exec, or give srun --mem-bind");
    fp_give_memory(&facts->layout, seats,
                   can_set_memory && !intent->own_mem_bind ? options->mem : FP_MEM_OFF, plan);

    struct fp_offer nics = fp_offer_nics(plan->arena, facts);
    struct fp_offer gpus = fp_offer_gpus(plan->arena, facts, intent);
    fp_give_cards(&facts->layout, seats, &nics, &gpus, plan);
    if (options->gpu_near && gpus.refusal)
        note(plan, "gpu-near-not-applied",
             fp_format(plan->arena, "gpu=near sets nothing: %s", gpus.refusal), "");
    else if (options->gpu_near)
        fp_set_gpu_variables(facts, &gpus, plan);
    if (options->omp)
        fp_set_openmp_variables(facts, seats, intent->cpus_per_task > 0, plan);
}

static const char *bind_option(const struct fp_plan *plan)
{
    char value[FP_OPTION_VALUE_MAX];
    return fp_format(plan->arena, "bind=%s",
                     fp_option_value(&plan->options, FP_OPTION_BIND, value));
}

int fp_place_ranks(const struct fp_facts *facts, const struct fp_intent *intent,
                   struct fp_seat usable, const struct fp_wish *wish, struct fp_plan *plan,
                   struct fp_error *err)
{
    const struct fp_layout *layout = &facts->layout;
    const struct fp_seat *seats = fp_seat_ranks(plan->arena, layout, usable, wish, err);
    if (!seats)
        return -1;
    int fewest = seats[0].count;
    for (size_t i = 0; i < plan->rank_count; i++) {
        const int *ids = fp_seat_ids(plan->arena, layout, seats[i]);
        plan->ranks[i].cpus = fp_list_text(plan->arena, ids, seats[i].count);
        fewest = seats[i].count < fewest ? seats[i].count : fewest;
    }
    plan->placement = wish->mode == FP_BIND_PPR
                          ? fp_format(plan->arena, "mapped by %s", bind_option(plan))
                      : wish->mode == FP_BIND_PACK ? "packed into one NUMA node after another"
                                                   : "spread over the NUMA nodes and L3 caches";
    if (intent->is_task && facts->job.in_slurm)
        fp_set_slurm_variables(facts, seats, plan);
    furnish(facts, intent, seats, plan);
    fp_advise_on_threads(facts, intent, fewest, plan);
    if (layout->correction_fault)
        fp_plan_report(plan,
                       (struct fp_finding){"l3-sizes-ignored", FP_WARNING, layout->correction_fault,
                                           "set the L3 sizes only for the nodes that they describe",
                                           NULL, FP_ON_REQUEST});
    return 0;
}

/* Returns NULL if the step is now bound, and else why not. `misfit` gets the fault of a map. */
static const char *try_binding(const struct fp_facts *facts, const struct fp_intent *intent,
                               struct fp_plan *plan, const char **misfit)
{
    if (intent->left_alone)
        return intent->left_alone;
    if (!facts->layout.known || !plan->rank_count)
        return facts->job.ranks > fp_idset_count(&facts->layout.cpuset)
                   ? "the step has more ranks than CPUs"
                   : "the node's topology is not known";
    struct fp_idset cpus = fp_step_cpus(plan->arena, facts, intent);
    struct fp_seat usable = fp_seat_of(plan->arena, &facts->layout, &cpus, false);
    if (!usable.count)
        return fp_idset_count(&cpus) ? "the site keeps back all the step's CPUs"
                                     : "the step's CPUs on this node are not known for certain";
    /* Ranks without -c use up the CPUs in order, which is a block distribution already. */
    bool packs = facts->options.bind == FP_BIND_AUTO && intent->block && intent->cpus_per_task;
    struct fp_wish wish = {
        .mode = packs ? FP_BIND_PACK : facts->options.bind,
        .map = facts->options.map,
        .ranks = (int)plan->rank_count,
        .threads = intent->cpus_per_task,
        .least_cores = intent->openmp_threads,
        .cyclic = intent->cyclic,
        .near_gpus = facts->options.gpu_near,
    };
    if (facts->options.bind == FP_BIND_AUTO) {
        const char *loss = fp_avoid_narrowing(plan->arena, facts, intent, usable, &wish);
        if (loss)
            return loss;
    }
    struct fp_error err;
    if (fp_place_ranks(facts, intent, usable, &wish, plan, &err) == 0)
        return NULL;
    const char *reason = fp_strdup(plan->arena, err.text);
    if (wish.mode == FP_BIND_PPR)
        *misfit = reason;
    return reason;
}

static const char *fall_back(const struct fp_facts *facts, struct fp_intent *intent,
                             const char *misfit, struct fp_plan *plan)
{
    fp_plan_report(plan,
                   (struct fp_finding){
                       .id = "map-does-not-fit",
                       .severity = FP_ERROR,
                       .message = fp_format(plan->arena, "%s does not fit: %s; using bind=auto",
                                            bind_option(plan), misfit),
                       .fix = "change the map or the ranks per node, and try it with fabprep bind",
                       .scope = FP_ONCE_PER_COMPONENT,
                   });
    struct fp_facts automatic = *facts;
    automatic.options.bind = FP_BIND_AUTO;
    *intent = fp_intent_of(plan->arena, &automatic);
    return try_binding(&automatic, intent, plan, &misfit);
}

/* Returns NULL unless Slurm's mask for every task is known. */
static struct fp_seat *slurms_seats(const struct fp_facts *facts, struct fp_plan *plan)
{
    struct fp_strings masks = fp_slurm_masks(plan->arena, &facts->job.env);
    if (!masks.count || !plan->rank_count)
        return NULL;
    struct fp_seat *seats = fp_alloc(plan->arena, plan->rank_count, sizeof *seats);
    for (size_t i = 0; i < plan->rank_count; i++) {
        struct fp_idset mask = {0};
        if (i >= masks.count)
            seats[i] = seats[i % masks.count];
        else if (fp_idset_parse(&mask, masks.items[i], NULL) == 0)
            seats[i] = fp_seat_of(plan->arena, &facts->layout, &mask, true);
        if (!seats[i].count)
            return NULL;
    }
    return seats;
}

/* Threads pinned within a mask that other tasks share would all start on the same cores. */
static void follow_slurm(const struct fp_facts *facts, const struct fp_intent *intent,
                         struct fp_plan *plan)
{
    const struct fp_seat *seats = facts->layout.known ? slurms_seats(facts, plan) : NULL;
    if (!seats)
        return;
    struct fp_idset taken = {0};
    bool asked_for_openmp = plan->options.omp;
    for (size_t i = 0; plan->options.omp && i < plan->rank_count; i++) {
        for (int j = 0; j < seats[i].count; j++) {
            plan->options.omp = plan->options.omp && !fp_idset_has(&taken, seats[i].at[j]);
            fp_idset_add(&taken, seats[i].at[j]);
        }
    }
    furnish(facts, intent, seats, plan);
    plan->options.omp = asked_for_openmp;
}

void fp_place_step(const struct fp_facts *facts, struct fp_plan *plan)
{
    if (facts->layout.known && !fp_layout_is_sound(&facts->layout)) {
        plan->placement = "the saved topology is damaged";
        return;
    }
    struct fp_intent intent = fp_intent_of(plan->arena, facts);
    const char *misfit = NULL;
    const char *reason = try_binding(facts, &intent, plan, &misfit);
    if (misfit)
        reason = fall_back(facts, &intent, misfit, plan);
    if (!reason)
        return;
    plan->placement = reason;
    if (intent.follows_slurm || (!intent.left_alone && intent.is_task))
        follow_slurm(facts, &intent, plan);
    fp_advise_on_unbound(facts, &intent, plan);
}

bool fp_place_uses_variable(const char *name)
{
    static const char *const names[] = {"CUDA_DEVICE_ORDER",
                                        "CUDA_VISIBLE_DEVICES",
                                        "GOMP_CPU_AFFINITY",
                                        "GPU_DEVICE_ORDINAL",
                                        "HIP_VISIBLE_DEVICES",
                                        "KMP_AFFINITY",
                                        "OMP_NUM_THREADS",
                                        "OMP_PLACES",
                                        "OMP_PROC_BIND",
                                        "ROCR_VISIBLE_DEVICES",
                                        "SLURM_CPUS_ON_NODE",
                                        "SLURM_CPUS_PER_TASK",
                                        "SLURM_CPU_BIND",
                                        "SLURM_CPU_BIND_LIST",
                                        "SLURM_CPU_BIND_TYPE",
                                        "SLURM_CPU_BIND_VERBOSE",
                                        "SLURM_DISTRIBUTION",
                                        "SLURM_GPUS_PER_TASK",
                                        "SLURM_GPU_BIND",
                                        "SLURM_HINT",
                                        "SLURM_JOB_GPUS",
                                        "SLURM_MEM_BIND_TYPE",
                                        "SLURM_NTASKS_PER_CORE",
                                        "SLURM_NTASKS_PER_GPU",
                                        "SLURM_MPI_TYPE",
                                        "SLURM_OVERCOMMIT",
                                        "SLURM_OVERLAP",
                                        "SLURM_STEP_GPUS",
                                        "SLURM_THREADS_PER_CORE",
                                        "SLURM_TRES_BIND",
                                        "SLURM_TRES_PER_TASK",
                                        "ZE_AFFINITY_MASK",
                                        "ZE_FLAT_DEVICE_HIERARCHY",
                                        "ZE_ENABLE_PCI_ID_DEVICE_ORDER",
                                        FP_SRUN_FLAGS_VARIABLE};
    for (size_t i = 0; i < FP_COUNT(names); i++)
        if (fp_equal(name, names[i]))
            return true;
    return false;
}
