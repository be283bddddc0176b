/* The facts about the step, its variables and its program. */
#include "rules/vocabulary.h"

#include "base/text.h"
#include "rules/links.h"
#include "rules/provider.h"
#include "rules/variables.h"

#include <limits.h>

/* A reader that gives one member of the facts. */
#define READER(function, give, member)                                                             \
    static void function(struct fp_reading *reading)                                               \
    {                                                                                              \
        give(reading, reading->view->facts->member);                                               \
    }

static const char *const steps[] = {"tasks",    "batch", "interactive", "daemons",
                                    "launcher", "ranks", NULL};
static const char *const programs[] = {"none", "missing", "opaque", "container", "dynamic", NULL};
static const char *const step_programs[] = {"script", "shell", NULL};
static const char *const lnx_modes[] = {"auto", "on", "off", NULL};

/* What a site's rule gives a batch script is meant for the ranks of its mpirun too. */
static void give_step(struct fp_reading *reading, enum fp_step_kind kind)
{
    fp_give(reading, steps[kind]);
    if (kind == FP_STEP_RANKS)
        fp_give(reading, steps[FP_STEP_BATCH]);
}

static void give_caller(struct fp_reading *reading, enum fp_front_end front_end)
{
    fp_give(reading, fp_front_end_names[front_end]);
}

static void give_program(struct fp_reading *reading, enum fp_program_kind kind)
{
    fp_give(reading, programs[kind]);
}

static void read_lnx_option(struct fp_reading *reading)
{
    const struct fp_options *options = &reading->view->facts->options;
    fp_give(reading, lnx_modes[fp_provider_option_is_lnx(options) ? FP_LNX_ON : options->lnx]);
}

static void give_mpi(struct fp_reading *reading, enum fp_mpi mpi)
{
    fp_give(reading, mpi == FP_MPI_UNKNOWN ? NULL : fp_mpi_names[mpi]);
}

static void give_count(struct fp_reading *reading, int count)
{
    fp_give_number(reading, count < 0 ? 0 : (unsigned)count);
}

/* Slurm spells an unlimited limit as the largest number. */
static void give_limit(struct fp_reading *reading, long long bytes)
{
    fp_give_number(reading, bytes < 0 ? ULLONG_MAX : (unsigned long long)bytes);
}

static void read_provider_option(struct fp_reading *reading)
{
    const struct fp_options *options = &reading->view->facts->options;
    if (*options->provider && !fp_provider_option_is_lnx(options))
        fp_give(reading, options->provider);
}

static void give_all(struct fp_reading *reading, struct fp_strings list)
{
    reading->values = list;
}

READER(read_step, give_step, job.kind)
READER(read_caller, give_caller, job.front_end)
READER(read_in_slurm, fp_give_flag, job.in_slurm)
READER(read_slurm_version, fp_give, job.slurm_version)
READER(read_cluster, fp_give, job.cluster)
READER(read_partition, fp_give, job.partition)
READER(read_account, fp_give, job.account)
READER(read_node_name, fp_give, job.node_name)
READER(read_site_traits, give_all, site.traits)
READER(read_nodes, give_count, job.nodes)
READER(read_total_ranks, give_count, job.total_ranks)
READER(read_most_ranks, give_count, job.most_ranks)
READER(read_local_ranks, give_count, job.ranks)
READER(read_memlock, give_limit, job.memlock)
READER(read_memlock_hard, give_limit, job.memlock_hard)
READER(read_nic_option, fp_give_flag, options.nic_near)
READER(read_program, fp_give, stack.program)
READER(read_program_kind, give_program, stack.kind)
READER(read_mpi, give_mpi, stack.mpi)
READER(read_mpi_version, fp_give, stack.libmpi.version)
READER(read_libfabric, fp_give, stack.libfabric.path)
READER(read_libfabric_version, fp_give, stack.libfabric.version)
READER(read_ucx_version, fp_give, stack.libucx.version)
READER(read_pmix, fp_give, stack.libpmix.path)
READER(read_pmix_version, fp_give, stack.libpmix.version)
READER(read_slurm_pmi2, fp_give, stack.slurm_pmi2)
READER(read_traits, give_all, stack.traits)
READER(read_missing, give_all, stack.missing)
READER(read_launcher, fp_give, stack.launcher)
READER(read_launcher_mpi, give_mpi, stack.launcher_mpi)
READER(read_in_step, fp_give, job.launch.in_step)
READER(read_ignores_nodes, fp_give_flag, job.launch.ignores_nodes)
READER(read_shares_core, fp_give_flag, job.launch.shares_core)
READER(read_path_launcher, fp_give, stack.path_launcher)
READER(read_path_launcher_mpi, give_mpi, stack.path_launcher_mpi)

