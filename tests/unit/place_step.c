/* What a step gets, from the facts that Slurm would give. */
#include "suite.h"

#include "base/text.h"
#include "gather/topology/topology.h"
#include "place/place.h"
#include "rules/rules.h"

#include <string.h>

#define CORES 8

/* Two packages of four cores, one NUMA node and one L3 each. Core n has CPUs n and n + 8. Each
 * package has two GPUs and a NIC. */
static struct fp_layout node(enum fp_card_kind gpu)
{
    struct fp_layout layout = {.known = true};
    for (int i = 0; i < 2 * CORES; i++) {
        int package = i / CORES;
        *FP_APPEND(arena, layout.cpus, layout.cpu_count) = (struct fp_cpu){
            .id = i / 2 + i % 2 * CORES, i / 2, package, package, package, false, false};
    }
    for (int package = 0; package < 2; package++) {
        struct fp_span span = {package * CORES, CORES};
        *FP_APPEND(arena, layout.groups, layout.group_count) = span;
        *FP_APPEND(arena, layout.memories, layout.memory_count) =
            (struct fp_memory){package, FP_MEMORY_PLAIN, span};
        for (int slot = 0; slot < 3; slot++)
            *FP_APPEND(arena, layout.cards, layout.card_count) =
                (struct fp_card){slot < 2 ? gpu : FP_CARD_NIC, span,
                                 fp_format(arena, "0000:0%d:0%d.0", package, slot), "", ""};
    }
    return layout;
}

/* By default an MPI step under the plugin, on the whole node, that Slurm has left unbound. */
struct step {
    const char *why, *expected;
    int ranks, cpus_per_task, cpu_count;
    const char *options, *site_options, *flags, *env, *trait;
    const char *cpu_bind, *mem_bind;
    const char *ids, *masks, *cpuset; /* masks: "" for no task/affinity */
    bool not_mpi;
    enum fp_step_kind kind;
    enum fp_front_end front_end; /* stands for the plugin when it is FP_FROM_COMMAND */
    enum fp_card_kind gpu;
};

static void describe_cpus(const struct step *step, struct fp_facts *facts)
{
    const char *masks = step->masks ? step->masks : "0xFFFF";
    fp_idset_parse(&facts->layout.cpuset, step->cpuset ? step->cpuset : "0-15", NULL);
    facts->layout.affinity = facts->layout.cpuset;
    if (*masks) {
        fp_idset_parse(&facts->layout.affinity, fp_split(arena, masks, ",").items[0], NULL);
        fp_env_set(arena, &facts->job.env, "SLURM_CPU_BIND_TYPE", "mask_cpu:");
        fp_env_set(arena, &facts->job.env, "SLURM_CPU_BIND_LIST", masks);
    }
    if (facts->job.front_end == FP_FROM_PLUGIN)
        facts->job.cpus = (struct fp_slurm_cpus){
            .step_cores = step->ids ? step->ids : "0-7",
            .cpu_count = step->cpu_count ? step->cpu_count : 16,
            .cpus_per_task = step->cpus_per_task ? step->cpus_per_task : 1,
            .asked_cpu_bind = step->cpu_bind,
            .asked_mem_bind = step->mem_bind,
        };
}

static struct fp_facts *facts_of(const struct step *step)
{
    struct fp_facts *facts = fp_alloc(arena, 1, sizeof *facts);
    facts->layout = node(step->gpu ? step->gpu : FP_CARD_NVIDIA);
    facts->job = (struct fp_job){
        .front_end = step->front_end ? step->front_end : FP_FROM_PLUGIN,
        .can = {.see_bind_options = !step->front_end,
                .bind = true,
                .set_memory_policy = !step->front_end,
                .act_in_launch = true},
        .kind = step->kind,
        .in_slurm = true,
        .ranks = step->ranks ? step->ranks : 2,
        .options = step->options,
    };
    facts->site.options = step->site_options;
    ck_assert_int_eq(fp_facts_settle_options(facts, NULL), 0);
    facts->stack.kind = FP_PROGRAM_DYNAMIC;
    facts->stack.mpi = step->not_mpi ? FP_MPI_UNKNOWN : FP_MPI_MPICH;
    if (step->trait)
        fp_strings_add(arena, &facts->stack.traits, step->trait);
    describe_cpus(step, facts);
    fp_env_set(arena, &facts->job.env, "SLURM_FABPREP_SRUN_FLAGS",
               step->front_end == FP_FROM_TASK_PROLOG ? NULL
               : step->flags                          ? step->flags
                                                      : "");
    fp_env_set(arena, &facts->job.env, "SLURM_MPI_TYPE", step->not_mpi ? NULL : "pmi2");
    struct fp_strings entries = fp_split(arena, step->env, " ");
    for (size_t i = 0; i < entries.count; i++) {
        char *value = fp_strdup(arena, entries.items[i]);
        const char *name = strsep(&value, "=");
        ck_assert_msg(fp_place_uses_variable(name), "saved facts would lose %s", name);
        fp_env_set(arena, &facts->job.env, name, value);
    }
    return facts;
}

