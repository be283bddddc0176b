/* In the srun that starts the daemons of a plain mpirun: tell their nodes of the launch. */
#include "plugin.h"

#include "base/proc.h"
#include "base/text.h"
#include "launch/mpirun.h"
#include "launch/start.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WRAPPERS_MAX 8
#define SCRIPT_BYTES 8192

/* This process's environment, in which only the keys can change. */
struct keys {
    char text[FP_KEY_SPELLINGS][FP_KEY_TEXT_SIZE];
    const char *value[FP_KEY_SPELLINGS];
};

static const char *get_key(void *context, const char *name)
{
    int spelling = fp_key_spelling(name);
    return spelling < 0 ? getenv(name) : ((struct keys *)context)->value[spelling];
}

static void set_key(void *context, const char *name, const char *value)
{
    struct keys *keys = context;
    int spelling = fp_key_spelling(name);
    if (spelling < 0)
        return;
    (void)snprintf(keys->text[spelling], FP_KEY_TEXT_SIZE, "%s", value ? value : "");
    keys->value[spelling] = value ? keys->text[spelling] : NULL;
}

/* A value other than `old` is one that mpirun was told to set. */
static void add_to_agents_script(const char *name, const char *old, const char *key)
{
    char script[SCRIPT_BYTES];
    const char *lines = getenv(FP_VAR_AGENT);
    if (lines && snprintf(script, sizeof script, "%s; [ \"${%s-}\" != '%s' ] || export %s=%s",
                          lines, name, old, name, key) < (int)sizeof script)
        setenv(FP_VAR_AGENT, script, 1);
}

/* A node without the agent must still have the launch's key. Under Hydra only a variable that
 * mpiexec lacks can give it that. */
static void pass_on_key(const struct fp_options *options, pid_t launcher, enum fp_role role,
                        unsigned spared)
{
    struct keys keys;
    for (int i = 0; i < FP_KEY_SPELLINGS; i++)
        keys.value[i] = spared >> i & 1U ? NULL : getenv(fp_key_variable(i));
    struct fp_start start = {.env = {get_key, set_key, &keys}, .options = *options};
    start.id = fp_step_id_in(&start.env, fp_launch_step((uint32_t)launcher));
    fp_start_with_key_alone(&start);
    for (int i = 0; i < FP_KEY_SPELLINGS; i++) {
        const char *name = fp_key_variable(i), *old = getenv(name), *key = keys.value[i];
        struct fp_key parsed;
        if (spared >> i & 1U || !fp_key_parse(key, i, &parsed) || fp_equal(old, key))
            continue;
        if (role == FP_ROLE_HYDRA_SRUN)
            setenv(name, key, 0);
        else if (!old || fp_key_parse(old, i, &parsed))
            add_to_agents_script(name, old ? old : "", key);
    }
}

/* A site may have put a script in the place of srun. */
static bool find_launcher(enum fp_role own_role, struct fp_process *launcher)
{
    pid_t pid = getppid();
    for (int depth = 0; depth < WRAPPERS_MAX && fp_process_read(pid, launcher); depth++) {
        if (fp_process_role(launcher) != own_role)
            return true;
        pid = fp_proc_parent(pid);
    }
    return false;
}

/* Where the user's own agent has taken the place of fabprep's, the daemons' step still gives its
 * notices. */
static bool has_our_agent(const struct fp_process *srun, bool is_open_mpi_4)
{
    const char *agent = is_open_mpi_4 ? getenv(FP_ORTE_AGENT) : srun->text;
    return agent && strstr(agent, FP_VAR_AGENT);
}

bool daemons_announce(const struct settings *settings)
{
    static struct fp_process srun, launcher;
    struct fp_options options =
        fp_mpirun_options(&fp_own_env, settings->line.options.text, settings->disabled);
    if (!fp_mpirun_is_served(&fp_own_env, &options) || !fp_process_read(getpid(), &srun))
        return false;
    enum fp_role role = fp_process_role(&srun);
    bool is_open_mpi_4 = strstr(srun.text, FP_PROCESS_SEPARATOR "ess_base_jobid");
    if (role != FP_ROLE_HYDRA_SRUN &&
        (role != FP_ROLE_OPEN_MPI_SRUN || !has_our_agent(&srun, is_open_mpi_4)))
        return false;
    if (!find_launcher(role, &launcher))
        return false;
    /* On many nodes, Intel MPI's proxies start further proxies, of the same launch. */
    if (fp_process_role(&launcher) == FP_ROLE_HYDRA_DAEMON)
        return getenv(FP_VAR_LAUNCHER) != NULL;
    if (fp_process_role(&launcher) != FP_ROLE_LAUNCHER)
        return false;
    setenv(FP_VAR_LAUNCHER, launcher.text, 1);
    pass_on_key(&options, (pid_t)strtol(launcher.text, NULL, 10), role,
                is_open_mpi_4 ? fp_keys_left_to_open_mpi_4(&fp_own_env) : 0);
    return true;
}