static const char *describe(struct fp_arena *arena, const struct fp_library *library)
{
    const char *path = library->path ? library->path : "another library";
    return library->version ? fp_format(arena, "%s (%s)", path, library->version) : path;
}

static void give_shadows(struct fp_reading *reading, bool only_older)
{
    const struct fp_stack *stack = &reading->view->facts->stack;
    struct fp_arena *arena = reading->view->arena;
    for (size_t i = 0; i < stack->shadow_count; i++) {
        const struct fp_shadow *shadow = &stack->shadows[i];
        if (fp_equal(shadow->name, reading->argument) && (shadow->older || !only_older))
            fp_give(reading, fp_format(arena, "%s instead of %s", describe(arena, &shadow->loaded),
                                       describe(arena, &shadow->meant)));
    }
}

static void read_shadow(struct fp_reading *reading)
{
    give_shadows(reading, false);
}

static void read_older_shadow(struct fp_reading *reading)
{
    give_shadows(reading, true);
}

static void read_variable(struct fp_reading *reading)
{
    fp_give(reading, fp_lookup(reading->view, reading->argument).value);
}

static void read_items(struct fp_reading *reading)
{
    reading->values =
        fp_selection_items(reading->view->arena, fp_lookup(reading->view, reading->argument).value);
}

static void read_provider(struct fp_reading *reading)
{
    fp_give(reading, fp_provider(reading->view));
}

static void read_named_provider(struct fp_reading *reading)
{
    fp_give(reading, fp_named_provider(reading->view));
}

static void read_lnx_provider(struct fp_reading *reading)
{
    fp_give(reading, fp_lnx_provider(reading->view));
}

static void read_links(struct fp_reading *reading)
{
    fp_give(reading, fp_links_names[fp_judge_links(reading->view)]);
}

static void read_one_card_links(struct fp_reading *reading)
{
    fp_give(reading, fp_one_card_links(reading->view));
}

static void read_safe_provider(struct fp_reading *reading)
{
    /* lnx crashes when a receive is cancelled. */
    bool unsafe = fp_judge_links(reading->view) == FP_LINKS_UNSAFE ||
                  fp_strings_has(&reading->view->facts->stack.traits, "mpi-cancel");
    fp_give(reading, unsafe ? fp_lnx_provider(reading->view) : "lnx");
}

static void read_rank(struct fp_reading *reading)
{
    fp_give_number(reading, reading->view->rank);
}

