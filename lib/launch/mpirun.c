#include "launch/mpirun.h"

#include "base/proc.h"
#include "base/text.h"
#include "launch/job_options.h"
#include "launch/key.h"
#include "launch/paths.h"
#include "launch/resolve.h"

#include <alloca.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LAUNCH_STEP_BASE 0x80000000U   /* far above any step of Slurm's */
#define LAUNCH_NUMBER_MASK 0x3fffffffU /* and below its special ones */

struct fp_options fp_mpirun_options(const struct fp_env_access *env, const char *plugstack,
                                    bool kill_switch)
{
    return fp_options_over_site(env, env->get(env->context, FP_VAR_MPIRUN_SITE), plugstack,
                                kill_switch);
}

bool fp_mpirun_is_served(const struct fp_env_access *env, const struct fp_options *options)
{
    return env->get(env->context, FP_VAR_MPIRUN) && !options->off && !options->observe &&
           options->mpirun == FP_MPIRUN_AUTO;
}

/* With the plugin, srun decides for all nodes. Where it did not load the plugin, as in a container,
 * the ranks beside mpirun have no agent either. */
bool fp_daemons_are_served(const struct fp_env_access *env, const struct fp_options *options)
{
    return fp_mpirun_is_served(env, options) &&
           (env->get(env->context, FP_VAR_LAUNCHER) ||
            fp_equal(env->get(env->context, FP_VAR_MPIRUN), FP_MPIRUN_BY_TASK_PROLOG));
}

void fp_preload_hydra_hook(const struct fp_env_access *env)
{
    char list[4 * PATH_MAX];
    const char *others = env->get(env->context, "LD_PRELOAD");
    int length = snprintf(list, sizeof list, "%s%s%s", others ? others : "", others ? ":" : "",
                          FP_HYDRA_HOOK);
    if (length < (int)sizeof list && !strpbrk(FP_HYDRA_HOOK, " :") &&
        access(FP_HYDRA_HOOK, R_OK | X_OK) == 0)
        env->set(env->context, "LD_PRELOAD", list);
}

bool fp_process_read(pid_t pid, struct fp_process *process)
{
    char directory[PATH_MAX];
    int head = snprintf(process->text, sizeof process->text,
                        "%d" FP_PROCESS_SEPARATOR "%s" FP_PROCESS_SEPARATOR, (int)pid,
                        fp_proc_link(pid, "cwd", directory, sizeof directory));
    char *words = process->text + head;
    size_t length = fp_proc_read(pid, "cmdline", words, sizeof process->text - (size_t)head);
    for (size_t i = 0; i + 1 < length; i++)
        if (!words[i])
            words[i] = *FP_PROCESS_SEPARATOR;
    return length > 0;
}

enum fp_role fp_process_role(const struct fp_process *process)
{
    enum { FIRST_WORD = 2 };
    enum fp_role role = FP_ROLE_LAUNCHER;
    char *rest = strdupa(process->text);
    const char *before = "";
    for (int index = 0; rest; index++) {
        const char *word = strsep(&rest, FP_PROCESS_SEPARATOR), *name = fp_base_name(word);
        bool is_daemon = fp_is_daemon_name(word), is_hydra = fp_starts_with(name, "hydra");
        if (index == FIRST_WORD && (fp_equal(name, "prte") || fp_equal(name, "orte-dvm")))
            return FP_ROLE_SERVER;
        if (index == FIRST_WORD && is_daemon)
            role = is_hydra ? FP_ROLE_HYDRA_DAEMON : FP_ROLE_OPEN_MPI_DAEMON;
        else if (role == FP_ROLE_OPEN_MPI_DAEMON && fp_equal(word, "--hnp"))
            return FP_ROLE_SERVER;
        else if (role == FP_ROLE_LAUNCHER && index > FIRST_WORD && is_daemon && is_hydra)
            return FP_ROLE_HYDRA_SRUN;
        else if (role == FP_ROLE_LAUNCHER && is_daemon && fp_starts_with(before, "--ntasks="))
            return FP_ROLE_OPEN_MPI_SRUN;
        before = word;
    }
    return role;
}

uint32_t fp_launch_step(uint32_t number)
{
    return LAUNCH_STEP_BASE | (number & LAUNCH_NUMBER_MASK);
}

unsigned fp_keys_left_to_open_mpi_4(const struct fp_env_access *env)
{
    unsigned left = 1;
    for (int i = 0; i < FP_KEY_SPELLINGS; i++)
        if (fp_starts_with(fp_key_variable(i), "FI_PSM") &&
            !env->get(env->context, fp_key_variable(i)))
            left |= 1U << i;
    return left;
}
