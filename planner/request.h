/* Reading the plugin's request. */
#ifndef FABPREP_PLANNER_REQUEST_H
#define FABPREP_PLANNER_REQUEST_H

#include "facts/facts.h"

struct request {
    int deadline_ms;
    struct fp_facts facts; /* the job's; for a command, job.command is its own command line */
};

int request_read(struct fp_arena *arena, int fd, struct request *request, struct fp_error *err);

#endif
