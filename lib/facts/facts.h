/* Everything that a plan depends on. Gathering reads the world and decides nothing. */
#ifndef FABPREP_FACTS_FACTS_H
#define FABPREP_FACTS_FACTS_H

#include "facts/job.h"
#include "facts/layout.h"
#include "facts/node.h"
#include "facts/site.h"
#include "facts/stack.h"

struct fp_facts {
    struct fp_job job;
    struct fp_site site;
    struct fp_node node;
    struct fp_stack stack;
    struct fp_layout layout;
    struct fp_options options; /* the site's, the plugin's and the job's, laid over each other */
};

/* Where to read instead of this machine. NULL means the default. */
struct fp_sources {
    const char *config;   /* the site's configuration file */
    const char *sysroot;  /* replaces / for devices */
    const char *topology; /* an hwloc XML file */
    bool thorough;        /* also gather what only `doctor` reports */
};

/* Fills in the rest of `facts` for facts->job. With the option `off` in force, it stops after the
 * site and the options, unless thorough. Returns -1 on bad input. */
int fp_facts_gather(struct fp_arena *arena, struct fp_facts *facts,
                    const struct fp_sources *sources, struct fp_error *err);

/* Works out facts->options again from the layers in facts->site and facts->job. */
int fp_facts_settle_options(struct fp_facts *facts, struct fp_error *err);

#endif
