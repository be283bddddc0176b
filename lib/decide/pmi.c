#include "decide/pmi.h"

#include "base/text.h"
#include "base/version.h"

#define OUTCOME "abort or each run alone"

unsigned fp_pmi_spoken(const struct fp_stack *stack)
{
    const struct fp_strings *traits = &stack->traits;
    if (stack->mpi == FP_MPI_UNKNOWN)
        return 0;
    if (fp_strings_has(traits, "cray-pmi") && stack->mpi != FP_MPI_OPEN_MPI)
        return FP_PMI_CRAY;
    bool pmi1 = fp_strings_has(traits, "pmi1"), pmix = fp_strings_has(traits, "pmix");
    /* Slurm's PMI-1 library talks to srun itself. */
    if (pmi1 && fp_strings_has(traits, "slurm-pmi") && !fp_strings_has(traits, "pmi2"))
        return FP_PMI_ANY;
    /* A libpmi that needs PMIx is a stand-in, which has no other way to talk. */
    if (fp_strings_has(traits, "pmi-over-pmix"))
        return FP_PMI_PMIX;
    /* The pmi2 plugin also serves PMI-1. */
    return (pmix ? FP_PMI_PMIX : 0) | (pmi1 || fp_strings_has(traits, "pmi2") ? FP_PMI_PMI2 : 0);
}

unsigned fp_pmi_of_type(const char *type)
{
    if (fp_starts_with(type, "mpi/"))
        type += sizeof "mpi/" - 1;
    if (fp_equal(type, "pmix") || fp_starts_with(type, "pmix_v"))
        return FP_PMI_PMIX;
    if (fp_equal(type, "pmi2"))
        return FP_PMI_PMI2;
    if (fp_equal(type, "cray_shasta"))
        return FP_PMI_CRAY;
    return fp_equal(type, "none") ? FP_PMI_NONE : 0;
}

const char *fp_pmi_choose(unsigned spoken, const struct fp_mpi_offer *offer)
{
    /* pmi2 comes first because it depends on no library, on this host or on the nodes. */
    for (unsigned family = FP_PMI_PMI2; family < FP_PMI_NONE; family <<= 1)
        for (size_t i = 0; i < offer->types.count; i++)
            if (fp_pmi_of_type(offer->types.items[i]) & family & spoken)
                return offer->types.items[i];
    return NULL;
}

bool fp_pmi_needs_server(const struct fp_stack *stack)
{
    if (stack->mpi == FP_MPI_OPEN_MPI)
        return fp_version_matches(stack->libmpi.version, "<5");
    /* Without a server, Slurm's libpmi2 starts, but fails the first request. */
    return fp_strings_has(&stack->traits, "pmi2") && fp_strings_has(&stack->traits, "slurm-pmi");
}

bool fp_pmi_aborts_under(const struct fp_stack *stack, const char *type)
{
    return stack->mpi == FP_MPI_MPICH && fp_version_matches(stack->libmpi.version, ">=4.3") &&
           (fp_pmi_of_type(type) & (FP_PMI_PMI2 | FP_PMI_PMIX));
}

/* Cray's PMI also works under other types, by version, so nothing is held against it. */
static bool is_certain(unsigned spoken)
{
    return spoken && !(spoken & (FP_PMI_CRAY | FP_PMI_NONE));
}

static const char *describe(struct fp_arena *arena, const struct fp_stack *stack)
{
    static const char *const names[] = {
        [FP_MPI_UNKNOWN] = "an MPI",  [FP_MPI_OPEN_MPI] = "Open MPI", [FP_MPI_MPICH] = "MPICH",
        [FP_MPI_INTEL] = "Intel MPI", [FP_MPI_CRAY] = "Cray MPICH",   [FP_MPI_MVAPICH] = "MVAPICH",
        [FP_MPI_OTHER] = "an MPI"};
    unsigned spoken = fp_pmi_spoken(stack);
    const char *version = stack->libmpi.version;
    const char *classic = fp_strings_has(&stack->traits, "pmi2") ? "PMI-2" : "PMI-1";
    return fp_format(arena, "%s uses %s%s%s, which speaks %s%s", fp_base_name(stack->program),
                     names[stack->mpi], version ? " " : "", version ? version : "",
                     spoken & FP_PMI_PMI2 ? classic : "only PMIx",
                     spoken == (FP_PMI_PMI2 | FP_PMI_PMIX) ? " and PMIx" : "");
}

