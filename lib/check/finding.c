#include "check/finding.h"

#include "base/text.h"

#include <ctype.h>

void fp_doctor_report(struct fp_plan *plan, struct fp_finding finding)
{
    /* A message may start with a name, whose case must stay. */
    finding.message = fp_make_printable(fp_format(plan->arena, "%s.", finding.message));
    if (*finding.fix)
        finding.fix = fp_make_printable(
            fp_format(plan->arena, "%c%s.", toupper((unsigned char)*finding.fix), finding.fix + 1));
    fp_plan_report(plan, finding);
}
