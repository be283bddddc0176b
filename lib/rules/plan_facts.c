/* The facts about what has been decided before a stage runs, and about what that rested on. */
#include "rules/vocabulary.h"

#include "base/text.h"
#include "place/masks.h"
#include "rules/language.h"
#include "rules/variables.h"

/* A reader that gives one member of the view. */
#define READER(function, give, member)                                                             \
    static void function(struct fp_reading *reading)                                               \
    {                                                                                              \
        give(reading, reading->view->member);                                                      \
    }

static const char *const obstacles[] = {"own-type",     "components", "farm",
                                        "none-offered", "descriptor", NULL};
static const char *const switches[] = {"option", "kill-switch", NULL};

static void give_all(struct fp_reading *reading, struct fp_strings list)
{
    reading->values = list;
}

static void give_positive(struct fp_reading *reading, int count)
{
    fp_give_known(reading, count ? count : -1);
}

static void give_obstacle(struct fp_reading *reading, enum fp_mpi_obstacle obstacle)
{
    fp_give(reading, obstacle ? obstacles[obstacle - 1] : NULL);
}

static void give_start(struct fp_reading *reading, const char *text)
{
    if (text)
        fp_give(reading, fp_format(reading->view->arena, "%.200s", text));
}

static void give_name(struct fp_reading *reading, const char *name)
{
    fp_give(reading, *name ? name : NULL);
}

READER(read_doctor, fp_give_flag, facts->doctor.checking)
READER(read_malformed_keys, fp_give_flag, plan->malformed_keys.count)
READER(read_mem_option, fp_give_flag, plan->options.mem != FP_MEM_OFF)
READER(read_verify_option, fp_give_flag, plan->options.verify)
READER(read_gpu_option, fp_give_flag, plan->options.gpu_near)
READER(read_can_set_memory, fp_give_flag, facts->job.can.set_memory_policy)
READER(read_l3_fault, fp_give, facts->layout.correction_fault)
READER(read_placement, fp_give, plan->placement)
READER(read_misfit, fp_give, plan->placed.misfit)
READER(read_located, fp_give_flag, plan->placed.located)
READER(read_gpu_refusal, fp_give, plan->placed.gpu_refusal)
READER(read_for_mpi, fp_give_flag, plan->placed.for_mpi)
READER(read_threads, give_positive, plan->placed.threads)
READER(read_least_cpus, give_positive, plan->placed.least_cpus)
READER(read_mask_cpus, give_positive, plan->placed.mask.cpus)
READER(read_mask_cores, give_positive, plan->placed.mask.cores)
READER(read_mask_domains, give_positive, plan->placed.mask.domains)
READER(read_mask_within, give_positive, plan->placed.mask.cpuset_cores)
READER(read_obstacle, give_obstacle, plan->mpi.obstacle)
READER(read_joining, fp_give, plan->mpi.joining)
READER(read_given, fp_give, plan->pmi.given)
READER(read_by_flag, fp_give_flag, plan->pmi.by_flag)
READER(read_given_fails, fp_give_flag, plan->pmi.given_fails)
READER(read_default_suits, fp_give_flag, plan->pmi.default_suits)
READER(read_best, fp_give, plan->pmi.best)
READER(read_needs_server, fp_give_flag, plan->pmi.needs_server)
READER(read_program, fp_give, plan->pmi.first.program)
READER(read_mpi, fp_give, plan->pmi.first.mpi)
READER(read_speaks, give_all, plan->pmi.first.speaks)
READER(read_rival_program, fp_give, plan->pmi.rival.program)
READER(read_rival_mpi, fp_give, plan->pmi.rival.mpi)
READER(read_rival_speaks, give_all, plan->pmi.rival.speaks)
READER(read_types, give_all, facts->submission.available.types)
READER(read_types_known, fp_give_flag, facts->submission.available.known)
READER(read_types_from_site, fp_give_flag, facts->submission.available.from_site)
READER(read_pmix_lacks, fp_give, facts->submission.available.pmix_lacks)
READER(read_doubt, give_start, facts->submission.doubt)
READER(read_torch_option, fp_give_flag, plan->options.torch)
READER(read_stack_option, give_name, plan->options.stack)
READER(read_farm, give_start, facts->submission.farm)

