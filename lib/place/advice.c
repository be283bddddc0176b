#include "place/advice.h"

#include "base/text.h"
#include "place/distribute.h"
#include "place/masks.h"

void fp_advise_on_threads(const struct fp_facts *facts, const struct fp_intent *intent, int cpus,
                          struct fp_plan *plan)
{
    int threads = intent->openmp_threads;
    if (!cpus || threads <= cpus)
        return;
    /* A variable from the user's profile does no harm to `srun hostname`. */
    bool matters =
        intent->is_mpi || fp_plan_is_bound(plan) || fp_strings_has(&facts->stack.traits, "openmp");
    fp_plan_report(
        plan,
        (struct fp_finding){
            .id = "threads-outnumber-cpus",
            .severity = FP_WARNING,
            .message = fp_format(plan->arena,
                                 "OMP_NUM_THREADS is %d, but a rank has %d CPU%s, so its threads "
                                 "take turns",
                                 threads, cpus, cpus == 1 ? "" : "s"),
            /* A step that asks for more CPUs may be refused, or wait for another for ever. */
            .fix = fp_format(plan->arena,
                             "export OMP_NUM_THREADS=%d (for %d threads, the job itself must ask "
                             "for --cpus-per-task=%d, and before Slurm 23.11 the step too)",
                             cpus, threads, threads),
            .source = "https://github.com/NOAA-EMC/global-workflow/issues/2044",
            .scope = matters ? FP_ONCE_PER_COMPONENT : FP_ON_REQUEST,
        });
}

static int domains_of(const struct fp_layout *layout, struct fp_seat seat)
{
    struct fp_idset homes = {0};
    for (int i = 0; i < seat.count; i++)
        fp_idset_add(&homes, layout->cpus[seat.at[i]].numa);
    return fp_idset_count(&homes);
}

/* What srun was given, or for `doctor` what it would take from the environment. */
static bool binding_is_off(const struct fp_facts *facts)
{
    return fp_equal(facts->job.cpus.asked_cpu_bind, "none") ||
           fp_equal(fp_env_get(&facts->job.env, "SLURM_CPU_BIND_TYPE"), "none") ||
           fp_equal(fp_env_get(&facts->job.env, "SLURM_CPU_BIND"), "none");
}

static void advise_on_roaming(const struct fp_facts *facts, struct fp_seat own,
                              struct fp_plan *plan)
{
    int domains = domains_of(&facts->layout, own);
    if (domains < 2 || (!binding_is_off(facts) && !fp_slurm_masks_are_shared(&facts->job.env)))
        return;
    fp_plan_report(
        plan, (struct fp_finding){
                  .id = "unbound-ranks",
                  .severity = FP_WARNING,
                  .message = fp_format(plan->arena,
                                       "%d ranks are not bound and can move among %d NUMA nodes, "
                                       "away from their memory (%s)",
                                       facts->job.ranks, domains, plan->placement),
                  .fix = binding_is_off(facts)
                             ? "drop --cpu-bind=none, or give srun --fabprep=bind=spread"
                             : "give srun --fabprep=bind=spread",
                  .source = "https://github.com/NVIDIA/srt-slurm/pull/332",
                  .scope = FP_ON_REQUEST,
              });
}

static void advise_on_lone_task(const struct fp_facts *facts, struct fp_seat own,
                                struct fp_plan *plan)
{
    long long granted = facts->job.cpus.cpu_count;
    if (!granted)
        granted = fp_env_number(&facts->job.env, "SLURM_CPUS_ON_NODE", FP_RANKS_MAX, 0);
    if (fp_seat_cores(&facts->layout, own) != 1 || granted <= own.count ||
        fp_seat_cores(&facts->layout,
                      fp_seat_of(plan->arena, &facts->layout, &facts->layout.cpuset, true)) < 2)
        return;
    fp_plan_report(
        plan,
        (struct fp_finding){
            .id = "lone-task-on-one-core",
            .severity = FP_WARNING,
            .message = fp_format(plan->arena,
                                 "the node's only task is bound to one core of the step's %lld "
                                 "CPUs, and every process or thread that it starts inherits that",
                                 granted),
            .fix = "if the task starts workers, give srun --cpu-bind=none",
            .source = "https://github.com/mathworks/matlab-parallel-slurm-plugin/issues/5",
            .scope = FP_ON_REQUEST,
        });
}

void fp_advise_on_unbound(const struct fp_facts *facts, const struct fp_intent *intent,
                          struct fp_plan *plan)
{
    const struct fp_layout *layout = &facts->layout;
    if (facts->job.kind != FP_STEP_TASKS || facts->stack.launcher ||
        fp_strings_has(&facts->stack.traits, "binds-itself"))
        return;
    fp_advise_on_threads(facts, intent, fp_idset_count(&layout->affinity), plan);
    if (!layout->known)
        return;
    struct fp_seat own = fp_seat_of(plan->arena, layout, &layout->affinity, true);
    if (facts->job.ranks == 1)
        advise_on_lone_task(facts, own, plan);
    else if (facts->job.ranks <= own.count && (intent->is_mpi || binding_is_off(facts)))
        advise_on_roaming(facts, own, plan);
}