static struct fp_plan *plan_of(const struct fp_facts *facts)
{
    struct fp_plan *plan = fp_plan_new(arena, &facts->options, (size_t)facts->job.ranks);
    fp_place_step(facts, plan);
    fp_rules_report(facts, FP_STAGE_PLACEMENT, plan);
    ck_assert_ptr_nonnull(plan->placement);
    return plan;
}

static void expect(const struct step *step, const struct fp_strings *words)
{
    const char *got = fp_join(arena, words, " ");
    ck_assert_msg(fp_equal(got, step->expected), "%s: got \"%s\"", step->why, got);
}

#define HALVES "0-3,8-11 4-7,12-15"
#define ALONE ""

// clang-format off
static const struct step bindings[] = {
    {"an MPI step is spread", HALVES, .ranks = 2},
    {"so is fabprep where", HALVES, .not_mpi = true, .trait = "where"},
    {"a plain program is not", ALONE, .not_mpi = true},
    {"unless it has -c", "0,8 4,12", .not_mpi = true, .cpus_per_task = 2, .masks = "0x101,0x202"},
    {"-c 1 is a -c too", "0 4", .not_mpi = true, .env = "SLURM_CPUS_PER_TASK=1", .masks = "0x1,0x2"},
    {"but it keeps CPUs that Slurm gives beyond -c", ALONE, .not_mpi = true, .cpus_per_task = 2},
    {"so do the tasks of a farm", ALONE, .env = "SLURM_MPI_TYPE=none"},
    {"even with -c", ALONE, .env = "SLURM_MPI_TYPE=none", .cpus_per_task = 2},
    {"Slurm's libpmi joins tasks without a type", HALVES, .env = "SLURM_MPI_TYPE=none", .trait = "slurm-pmi"},
    {"ranks get their -c", "0,8 4,12", .cpus_per_task = 2},
    {"or their share, if OpenMP would use it", HALVES, .cpus_per_task = 2, .trait = "openmp"},
    {"or is told to", HALVES, .cpus_per_task = 2, .env = "OMP_NUM_THREADS=4"},
    {"but not if it is told to keep to -c", "0,8 4,12", .cpus_per_task = 2, .trait = "openmp", .env = "OMP_NUM_THREADS=2"},
    {"--overlap", ALONE, .flags = "overlap"},
    {"also with -c", ALONE, .flags = "cpus-per-task=2 overlap", .cpus_per_task = 2},
    {"or by its variable", ALONE, .env = "SLURM_OVERLAP=1"},
    {"--overcommit", ALONE, .env = "SLURM_OVERCOMMIT=1"},
    {"a map binds an overlapping step", HALVES, .flags = "overlap", .options = "bind=spread"},
    {"a whole node with no task plugin is dealt out whole", HALVES, .cpus_per_task = 2, .masks = ""},
    {"a -c that only sbatch had is none", HALVES, .env = "SLURM_CPUS_PER_TASK=4"},
    {"nor is another component's", HALVES, .flags = "cpus-per-task=1 : hint=nomultithread"},
    {"bind=spread binds any program", HALVES, .not_mpi = true, .options = "bind=spread"},
    {"a lone task keeps its CPUs", ALONE, .ranks = 1},
    {"even with -c", ALONE, .ranks = 1, .cpus_per_task = 4},
    {"bind=off", ALONE, .options = "bind=off"},
    {"a batch script", ALONE, .kind = FP_STEP_BATCH, .options = "bind=spread"},
    {"an interactive shell", ALONE, .kind = FP_STEP_INTERACTIVE, .options = "bind=spread"},
    {"mpirun's daemons", ALONE, .kind = FP_STEP_DAEMONS, .options = "bind=spread"},
    {"more ranks than CPUs", ALONE, .ranks = 17, .options = "bind=spread"},
    {"numactl", ALONE, .trait = "binds-itself"},
    {"--cpu-bind=none", ALONE, .cpu_bind = "none"},
    {"--cpu-bind=cores", ALONE, .cpu_bind = "cores"},
    {"--mem-bind", ALONE, .mem_bind = "local"},
    {"--gpus-per-task", ALONE, .flags = "gpus-per-task=1"},
    {"the same from sbatch", ALONE, .env = "SLURM_TRES_PER_TASK=cpu=1,gres/gpu=1"},
    {"--gpu-bind", ALONE, .flags = "gpu-bind=closest"},
    {"--gpu-bind=none ties no task", HALVES, .flags = "gpus-per-task=1 gpu-bind=none"},
    {"--cpu-bind beats the site", ALONE, .cpu_bind = "none", .site_options = "bind=spread"},
    {"but not the job's option", HALVES, .cpu_bind = "none", .options = "bind=spread"},

    {"an odd -c shares no core", "0-1,8 4-5,12", .cpus_per_task = 3},
    {"until it must", "0-1,8 2,9-10 3,7,11 4-5,12 6,13-14", .ranks = 5, .cpus_per_task = 3},
    {"no core idles while one is shared", "0 8 1 2 3 4 12 5 6 7", .ranks = 10},
    {"--hint=nomultithread is no --cpu-bind", "0-3 4-7", .cpu_bind = "threads",
     .flags = "hint=nomultithread", .masks = "0x1,0x10", .cpu_count = 8},
    {"nor with block distribution", "0-3 4-7", .cpu_bind = "threads",
     .flags = "hint=nomultithread", .masks = "0x1,0x2", .cpu_count = 8},
    {"but it may come with one", ALONE, .cpu_bind = "threads",
     .flags = "hint=nomultithread cpu-bind=threads", .masks = "0x1,0x10"},
    {"--threads-per-core without task/affinity", "0-3 4-7", .masks = "",
     .env = "SLURM_THREADS_PER_CORE=1"},
    {"--ntasks-per-core keeps both threads", HALVES, .cpu_bind = "cores",
     .flags = "ntasks-per-core=1", .masks = "0x101,0x1010"},
    {"a node whose CPUs= counts cores", "0-3 4-7", .masks = "0xFF", .cpu_count = 8},
    {"--thread-spec", "0-3,8-11 4-7,12-14", .masks = "0x7FFF", .cpu_count = 15},
    {"a site that binds to cores", HALVES, .masks = "0x101,0x1010"},
    {"a shared node in a cpuset", "2-3,10-11 4-5,12-13", .ids = "2-5", .cpu_count = 8,
     .masks = "0x3C3C", .cpuset = "2-5,10-13"},
    {"a shared node without one", "2-3,10-11 4-5,12-13", .ids = "2-5", .cpu_count = 8,
     .masks = "0x404,0x1010"},
    {"a shared node with no task plugin", ALONE, .ids = "2-5", .cpu_count = 8, .masks = ""},
    {"unless it is asked for", "2-3,10-11 4-5,12-13", .ids = "2-5", .cpu_count = 8, .masks = "",
     .site_options = "bind=spread"},
    {"ids that stand for threads", "0-1,8-9 2-3,10-11", .ids = "0-7", .cpu_count = 8,
     .masks = "0x0F0F"},
    {"ids that may be either, and nothing to tell", ALONE, .ids = "4-7", .cpu_count = 4,
     .masks = ""},
    {"ids that contradict the masks", "4,12 5,13", .ids = "0-1", .cpu_count = 4, .masks = "0x3030"},
    {"a cyclic distribution", "0-1,8-9 4-5,12-13 2-3,10-11 6-7,14-15", .ranks = 4,
     .flags = "distribution=block:cyclic"},
    {"cyclic over nodes only", "0-1,8-9 2-3,10-11 4-5,12-13 6-7,14-15", .ranks = 4,
     .env = "SLURM_DISTRIBUTION=cyclic"},
    {"a block distribution", "0,8 1,9", .cpus_per_task = 2, .flags = "distribution=*:block"},
    {"fcyclic", ALONE, .env = "SLURM_DISTRIBUTION=block:fcyclic"},

    {"pack", "0,8 1,9 2,10 3,11 4,12", .ranks = 5, .options = "bind=pack"},
    {"a map counts -c in threads", "0,8 4,12", .cpus_per_task = 2, .options = "bind=ppr:1:numa"},
    {"pe counts cores", "0-1,8-9 4-5,12-13", .options = "bind=ppr:1:package:pe=2"},
    {"a map fills objects in turn", "0-1,8-9 2-3,10-11", .options = "bind=ppr:2:numa"},
    {"two ranks on a core", "0 8 1", .ranks = 3, .options = "bind=ppr:2:core"},
    {"a misfit falls back to auto", HALVES, .options = "bind=ppr:1:numa:pe=5"},
    {"which may not bind", ALONE, .not_mpi = true, .options = "bind=ppr:1:node"},

    {"a TaskProlog cannot see --overlap", ALONE, .masks = "0x3C3C", .front_end = FP_FROM_TASK_PROLOG},
    {"if asked, it binds within a shared mask", "2-3,10-11 4-5,12-13", .masks = "0x3C3C",
     .site_options = "bind=spread", .front_end = FP_FROM_TASK_PROLOG},
    {"but masks per task may be the user's", ALONE, .masks = "0x1,0x2",
     .site_options = "bind=spread", .front_end = FP_FROM_TASK_PROLOG},
    {"and without masks the node may be shared", ALONE, .masks = "",
     .site_options = "bind=spread", .env = "SLURM_CPUS_ON_NODE=8", .front_end = FP_FROM_TASK_PROLOG},
    {"unless a cpuset fences the step", "2,10 3,11", .masks = "", .cpuset = "2-3,10-11",
     .site_options = "bind=spread", .env = "SLURM_CPUS_ON_NODE=4", .front_end = FP_FROM_TASK_PROLOG},
};
// clang-format on

