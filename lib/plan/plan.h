/* A plan: what to set, where each rank runs, and what was found. Everything is in its arena. */
#ifndef FABPREP_PLAN_PLAN_H
#define FABPREP_PLAN_PLAN_H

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

struct fp_plan {
    struct fp_arena *arena;
    struct fp_options options; /* as they hold after all layers */
    struct fp_settings env;
    struct fp_rank *ranks; /* by local rank */
    size_t rank_count;
    const char *placement; /* why the ranks are bound as they are, or are left alone */
    struct fp_finding *findings;
    size_t finding_count;
};

/* Returns an empty plan with `ranks` unbound ranks. */
struct fp_plan *fp_plan_new(struct fp_arena *arena, const struct fp_options *options, size_t ranks);

/* Adds `setting`, or replaces the one of the same name. Its strings are not copied. */
void fp_settings_put(struct fp_arena *arena, struct fp_settings *settings,
                     struct fp_setting setting);

/* Returns NULL if there is no setting of that name. */
const struct fp_setting *fp_settings_find(const struct fp_settings *settings, const char *name);

/* Adds `finding` unless the plan has one with the same id and message. */
void fp_plan_report(struct fp_plan *plan, struct fp_finding finding);

bool fp_plan_is_bound(const struct fp_plan *plan);
bool fp_plan_has_error(const struct fp_plan *plan);

/* "info", "warning" or "error". */
const char *fp_severity_name(enum fp_severity severity);

#endif