const struct fp_fact fp_job_facts[] = {
    {"step", read_step, 0, "the kind of step; the ranks of a plain mpirun count as batch too",
     steps},
    {"caller", read_caller, 0, "the front end that asks for the plan", fp_front_end_names},
    {"slurm", read_in_slurm, 0, "true inside a job", NULL},
    {"slurm.version", read_slurm_version, FP_FACT_NUMERIC, "Slurm's version", NULL},
    {"cluster", read_cluster, 0, "the cluster's name", NULL},
    {"partition", read_partition, 0, "the job's partition", NULL},
    {"account", read_account, 0, "the job's account", NULL},
    {"node", read_node_name, FP_FACT_LOCAL, "this node's name", NULL},
    {"site.has", read_site_traits, 0, "the traits in the site's configuration", NULL},
    {"nodes", read_nodes, FP_FACT_NUMERIC, "the step's nodes", NULL},
    {"ranks.total", read_total_ranks, FP_FACT_NUMERIC, "the step's ranks", NULL},
    {"ranks.most", read_most_ranks, FP_FACT_NUMERIC, "the ranks on its fullest node", NULL},
    {"ranks.local", read_local_ranks, FP_FACT_NUMERIC | FP_FACT_LOCAL, "its ranks here", NULL},
    {"rank", read_rank, FP_FACT_NUMERIC | FP_FACT_LOCAL | FP_FACT_PER_RANK,
     "the rank's number on this node", NULL},
    {"memlock", read_memlock, FP_FACT_NUMERIC | FP_FACT_LOCAL,
     "the locked-memory limit in bytes; 2^64-1 is unlimited", NULL},
    {"memlock.hard", read_memlock_hard, FP_FACT_NUMERIC | FP_FACT_LOCAL, "its hard limit", NULL},
    {"option.provider", read_provider_option, 0, "the option provider, unless it is auto or lnx",
     NULL},
    {"option.lnx", read_lnx_option, 0, "the option lnx", lnx_modes},
    {"option.nic-near", read_nic_option, 0, "true under nic=near", NULL},
    {"env.", read_variable, 0, "the value that the program would get for a variable", NULL},
    {"lists.", read_items, 0, "the items of that value, unless it starts with ^", NULL},
    {"allows.", read_variable, FP_FACT_SELECTION, "whether that value lets an item through", NULL},
    {"program", read_program, 0, "the path of what finally runs", NULL},
    {"program.kind", read_program_kind, 0, "how much of it could be read", programs},
    {"has", read_traits, 0, "the stack's traits, such as ucx, mtl-ofi, fi-cxi or nccl", NULL},
    {"missing", read_missing, 0, "needed libraries that are not found", NULL},
    {"shadowed.", read_shadow, 0,
     "what is loaded in place of libmpi, libpmix, libfabric or PMI_Init", NULL},
    {"downgraded.", read_older_shadow, 0, "the same, if it is older", NULL},
    {"mpi", read_mpi, 0, "the program's MPI", fp_mpi_names + 1},
    {"mpi.version", read_mpi_version, FP_FACT_NUMERIC, "its version", NULL},
    {"libfabric", read_libfabric, 0, "the path of its libfabric", NULL},
    {"libfabric.version", read_libfabric_version, FP_FACT_NUMERIC, "its version", NULL},
    {"ucx.version", read_ucx_version, FP_FACT_NUMERIC, "the version of its UCX", NULL},
    {"pmix", read_pmix, 0, "the path of its libpmix", NULL},
    {"pmix.version", read_pmix_version, FP_FACT_NUMERIC, "its version", NULL},
    {"slurm.libpmi2", read_slurm_pmi2, 0, "the path of Slurm's libpmi2, for Intel MPI", NULL},
    {"launcher", read_launcher, 0,
     "the path of mpirun or its daemon, if that is or starts the command", NULL},
    {"launcher.mpi", read_launcher_mpi, 0, "its MPI", fp_mpi_names + 1},
    {"launcher.in-step", read_in_step, FP_FACT_LOCAL, "what srun has started that starts it",
     step_programs},
    {"launcher.ignores-nodes", read_ignores_nodes, FP_FACT_LOCAL,
     "true if it leaves the job's other nodes alone, unasked", NULL},
    {"launcher.shares-core", read_shares_core, FP_FACT_LOCAL,
     "true if another has bound a rank to the core of its first", NULL},
    {"path-launcher", read_path_launcher, 0, "the mpirun on PATH, for doctor", NULL},
    {"path-launcher.mpi", read_path_launcher_mpi, 0, "its MPI", fp_mpi_names + 1},
    {"provider.named", read_named_provider, 0, "the provider that the variables select", NULL},
    {"provider", read_provider, 0, "that, or else the usual one for the installed fabric", NULL},
    {"provider.linked", read_lnx_provider, 0, "the network provider that lnx joins with shm", NULL},
    {"lnx.links", read_links, 0, "whether MPI can trust lnx's links, or a node can mend them",
     fp_links_names},
    {"lnx.one-card-links", read_one_card_links, FP_FACT_NAMES | FP_FACT_LOCAL,
     "links of one card each, for cxi or tcp", NULL},
    {"lnx.or-plain", read_safe_provider, 0,
     "lnx, or provider.linked where lnx is not safe for the job", NULL},
    {0},
};
