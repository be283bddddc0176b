/* One line of the step log, as show/step_log.c or an earlier release wrote it, or a user forged it.
 */
#ifndef FABPREP_DIAGNOSE_STEP_LINE_H
#define FABPREP_DIAGNOSE_STEP_LINE_H

#include "base/env.h"

#include <stdbool.h>

#define FP_STEP_LINE_ITEMS_MAX 512

enum fp_event {
    FP_EVENT_STEP,
    FP_EVENT_NODE,
    FP_EVENT_FAILURE,
    FP_EVENT_REFUSAL,
    FP_EVENT_PROLOG,
    FP_EVENT_EPILOG,
    FP_EVENT_HEALTH,
};

struct fp_logged_finding {
    const char *id, *severity, *message;
};

/* What the line lacks is -1 or NULL. */
struct fp_step_line {
    enum fp_event event;
    long long version, time, job, array_job, array_task, restarts, uid, nodes, ranks;
    const char *event_name, *step, *node, *partition, *by, *fabric, *mpi_type, *placement, *cause;
    const char *program, *mpi, *mpi_version, *libfabric;
    bool observe, bound;
    size_t rule_count, finding_count, variable_count;

    const char *rules[FP_STEP_LINE_ITEMS_MAX + 1]; /* each once; a chosen type is "mpi-type" */
    struct fp_logged_finding findings[FP_STEP_LINE_ITEMS_MAX];
    struct fp_variable variables[FP_STEP_LINE_ITEMS_MAX];
};

/* Reads a line that may stand behind a syslog's prefix, or within the JSON of `journalctl -o json`.
 * It overwrites `text`, into which `line` then points. Returns false for any other line. */
bool fp_step_line_parse(char *text, struct fp_step_line *line);

#endif