START_TEST(ranks_get_their_cpus)
{
    const struct fp_plan *plan = plan_of(facts_of(&bindings[_i]));
    struct fp_strings cpus = {0};
    for (size_t i = 0; fp_plan_is_bound(plan) && i < plan->rank_count; i++)
        fp_strings_add(arena, &cpus, plan->ranks[i].cpus);
    expect(&bindings[_i], &cpus);
    ck_assert(fp_plan_is_bound(plan) == !!fp_settings_find(&plan->env, "SLURM_CPU_BIND"));
}
END_TEST

#define CUDA "CUDA_VISIBLE_DEVICES="

// clang-format off
static const struct step extras[] = {
    {"nothing unless asked", "| |", .env = CUDA "0,1,2,3"},
    {"mem=local", "mem=0 | mem=1 |", .options = "mem=local"},
    {"mem= follows the user's --cpu-bind", "mem=1 | mem=0 |", .options = "mem=local",
     .cpu_bind = "map_cpu:", .masks = "0x10,0x1"},
    {"the site's mem= yields to --mem-bind", "| |", .site_options = "mem=local",
     .options = "bind=spread", .mem_bind = "none"},
    {"a TaskProlog sets no policy", "| |", .options = "mem=local",
     .front_end = FP_FROM_TASK_PROLOG},
    {"no GPU is left idle", CUDA "0,1 | " CUDA "2,3 |", .options = "gpu=near",
     .env = CUDA "0,1,2,3 SLURM_STEP_GPUS=0,1,2,3"},
    {"only the step's GPUs", CUDA "1 | " CUDA "3 |", .options = "gpu=near",
     .env = CUDA "1,3 SLURM_STEP_GPUS=1,3"},
    {"as a device cgroup numbers them", CUDA "0 | " CUDA "1,2 |", .options = "gpu=near",
     .env = CUDA "0,1,2 SLURM_STEP_GPUS=1,2,3"},
    {"or by their UUIDs", CUDA "GPU-a | " CUDA "GPU-b |", .options = "gpu=near",
     .env = CUDA "GPU-a,GPU-b SLURM_STEP_GPUS=0,2"},
    {"a far GPU beats sharing a near one", CUDA "0 | " CUDA "1 |",
     .options = "gpu=near,bind=pack", .env = CUDA "0,1 SLURM_STEP_GPUS=0,3"},
    {"a step without GPUs gets none", "| |", .options = "gpu=near"},
    {"a GPU that the topology lacks", "| |", .options = "gpu=near",
     .env = CUDA "0,1 SLURM_STEP_GPUS=3,4"},
    {"--gpu-bind wins", "| |", .options = "gpu=near,bind=spread", .flags = "gpu-bind=closest",
     .env = CUDA "0,1,2,3"},
    {"even none, over the site's gpu=near", "| |", .site_options = "gpu=near", .flags = "gpu-bind=none",
     .env = CUDA "GPU-a,GPU-b SLURM_STEP_GPUS=0,2"},
    {"but none makes way for the job's", CUDA "GPU-a | " CUDA "GPU-b |", .options = "gpu=near", .flags = "gpu-bind=none",
     .env = CUDA "GPU-a,GPU-b SLURM_STEP_GPUS=0,2"},
    {"HIP counts within ROCr's list",
     "ROCR_VISIBLE_DEVICES=1 " CUDA "0 | ROCR_VISIBLE_DEVICES=3 " CUDA "0 |", .gpu = FP_CARD_AMD,
     .options = "gpu=near", .env = CUDA "1,3 ROCR_VISIBLE_DEVICES=1,3 SLURM_STEP_GPUS=1,3"},
    {"Level Zero", "ZE_AFFINITY_MASK=0 | ZE_AFFINITY_MASK=2 |", .gpu = FP_CARD_INTEL,
     .options = "gpu=near", .env = "ZE_AFFINITY_MASK=0,2"},
    {"a thread per core", "OMP_NUM_THREADS=4 OMP_PLACES=cores OMP_PROC_BIND=spread |", .ranks = 1,
     .options = "omp=on,bind=spread"},
    {"or per CPU of -c", "OMP_NUM_THREADS=4 OMP_PLACES=threads OMP_PROC_BIND=spread |", .ranks = 1,
     .cpus_per_task = 4, .masks = "0x303", .site_options = "omp=on"},
    {"the user's OpenMP settings stay", "|", .ranks = 1, .options = "omp=on,bind=spread",
     .env = "OMP_NUM_THREADS=2 KMP_AFFINITY=compact"},
    {"a rank of one core needs none", "| |", .options = "omp=on,bind=pack"},
    {"no threads are pinned in a shared mask", "| |", .not_mpi = true, .options = "omp=on"},
};
// clang-format on

