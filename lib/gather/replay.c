#include "gather/replay.h"

#include "facts/saved.h"
#include "rules/rules.h"

#include <string.h>

static int read_rules(struct fp_arena *arena, const char *name, struct fp_site *site,
                      struct fp_error *err)
{
    site->rules = fp_rules_new(arena);
    for (size_t i = 0; i < site->rule_texts.count; i++) {
        const char *text = site->rule_texts.items[i];
        struct fp_json_file *file = fp_alloc(arena, 1, sizeof *file);
        if (fp_json_parse(arena, fp_format(arena, "the site's rules in %s", name), text,
                          strlen(text), file, err) < 0 ||
            fp_rules_add(site->rules, file, err) < 0)
            return -1;
    }
    return 0;
}

int fp_facts_replay(struct fp_arena *arena, const struct fp_json_file *file, struct fp_facts *facts,
                    struct fp_error *err)
{
    return fp_facts_from_json(arena, file, facts, err) < 0
               ? -1
               : read_rules(arena, file->name, &facts->site, err);
}
