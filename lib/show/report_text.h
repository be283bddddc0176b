/* The answers of `fabprep report`, for people. */
#ifndef FABPREP_SHOW_REPORT_TEXT_H
#define FABPREP_SHOW_REPORT_TEXT_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdio.h>

struct json_object;

/* `report` is the command's JSON. A job's steps are told in full, and a user's in brief. */
void fp_report_text(FILE *out, struct fp_arena *arena, struct json_object *report, bool of_job);

#endif
