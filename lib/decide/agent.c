#include "decide/agent.h"

#include "base/text.h"
#include "launch/mpirun.h"
#include "launch/paths.h"
#include "launch/undo_log.h"

#define SOURCE "https://github.com/openpmix/prrte/blob/v3.0.11/src/mca/odls/base/odls_base_frame.c"

/* Open MPI ends a job whose agent is missing, so the agent that it is given is a shell. That runs
 * FP_VAR_AGENT, and then the program, which may be a bare name in the current folder. Open MPI cuts
 * the value at spaces, hence $IFS, and PRRTE at "=". */
#define SCRIPT                                                                                     \
    "eval$IFS\"${" FP_VAR_AGENT "-}\";command$IFS-v$IFS\"$1\">/dev/null||exec$IFS./\"$@\";"        \
    "exec$IFS\"$@\""

/* An mpirun that uses ssh also hands the value to a remote sh or csh, in double quotes. For that
 * shell, this closes them and turns the script into a comment; what follows must open them again.
 * For the rank's own shell, its two ends are a command that is never run, and $0. */
#define SHELL_AGENT(script) "/bin/sh -c :||'\"`#';" script " `"

/* PRRTE's daemons take their agent from mpirun, whatever is left on their own line. */
static const char for_prrte[] = SHELL_AGENT(SCRIPT) "\"";

/* ORTE's would run it. So they get the parameter's long name too, which outranks it, and is empty.
 */
static const char for_orte[] = SHELL_AGENT("shift${IFS}3;" SCRIPT) " --mca orte_orte_fork_agent \"";

/* Where the agent is missing, these lines look for the program as agent/program.c does. And dash
 * has dropped each variable with an odd name, such as bash's functions. sed writes `/usr/bin/env
 * 'NAME=VALUE'` for each, and those go before the program, unless env would take its path for a
 * variable. */
// clang-format off
static const char fallback[] =
    "fabprep_program=$([ \"${OMPI_exec_path-}\" ] && PATH=$OMPI_exec_path command -v \"$1\") && "
        "shift && set -- \"$fabprep_program\" \"$@\"; "
    "command -v \"$1\" >/dev/null || set -- \"$PWD/$@\"; "
    "case ${BASH+=}$1 in *=*) ;; *) "
        "eval \"set -- $(sed -z \""
            "/^[A-Za-z_][A-Za-z0-9_]*=/d;"
            "s/'/'\\\"'\\\"'/g;"
            "s|^|/usr/bin/env '|;"
            "s/\\$/' /"
        "\" /proc/$$/environ 2>/dev/null) \\\"\\$@\\\"\";; "
    "esac";
// clang-format on

static const char *const variables[] = {FP_ORTE_AGENT,     FP_PRRTE_AGENT,     FP_VAR_AGENT,
                                        FP_VAR_MPIRUN,     FP_VAR_MPIRUN_SITE, FP_VAR_MPIRUN_SLOTS,
                                        FP_VAR_MPIRUN_STEP};

static void put(struct fp_plan *plan, struct fp_settings *settings, const char *name,
                const char *value)
{
    if (value)
        fp_settings_put(
            plan->arena, settings,
            (struct fp_setting){name, value, FP_AGENT_RULE,
                                "The ranks of a plain mpirun are planned as they start.", SOURCE});
}

/* The tasks of a step of many are spared the variables, unless their script names mpirun. */
static bool may_start_mpirun(const struct fp_facts *facts)
{
    const struct fp_job *job = &facts->job;
    if (facts->submission.by)
        return facts->submission.starts_shell;
    if (job->kind != FP_STEP_TASKS)
        return job->kind == FP_STEP_BATCH || job->kind == FP_STEP_INTERACTIVE;
    const struct fp_stack *stack = &facts->stack;
    if (stack->kind == FP_PROGRAM_CONTAINER)
        return false;
    if (stack->launcher || fp_strings_has(&stack->traits, "names-launcher"))
        return true;
    bool is_unseen =
        !job->can.see_program || (stack->kind == FP_PROGRAM_OPAQUE && stack->mpi == FP_MPI_UNKNOWN);
    return is_unseen && (job->total_ranks == 1 || fp_env_get(&job->env, "SLURM_PTY_PORT"));
}

/* A step whose program is mpirun itself has its notice already. */
static void note_step(const struct fp_facts *facts, struct fp_plan *plan)
{
    const struct fp_job *job = &facts->job;
    if (job->kind == FP_STEP_TASKS && !facts->submission.by && !facts->stack.launcher &&
        job->first_node && plan->rank_count)
        put(plan, &plan->ranks[0].env, FP_VAR_MPIRUN_STEP,
            fp_env_get(&job->env, "SLURM_PTY_PORT") ? "shell" : "script");
}

