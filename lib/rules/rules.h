/* What is known about fabrics, as JSON rules, and the engine that applies them.
 * docs/rules.md describes the language. */
#ifndef FABPREP_RULES_RULES_H
#define FABPREP_RULES_RULES_H

#include "facts/facts.h"
#include "plan/plan.h"

struct fp_json_file;
struct fp_rules;
struct json_object;

/* When a rule runs. Only those of the launch can set variables. */
enum fp_stage {
    FP_STAGE_LAUNCH,
    FP_STAGE_MPI_TYPE,
    FP_STAGE_KEYS,
    FP_STAGE_PLACEMENT,
    FP_STAGE_LAUNCHER,
    FP_STAGE_VERIFY,
    FP_STAGE_DOCTOR,
    FP_STAGE_CODE, /* never: the entry stands for a finding that C code makes */
};

struct fp_rule {
    const char *id;
    const char *origin; /* "built-in", or the site's file */
    const char *why, *source;
    enum fp_severity severity;
    const char *message, *fix;      /* of its finding, or NULL */
    struct fp_strings prevented_by; /* ids of the rules that prevent this fault */
    struct json_object *log;        /* the error texts that it explains, or NULL; see symptoms.h */
    const struct fp_json_file *file;
    struct json_object *json;      /* the whole rule, within `file` */
    struct json_object *file_when; /* the conditions that its file adds, or NULL */
};

/* Returns the built-in rules. */
struct fp_rules *fp_rules_new(struct fp_arena *arena);

/* Adds, replaces and disables rules by id, as a site's file says. Returns -1, giving file, line
 * and cause and changing nothing, if it is not a valid rules file. The parsed JSON must live as
 * long as `rules`. */
int fp_rules_add(struct fp_rules *rules, const struct fp_json_file *file, struct fp_error *err);

/* Every rule that is not disabled, those that only explain error texts included. */
const struct fp_rule *fp_rules_list(struct fp_rules *rules, size_t *count);

/* Adds the settings and findings of facts->site.rules to `plan`, which already holds the keys,
 * the site's variables and the placement. */
void fp_rules_apply(const struct fp_facts *facts, struct fp_plan *plan);

/* Adds the findings of the rules of `stage`, which see what `plan` holds so far. */
void fp_rules_report(const struct fp_facts *facts, enum fp_stage stage, struct fp_plan *plan);

/* Keeps out of `plan` the findings of C code that the site has disabled or replaced. `rules` may be
 * NULL. */
void fp_rules_mute(const struct fp_rules *rules, struct fp_plan *plan);

/* Whether any rule reads or sets the variable. */
bool fp_rules_use_variable(struct fp_rules *rules, const char *name);

#endif