static void read_off(struct fp_reading *reading)
{
    const struct fp_facts *facts = reading->view->facts;
    fp_give(reading, facts->doctor.found_off ? switches[facts->site.disabled] : NULL);
}

static void read_command(struct fp_reading *reading)
{
    const struct fp_strings *command = &reading->view->facts->job.command;
    fp_give(reading, command->count ? command->items[0] : NULL);
}

static void read_bind_option(struct fp_reading *reading)
{
    char value[FP_OPTION_VALUE_MAX];
    const struct fp_plan *plan = reading->view->plan;
    fp_give(reading,
            fp_strdup(plan->arena, fp_option_value(&plan->options, FP_OPTION_BIND, value)));
}

static void read_bound(struct fp_reading *reading)
{
    fp_give_flag(reading, fp_plan_is_bound(reading->view->plan));
}

static void read_granted_cpus(struct fp_reading *reading)
{
    const struct fp_job *job = &reading->view->facts->job;
    fp_give_known(reading, job->cpus.cpu_count
                               ? job->cpus.cpu_count
                               : fp_env_number(&job->env, "SLURM_CPUS_ON_NODE", FP_RANKS_MAX, -1));
}

static void read_mask_shared(struct fp_reading *reading)
{
    fp_give_flag(reading, fp_slurm_masks_are_shared(&reading->view->facts->job.env));
}

/* What srun was given, or for `doctor` what it would take from the environment. */
static void read_mask_waived(struct fp_reading *reading)
{
    const struct fp_job *job = &reading->view->facts->job;
    fp_give_flag(reading, fp_equal(job->cpus.asked_cpu_bind, "none") ||
                              fp_equal(fp_env_get(&job->env, "SLURM_CPU_BIND_TYPE"), "none") ||
                              fp_equal(fp_env_get(&job->env, "SLURM_CPU_BIND"), "none"));
}

static void read_found(struct fp_reading *reading)
{
    const struct fp_plan *plan = reading->view->plan;
    for (size_t i = 0; i < plan->finding_count; i++)
        fp_give(reading, plan->findings[i].id);
}

static void read_chosen(struct fp_reading *reading)
{
    struct fp_given given = fp_lookup(reading->view, reading->argument);
    fp_give(reading, given.giver >= FP_BY_USER ? given.value : NULL);
}

static void read_text(struct fp_reading *reading)
{
    const struct fp_view *view = reading->view;
    const char *text = fp_wording(view, fp_format(view->arena, "text.%s", reading->argument));
    fp_give(reading, text ? fp_expand(view, text).text : "");
}

enum { HERE = FP_FACT_LOCAL, COUNT_HERE = FP_FACT_LOCAL | FP_FACT_NUMERIC };

