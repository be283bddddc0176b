/* What a rule with "each" reports on, one at a time. */
#ifndef FABPREP_RULES_SUBJECTS_H
#define FABPREP_RULES_SUBJECTS_H

#include "rules/view.h"

/* The values of "each"; NULL-terminated. */
extern const char *const fp_subject_names[];

struct fp_subjects {
    const struct fp_subject *items;
    size_t count;
};

/* A NULL `each` gives one empty subject. */
struct fp_subjects fp_subjects_of(const struct fp_view *view, const char *each);

#endif