START_TEST(ranks_get_memory_and_variables)
{
    const struct fp_plan *plan = plan_of(facts_of(&extras[_i]));
    struct fp_strings words = {0};
    for (const struct fp_rank *rank = plan->ranks; rank < plan->ranks + plan->rank_count; rank++) {
        if (rank->memory)
            fp_strings_add(arena, &words, fp_format(arena, "mem=%s", rank->memory));
        for (size_t i = 0; i < rank->env.count; i++)
            fp_strings_add(
                arena, &words,
                fp_format(arena, "%s=%s", rank->env.items[i].name, rank->env.items[i].value));
        fp_strings_add(arena, &words, "|");
    }
    expect(&extras[_i], &words);
}
END_TEST

/* A "!" marks a finding that is printed at launch. */
// clang-format off
static const struct step findings[] = {
    {"a healthy step", "", .env = "OMP_NUM_THREADS=8"},
    {"too many threads", "threads-outnumber-cpus!", .env = "OMP_NUM_THREADS=9,2"},
    {"also in Slurm's own masks", "threads-outnumber-cpus!", .env = "OMP_NUM_THREADS=4",
     .cpu_bind = "cores", .masks = "0x101,0x1010"},
    {"which is only advice for a plain program", "threads-outnumber-cpus", .not_mpi = true,
     .env = "OMP_NUM_THREADS=4", .masks = "0x101,0x1010"},
    {"unbound ranks on two domains", "unbound-ranks", .cpu_bind = "none", .masks = ""},
    {"but not on one", "", .cpu_bind = "none", .masks = "", .cpuset = "0-3"},
    {"a lone daemon on one core", "lone-task-on-one-core", .ranks = 1, .not_mpi = true,
     .masks = "0x101"},
    {"but not if that is all it has", "", .ranks = 1, .masks = "0x101", .cpu_count = 2},
    {"a map that does not fit", "map-does-not-fit!", .options = "bind=ppr:1:l3cache:pe=5"},
};
// clang-format on

