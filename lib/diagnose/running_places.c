/* Whether a node's ranks make use of its cores and of the memory near them. */
#include "diagnose/running.h"

#include "base/hostlist.h"
#include "base/text.h"

#define FAR_BYTES_LEAST (32 << 20)
#define FAR_SHARE 0.6

/* One fault, with the first node's evidence standing for the others'. */
struct fault {
    struct fp_strings nodes;
    const char *evidence, *fix;
};

struct place {
    struct fp_idset cpus, cores;
};

struct site {
    struct fp_arena *arena;
    const struct fp_running_node *node;
    struct place *places; /* by rank */
};

/* The ranks that cannot leave the CPUs, or the cores, of one of them. */
struct crowd {
    int ranks;
    long long busy_threads;
};

static struct fp_idset cores_of(const struct fp_layout *layout, const struct fp_idset *cpus)
{
    struct fp_idset cores = {0};
    for (size_t i = 0; i < layout->cpu_count; i++)
        if (fp_idset_has(cpus, layout->cpus[i].id))
            fp_idset_add(&cores, layout->cpus[i].core);
    return cores;
}

static bool is_within(const struct fp_idset *inner, const struct fp_idset *outer)
{
    for (size_t i = 0; i < FP_COUNT(inner->words); i++)
        if (inner->words[i] & ~outer->words[i])
            return false;
    return true;
}

static struct crowd crowd_at(const struct site *site, size_t index, bool by_cores)
{
    struct crowd crowd = {0};
    const struct place *own = &site->places[index];
    for (size_t i = 0; i < site->node->rank_count; i++) {
        const struct place *place = &site->places[i];
        if (by_cores ? is_within(&place->cores, &own->cores)
                     : is_within(&place->cpus, &own->cpus)) {
            crowd.ranks++;
            crowd.busy_threads += site->node->ranks[i].busy_threads;
        }
    }
    return crowd;
}

