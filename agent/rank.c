#include "rank.h"

#include "base/proc.h"
#include "base/text.h"
#include "launch/key.h"
#include "launch/variables.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENVIRONMENT_BYTES (8 << 20)
#define CHILDREN_BYTES 4096

static struct fp_process parent;
static char parents_variables[ENVIRONMENT_BYTES]; /* pages that they do not reach cost nothing */
static size_t parents_length;

static int number(const char *name, int fallback)
{
    long long value = fallback;
    fp_parse_number(getenv(name), 0, INT_MAX, &value);
    return (int)value;
}

static void read_parents_variables(const struct rank *rank)
{
    if (!parents_length)
        parents_length =
            fp_proc_read(rank->parent, "environ", parents_variables, sizeof parents_variables);
}

static bool is_reset_by_shell(const char *name)
{
    static const char *const names[] = {"IFS", "OPTIND", "PS1", "SHELLOPTS"};
    for (size_t i = 0; i < FP_COUNT(names); i++)
        if (fp_equal(name, names[i]))
            return true;
    return false;
}

void rank_restore_variables(const struct rank *rank)
{
    read_parents_variables(rank);
    for (char *entry = parents_variables; entry < parents_variables + parents_length;
         entry += strlen(entry) + 1) {
        char *equals = strchr(entry, '=');
        if (!equals)
            continue;
        *equals = '\0';
        if (!fp_is_variable_name(entry))
            setenv(entry, equals + 1, 0);
        else if (is_reset_by_shell(entry))
            setenv(entry, equals + 1, 1);
        *equals = '=';
    }
}

static void read_counts(struct rank *rank)
{
    bool hydra = rank->of_hydra;
    rank->index =
        hydra ? number("PMI_RANK", number("PMI_ID", -1)) : number("OMPI_COMM_WORLD_RANK", -1);
    rank->count = number(hydra ? "PMI_SIZE" : "OMPI_COMM_WORLD_SIZE", 0);
    rank->local_index = number(hydra ? "MPI_LOCALRANKID" : "OMPI_COMM_WORLD_LOCAL_RANK", -1);
    rank->local_count = number(hydra ? "MPI_LOCALNRANKS" : "OMPI_COMM_WORLD_LOCAL_SIZE", 0);
    rank->spawned = getenv(hydra ? "PMI_SPAWNED" : "OMPI_PARENT_PORT");
    rank->several_programs = !hydra && number("OMPI_NUM_APP_CTX", 1) > 1;
    rank->of_open_mpi_4 = !hydra && getenv("OMPI_MCA_orte_local_daemon_uri");
}

/* mpirun starts srun before any rank, but after the children of a shell that has become mpirun. A
 * kernel that lists no children is given the usual answer. */
static bool has_started_srun(const struct rank *rank)
{
    static struct fp_process child;
    char name[48], children[CHILDREN_BYTES];
    (void)snprintf(name, sizeof name, "task/%d/children", (int)rank->parent);
    if (!fp_proc_read(rank->parent, name, children, sizeof children))
        return true;
    char *at = children;
    for (pid_t own = getpid(), pid; (pid = (pid_t)strtol(at, &at, 10)) && pid != own;)
        if (fp_process_read(pid, &child) && fp_process_role(&child) == FP_ROLE_OPEN_MPI_SRUN)
            return true;
    return false;
}

static uint32_t hash(const char *text, const char *ends)
{
    uint32_t sum = 0;
    for (; text && *text && !strchr(ends, *text); text++)
        sum = sum * 65599 + (unsigned char)*text;
    return sum;
}

/* Something that all ranks of a launch have, and those that they spawn, but no other launch. */
static uint32_t launch_number(const struct rank *rank)
{
    static const char port_flag[] = "--control-port" FP_PROCESS_SEPARATOR;
    enum { JOB_BITS = 16 }; /* Open MPI 4's job id is the launch's number, and then the job's */
    const char *name = getenv("PMIX_NAMESPACE"), *port = strstr(parent.text, port_flag);
    if (rank->launcher && fp_equal(getenv(FP_VAR_MPIRUN), FP_MPIRUN_BY_PLUGIN))
        return (uint32_t)strtol(rank->launcher, NULL, 10);
    if (rank->of_hydra)
        return hash(port ? port + strlen(port_flag) : getenv("I_MPI_HYDRA_UUID"),
                    FP_PROCESS_SEPARATOR);
    const char *job = rank->of_open_mpi_4 ? getenv("OMPI_MCA_ess_base_jobid") : NULL;
    return job ? (uint32_t)strtoul(job, NULL, 10) >> JOB_BITS : hash(name, "@");
}

/* Daemons that were started in another way, such as ssh, bring no agent to their nodes. */
static bool read_from_launcher(struct rank *rank)
{
    bool is_alone = rank->local_count == rank->count;
    rank->through_srun =
        (!is_alone || number("SLURM_JOB_NUM_NODES", 1) > 1) && has_started_srun(rank);
    if (!rank->through_srun || fp_equal(getenv(FP_VAR_MPIRUN), FP_MPIRUN_BY_PLUGIN))
        rank->launcher = parent.text;
    return rank->through_srun || is_alone;
}

/* The ranks beside mpirun do not know such an srun, and the daemons may run in a container. */
static bool is_behind_launch_agent(const struct rank *rank)
{
    static const char parameter[] = "te_launch_agent" FP_PROCESS_SEPARATOR; /* orte_ or prte_ */
    const char *on_line = strstr(parent.text, parameter);
    const char *agent = on_line               ? on_line + strlen(parameter)
                        : rank->of_open_mpi_4 ? getenv("OMPI_MCA_orte_launch_agent")
                                              : getenv("PRTE_MCA_prte_launch_agent");
    if (rank->of_hydra || !agent)
        return false;
    char program[PATH_MAX];
    agent += *agent == '"';
    (void)snprintf(program, sizeof program, "%.*s", (int)strcspn(agent, " \"" FP_PROCESS_SEPARATOR),
                   agent);
    return !fp_is_daemon_name(program);
}

static bool read_from_daemon(struct rank *rank, const struct fp_options *options)
{
    read_parents_variables(rank);
    rank->through_srun = true;
    rank->launcher = getenv(FP_VAR_LAUNCHER);
    return fp_daemons_are_served(&fp_own_env, options) &&
           (rank->launcher || !is_behind_launch_agent(rank)) &&
           fp_proc_variable(parents_variables, parents_length, "SLURM_STEP_ID");
}

bool rank_read(struct rank *rank, const struct fp_options *options)
{
    read_counts(rank);
    if (!fp_mpirun_is_served(&fp_own_env, options) || !number("SLURM_JOB_ID", 0) ||
        rank->local_index < 0 || rank->local_index >= rank->local_count ||
        !fp_process_read(rank->parent, &parent))
        return false;
    enum fp_role role = fp_process_role(&parent);
    bool acts = role == FP_ROLE_OPEN_MPI_DAEMON || role == FP_ROLE_HYDRA_DAEMON
                    ? read_from_daemon(rank, options)
                    : role == FP_ROLE_LAUNCHER && read_from_launcher(rank);
    rank->step = fp_launch_step(launch_number(rank));
    rank->group = hash(getenv(rank->of_hydra ? "PMI_SPAWNED" : "PMIX_NAMESPACE"), "");
    return acts;
}
