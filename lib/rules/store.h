/* How rules are kept: the built-in ones as text that is parsed on demand, a site's as JSON. */
#ifndef FABPREP_RULES_STORE_H
#define FABPREP_RULES_STORE_H

#include "rules/rules.h"

#define FP_RULES_FORMAT 1

/* JSON texts. Rules of one file share `file_when`. `when` is NULL for a rule without one. */
struct fp_builtin_rule {
    const char *id, *file_when, *when, *text;
    bool must_agree;
    const char *each;
    enum fp_stage stage;
};

/* By enum fp_stage; NULL-terminated. */
extern const char *const fp_stage_names[];

extern const struct fp_builtin_rule fp_builtin_rules[];
extern const size_t fp_builtin_rule_count;

/* fp_rules_visit calls `run` for each rule of a stage whose conditions, and those of its file, pass
 * `test`: first the site's new rules, then the built-in ones or their replacements. A file's
 * conditions may be tested just once for all its rules. Built-in conditions are parsed only if
 * their text passes `glance`. The JSON that `run` gets lives as long as `arena`. */
struct fp_rule_visitor {
    bool (*glance)(void *context, const char *when, bool must_agree, const char *each);
    bool (*test)(void *context, struct json_object *when, bool must_agree, const char *each);
    void (*run)(void *context, struct json_object *rule);
    void *context;
};

void fp_rules_visit(struct fp_rules *rules, enum fp_stage stage, struct fp_arena *arena,
                    const struct fp_rule_visitor *visitor);

/* Returns -1, giving file, line and cause, unless `file` is a valid rules file. */
int fp_rules_check(struct fp_arena *arena, const struct fp_json_file *file, struct fp_error *err);

/* Adds to `variables` those that a rule reads or sets. */
void fp_rule_variables(struct fp_arena *arena, const struct fp_rule *rule,
                       struct fp_strings *variables);

/* The member `key` of a checked rule, or NULL. */
struct json_object *fp_rule_member(struct json_object *rule, const char *key);
const char *fp_rule_text(struct json_object *rule, const char *key);

/* Wherever the language takes a list, it takes a single item too. NULL has no items. */
size_t fp_item_count(struct json_object *items);
struct json_object *fp_item(struct json_object *items, size_t index);

enum fp_severity fp_severity_named(const char *name);
enum fp_stage fp_rule_stage(struct json_object *rule);
bool fp_rule_must_agree(struct json_object *rule);
bool fp_rule_acts(struct json_object *rule);

#endif
