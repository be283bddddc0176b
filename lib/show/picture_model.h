/* What a picture shows, whatever it is drawn with. */
#ifndef FABPREP_SHOW_PICTURE_MODEL_H
#define FABPREP_SHOW_PICTURE_MODEL_H

#include "facts/facts.h"
#include "plan/plan.h"

enum { FP_CORE_IDLE = -1, FP_CORE_BARRED = -2 };

struct fp_scene_core {
    int rank;    /* the lowest on it; or idle; or barred, as another job's or the system's */
    bool shared; /* by further ranks */
    bool slow;
    int cpu; /* the id of its first thread */
};

/* The cores of one L3 in one domain. */
struct fp_scene_box {
    struct fp_scene_core *cores;
    size_t count;
    const char *cpus; /* a list of the cores' first threads */
};

struct fp_scene_domain {
    const char *title;
    struct fp_scene_box *boxes;
    size_t count;
    struct fp_strings cards; /* a line for each */
};

struct fp_scene {
    const char *title, *legend;
    struct fp_scene_domain *domains;
    size_t count;
    struct fp_strings cards; /* those that lie at more than one domain */
};

/* Returns NULL if the layout is not known. */
const struct fp_scene *fp_scene_of(const struct fp_facts *facts, const struct fp_plan *plan);

#endif
