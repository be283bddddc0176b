#include "place/place.h"

#include "base/text.h"
#include "launch/variables.h"
#include "place/cards.h"
#include "place/masks.h"
#include "place/memory.h"
#include "place/narrowing.h"
#include "place/step_cpus.h"
#include "place/variables.h"

/* Everything that follows from where the ranks sit. */
static void add_memory_and_cards(const struct fp_facts *facts, const struct fp_intent *intent,
                                 const struct fp_cpu_list *cpu_lists, struct fp_plan *plan)
{
    const struct fp_options *options = &plan->options;
    bool can_set_memory = facts->job.can.set_memory_policy;
    fp_give_memory(&facts->layout, cpu_lists,
                   can_set_memory && !intent->own_mem_bind ? options->mem : FP_MEM_OFF, plan);

    struct fp_candidates nics = fp_candidate_nics(plan->arena, facts);
    struct fp_candidates gpus = fp_candidate_gpus(plan->arena, facts, intent);
    fp_give_cards(&facts->layout, cpu_lists, &nics, &gpus, plan);
    plan->placed.located = true;
    plan->placed.gpu_refusal = gpus.refusal;
    if (options->gpu_near && !gpus.refusal)
        fp_set_gpu_variables(facts, &gpus, plan);
    if (options->omp)
        fp_set_openmp_variables(facts, cpu_lists, intent->cpus_per_task > 0, plan);
}

static const char *bind_option(const struct fp_plan *plan)
{
    char value[FP_OPTION_VALUE_MAX];
    return fp_format(plan->arena, "bind=%s",
                     fp_option_value(&plan->options, FP_OPTION_BIND, value));
}

static void note_demand(const struct fp_intent *intent, int least_cpus, struct fp_plan *plan)
{
    plan->placed.for_mpi = intent->is_mpi;
    plan->placed.threads = intent->openmp_threads;
    plan->placed.least_cpus = least_cpus;
}

int fp_place_ranks(const struct fp_facts *facts, const struct fp_intent *intent,
                   struct fp_cpu_list usable, const struct fp_bind_request *request,
                   struct fp_plan *plan, struct fp_error *err)
{
    const struct fp_layout *layout = &facts->layout;
    const struct fp_cpu_list *cpu_lists =
        fp_distribute_ranks(plan->arena, layout, usable, request, err);
    if (!cpu_lists)
        return -1;
    int fewest = cpu_lists[0].count;
    for (size_t i = 0; i < plan->rank_count; i++) {
        const int *ids = fp_cpu_list_ids(plan->arena, layout, cpu_lists[i]);
        plan->ranks[i].cpus = fp_list_text(plan->arena, ids, cpu_lists[i].count);
        fewest = cpu_lists[i].count < fewest ? cpu_lists[i].count : fewest;
    }
    plan->placement = request->mode == FP_BIND_PPR
                          ? fp_format(plan->arena, "mapped by %s", bind_option(plan))
                      : request->mode == FP_BIND_PACK ? "packed into one NUMA node after another"
                                                      : "spread over the NUMA nodes and L3 caches";
    if (intent->is_task && facts->job.in_slurm && facts->job.kind != FP_STEP_RANKS)
        fp_set_slurm_variables(facts, cpu_lists, plan);
    add_memory_and_cards(facts, intent, cpu_lists, plan);
    note_demand(intent, fewest, plan);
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
    struct fp_cpu_list usable = fp_cpu_list_of(plan->arena, &facts->layout, &cpus, false);
    if (!usable.count)
        return fp_idset_count(&cpus) ? "the site keeps back all the step's CPUs"
                                     : "the step's CPUs on this node are not known for certain";
    /* Ranks without -c use up the CPUs in order, which is a block distribution already. */
    bool packs = facts->options.bind == FP_BIND_AUTO && intent->block && intent->cpus_per_task;
    struct fp_bind_request request = {
        .mode = packs ? FP_BIND_PACK : facts->options.bind,
        .map = facts->options.map,
        .ranks = (int)plan->rank_count,
        .threads = intent->cpus_per_task,
        .least_cores = intent->openmp_threads,
        .cyclic = intent->cyclic,
        .near_gpus = facts->options.gpu_near,
    };
    if (facts->options.bind == FP_BIND_AUTO) {
        const char *loss = fp_avoid_narrowing(plan->arena, facts, intent, usable, &request);
        if (loss)
            return loss;
    }
    struct fp_error err;
    if (fp_place_ranks(facts, intent, usable, &request, plan, &err) == 0)
        return NULL;
    const char *reason = fp_strdup(plan->arena, err.text);
    if (request.mode == FP_BIND_PPR)
        *misfit = reason;
    return reason;
}