static void add_agent(const struct fp_facts *facts, struct fp_settings *settings,
                      struct fp_plan *plan)
{
    const struct fp_job *job = &facts->job;
    const char *agent = fp_shell_word(plan->arena, FP_RANK_AGENT);
    if (!job->has_own_agent && !fp_env_get(&job->env, FP_ORTE_AGENT))
        put(plan, settings, FP_ORTE_AGENT, for_orte);
    if (!job->has_own_agent && !fp_env_get(&job->env, FP_PRRTE_AGENT))
        put(plan, settings, FP_PRRTE_AGENT, for_prrte);
    put(plan, settings, FP_VAR_AGENT,
        fp_format(plan->arena, "[ ! -x %s ] || exec %s open-mpi \"$@\"; %s", agent, agent,
                  fallback));
    put(plan, settings, FP_VAR_MPIRUN,
        job->front_end == FP_FROM_PLUGIN ? FP_MPIRUN_BY_PLUGIN : FP_MPIRUN_BY_TASK_PROLOG);
    put(plan, settings, FP_VAR_MPIRUN_SITE, fp_site_deciding_options(plan->arena, &facts->site));
    if (!facts->submission.by)
        put(plan, settings, FP_VAR_MPIRUN_SLOTS, fp_env_get(&job->env, "SLURM_TASKS_PER_NODE"));
}

/* salloc sets a plan's variables as they are, so the log by which a step takes them back is one of
 * them. */
static void add_agent_with_log(const struct fp_facts *facts, struct fp_plan *plan)
{
    struct fp_settings added = {0};
    struct fp_env env = fp_env_copy(plan->arena, &facts->job.env);
    struct fp_undo_log *log = fp_alloc(plan->arena, 1, sizeof *log);
    log->env = fp_env_access(plan->arena, &env);
    add_agent(facts, &added, plan);
    for (size_t i = 0; i < added.count; i++) {
        fp_undo_log_set(log, added.items[i].name, added.items[i].value);
        fp_settings_put(plan->arena, &plan->env, added.items[i]);
    }
    put(plan, &plan->env, FP_VAR_UNDO_LOG, log->text);
}

static void keep_agent(const struct fp_job *job, struct fp_plan *plan)
{
    for (size_t i = 0; i < FP_COUNT(variables); i++)
        if (!fp_env_get(&job->env, variables[i]))
            put(plan, &plan->env, variables[i], fp_env_get(&job->inherited, variables[i]));
}

bool fp_wants_agent(const struct fp_facts *facts)
{
    return facts->job.can.reach_mpirun && facts->options.mpirun == FP_MPIRUN_AUTO &&
           !facts->options.observe &&
           (facts->job.front_end == FP_FROM_COMMAND || may_start_mpirun(facts));
}

void fp_plan_agent(const struct fp_facts *facts, struct fp_plan *plan)
{
    if (!fp_wants_agent(facts))
        return;
    if (facts->job.front_end == FP_FROM_COMMAND) {
        keep_agent(&facts->job, plan);
    } else if (facts->submission.by) {
        add_agent_with_log(facts, plan);
    } else {
        add_agent(facts, &plan->env, plan);
        note_step(facts, plan);
    }
}

const char *fp_users_agent(const struct fp_facts *facts)
{
    /* Open MPI 5 passes the second spelling on to PRRTE, unless that has the first. */
    static const char *const names[][2] = {
        [FP_LAUNCHER_PRRTE] = {FP_PRRTE_AGENT, "OMPI_MCA_odls_base_exec_agent"},
        [FP_LAUNCHER_ORTE] = {FP_ORTE_AGENT},
        [FP_LAUNCHER_HYDRA] = {NULL}};
    const struct fp_env *const layers[] = {&facts->job.env, &facts->stack.user_settings,
                                           &facts->stack.system_settings};
    const char *const *spellings = names[facts->job.launch.family];
    for (size_t layer = 0; facts->job.kind == FP_STEP_RANKS && layer < FP_COUNT(layers); layer++)
        for (size_t i = layer ? 0 : 1; i < FP_COUNT(*names) && spellings[i]; i++)
            if (fp_is_set(fp_env_get(layers[layer], spellings[i])))
                return fp_env_get(layers[layer], spellings[i]);
    return NULL;
}
