/* What a log has shown of each symptom, and the findings that follow. Private to this folder. */
#ifndef FABPREP_DIAGNOSE_TALLY_H
#define FABPREP_DIAGNOSE_TALLY_H

#include "rules/symptoms.h"

#include <stdint.h>

#define FP_QUOTE_MAX 240

struct fp_quote {
    uint64_t line; /* 0 if there is none */
    char text[FP_QUOTE_MAX + 1];
};

struct fp_tally {
    bool seen, has_context, ruled_out;
    uint64_t lines, last_line; /* that matched */
    struct fp_quote opening;   /* where the wording began, if on an earlier line */
    struct fp_quote closing;
};

/* `tallies` has one item for each symptom. */
void fp_tallies_report(const struct fp_symptoms *symptoms, const struct fp_tally *tallies,
                       struct fp_plan *plan);

#endif