static const char *fall_back(const struct fp_facts *facts, struct fp_intent *intent,
                             const char *misfit, struct fp_plan *plan)
{
    plan->placed.misfit = misfit;
    struct fp_facts automatic = *facts;
    automatic.options.bind = FP_BIND_AUTO;
    *intent = fp_intent_of(plan->arena, &automatic);
    return try_binding(&automatic, intent, plan, &misfit);
}

/* Returns NULL unless Slurm's or mpirun's mask for every task is known. */
static struct fp_cpu_list *slurms_cpu_lists(const struct fp_facts *facts, struct fp_plan *plan)
{
    struct fp_strings masks = facts->job.kind == FP_STEP_RANKS
                                  ? facts->job.launch.ranks_cpus
                                  : fp_slurm_masks(plan->arena, &facts->job.env);
    if (!masks.count || !plan->rank_count)
        return NULL;
    struct fp_cpu_list *cpu_lists = fp_alloc(plan->arena, plan->rank_count, sizeof *cpu_lists);
    const int *places = fp_cpu_places(plan->arena, &facts->layout);
    for (size_t i = 0; i < plan->rank_count; i++) {
        struct fp_idset mask = {0};
        if (i >= masks.count)
            cpu_lists[i] = cpu_lists[i % masks.count];
        else if (fp_idset_parse(&mask, masks.items[i], NULL) == 0)
            cpu_lists[i] = fp_cpu_list_at(plan->arena, places, &mask);
        if (!cpu_lists[i].count)
            return NULL;
    }
    return cpu_lists;
}

/* Threads pinned within a mask that other tasks share would all start on the same cores. */
static void follow_slurm(const struct fp_facts *facts, const struct fp_intent *intent,
                         struct fp_plan *plan)
{
    const struct fp_cpu_list *cpu_lists =
        facts->layout.known ? slurms_cpu_lists(facts, plan) : NULL;
    if (!cpu_lists)
        return;
    struct fp_idset taken = {0};
    bool asked_for_openmp = plan->options.omp;
    for (size_t i = 0; plan->options.omp && i < plan->rank_count; i++) {
        for (int j = 0; j < cpu_lists[i].count; j++) {
            plan->options.omp = plan->options.omp && !fp_idset_has(&taken, cpu_lists[i].at[j]);
            fp_idset_add(&taken, cpu_lists[i].at[j]);
        }
    }
    add_memory_and_cards(facts, intent, cpu_lists, plan);
    plan->options.omp = asked_for_openmp;
}

/* A launcher's mask says nothing of its ranks, nor does that of a program that binds itself. */
static void measure_mask(const struct fp_facts *facts, const struct fp_intent *intent,
                         struct fp_plan *plan)
{
    const struct fp_layout *layout = &facts->layout;
    bool of_mpirun = facts->job.kind == FP_STEP_RANKS;
    if ((!of_mpirun && (facts->job.kind != FP_STEP_TASKS || facts->stack.launcher)) ||
        fp_strings_has(&facts->stack.traits, "binds-itself"))
        return;
    note_demand(intent, fp_idset_count(&layout->affinity), plan);
    if (!layout->known || of_mpirun)
        return;
    struct fp_cpu_list own = fp_cpu_list_of(plan->arena, layout, &layout->affinity, true);
    struct fp_idset homes = {0};
    for (int i = 0; i < own.count; i++)
        fp_idset_add(&homes, layout->cpus[own.at[i]].numa);
    plan->placed.mask.cpus = own.count;
    plan->placed.mask.cores = fp_cpu_list_cores(layout, own);
    plan->placed.mask.domains = fp_idset_count(&homes);
    plan->placed.mask.cpuset_cores =
        fp_cpu_list_cores(layout, fp_cpu_list_of(plan->arena, layout, &layout->cpuset, true));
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
    measure_mask(facts, &intent, plan);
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
                                        (FP_VAR_SRUN_FLAGS)};
    for (size_t i = 0; i < FP_COUNT(names); i++)
        if (fp_equal(name, names[i]))
            return true;
    return false;
}
