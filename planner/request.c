#include "request.h"

#include "base/file.h"
#include "base/text.h"
#include "launch/protocol.h"

#include <limits.h>
#include <string.h>

static int count(const struct fp_env *facts, const char *name, int fallback)
{
    return (int)fp_env_number(facts, name, INT_MAX, fallback);
}

/* SPANK's counts are exact, where the variables may span the components of a step. */
static int read_step(const struct fp_env *facts, struct fp_job *job, struct fp_error *err)
{
    if (job->id.step < FP_STEP_FIRST_SPECIAL) {
        job->ranks = count(facts, "ranks", job->ranks);
        job->local_rank = count(facts, "local_rank", job->local_rank);
        job->first_of_component = count(facts, "component_node", !job->first_node) == 0;
    }
    if (job->ranks < 1 || job->ranks > FP_RANKS_MAX)
        return fp_fail(err, 0, "%d ranks on one node are beyond the limit of %d", job->ranks,
                       FP_RANKS_MAX);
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
    return 0;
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
    request->command = fp_env_get(&facts, "command");
    request->slurm_library_dir = fp_env_get(&facts, "slurm_library_dir");
    request->deadline_ms = count(&facts, "deadline_ms", 0);

    struct fp_job *job = &request->job;
    uint32_t step = (uint32_t)fp_env_number(&facts, "step", UINT32_MAX, FP_STEP_UNKNOWN);
    fp_job_from_environment(arena, terminated(arena, &variables), step, job);
    job->front_end = fp_env_get(&facts, "task_prolog") ? FP_FROM_TASK_PROLOG : FP_FROM_PLUGIN;
    job->command = arguments;
    job->config = fp_env_get(&facts, "config");
    job->plugin_options = fp_env_get(&facts, "plugin_options");
    if (fp_env_get(&facts, "slurm_version"))
        job->slurm_version = fp_env_get(&facts, "slurm_version");
    if (fp_env_get(&facts, "daemons"))
        fp_job_mark_daemons(arena, job);
    return request->command ? 0 : read_step(&facts, job, err);
}
