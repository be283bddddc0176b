/* Conditions and templates. Both assume a rule that fp_rules_check has passed. */
#ifndef FABPREP_RULES_LANGUAGE_H
#define FABPREP_RULES_LANGUAGE_H

#include "rules/vocabulary.h"

struct json_object;

/* ${FACT} or ${FACT join SEPARATOR} within a text. */
struct fp_placeholder {
    const char *start, *end; /* `end` is just past the brace, or NULL if there is none */
    const char *name, *separator;
};

/* Finds the first placeholder in `text`. */
bool fp_find_placeholder(struct fp_arena *arena, const char *text, struct fp_placeholder *found);

struct fp_expansion {
    const char *text; /* with "unknown" for a fact that has no value */
    bool incomplete;  /* some fact had none */
    bool has_names;   /* some fact names this node's devices */
};

struct fp_expansion fp_expand(const struct fp_view *view, const char *text);

/* Whether a pattern is a range of numbers or versions, and not a shell pattern. */
bool fp_is_range(const struct fp_fact *fact, const char *pattern);

/* Whether every condition in the object `when` holds. NULL has none. */
bool fp_conditions_hold(const struct fp_view *view, struct json_object *when);

/* False if the first condition in `when`, a JSON text without spaces, is a simple one that fails.
 * Most rules end there, and a launch need not parse them. */
bool fp_conditions_may_hold(const struct fp_view *view, const char *when);

/* The member `key` of view->rule: that of its first case which has one and holds, or else its own.
 * NULL if there is none. */
const char *fp_wording(const struct fp_view *view, const char *key);

#endif
