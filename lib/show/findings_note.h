/* srun's findings as one variable's value, in which they travel to the node that logs the step. */
#ifndef FABPREP_SHOW_FINDINGS_NOTE_H
#define FABPREP_SHOW_FINDINGS_NOTE_H

#include "plan/plan.h"

/* "SEVERITY ID MESSAGE" for each, with tabs between them. */
const char *fp_findings_as_note(const struct fp_plan *plan);

/* Adds those of `note`, which may be NULL or forged. */
void fp_findings_from_note(struct fp_plan *plan, const char *note);

#endif
