#include "show/findings_note.h"

#include "base/text.h"

#include <string.h>

#define FINDINGS_MAX 16

const char *fp_findings_as_note(const struct fp_plan *plan)
{
    struct fp_strings items = {0};
    for (size_t i = 0; i < plan->finding_count && i < FINDINGS_MAX; i++) {
        const struct fp_finding *finding = &plan->findings[i];
        char *item = fp_format(plan->arena, "%s %.100s %.400s", fp_severity_name(finding->severity),
                               finding->id, finding->message);
        fp_strings_add(plan->arena, &items, fp_make_printable(item));
    }
    return fp_join(plan->arena, &items, "\t");
}

void fp_findings_from_note(struct fp_plan *plan, const char *note)
{
    struct fp_strings items = fp_split(plan->arena, note, "\t");
    for (size_t i = 0; i < items.count && i < FINDINGS_MAX; i++) {
        char *message = fp_strdup(plan->arena, items.items[i]);
        const char *name = strsep(&message, " "), *id = strsep(&message, " ");
        for (enum fp_severity severity = FP_INFO; message && severity <= FP_ERROR; severity++)
            if (fp_equal(name, fp_severity_name(severity)))
                fp_plan_add_finding(
                    plan, (struct fp_finding){.id = id, .severity = severity, .message = message});
    }
}