START_TEST(faults_are_reported)
{
    const struct fp_plan *plan = plan_of(facts_of(&findings[_i]));
    struct fp_strings ids = {0};
    for (size_t i = 0; i < plan->finding_count; i++)
        fp_strings_add(arena, &ids,
                       fp_format(arena, "%s%s", plan->findings[i].id,
                                 plan->findings[i].scope == FP_ON_REQUEST ? "" : "!"));
    expect(&findings[_i], &ids);
}
END_TEST

START_TEST(slurms_variables_hold_the_new_masks)
{
    const struct fp_plan *plan = plan_of(facts_of(&(struct step){.ranks = 2}));
    ck_assert_str_eq(fp_settings_find(&plan->env, "SLURM_CPU_BIND")->value,
                     "quiet,mask_cpu:0xF0F,0xF0F0");
    ck_assert_str_eq(fp_settings_find(&plan->env, "SLURM_CPU_BIND_LIST")->value, "0xF0F,0xF0F0");
}
END_TEST

START_TEST(a_card_that_is_down_is_never_chosen)
{
    struct fp_device devices[] = {
        {"mlx5_0", FP_FABRIC_INFINIBAND, 0, .active = false, .pci = "0000:00:02.0"},
        {"mlx5_1", FP_FABRIC_INFINIBAND, 1, .active = true, .pci = "0000:01:02.0"},
        {"mlx5_2", FP_FABRIC_INFINIBAND, 0, .active = true, .pci = "0000:77:00.0"},
    };
    struct fp_facts *facts = facts_of(&(struct step){.options = "nic=near"});
    facts->node =
        (struct fp_node){.fabric = FP_FABRIC_INFINIBAND, .devices = devices, .device_count = 2};
    ck_assert_str_eq(plan_of(facts)->ranks[0].nic, "0000:01:02.0");
    facts->node.device_count = 3; /* the topology lacks it, so its NUMA node tells where it is */
    ck_assert_str_eq(plan_of(facts)->ranks[0].nic, "0000:77:00.0");
    ck_assert_str_eq(plan_of(facts)->ranks[1].nic, "0000:01:02.0");
}
END_TEST

