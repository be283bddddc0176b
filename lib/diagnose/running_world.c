/* Whether the ranks of a launch are one MPI job, on one set of libraries. */
#include "diagnose/running.h"

#include "base/hostlist.h"
#include "base/text.h"

#include <ctype.h>

/* Slurm's and Cray's PMI libraries find their peers by ways that do not show. */
static bool has_own_way(const struct fp_loaded_set *loaded)
{
    return loaded->mpi == FP_MPI_CRAY || loaded->mpi == FP_MPI_OTHER ||
           fp_loaded_find(loaded, "libpals") ||
           (loaded->mpi != FP_MPI_OPEN_MPI && fp_loaded_find(loaded, "libpmi"));
}

static bool is_alone(const struct fp_member *member)
{
    const struct fp_running_rank *rank = member->rank;
    const struct fp_loaded_set *loaded = member->loaded;
    bool is_task = rank->number >= 0 || isdigit((unsigned char)*rank->step); /* as after `env -i` */
    bool is_open_mpi = loaded->mpi == FP_MPI_OPEN_MPI; /* whose PMIx may be built in */
    bool may_use_pmix =
        rank->pmix == FP_PMIX_CONNECTED ||
        (rank->pmix == FP_PMIX_OFFERED && (is_open_mpi || fp_loaded_find(loaded, "libpmix")));
    bool may_use_pmi = rank->pmi_offered ? loaded->speaks_pmi : is_open_mpi && loaded->speaks_pmi;
    return loaded->mpi != FP_MPI_UNKNOWN && is_task && rank->communicates && !has_own_way(loaded) &&
           !may_use_pmix && !may_use_pmi;
}

static const char *why_alone(const struct fp_running_rank *rank)
{
    if (rank->pmix != FP_PMIX_NOT_OFFERED)
        return "they were offered PMIx, and have not connected to it";
    return rank->pmi_offered ? "they were offered PMI-2, which this MPI does not speak"
                             : "they have no PMI server";
}

static const char *how_to_join(struct fp_arena *arena, const struct fp_member *member)
{
    bool wants_pmix = member->loaded->mpi == FP_MPI_OPEN_MPI || !member->loaded->speaks_pmi;
    if (member->rank->by_mpirun)
        return "start them with the mpirun of the MPI that the program has loaded";
    if (member->rank->number < 0) /* a task without Slurm's variables */
        return fp_format(arena,
                         "let their wrapper pass the environment on, which `env -i` and a "
                         "container's --cleanenv do not, and give srun `--mpi=%s`",
                         wants_pmix ? "pmix" : "pmi2");
    if (wants_pmix && member->rank->pmix != FP_PMIX_NOT_OFFERED)
        return "start them with mpirun, and run `fabprep doctor --log` on the job's output to see "
               "why PMIx failed";
    return fp_format(arena, "give srun `--mpi=%s`", wants_pmix ? "pmix" : "pmi2");
}

void fp_judge_world(const struct fp_launch_members *launch, struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    const struct fp_member *first = NULL;
    struct fp_strings nodes = {0};
    bool several = false, same_task = true, connected = false;
    for (const struct fp_member *member = launch->items; member < launch->items + launch->count;
         member++) {
        if (!is_alone(member))
            continue;
        first = first ? first : member;
        several = several || member->rank->number != first->rank->number ||
                  (member != first && member->rank->number < 0);
        same_task = same_task && member->rank->task == first->rank->task;
        /* Such as PyTorch, which may load an MPI and meet by itself. */
        connected = connected || member->rank->flow_count;
        fp_strings_add(arena, &nodes, member->node->name);
    }
    if (!several || connected)
        return;
    const char *message = fp_format(
        arena,
        "The %zu tasks of %s in step %s, on %s, each run alone as rank 0 of 1: they have started "
        "%s, but %s. %s",
        nodes.count, fp_base_name(first->rank->program), first->rank->step,
        fp_hostlist_brief(arena, &nodes), fp_mpi_names[first->loaded->mpi], why_alone(first->rank),
        same_task ? "All have the same arguments and folder, so they may do the same work."
                  : "Their arguments, folders or input differ, so that may be meant.");
    const char *fix =
        fp_format(arena, "If they are meant as one MPI job, %s.", how_to_join(arena, first));
    fp_plan_report(plan, (struct fp_finding){.id = "ranks-alone",
                                             .severity = same_task ? FP_WARNING : FP_INFO,
                                             .message = message,
                                             .fix = fix});
}

struct variant {
    const struct fp_loaded *library;
    struct fp_strings nodes;
};

static bool is_same(const struct fp_loaded *a, const struct fp_loaded *b)
{
    return fp_equal(a->path, b->path) && a->size == b->size &&
           (a->version == b->version || fp_equal(a->version, b->version));
}

static const char *variant_text(struct fp_arena *arena, const struct variant *variant)
{
    const struct fp_loaded *library = variant->library;
    return fp_format(arena, "%s has %s (%s%s%lld bytes)", fp_hostlist_brief(arena, &variant->nodes),
                     library->path, library->version ? library->version : "",
                     library->version ? ", " : "", library->size);
}

/* Only the ranks of one program are compared, and a library that some have yet to load is no
 * difference. Returns NULL if all agree. */
static const char *difference_in(struct fp_arena *arena, const struct fp_launch_members *launch,
                                 const char *name)
{
    enum { VARIANTS_TOLD = 4 };
    struct variant variants[VARIANTS_TOLD] = {0};
    const char *program = fp_base_name(launch->items->rank->program);
    size_t count = 0;
    for (size_t i = 0; i < launch->count; i++) {
        const struct fp_member *member = &launch->items[i];
        const struct fp_loaded *library = fp_loaded_find(member->loaded, name);
        if (!library || !fp_equal(fp_base_name(member->rank->program), program))
            continue;
        size_t n = 0;
        while (n < count && !is_same(variants[n].library, library))
            n++;
        if (n == VARIANTS_TOLD)
            continue;
        count += n == count;
        variants[n].library = library;
        struct fp_strings *nodes = &variants[n].nodes;
        if (!nodes->count || nodes->items[nodes->count - 1] != member->node->name)
            fp_strings_add(arena, nodes, member->node->name);
    }
    struct fp_strings texts = {0};
    for (size_t n = 0; n < count && count > 1; n++)
        fp_strings_add(arena, &texts, variant_text(arena, &variants[n]));
    return texts.count ? fp_join(arena, &texts, ", but ") : NULL;
}

void fp_judge_libraries(const struct fp_launch_members *launch, struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    struct fp_strings names = {0}, differences = {0};
    for (size_t i = 0; i < launch->count; i++)
        if (!i || launch->items[i].loaded != launch->items[i - 1].loaded)
            for (size_t n = 0; n < launch->items[i].loaded->count; n++)
                fp_strings_add_once(arena, &names, launch->items[i].loaded->items[n].name);
    for (size_t i = 0; i < names.count; i++) {
        const char *difference = difference_in(arena, launch, names.items[i]);
        if (difference)
            fp_strings_add(arena, &differences, difference);
    }
    if (differences.count)
        fp_plan_report(
            plan,
            (struct fp_finding){
                .id = "libraries-differ",
                .severity = FP_WARNING,
                .message = fp_format(arena, "The ranks of %s have loaded different libraries: %s.",
                                     fp_base_name(launch->items->rank->program),
                                     fp_join(arena, &differences, "; ")),
                .fix = "Where the paths differ, give all nodes one LD_LIBRARY_PATH, of folders "
                       "that all can see. Where only the files do, ask your administrator to "
                       "install one version everywhere."});
}