/* Where nothing holds a job to its CPUs, only their number shows. */
static int idle_cores(const struct site *site)
{
    const struct fp_running_node *node = site->node;
    struct fp_idset idle = cores_of(&node->layout, &node->layout.affinity), used = {0};
    int cores = fp_idset_count(&idle), cpus = fp_idset_count(&node->layout.affinity);
    for (size_t i = 0; i < node->rank_count; i++) {
        for (size_t word = 0; word < FP_COUNT(idle.words); word++) {
            idle.words[word] &= ~site->places[i].cores.words[word];
            used.words[word] |= site->places[i].cores.words[word];
        }
    }
    if (node->granted_cpus > 0 && node->granted_cpus < cores)
        return node->granted_cpus * cores / cpus - fp_idset_count(&used);
    return fp_idset_count(&idle);
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

static bool find_shared_core(const struct site *site, size_t index, int idle, struct fault *fault)
{
    const struct fp_running_rank *rank = &site->node->ranks[index];
    int cores = fp_idset_count(&site->places[index].cores);
    int ranks = idle > 0 && cores ? crowd_at(site, index, true).ranks : 0;
    if (ranks <= cores)
        return false;
    fault->evidence = fp_format(
        site->arena,
        "%d ranks are held to %d core%s (%s to CPU %s), while %d of the job's cores %s no rank",
        ranks, cores, plural(cores), fp_running_rank_name(site->arena, rank), rank->cpus, idle,
        idle == 1 ? "has" : "have");
    fault->fix = rank->by_mpirun
                     ? "Give `--bind-to none` to each mpirun that runs beside another, and take "
                       "taskset, numactl and lists of CPUs out of the launch."
                     : "Take taskset, numactl and lists of CPUs out of the launch, and give srun "
                       "`--cpu-bind=cores`. Steps that run at once each need `--exact`.";
    return true;
}

static bool find_crowded_threads(const struct site *site, size_t index, struct fault *fault)
{
    const struct fp_running_rank *rank = &site->node->ranks[index];
    if (rank->busy_threads < 2)
        return false;
    int cpus = fp_idset_count(&site->places[index].cpus);
    struct crowd crowd = crowd_at(site, index, false);
    if (!cpus || crowd.busy_threads <= cpus)
        return false;
    const char *name = fp_running_rank_name(site->arena, rank);
    fault->evidence = fp_format(
        site->arena, "%s %s %lld busy threads on %d CPU%s (%s), so they take turns",
        crowd.ranks > 1 ? fp_format(site->arena, "%d ranks", crowd.ranks) : name,
        crowd.ranks > 1 ? "have" : "has", crowd.busy_threads, cpus, plural(cpus), rank->cpus);
    fault->fix = fp_format(
        site->arena,
        "Lower the threads, as with `export OMP_NUM_THREADS=%d`. Or give the job and srun "
        "`--cpus-per-task=%d`%s.",
        cpus > crowd.ranks ? cpus / crowd.ranks : 1, rank->busy_threads,
        rank->by_mpirun ? ", and the job `--fabprep=bind=spread` for its mpirun" : "");
    return true;
}

/* Memory of a special kind, or without CPUs, is where someone has put it. */
static bool is_far(const struct fp_layout *layout, int numa, const struct fp_idset *cpus)
{
    const struct fp_memory *memory = fp_layout_memory(layout, numa);
    if (!memory || memory->kind == FP_MEMORY_SPECIAL || !memory->near.count)
        return false;
    for (size_t i = 0; i < layout->cpu_count; i++)
        if (fp_idset_has(cpus, layout->cpus[i].id) &&
            (layout->cpus[i].numa == numa || layout->cpus[i].numa < 0 ||
             fp_span_has(memory->near, (int)i)))
            return false;
    return true;
}

static bool find_far_memory(const struct site *site, size_t index, struct fault *fault)
{
    const struct fp_running_rank *rank = &site->node->ranks[index];
    long long all = 0, far = 0;
    int most_far = -1;
    for (size_t i = rank->memory_count; i--;) {
        all += rank->memory[i].bytes;
        if (is_far(&site->node->layout, rank->memory[i].numa, &site->places[index].cpus)) {
            far += rank->memory[i].bytes;
            most_far = rank->memory[i].numa;
        }
    }
    if (rank->interleaves || far < FAR_BYTES_LEAST || (double)far < FAR_SHARE * (double)all)
        return false;
    fault->evidence = fp_format(
        site->arena, "%s has %s of its %s far from its CPUs (%s), chiefly on NUMA node %d",
        fp_running_rank_name(site->arena, rank), fp_bytes_text(site->arena, far),
        fp_bytes_text(site->arena, all), rank->cpus, most_far);
    fault->fix = "Take any --mem-bind or numactl out of the launch, and bind the ranks before they "
                 "allocate: `--fabprep=bind=spread,mem=prefer`. If the near NUMA node is full, run "
                 "fewer ranks on it.";
    return true;
}

enum { SHARED_CORE, CROWDED_THREADS, FAR_MEMORY, FAULTS };

static void judge_node(struct fp_arena *arena, const struct fp_running_node *node,
                       struct fault faults[FAULTS])
{
    struct fp_arena *scratch = fp_arena_new();
    struct site site = {arena, node, fp_alloc(scratch, node->rank_count, sizeof *site.places)};
    for (size_t i = 0; i < node->rank_count; i++) {
        fp_idset_parse(&site.places[i].cpus, node->ranks[i].cpus, NULL);
        site.places[i].cores = cores_of(&node->layout, &site.places[i].cpus);
    }
    int idle = idle_cores(&site);
    for (int kind = 0; kind < FAULTS; kind++) {
        struct fault found = faults[kind];
        for (size_t i = 0; i < node->rank_count; i++) {
            if (!node->ranks[i].asked_for ||
                !(kind == SHARED_CORE       ? find_shared_core(&site, i, idle, &found)
                  : kind == CROWDED_THREADS ? find_crowded_threads(&site, i, &found)
                                            : find_far_memory(&site, i, &found)))
                continue;
            if (!faults[kind].nodes.count)
                faults[kind] = found;
            fp_strings_add(arena, &faults[kind].nodes, node->name);
            break;
        }
    }
    fp_arena_free(scratch);
}

void fp_judge_places(const struct fp_running_job *job, struct fp_plan *plan)
{
    static const char *const ids[] = {"ranks-share-core", "busy-threads-outnumber-cpus",
                                      "memory-on-far-numa"};
    struct fp_arena *arena = plan->arena;
    struct fault faults[FAULTS] = {0};
    for (size_t i = 0; i < job->node_count; i++)
        judge_node(arena, &job->nodes[i], faults);
    for (int kind = 0; kind < FAULTS; kind++) {
        const struct fault *fault = &faults[kind];
        if (!fault->nodes.count)
            continue;
        struct fp_strings others = {fault->nodes.items + 1, fault->nodes.count - 1};
        const char *message =
            fp_format(arena, "On %s, %s.%s", fault->nodes.items[0], fault->evidence,
                      others.count ? fp_format(arena, " The same holds on %s.",
                                               fp_hostlist_brief(arena, &others))
                                   : "");
        fp_plan_report(plan, (struct fp_finding){.id = ids[kind],
                                                 .severity = FP_WARNING,
                                                 .message = message,
                                                 .fix = fault->fix});
    }
}
