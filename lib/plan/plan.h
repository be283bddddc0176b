/* A plan: what to set, where each rank runs, and what was found. Everything is in its arena. */
#ifndef FABPREP_PLAN_PLAN_H
#define FABPREP_PLAN_PLAN_H

#include "base/env.h"
#include "base/list.h"
#include "base/table.h"
#include "launch/options.h"

enum fp_severity { FP_INFO, FP_WARNING, FP_ERROR };

/* Which nodes print a warning or an error at launch. `show`, `plan` and `doctor` list them all. */
enum fp_scope {
    FP_ONCE_PER_STEP,      /* the step's first node */
    FP_ONCE_PER_COMPONENT, /* the first node of each component of a heterogeneous step */
    FP_ONCE_PER_NODE,      /* each node that has the fault: for faults of the node itself */
    FP_ON_REQUEST,         /* none, and `strict` ignores it: advice for a job that may be healthy */
};

struct fp_finding {
    const char *id;
    enum fp_severity severity;
    const char *message; /* what is wrong, with the evidence */
    const char *fix;     /* what to do, with the line to type; may be empty */
    const char *source;  /* a URL, or NULL */
    enum fp_scope scope;
};

struct fp_setting {
    const char *name;
    const char *value; /* NULL unsets the variable */
    const char *rule, *why;
    const char *source; /* a URL, or NULL */
};

/* The rule of the settings that put fabprep's agent before mpirun's ranks. */
#define FP_AGENT_RULE "mpirun"

struct fp_settings {
    struct fp_setting *items;
    size_t count;
    struct fp_table *places; /* each name's index, once there are many */
};

struct fp_rank {
    const char *cpus;       /* a list of OS indexes; NULL leaves the task's mask alone */
    const char *numa;       /* the nodes that hold the rank's cores */
    const char *memory;     /* the nodes of its memory policy; NULL leaves the policy alone */
    const char *nic;        /* a PCI bus id, or NULL */
    struct fp_strings gpus; /* PCI bus ids */
    struct fp_settings env; /* laid over the plan's */
};

#define FP_MPI_GUIDE "https://slurm.schedmd.com/mpi_guide.html"

/* Why tasks that may be one MPI job get no type from fabprep. */
enum fp_mpi_obstacle {
    FP_NO_OBSTACLE,
    FP_OBSTACLE_OWN_TYPE,
    FP_OBSTACLE_COMPONENTS, /* only pmi2 would do, and it cannot join this step */
    FP_OBSTACLE_FARM,
    FP_OBSTACLE_NONE_OFFERED,
    FP_OBSTACLE_DESCRIPTOR, /* only pmi2 would do, and its connection would be closed on the way */
};

struct fp_mpi_choice {
    const char *type; /* the --mpi type that fabprep gives srun, or NULL */
    const char *why;  /* that one, or why none; NULL if the question does not arise */
    enum fp_mpi_obstacle obstacle;
    const char *joining; /* the type that would join a farm, or NULL */
};

struct fp_pmi_speaker {
    const char *program, *mpi;
    struct fp_strings speaks; /* "PMI-1", "PMI-2", "PMIx"; empty if it may speak others too */
};

/* How a step's first program fits Slurm's --mpi types. Only srun and doctor work it out. */
struct fp_pmi_fit {
    struct fp_pmi_speaker first, rival; /* no type serves both; `rival` may be empty */
    const char *best;                   /* of the offered types, or NULL */
    const char *given;                  /* the user's own type, or NULL */
    bool by_flag, given_fails, default_suits, needs_server;
};

/* What placement met on its way, for rules to judge. 0 and NULL where it did not get that far. */
struct fp_placed {
    const char *misfit;      /* why the job's map was given up */
    bool located;            /* memory and devices were chosen by each rank's CPUs */
    const char *gpu_refusal; /* why no GPU was */
    bool for_mpi;
    int threads, least_cpus;
    struct {
        int cpus, cores, domains, cpuset_cores;
    } mask; /* of a task that keeps Slurm's */
};

struct fp_plan {
    struct fp_arena *arena;
    struct fp_options options; /* as they hold after all layers */
    struct fp_mpi_choice mpi;
    struct fp_pmi_fit pmi;
    const char *users_agent; /* which starts mpirun's ranks in the place of any plan; or NULL */
    struct fp_env malformed_keys; /* as the job has them */
    struct fp_placed placed;
    struct fp_settings env;
    struct fp_rank *ranks; /* by local rank */
    size_t rank_count;
    const char *placement; /* why the ranks are bound as they are, or are left alone */
    struct fp_finding *findings;
    size_t finding_count;
    struct fp_strings muted;
};

/* Returns an empty plan with `ranks` unbound ranks. */
struct fp_plan *fp_plan_new(struct fp_arena *arena, const struct fp_options *options, size_t ranks);

/* Adds `setting`, or replaces the one of the same name. Its strings are not copied. */
void fp_settings_put(struct fp_arena *arena, struct fp_settings *settings,
                     struct fp_setting setting);

/* Adds `setting` to the plan's variables, unless it would unset what `env` lacks. */
void fp_plan_change(struct fp_plan *plan, const struct fp_env *env, struct fp_setting setting);

/* Returns NULL if there is no setting of that name. */
const struct fp_setting *fp_settings_find(const struct fp_settings *settings, const char *name);

/* Adds `finding` unless the plan has one with the same id and message. */
void fp_plan_add_finding(struct fp_plan *plan, struct fp_finding finding);

/* The same for a finding of C code, whose id needs an entry in lib/rules/checks. Returns false, and
 * adds nothing, if that id is muted. */
bool fp_plan_report(struct fp_plan *plan, struct fp_finding finding);

/* Removes the findings of that id, and makes fp_plan_report drop later ones. */
void fp_plan_mute(struct fp_plan *plan, const char *id);

bool fp_plan_is_bound(const struct fp_plan *plan);
bool fp_plan_has_error(const struct fp_plan *plan);

/* Whether a launch prints it. */
bool fp_finding_is_notice(const struct fp_finding *finding);

/* Whether `strict` fails this step. */
bool fp_plan_refuses(const struct fp_plan *plan);

/* "info", "warning" or "error". */
const char *fp_severity_name(enum fp_severity severity);

#endif
