/* How doctor's own checks report. Private to this folder. */
#ifndef FABPREP_CHECK_FINDING_H
#define FABPREP_CHECK_FINDING_H

#include "plan/plan.h"

/* Like fp_plan_report, for texts that are put together from clauses and from a user's names: it
 * makes them printable, and makes sentences of them. */
void fp_doctor_report(struct fp_plan *plan, struct fp_finding finding);

#endif
