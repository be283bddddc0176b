#include "gather/slurm/prologs.h"

#include "base/text.h"
#include "gather/slurm/slurm_conf.h"
#include "launch/paths.h"
#include "launch/variables.h"

#include <string.h>
#include <sys/stat.h>

#define FLAG "task-prolog="

static bool is_fabpreps(const char *path)
{
    struct stat given, own;
    return stat(path, &given) == 0 && stat(FP_TASK_PROLOG, &own) == 0 &&
           given.st_dev == own.st_dev && given.st_ino == own.st_ino;
}

static void add(struct fp_arena *arena, const char *path, struct fp_strings *prologs)
{
    struct stat status;
    if (!fp_is_set(path) || strcasecmp(path, "none") == 0)
        return;
    if (!is_fabpreps(path))
        fp_strings_add_once(arena, prologs, path);
    else if (lstat(FP_SITE_TASK_PROLOG, &status) == 0)
        fp_strings_add_once(arena, prologs, FP_SITE_TASK_PROLOG);
}

static void add_sites(struct fp_arena *arena, const struct fp_facts *facts,
                      struct fp_strings *prologs)
{
    struct fp_slurm_setup setup;
    struct fp_error err;
    if (fp_strings_has(&facts->site.traits, "harmless-task-prolog"))
        return;
    if (facts->job.slurm_conf.known) {
        add(arena, facts->job.slurm_conf.task_prolog, prologs);
        return;
    }
    if (fp_slurm_conf_read(arena, NULL, &facts->job.env, &setup, &err) < 0 || !setup.path) {
        /* A command may be run with a job's variables far from any Slurm. */
        if (setup.path || facts->job.can.act_in_launch)
            fp_strings_add(arena, prologs, "any TaskProlog of the unreadable slurm.conf");
        return;
    }
    struct fp_strings named = fp_slurm_setting(arena, &setup, "TaskProlog");
    for (size_t i = 0; i < named.count; i++)
        add(arena, named.items[i], prologs);
}

struct fp_strings fp_later_prologs(struct fp_arena *arena, const struct fp_facts *facts)
{
    const struct fp_job *job = &facts->job;
    struct fp_strings prologs = {0};
    /* `fabprep exec` within a task has the last word, and sees what the prologs have set. */
    bool are_past = !job->can.act_in_launch ? job->kind == FP_STEP_TASKS && job->local_rank >= 0
                                            : fp_strings_has(&facts->stack.traits, "plans-again");
    if (!job->in_slurm || are_past || job->kind == FP_STEP_RANKS)
        return prologs;
    add_sites(arena, facts, &prologs);
    add(arena, fp_env_get(&job->env, "SLURM_TASK_PROLOG"), &prologs);
    struct fp_strings flags = fp_split(arena, fp_env_get(&job->env, FP_VAR_SRUN_FLAGS), " ");
    for (size_t i = 0; i < flags.count && job->kind == FP_STEP_TASKS; i++)
        if (fp_starts_with(flags.items[i], FLAG))
            add(arena, flags.items[i] + strlen(FLAG), &prologs);
    return prologs;
}
