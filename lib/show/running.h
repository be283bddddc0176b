/* A running job as text for people and as JSON. Only the ranks that were asked for are shown. */
#ifndef FABPREP_SHOW_RUNNING_H
#define FABPREP_SHOW_RUNNING_H

#include "facts/running.h"
#include "plan/plan.h"

#include <stdio.h>

/* Equal nodes are folded and long lists cut, unless `whole`. */
void fp_running_text(FILE *out, const struct fp_running_job *job, const struct fp_plan *findings,
                     bool whole, bool colour);

/* Writes the ranks one by one, since there may be a hundred thousand. */
void fp_running_json(FILE *out, const struct fp_running_job *job, const struct fp_plan *findings);

#endif
