/* The arguments on the plugin's line in plugstack.conf. Nothing here allocates. */
#ifndef FABPREP_LAUNCH_PLUGSTACK_H
#define FABPREP_LAUNCH_PLUGSTACK_H

#include "launch/job_options.h"

struct fp_plugstack {
    const char *config; /* NULL for the installed file */
    const char *planner;
    int deadline_ms;
    struct fp_options_text options;
};

/* `line` points into `words`. On a bad word it returns -1 and names it, but takes all others. */
int fp_plugstack_parse(const char *const *words, size_t count, struct fp_plugstack *line,
                       struct fp_error *err);

#endif