const struct fp_fact fp_plan_facts[] = {
    {"command", read_command, 0, "the first word of the command", NULL},
    {"doctor", read_doctor, 0,
     "true in the stages doctor, verify and mpi-type, if doctor runs them", NULL},
    {"doctor.off", read_off, HERE, "what has turned fabprep off there", switches},
    {"found", read_found, HERE, "the ids of the findings so far", NULL},
    {"chosen.", read_chosen, 0, "a variable's value, if the user gave it", NULL},
    {"keys.malformed", read_malformed_keys, 0, "true if the job has a malformed key", NULL},
    {"option.bind", read_bind_option, 0, "the option bind", NULL},
    {"option.mem", read_mem_option, 0, "true if the option mem asks for a policy", NULL},
    {"option.gpu-near", read_gpu_option, 0, "true under gpu=near", NULL},
    {"option.stack", read_stack_option, 0, "the file of the option stack", NULL},
    {"option.torch", read_torch_option, 0, "true under torch=on", NULL},
    {"option.verify", read_verify_option, 0, "true under the option verify", NULL},
    {"caller.sets-memory", read_can_set_memory, 0, "true if the front end can set a memory policy",
     NULL},
    {"l3-sizes.misfit", read_l3_fault, HERE, "why the site's L3 sizes do not fit this node", NULL},
    {"bound", read_bound, HERE, "true if fabprep binds the ranks", NULL},
    {"placement", read_placement, HERE, "how it does, or why not", NULL},
    {"placement.misfit", read_misfit, HERE, "why the job's map does not fit", NULL},
    {"placement.known", read_located, HERE,
     "true if memory and devices were chosen by each rank's CPUs", NULL},
    {"placement.no-gpu", read_gpu_refusal, HERE, "why no GPU could be chosen then", NULL},
    {"placement.for-mpi", read_for_mpi, HERE, "true if the tasks are taken for MPI ranks", NULL},
    {"threads", read_threads, COUNT_HERE, "the threads that OMP_NUM_THREADS asks for", NULL},
    {"cpus.least", read_least_cpus, COUNT_HERE, "the CPUs of the smallest rank", NULL},
    {"cpus.granted", read_granted_cpus, COUNT_HERE, "the step's CPUs on this node", NULL},
    {"mask.cpus", read_mask_cpus, COUNT_HERE, "the CPUs of a task that keeps Slurm's mask", NULL},
    {"mask.cores", read_mask_cores, COUNT_HERE, "its cores", NULL},
    {"mask.numa", read_mask_domains, COUNT_HERE, "its NUMA nodes", NULL},
    {"mask.cpuset-cores", read_mask_within, COUNT_HERE, "the cores of the cpuset around it", NULL},
    {"mask.shared", read_mask_shared, HERE, "true if Slurm gives the tasks one mask", NULL},
    {"mask.waived", read_mask_waived, HERE, "true under --cpu-bind=none", NULL},
    {"farm", read_farm, HERE, "a program whose tasks may be separate cases", NULL},
    {"farm.doubt", read_doubt, HERE, "why, unless srun gives them different arguments or input",
     NULL},
    {"mpi-type.obstacle", read_obstacle, HERE, "why srun gets no type to join MPI tasks",
     obstacles},
    {"mpi-type.joining", read_joining, HERE, "the type that would join a farm", NULL},
    {"mpi-type.given", read_given, HERE, "the user's own type", NULL},
    {"mpi-type.by-flag", read_by_flag, HERE, "true if --mpi gave it", NULL},
    {"mpi-type.fails", read_given_fails, HERE, "true if the program surely does not speak it",
     NULL},
    {"mpi-types", read_types, HERE, "the types that Slurm offers, but none", NULL},
    {"mpi-types.known", read_types_known, HERE, "true if they could be found out", NULL},
    {"mpi-types.from-site", read_types_from_site, HERE, "true if the site lists them", NULL},
    {"mpi-types.pmix-lacks", read_pmix_lacks, HERE, "the library that Slurm's pmix plugin lacks",
     NULL},
    {"pmi.program", read_program, HERE, "the name of srun's first program, if it has an MPI", NULL},
    {"pmi.mpi", read_mpi, HERE, "that MPI, with its version", NULL},
    {"pmi.speaks", read_speaks, HERE, "PMI-1, PMI-2 or PMIx, if it surely speaks no other", NULL},
    {"pmi.best-type", read_best, HERE, "the best offered type that it speaks", NULL},
    {"pmi.speaks-default", read_default_suits, HERE, "true if it speaks Slurm's default type",
     NULL},
    {"pmi.needs-server", read_needs_server, HERE, "true if even a lone task needs such a type",
     NULL},
    {"rival.program", read_rival_program, HERE, "a later program that shares no PMI with it", NULL},
    {"rival.mpi", read_rival_mpi, HERE, "its MPI, with its version", NULL},
    {"rival.speaks", read_rival_speaks, HERE, "what it speaks", NULL},
    {"text.", read_text, FP_FACT_WORDING, "a piece of wording from the rule's cases", NULL},
    {0},
};
