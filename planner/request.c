#include "request.h"

#include "base/file.h"
#include "base/text.h"
#include "gather/slurm/job.h"
#include "gather/slurm/launch.h"
#include "launch/protocol.h"

#include <limits.h>
#include <string.h>

static const struct fp_abilities plugin_can = {.see_program = true,
                                               .see_bind_options = true,
                                               .bind = true,
                                               .set_memory_policy = true,
                                               .act_in_launch = true,
                                               .share_plan = true};
static const struct fp_abilities agent_can = {.see_program = true,
                                              .bind = true,
                                              .set_memory_policy = true,
                                              .act_in_launch = true,
                                              .share_plan = true};
static const struct fp_abilities task_prolog_can = {.bind = true, .act_in_launch = true};

static int count(const struct fp_env *facts, const char *name, int fallback)
{
    return (int)fp_env_number(facts, name, INT_MAX, fallback);
}

static int check_ranks(const struct fp_job *job, struct fp_error *err)
{
    if (job->ranks >= 1 && job->ranks <= FP_RANKS_MAX)
        return 0;
    return fp_fail(err, 0, "%d ranks on one node are beyond the limit of %d", job->ranks,
                   FP_RANKS_MAX);
}

/* SPANK's counts are exact, where the variables may span the components of a step. */
static int read_step(const struct fp_env *facts, struct fp_job *job, struct fp_error *err)
{
    if (job->id.step < FP_STEP_FIRST_SPECIAL) {
        job->ranks = count(facts, "ranks", job->ranks);
        job->local_rank = count(facts, "local_rank", job->local_rank);
        job->first_of_component = count(facts, "component_node", !job->first_node) == 0;
    }
    if (job->most_ranks < job->ranks)
        job->most_ranks = job->ranks;
    job->cpus = (struct fp_slurm_cpus){
        .step_cores = fp_env_get(facts, "step_cores"),
        .job_cores = fp_env_get(facts, "job_cores"),
        .cpu_count = count(facts, "cpu_count", 0),
        .cpus_per_task = count(facts, "cpus_per_task", 0),
        .asked_cpu_bind = fp_env_get(facts, "asked_cpu_bind"),
        .asked_mem_bind = fp_env_get(facts, "asked_mem_bind"),
    };
    return check_ranks(job, err);
}

static int read_ranks(struct fp_arena *arena, const struct fp_env *facts, struct fp_job *job,
                      struct fp_error *err)
{
    int ranks = count(facts, "ranks", 0);
    job->front_end = FP_FROM_AGENT;
    job->can = agent_can;
    job->launch = (struct fp_launch){
        .family = fp_env_get(facts, "hydra")        ? FP_LAUNCHER_HYDRA
                  : fp_env_get(facts, "open_mpi_4") ? FP_LAUNCHER_ORTE
                                                    : FP_LAUNCHER_PRRTE,
        .parent = count(facts, "ranks_parent", 0),
        .spawned = fp_env_get(facts, "spawned"),
        .several_programs = fp_env_get(facts, "several_programs"),
        .through_srun = fp_env_get(facts, "through_srun"),
        .spared_keys = (unsigned)count(facts, "spared_keys", 0),
        .ranks_cpus = fp_split(arena, fp_env_get(facts, "ranks_cpus"), " "),
    };
    fp_job_mark_ranks(arena, job, ranks, count(facts, "total_ranks", 0),
                      fp_env_get(facts, "launcher"));
    job->first_node = job->first_of_component =
        fp_env_get(facts, "first_node") && !job->launch.spawned;
    return check_ranks(job, err);
}

static struct fp_loaded_conf read_loaded_conf(const struct fp_env *facts)
{
    return (struct fp_loaded_conf){.known = fp_env_get(facts, "slurm_conf_known"),
                                   .path = fp_env_get(facts, "slurm_conf_path"),
                                   .mpi_default = fp_env_get(facts, "slurm_mpi_default"),
                                   .plugin_dir = fp_env_get(facts, "slurm_plugin_dir"),
                                   .task_prolog = fp_env_get(facts, "slurm_task_prolog")};
}

static char *const *terminated(struct fp_arena *arena, struct fp_strings *list)
{
    fp_strings_add(arena, list, NULL);
    return (char *const *)list->items;
}

int request_read(struct fp_arena *arena, int fd, struct request *request, struct fp_error *err)
{
    size_t length;
    const char *text = fp_read_all(arena, fd, "the request", FP_REQUEST_MAX, &length, err);
    if (!text)
        return -1;
    struct fp_strings named = {0}, arguments = {0}, variables = {0};
    for (const char *record = text; record < text + length; record += strlen(record) + 1) {
        struct fp_strings *list = *record == FP_REQUEST_FACT       ? &named
                                  : *record == FP_REQUEST_ARGUMENT ? &arguments
                                  : *record == FP_REQUEST_VARIABLE ? &variables
                                                                   : NULL;
        if (!list)
            return fp_fail(err, 0, "the request is not from this release of the plugin");
        fp_strings_add(arena, list, record + 1);
    }
    struct fp_env facts = fp_env_from_entries(arena, terminated(arena, &named));
    const char *command = fp_env_get(&facts, "command");
    *request = (struct request){.deadline_ms = count(&facts, "deadline_ms", 0)};
    if (command)
        request->facts.submission = (struct fp_submission){
            .by = fp_equal(command, "srun") ? FP_BY_SRUN : FP_BY_SBATCH_OR_SALLOC,
            .starts_shell = fp_equal(command, "salloc")};

    struct fp_job *job = &request->facts.job;
    uint32_t step = (uint32_t)fp_env_number(&facts, "step", UINT32_MAX, FP_STEP_UNKNOWN);
    fp_job_from_environment(arena, terminated(arena, &variables), step, job);
    bool is_prolog = fp_env_get(&facts, "task_prolog");
    job->front_end = is_prolog ? FP_FROM_TASK_PROLOG : FP_FROM_PLUGIN;
    job->can = is_prolog ? task_prolog_can : plugin_can;
    job->can.reach_mpirun = fp_env_get(&facts, "reaches_mpirun");
    job->command = arguments;
    job->config = fp_env_get(&facts, "config");
    job->slurm_conf = read_loaded_conf(&facts);
    job->plugin_options = fp_env_get(&facts, "plugin_options");
    if (fp_env_get(&facts, "slurm_version"))
        job->slurm_version = fp_env_get(&facts, "slurm_version");
    if (fp_env_get(&facts, "daemons"))
        fp_job_mark_daemons(arena, job);
    if (fp_env_get(&facts, "ranks_parent"))
        return read_ranks(arena, &facts, job, err);
    if (!command)
        return read_step(&facts, job, err);
    job->first_node = job->first_of_component = true;
    return 0;
}