START_TEST(a_node_without_memory_borrows_some)
{
    struct fp_facts *facts = facts_of(&(struct step){.options = "mem=local"});
    facts->layout.memories[1].kind = FP_MEMORY_EMPTY;
    *FP_APPEND(arena, facts->layout.memories, facts->layout.memory_count) =
        (struct fp_memory){9, FP_MEMORY_SPECIAL, {CORES, CORES}};
    const struct fp_plan *plan = plan_of(facts);
    ck_assert_str_eq(plan->ranks[1].numa, "1");
    ck_assert_str_eq(plan->ranks[1].memory, "0");
}
END_TEST

START_TEST(a_step_that_is_left_alone_reads_no_topology)
{
    struct fp_facts *facts = facts_of(&(struct step){.not_mpi = true});
    facts->site.topology.xml = "/nonexistent.xml";
    ck_assert_int_eq(fp_layout_read(arena, facts, NULL, false, NULL), 0);
    ck_assert(!facts->layout.known);
    facts->stack.mpi = FP_MPI_MPICH;
    facts->job.ranks = FP_RANKS_MAX;
    ck_assert_int_eq(fp_layout_read(arena, facts, NULL, false, NULL), 0);
    facts->job.ranks = 1;
    facts->job.cpus.cpus_per_task = 2;
    ck_assert_int_eq(fp_layout_read(arena, facts, NULL, false, NULL), 0);
    facts->options.bind = FP_BIND_SPREAD;
    ck_assert_int_eq(fp_layout_read(arena, facts, NULL, false, NULL), -1);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, ranks_get_their_cpus, bindings);
    add_table_test(tests, ranks_get_memory_and_variables, extras);
    add_table_test(tests, faults_are_reported, findings);
    tcase_add_test(tests, slurms_variables_hold_the_new_masks);
    tcase_add_test(tests, a_card_that_is_down_is_never_chosen);
    tcase_add_test(tests, a_node_without_memory_borrows_some);
    tcase_add_test(tests, a_step_that_is_left_alone_reads_no_topology);
}
