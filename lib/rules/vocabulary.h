/* The named facts that rules can test and quote. */
#ifndef FABPREP_RULES_VOCABULARY_H
#define FABPREP_RULES_VOCABULARY_H

#include "rules/view.h"

enum {
    FP_FACT_NUMERIC = 1,     /* a number or a version: its patterns are ranges */
    FP_FACT_LOCAL = 2,       /* differs between equal nodes, so a must-agree rule may not read it */
    FP_FACT_NAMES = 4,       /* names devices, so it is wrong on other nodes */
    FP_FACT_PER_RANK = 8,    /* has a value only in "set_per_rank" */
    FP_FACT_SELECTION = 16,  /* its value is a selection, and its patterns are items to allow */
    FP_FACT_OF_SUBJECT = 32, /* has a value only in a rule with "each" */
    FP_FACT_WORDING = 64,    /* has a value only in a message or a fix */
};

/* A fact being read. It has any number of values; none means unknown, or false. */
struct fp_reading {
    const struct fp_view *view;
    const char *argument; /* what follows the name of a family such as "env." */
    struct fp_strings values;
};

struct fp_fact {
    const char *name; /* of a family, it ends with a dot */
    void (*read)(struct fp_reading *);
    unsigned flags;
    const char *meaning;
    const char *const *words; /* all its possible values, or NULL if they are open */
};

/* Each table ends with {0}. */
extern const struct fp_fact fp_job_facts[], fp_node_facts[], fp_plan_facts[], fp_subject_facts[];

/* The variables that facts read on their own account; NULL-terminated. */
extern const char *const fp_fact_variables[];

/* Returns NULL if there is no such fact. */
const struct fp_fact *fp_fact_find(const char *name);

/* Every fact, in the order of the manual; NULL-terminated. */
const struct fp_fact **fp_fact_list(struct fp_arena *arena);

bool fp_fact_is_family(const struct fp_fact *fact);
struct fp_strings fp_fact_read(const struct fp_view *view, const struct fp_fact *fact,
                               const char *name);

/* For the readers. A NULL `text` and a false `flag` add no value. */
void fp_give(struct fp_reading *reading, const char *text);
void fp_give_number(struct fp_reading *reading, unsigned long long number);
void fp_give_known(struct fp_reading *reading, long long number); /* unless it is negative */
void fp_give_flag(struct fp_reading *reading, bool flag);

#endif
