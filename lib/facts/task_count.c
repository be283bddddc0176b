#include "facts/task_count.h"

#include "base/text.h"
#include "base/version.h"

#include <stdlib.h>
#include <string.h>

struct step {
    struct fp_arena *arena;
    const struct fp_srun *srun;
    const struct fp_env *env;
};

static const char *flag(const struct step *step, const char *name)
{
    return fp_srun_value(step->srun, name);
}

/* In a heterogeneous job, each component has variables of its own. */
static const char *variable(const struct step *step, const char *name)
{
    const char *group = flag(step, "het-group");
    const char *own =
        fp_env_get(step->env, fp_format(step->arena, "%s_HET_GROUP_%s", name, group ? group : "0"));
    const char *value = own ? own : fp_env_get(step->env, name);
    return fp_is_set(value) ? value : NULL;
}

static const char *setting(const struct step *step, const char *flag_name, const char *name)
{
    return flag(step, flag_name) ? flag(step, flag_name) : variable(step, name);
}

/* Also true of "1k" and of the range "1-4". */
static bool exceeds_one(const char *count)
{
    char *end;
    return count && (strtoll(count, &end, 10) > 1 || (*end && !fp_equal(end, "-1")));
}

static long long number(const char *text)
{
    const char *last_part = text ? strrchr(text, ':') : NULL; /* as in "a100:4" */
    return text ? strtoll(last_part ? last_part + 1 : text, NULL, 10) : 0;
}

static bool has_several_nodes(const struct step *step)
{
    const char *hosts = flag(step, "nodelist");
    return exceeds_one(setting(step, "nodes", "SLURM_JOB_NUM_NODES")) ||
           (hosts && strpbrk(hosts, ",[/")) || flag(step, "nodefile");
}

static bool lists_a_host_for_each_task(const struct step *step)
{
    const char *distribution = setting(step, "distribution", "SLURM_DISTRIBUTION");
    const char *hosts = flag(step, "nodelist");
    if (!hosts && !flag(step, "nodefile"))
        return variable(step, "SLURM_HOSTFILE");
    return distribution && strncasecmp(distribution, "arb", strlen("arb")) == 0 &&
           (!hosts || strpbrk(hosts, ",[/"));
}

/* With CPUs for each task and no count of tasks, srun fills the job's CPUs. */
static bool fills_cpus(const struct step *step, const char *slurm_version)
{
    bool inherits = !fp_version_matches(slurm_version, ">=22.05 <23.11");
    long long cpus = number(
        setting(step, "cpus-per-task", inherits ? "SLURM_CPUS_PER_TASK" : "SRUN_CPUS_PER_TASK"));
    if (cpus < 1)
        return false;
    if (!variable(step, "SLURM_JOB_ID"))
        return fp_srun_option(step->srun, "exclusive");
    const char *granted = variable(step, "SLURM_JOB_CPUS_PER_NODE");
    return granted && strtoll(granted, NULL, 10) / cpus > 1;
}

static bool fills_gpus(const struct step *step)
{
    long long each = number(setting(step, "gpus-per-task", "SLURM_GPUS_PER_TASK"));
    return setting(step, "ntasks-per-gpu", "SLURM_NTASKS_PER_GPU") ||
           (each > 0 && (number(setting(step, "gpus", "SLURM_GPUS")) > each ||
                         number(setting(step, "gpus-per-node", "SLURM_GPUS_PER_NODE")) > each));
}

bool fp_srun_has_several_tasks(struct fp_arena *arena, const struct fp_srun *srun,
                               const struct fp_env *env, const char *slurm_version)
{
    const struct step *step = &(struct step){arena, srun, env};
    const char *groups = flag(step, "het-group");
    if (srun->component_count > 1 || (groups && strpbrk(groups, ",-")))
        return true;
    if (flag(step, "ntasks"))
        return exceeds_one(flag(step, "ntasks"));
    if (lists_a_host_for_each_task(step))
        return true;
    const char *per_node = setting(step, "ntasks-per-node", "SLURM_NTASKS_PER_NODE");
    const char *inherited = variable(step, "SLURM_NTASKS");
    if (!inherited)
        inherited = variable(step, "SLURM_NPROCS");
    bool recounts = per_node && flag(step, "nodes") && !fp_version_matches(slurm_version, "<23.02");
    if (inherited && !recounts)
        return exceeds_one(inherited);
    if (has_several_nodes(step))
        return true;
    return per_node ? exceeds_one(per_node) : fills_cpus(step, slurm_version) || fills_gpus(step);
}
