/* Which value a variable will have in the program, and who gave it. */
#ifndef FABPREP_RULES_VARIABLES_H
#define FABPREP_RULES_VARIABLES_H

#include "rules/view.h"

#define FP_PROVIDER_INCLUDE "OMPI_MCA_opal_common_ofi_provider_include"

enum fp_giver {
    FP_BY_NOBODY,
    FP_BY_INSTALLATION, /* the MPI's own parameter file */
    FP_BY_RULE,
    FP_BY_SITE,
    FP_BY_USER,     /* in the environment, a parameter file or a library's own file */
    FP_BY_LAUNCHER, /* on mpirun's command line or in a later script, which no variable can overrule
                     */
};

struct fp_given {
    const char *name;  /* as it was spelled: Open MPI has synonyms */
    const char *value; /* NULL if unset */
    enum fp_giver giver;
};

struct fp_given fp_lookup(const struct fp_view *view, const char *name);

/* Open MPI refuses X_include beside X_exclude, even an empty one, or ignores the second. Returns
 * the other of the two, or NULL. */
const char *fp_opposite_variable(struct fp_arena *arena, const char *name);

/* Adds `name`, its opposite and their synonyms to `names`. */
void fp_add_related_variables(struct fp_arena *arena, const char *name, struct fp_strings *names);

/* Whether a script that runs after fabprep names a variable that would clash with `name`, instead
 * of replacing it. */
bool fp_script_names_rival(struct fp_arena *arena, const struct fp_stack *stack, const char *name);

/* A selection is "a,b", which allows only these, or "^a,b", which allows all others. NULL and ""
 * allow everything. A layered name such as "tcp;ofi_rxm" counts as its first part too. */
bool fp_selection_allows(struct fp_arena *arena, const char *selection, const char *item);

/* The items of a selection that names what it allows; else none. */
struct fp_strings fp_selection_items(struct fp_arena *arena, const char *selection);

#endif
