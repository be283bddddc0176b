/* Facts about one job step on one node. */
#ifndef FABPREP_FACTS_JOB_H
#define FABPREP_FACTS_JOB_H

#include "base/env.h"
#include "base/list.h"
#include "facts/launch.h"
#include "launch/key.h"
#include "json/fields.h"

enum fp_step_kind {
    FP_STEP_TASKS,       /* each task is a rank or a plain program */
    FP_STEP_BATCH,       /* a batch script */
    FP_STEP_INTERACTIVE, /* the shell of salloc */
    FP_STEP_DAEMONS,     /* the daemons that mpirun or mpiexec starts through srun */
    FP_STEP_LAUNCHER,    /* mpirun under `fabprep exec`, or a shell under `fabprep env`: what is
                            set here reaches the ranks of every node */
    FP_STEP_RANKS,       /* those that a plain mpirun starts on this node */
};

/* Who asks for the plan: a name for the log and for rules. Planning goes by its abilities. */
enum fp_front_end {
    FP_FROM_COMMAND, /* plan, doctor, env, exec and the library */
    FP_FROM_PLUGIN,
    FP_FROM_TASK_PROLOG,
    FP_FROM_AGENT,
};

/* "command", "plugin", "task-prolog", "agent", NULL */
extern const char *const fp_front_end_names[];

/* What a front end says that it can do. */
struct fp_abilities {
    bool see_program;
    bool see_bind_options; /* it can tell the user's --cpu-bind and --mem-bind from Slurm's */
    bool bind;
    bool set_memory_policy;
    bool act_in_launch; /* Slurm calls it for a task that is starting, which waits for it */
    bool share_plan;    /* one plan serves the node's tasks, so it need not take turns to log */
    bool reach_mpirun;  /* it can leave the agent for an mpirun that starts later; not saved */
};

/* What Slurm tells only the plugin about the step's CPUs. Otherwise NULL and 0. */
struct fp_slurm_cpus {
    const char *step_cores, *job_cores; /* S_STEP_ALLOC_CORES and S_JOB_ALLOC_CORES */
    int cpu_count;                      /* S_JOB_NCPUS */
    int cpus_per_task;                  /* S_STEP_CPUS_PER_TASK */
    /* SLURM_CPU_BIND_TYPE and SLURM_MEM_BIND_TYPE as srun sent them, before Slurm's defaults */
    const char *asked_cpu_bind, *asked_mem_bind;
};

/* What the Slurm process that loaded the plugin has read in slurm.conf. NULL where unset. */
struct fp_loaded_conf {
    bool known;
    const char *path, *mpi_default, *plugin_dir; /* told by srun, sbatch and salloc */
    const char *task_prolog;                     /* told by slurmstepd */
};

struct fp_job {
    enum fp_front_end front_end;
    struct fp_abilities can;
    enum fp_step_kind kind;
    bool in_slurm;             /* false when planning outside any job */
    const char *slurm_version; /* "24.11.5": the running one, or else the one built for */
    const char *cluster, *partition, *account, *node_name; /* NULL where unknown */
    struct fp_step_id id;
    const char *inherited_key; /* to be kept, in Open MPI's spelling; or NULL */

    int nodes, total_ranks; /* of the whole step; of the job, for a script or a launcher */
    int most_ranks;         /* on the step's fullest node, so the same on every node */
    int ranks;              /* on this node; for a script or a launcher, those it can start here */
    int local_rank;         /* of the calling task, or -1 if the caller is not a task */
    bool first_node;        /* of the step */
    bool first_of_component;
    bool on_all_nodes; /* the step has every node of its job */
    struct fp_slurm_cpus cpus;
    struct fp_launch launch;
    bool has_own_agent; /* for Open MPI, in a file of the user's; not saved */

    /* The locked-memory limit that the program will get, and the most it could get. In bytes;
     * -1 is unlimited. */
    long long memlock, memlock_hard;

    const char *config;               /* config= of plugstack.conf, or NULL; not saved */
    struct fp_loaded_conf slurm_conf; /* not saved */

    /* The layers of options, lowest first; the site's configuration lies below them. */
    const char *plugin_options; /* from plugstack.conf, or NULL */
    const char *options;        /* the job's, the step's and the command's, or NULL */

    const char *directory;     /* the working directory */
    struct fp_strings command; /* as Slurm or the user gave it; may be empty */
    struct fp_env env;         /* the user's: what fabprep set earlier has been taken back */
    struct fp_env inherited;   /* the environment as it was found; not saved */
};

extern const struct fp_field fp_job_fields[];

/* Whether each process that gets the plan is a rank or a plain program on this node. */
bool fp_job_is_ranks(const struct fp_job *job);

int fp_job_ranks_if_full(const struct fp_job *job);

/* Makes `job` one of `nodes` nodes with `ranks` ranks on each. 0 leaves that count as it is. */
void fp_job_resize(struct fp_job *job, int nodes, int ranks);

/* Lays `words`, which may be NULL, over the job's options. */
void fp_job_add_options(struct fp_arena *arena, struct fp_job *job, const char *words);

/* The kind of step, as far as its id tells. */
enum fp_step_kind fp_step_kind_of(uint32_t step);

/* Makes `job` a step of a launcher's daemons. Its environment is then the inherited one, which the
 * launcher's own ranks have too. */
void fp_job_mark_daemons(struct fp_arena *arena, struct fp_job *job);

#endif
