/* Which nodes differ from their peers, as far as the step log shows. */
#ifndef FABPREP_DIAGNOSE_ODD_NODES_H
#define FABPREP_DIAGNOSE_ODD_NODES_H

#include "diagnose/counts.h"
#include "diagnose/step_line.h"

struct fp_node_counts {
    struct fp_counts faults;  /* by id and node */
    struct fp_counts fabrics; /* by partition, fabric and node */
    struct fp_counts stacks;  /* by program, its libraries' versions and node */
};

struct fp_odd_node {
    const char *node;
    const char *what;    /* "fault", "fabric" or "libraries" */
    const char *has;     /* the fault's id, the fabric, or the versions */
    const char *usual;   /* what its peers have; NULL for a fault */
    const char *among;   /* the partition or the program that makes them peers, or NULL */
    const char *message; /* of a fault, or NULL */
    long long lines, last;
};

struct fp_odd_nodes {
    struct fp_odd_node *items;
    size_t count;
};

struct fp_node_counts fp_node_counts_new(struct fp_arena *arena);
void fp_count_node(struct fp_node_counts *counts, const struct fp_step_line *line);
void fp_count_node_fault(struct fp_node_counts *counts, const struct fp_step_line *line,
                         const char *id, const char *message);

/* Up to `most` of each kind, the most often seen first. */
struct fp_odd_nodes fp_odd_nodes(const struct fp_node_counts *counts, size_t most);

#endif
