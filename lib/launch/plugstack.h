/* The arguments on the plugin's line in plugstack.conf. Nothing here allocates. */
#ifndef FABPREP_LAUNCH_PLUGSTACK_H
#define FABPREP_LAUNCH_PLUGSTACK_H

#include "launch/job_options.h"
#include "launch/protocol.h"

struct fp_plugstack {
    const char *config; /* NULL for the installed file */
    const char *planner;
    int deadline_ms;
    struct fp_options_text options;
};

/* `line` points into `words`. On a bad word it returns -1 and names it, but takes all others. */
int fp_plugstack_parse(const char *const *words, size_t count, struct fp_plugstack *line,
                       struct fp_error *err);

/* Leaves the line in `env`, for the programs that start there without the plugin. */
void fp_plugstack_pass_on(const struct fp_plugstack *line, const struct fp_env_access *env);

/* The result points into `env`. */
struct fp_plugstack fp_plugstack_passed_on(const struct fp_env_access *env);

/* Starts a request to the planner with what it needs of the line. */
void fp_plugstack_begin_request(const struct fp_plugstack *line, struct fp_request *request);

#endif
