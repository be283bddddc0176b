/* Writing a plan in the form of plan/wire.h. */
#ifndef FABPREP_SHOW_REPLY_H
#define FABPREP_SHOW_REPLY_H

#include "facts/facts.h"
#include "launch/protocol.h"
#include "plan/plan.h"

#include <stdio.h>

void fp_reply_begin(FILE *out);
void fp_reply_add(FILE *out, enum fp_reply_tag tag, const char *format, ...) FP_PRINTF(3, 4);
void fp_reply_end(FILE *out);

/* The notices, after the whole plan if `show`, and whether `strict` refuses. */
void fp_reply_add_messages(FILE *out, const struct fp_facts *facts, const struct fp_plan *plan,
                           bool show);

/* The variables and each rank's share; nothing under `observe`. */
void fp_reply_add_changes(FILE *out, const struct fp_plan *plan);

#endif
