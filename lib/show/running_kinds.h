/* Folding a job's nodes into kinds, within which nothing that matters differs. */
#ifndef FABPREP_SHOW_RUNNING_KINDS_H
#define FABPREP_SHOW_RUNNING_KINDS_H

#include "facts/running.h"

enum fp_aspect {
    FP_ASPECT_FABRIC,
    FP_ASPECT_PROGRAMS,
    FP_ASPECT_CPUS,
    FP_ASPECT_THREADS,
    FP_ASPECT_LIBRARIES,
    FP_ASPECT_DEVICES,
    FP_ASPECT_MEMORY,
    FP_ASPECTS,
};

struct fp_node_kind {
    const struct fp_running_node *first;
    size_t ranks; /* on each, of those that were asked for */
    struct fp_strings names;
    uint64_t aspects[FP_ASPECTS]; /* a hash of each */
};

struct fp_node_kinds {
    struct fp_node_kind *items; /* the most common first; then those without ranks */
    size_t count;
};

/* Leaves out the silent nodes. Unless `fold`, each node is a kind of its own. */
struct fp_node_kinds fp_node_kinds(struct fp_arena *arena, const struct fp_running_job *job,
                                   bool fold);

/* "CPUs, libraries" */
const char *fp_kind_differences(struct fp_arena *arena, const struct fp_node_kind *kind,
                                const struct fp_node_kind *usual);

#endif
