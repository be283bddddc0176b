#include "facts/job.h"

#include "base/text.h"
#include "launch/undo_log.h"

#include <limits.h>

static const char *const kinds[] = {"tasks",    "batch", "interactive", "daemons",
                                    "launcher", "ranks", NULL};
const char *const fp_front_end_names[] = {"command", "plugin", "task-prolog", "agent", NULL};

static const struct fp_field id_fields[] = {
    FP_FIELD(fp_step_id, uid, UINT32),
    FP_FIELD(fp_step_id, job, UINT32),
    FP_FIELD(fp_step_id, restarts, UINT32),
    FP_FIELD(fp_step_id, step, UINT32),
    {0},
};

static const struct fp_field cpu_fields[] = {
    FP_FIELD(fp_slurm_cpus, step_cores, STRING),
    FP_FIELD(fp_slurm_cpus, job_cores, STRING),
    FP_FIELD(fp_slurm_cpus, cpu_count, INT),
    FP_FIELD(fp_slurm_cpus, cpus_per_task, INT),
    FP_FIELD(fp_slurm_cpus, asked_cpu_bind, STRING),
    FP_FIELD(fp_slurm_cpus, asked_mem_bind, STRING),
    {0},
};

static const struct fp_field ability_fields[] = {
    FP_FIELD(fp_abilities, see_program, BOOL),
    FP_FIELD(fp_abilities, see_bind_options, BOOL),
    FP_FIELD(fp_abilities, bind, BOOL),
    FP_FIELD(fp_abilities, set_memory_policy, BOOL),
    FP_FIELD(fp_abilities, act_in_launch, BOOL),
    FP_FIELD(fp_abilities, share_plan, BOOL),
    {0},
};

/* The directory and the command are left out: no plan needs them once the other facts
 * are gathered, and a saved file is meant for public reports. */
const struct fp_field fp_job_fields[] = {
    FP_ENUM_FIELD(fp_job, front_end, fp_front_end_names),
    FP_STRUCT_FIELD(fp_job, can, ability_fields),
    FP_ENUM_FIELD(fp_job, kind, kinds),
    FP_FIELD(fp_job, in_slurm, BOOL),
    FP_FIELD(fp_job, slurm_version, STRING),
    FP_FIELD(fp_job, cluster, STRING),
    FP_FIELD(fp_job, partition, STRING),
    FP_FIELD(fp_job, account, STRING),
    FP_FIELD(fp_job, node_name, STRING),
    FP_STRUCT_FIELD(fp_job, id, id_fields),
    FP_FIELD(fp_job, inherited_key, STRING),
    FP_FIELD(fp_job, nodes, INT),
    FP_FIELD(fp_job, total_ranks, INT),
    FP_FIELD(fp_job, most_ranks, INT),
    FP_FIELD(fp_job, ranks, INT),
    FP_FIELD(fp_job, local_rank, INT),
    FP_FIELD(fp_job, first_node, BOOL),
    FP_FIELD(fp_job, first_of_component, BOOL),
    FP_FIELD(fp_job, on_all_nodes, BOOL),
    FP_STRUCT_FIELD(fp_job, cpus, cpu_fields),
    FP_FIELD(fp_job, memlock, LONG),
    FP_FIELD(fp_job, memlock_hard, LONG),
    FP_FIELD(fp_job, plugin_options, STRING),
    FP_FIELD(fp_job, options, STRING),
    FP_FIELD(fp_job, env, ENV),
    {0},
};

bool fp_job_is_ranks(const struct fp_job *job)
{
    return job->kind == FP_STEP_TASKS || job->kind == FP_STEP_RANKS;
}

int fp_job_ranks_if_full(const struct fp_job *job)
{
    long long total = (long long)job->nodes * job->most_ranks;
    return total < INT_MAX ? (int)total : INT_MAX;
}

void fp_job_resize(struct fp_job *job, int nodes, int ranks)
{
    if (nodes)
        job->nodes = nodes;
    if (ranks)
        job->ranks = job->most_ranks = ranks;
    if (nodes || ranks)
        job->total_ranks = fp_job_ranks_if_full(job);
    if (job->local_rank >= job->ranks)
        job->local_rank = -1;
}

void fp_job_add_options(struct fp_arena *arena, struct fp_job *job, const char *words)
{
    if (fp_is_set(words))
        job->options = job->options ? fp_format(arena, "%s,%s", job->options, words) : words;
}

enum fp_step_kind fp_step_kind_of(uint32_t step)
{
    if (step < FP_STEP_FIRST_SPECIAL)
        return FP_STEP_TASKS;
    return step == FP_STEP_ID_INTERACTIVE ? FP_STEP_INTERACTIVE : FP_STEP_BATCH;
}

void fp_job_mark_daemons(struct fp_arena *arena, struct fp_job *job)
{
    job->kind = FP_STEP_DAEMONS;
    job->env = fp_env_copy(arena, &job->inherited);
    struct fp_env_access access = fp_env_access(arena, &job->env);
    fp_redo(&access);
}
