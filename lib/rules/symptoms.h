/* The "log" members of the rules, taken apart into phrases.
 *
 *   "match"    the wordings, of which one must be in the log
 *   "unless"   phrases that cancel a match on their own line
 *   "with"     phrases of which one must also be in the log, anywhere
 *   "without"  phrases that must be nowhere in the log
 *   "copies"   how many processes must have printed the same line; the default is 1
 *   "once"     more wordings, which a process prints once in a run: for "copies", two lines with
 *              the same one are the same line
 *   "ends"     phrases that end a run, so that "once" may come again
 *   "fatal"    true if no job survives this: a warning that it follows is then an error
 *   "follows"  the ids of the rules whose faults cause this one, which is not reported beside
 *              them. "*" stands for every error.
 *
 * A phrase is compared as rules/phrases.h says. A wording is a text in which " ... " stands for
 * up to FP_LOG_NEAR bytes, and "|" separates the phrases that may stand in one place. It may also
 * be an array of such texts, which come up to FP_LOG_FAR bytes apart, as the lines of one message
 * do. Lines that echo a script or a variable count only for "with" and "without". */
#ifndef FABPREP_RULES_SYMPTOMS_H
#define FABPREP_RULES_SYMPTOMS_H

#include "rules/rules.h"

#define FP_LOG_NEAR 140
#define FP_LOG_FAR 900

/* Returns -1, giving file, line and cause, if the rule's "log" member is malformed. */
int fp_log_check_rule(struct fp_arena *arena, const struct fp_rule *rule, struct fp_error *err);

struct fp_symptom {
    const struct fp_rule *rule;
    unsigned copies;
    bool needs_context; /* it has "with" */
    bool is_fatal;
    struct fp_strings follows;
};

enum fp_phrase_role {
    FP_PHRASE_STEP,
    FP_PHRASE_UNLESS,
    FP_PHRASE_WITH,
    FP_PHRASE_WITHOUT,
    FP_PHRASE_ENDS
};

/* What it means to find a phrase. The steps of a wording are numbered one after another. */
struct fp_phrase_use {
    enum fp_phrase_role role;
    size_t symptom, wording, step;
    size_t gap; /* the most bytes since the step before; 0 for a wording's first */
    bool is_last, is_once;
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
