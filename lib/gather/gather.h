/* Gathering all facts. It reads the world and decides nothing. */
#ifndef FABPREP_GATHER_GATHER_H
#define FABPREP_GATHER_GATHER_H

#include "facts/facts.h"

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

#endif
