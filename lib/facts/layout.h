/* Facts about a node's CPUs, caches, memory and cards: a flat digest of hwloc's topology. */
#ifndef FABPREP_FACTS_LAYOUT_H
#define FABPREP_FACTS_LAYOUT_H

#include "base/idset.h"
#include "base/list.h"
#include "json/fields.h"

struct fp_facts;
struct fp_sources;

/* A site's correction of what the node reports. A zeroed one changes nothing. */
struct fp_correction {
    const char *xml;           /* an hwloc XML file to use instead */
    const char *l3_sizes;      /* the cores of each L3 of one NUMA domain: "8,8,8,8,6,6" */
    const char *reserved_cpus; /* a list of CPUs kept back for the system */
    int reserved_per_numa;     /* the first cores of each domain, kept back likewise */
};

/* A hardware thread. Cores, L3s and packages are counted from 0 in topology order. */
struct fp_cpu {
    int id; /* the kernel's number */
    int core, package;
    int l3;        /* -1 without one */
    int numa;      /* the id of its home node, or -1. The CPUs of one home form a domain. */
    bool slow;     /* on an efficiency core of a hybrid processor */
    bool reserved; /* kept back by the site */
};

/* A run of positions in fp_layout.cpus. Every object of the topology is one. */
struct fp_span {
    int first, count;
};

enum fp_memory_kind {
    FP_MEMORY_PLAIN,
    FP_MEMORY_FAST,    /* HBM, MCDRAM */
    FP_MEMORY_SPECIAL, /* a GPU's, or non-volatile: not for a program's heap */
    FP_MEMORY_EMPTY,   /* a node with CPUs only */
};

struct fp_memory {
    int id;
    enum fp_memory_kind kind;
    struct fp_span near; /* may be empty */
};

enum fp_card_kind { FP_CARD_NIC, FP_CARD_NVIDIA, FP_CARD_AMD, FP_CARD_INTEL };

struct fp_card {
    enum fp_card_kind kind;
    struct fp_span near;
    const char *pci;     /* the bus id */
    const char *name;    /* "mlx5_0", or empty */
    const char *bridges; /* the PCI bridges above it, outermost first: "0/1/4/" */
};

#define FP_CARDS_MAX 256 /* NICs, and GPUs, that placement tells apart */

struct fp_layout {
    bool known;    /* false when the step has no use for it */
    bool imagined; /* it comes from --topology, so no task runs on it */
    bool uneven;   /* objects of one level differ in size, as the node itself reports them */

    struct fp_cpu *cpus; /* in topology order */
    size_t cpu_count;
    struct fp_memory *memories; /* the NUMA nodes */
    size_t memory_count;
    struct fp_span *groups; /* the objects that hold several cores or a card, inner ones first */
    size_t group_count;
    struct fp_card *cards; /* by bus id */
    size_t card_count;

    struct fp_idset affinity;     /* the caller's CPUs; these two are always read */
    struct fp_idset cpuset;       /* the most that its cgroup would let it have */
    const char *correction_fault; /* why the site's L3 sizes do not fit this node, or NULL */
};

extern const struct fp_field fp_correction_fields[], fp_layout_fields[];

/* Fills facts->layout if the job, stack and options in `facts` call for it, and otherwise reads
 * no file. Returns -1 for a malformed topology or one with no allowed CPU. */
int fp_layout_read(struct fp_arena *arena, struct fp_facts *facts, const struct fp_sources *sources,
                   struct fp_error *err);

/* For the prolog, as root: stores this node's topology in `dir` unless it is there and current. */
int fp_layout_refresh_cache(struct fp_arena *arena, const char *dir, struct fp_error *err);

/* Returns -1 and names the cause if a list in `correction` is malformed. */
int fp_correction_check(const struct fp_correction *correction, struct fp_error *err);

/* Marks the reserved CPUs and redraws the L3s. Fails like fp_correction_check. */
int fp_layout_correct(struct fp_arena *arena, struct fp_layout *layout,
                      const struct fp_correction *correction, struct fp_error *err);

/* Whether every number in a layout that came from a file is safe to use as an index. */
bool fp_layout_is_sound(const struct fp_layout *layout);

/* Returns NULL if there is no such NUMA node. */
const struct fp_memory *fp_layout_memory(const struct fp_layout *layout, int id);

static inline bool fp_span_has(struct fp_span span, int position)
{
    return position >= span.first && position < span.first + span.count;
}

static inline bool fp_span_covers(struct fp_span outer, struct fp_span inner)
{
    return inner.first >= outer.first && inner.first + inner.count <= outer.first + outer.count;
}

#endif
