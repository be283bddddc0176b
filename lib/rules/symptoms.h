/* The "log" members of the rules, taken apart into phrases. Private to this folder. */
#ifndef FABPREP_RULES_SYMPTOMS_H
#define FABPREP_RULES_SYMPTOMS_H

#include "diagnose/job_log.h"

struct fp_symptom {
    const struct fp_rule *rule;
    unsigned copies;
    bool needs_context; /* it has "with" */
    struct fp_strings follows;
};

enum fp_phrase_role { FP_PHRASE_STEP, FP_PHRASE_UNLESS, FP_PHRASE_WITH, FP_PHRASE_WITHOUT };

/* What it means to find a phrase. The steps of a wording are numbered one after another. */
struct fp_phrase_use {
    enum fp_phrase_role role;
    size_t symptom, wording, step;
    size_t gap; /* the most bytes since the step before; 0 for a wording's first */
    bool is_last;
    size_t length, letters; /* of the phrase */
};

/* A zeroed set is empty. */
struct fp_symptoms {
    struct fp_symptom *items;
    size_t count;
    struct fp_strings phrases;
    struct fp_phrase_use *uses; /* one for each phrase */
    size_t use_count, wording_count, step_count, letter_count;
};

/* Adds a rule that has a "log" member. Returns -1 if that is malformed. */
int fp_symptoms_add(struct fp_arena *arena, struct fp_symptoms *symptoms,
                    const struct fp_rule *rule, struct fp_error *err);

#endif