static void report(struct fp_plan *plan, const char *id, enum fp_severity severity,
                   const char *message, const char *fix)
{
    fp_plan_report(plan, (struct fp_finding){id, severity, fp_printable(plan->arena, message),
                                             fp_printable(plan->arena, fix), FP_MPI_GUIDE,
                                             FP_ONCE_PER_STEP});
}

static const char *administrators_cure(struct fp_arena *arena, unsigned spoken,
                                       const struct fp_mpi_offer *offer)
{
    if (offer->from_site)
        return "allow a type that it speaks in fabprep's configuration";
    if (offer->pmix_lacks && (spoken & FP_PMI_PMIX))
        return fp_format(arena, "install %s, without which Slurm's pmix plugin cannot load",
                         offer->pmix_lacks);
    return spoken & FP_PMI_PMI2 ? "install Slurm's pmi2 plugin" : "build Slurm with PMIx";
}

bool fp_pmi_report_none_shared(const struct fp_stack *stack, const struct fp_mpi_offer *offer,
                               struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    unsigned spoken = fp_pmi_spoken(stack);
    if (!offer->known || !is_certain(spoken) || fp_pmi_choose(spoken, offer) ||
        (offer->from_site && (fp_pmi_of_type(offer->default_type) & spoken)))
        return false;
    const char *message = fp_format(
        arena, "%s, but this Slurm offers only --mpi=none%s%s. Under srun its ranks will %s.",
        describe(arena, stack), offer->types.count ? ", " : "", fp_join(arena, &offer->types, ", "),
        OUTCOME);
    const char *fix = fp_format(
        arena, "Start it with mpirun inside sbatch or salloc, or ask the administrator to %s.",
        administrators_cure(arena, spoken, offer));
    report(plan, "no-common-pmi", FP_ERROR, message, fix);
    return true;
}

void fp_pmi_report_wrong_type(const struct fp_stack *stack, const struct fp_mpi_offer *offer,
                              const char *type, bool by_flag, struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    unsigned spoken = fp_pmi_spoken(stack), given = fp_pmi_of_type(type);
    if (!is_certain(spoken) || !given || (given & spoken) ||
        fp_pmi_report_none_shared(stack, offer, plan))
        return;
    const char *right = fp_pmi_choose(spoken, offer);
    if (!right)
        right = spoken & FP_PMI_PMI2 ? "pmi2" : "pmix";
    const char *message =
        fp_format(arena, "%s, so under %s=%s its ranks will %s.", describe(arena, stack),
                  by_flag ? "--mpi" : "SLURM_MPI_TYPE", type, OUTCOME);
    const char *fix =
        fp_format(arena, "If its tasks are meant as one MPI job, give srun --mpi=%s%s.", right,
                  by_flag ? " instead" : ", or run `unset SLURM_MPI_TYPE` before it");
    report(plan, "wrong-mpi-type", FP_WARNING, message, fix);
}

void fp_pmi_report_farm(const struct fp_stack *stack, const char *program, const char *type,
                        struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    const char *message = fp_format(
        arena, "The tasks run %.200s with different arguments or input, so they are not joined.",
        program);
    const char *apart = fp_pmi_needs_server(stack)
                            ? "This MPI cannot start them apart in one step: for separate cases, "
                              "give each an `srun -n1` of its own."
                            : "For separate cases, --mpi=none ends this notice.";
    report(
        plan, "tasks-left-apart", FP_WARNING, message,
        fp_format(arena, "If they are meant as one MPI job, give srun --mpi=%s. %s", type, apart));
}

void fp_pmi_report_components_apart(struct fp_plan *plan)
{
    report(plan, "components-left-apart", FP_WARNING,
           "The step's components are not joined, since their MPI needs Slurm's pmi2, which hangs "
           "on components within a job that is not heterogeneous.",
           "If they are meant as one MPI job, list them in a --multi-prog file and give srun "
           "--mpi=pmi2. For separate cases, --mpi=none ends this notice.");
}

void fp_pmi_report_conflict(const struct fp_stack *stack, const struct fp_stack *other,
                            struct fp_plan *plan)
{
    unsigned spoken = fp_pmi_spoken(stack), others = fp_pmi_spoken(other);
    if (!is_certain(spoken) || !is_certain(others) || (spoken & others))
        return;
    const char *message =
        fp_format(plan->arena, "%s, but %s. No --mpi type serves both, so their ranks will %s.",
                  describe(plan->arena, stack), describe(plan->arena, other), OUTCOME);
    report(plan, "conflicting-pmi", FP_WARNING, message,
           "Build the programs with one MPI, or start each in a step of its own.");
}
