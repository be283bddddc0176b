#include "rules/language.h"

#include "base/text.h"
#include "base/version.h"
#include "rules/store.h"
#include "rules/variables.h"

#include <fnmatch.h>
#include <json.h>
#include <string.h>

#define JOIN " join "

bool fp_find_placeholder(struct fp_arena *arena, const char *text, struct fp_placeholder *found)
{
    const char *start = strstr(text, "${");
    if (!start)
        return false;
    const char *inside = start + strlen("${");
    size_t length = strcspn(inside, "}");
    char *name = fp_strndup(arena, inside, length), *join = strstr(name, JOIN);
    if (join)
        *join = '\0';
    *found = (struct fp_placeholder){.start = start,
                                     .end = inside[length] ? inside + length + 1 : NULL,
                                     .name = name,
                                     .separator = join ? join + strlen(JOIN) : ","};
    return true;
}

struct fp_expansion fp_expand(const struct fp_view *view, const char *text)
{
    struct fp_arena *arena = view->arena;
    struct fp_expansion result = {0};
    struct fp_strings pieces = {0};
    for (struct fp_placeholder found; fp_find_placeholder(arena, text, &found) && found.end;
         text = found.end) {
        const struct fp_fact *fact = fp_fact_find(found.name);
        struct fp_strings values = fp_fact_read(view, fact, found.name);
        fp_strings_add(arena, &pieces, fp_strndup(arena, text, (size_t)(found.start - text)));
        fp_strings_add(arena, &pieces,
                       values.count ? fp_join(arena, &values, found.separator) : "unknown");
        result.incomplete = result.incomplete || !values.count;
        result.has_names = result.has_names || (fact->flags & FP_FACT_NAMES);
    }
    if (pieces.count) {
        fp_strings_add(arena, &pieces, text);
        text = fp_join(arena, &pieces, "");
    }
    result.text = text;
    return result;
}

bool fp_is_range(const struct fp_fact *fact, const char *pattern)
{
    return (fact->flags & FP_FACT_NUMERIC) || pattern[0] == '<' || pattern[0] == '>';
}

static bool matches_text(const struct fp_view *view, const struct fp_fact *fact,
                         const struct fp_strings *values, const char *pattern)
{
    struct fp_expansion wanted = fp_expand(view, pattern);
    if (wanted.incomplete)
        return false;
    if (fact->flags & FP_FACT_SELECTION)
        return fp_selection_allows(view->arena, values->count ? values->items[0] : NULL,
                                   wanted.text);
    for (size_t i = 0; i < values->count; i++)
        if (fp_is_range(fact, wanted.text)
                ? fp_version_matches(values->items[i], wanted.text)
                : fnmatch(wanted.text, values->items[i], FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool matches(const struct fp_view *view, const struct fp_fact *fact,
                    const struct fp_strings *values, struct json_object *pattern)
{
    if (json_object_is_type(pattern, json_type_boolean))
        return !json_object_get_boolean(pattern) == !values->count;
    return matches_text(view, fact, values, json_object_get_string(pattern));
}

static bool fact_holds(const struct fp_view *view, const char *name, struct json_object *patterns)
{
    const struct fp_fact *fact = fp_fact_find(name);
    struct fp_strings values = fp_fact_read(view, fact, name);
    for (size_t i = 0; i < fp_item_count(patterns); i++)
        if (matches(view, fact, &values, fp_item(patterns, i)))
            return true;
    return false;
}

/* Whether some object of `groups` comes out as `outcome`. */
static bool some_group_is(const struct fp_view *view, struct json_object *groups, bool outcome)
{
    for (size_t i = 0; i < fp_item_count(groups); i++)
        if (fp_conditions_hold(view, fp_item(groups, i)) == outcome)
            return true;
    return false;
}

static bool condition_holds(const struct fp_view *view, const char *key, struct json_object *value)
{
    if (fp_equal(key, "any"))
        return some_group_is(view, value, true);
    if (fp_equal(key, "all"))
        return !some_group_is(view, value, false);
    if (fp_equal(key, "not"))
        return !some_group_is(view, value, true);
    return fact_holds(view, key, value);
}

bool fp_conditions_hold(const struct fp_view *view, struct json_object *when)
{
    if (!when)
        return true;
    json_object_object_foreach (when, key, value)
        if (!condition_holds(view, key, value))
            return false;
    return true;
}

bool fp_conditions_may_hold(const struct fp_view *view, const char *when)
{
    const char *start = when + strlen("{\""), *end = strchr(start, '"');
    const char *value = end + strlen("\":");
    size_t length = *value == '"' ? strcspn(value + 1, "\"\\") : 0;
    bool is_text = *value == '"' && value[1 + length] == '"';
    if (!is_text && *value != 't' && *value != 'f')
        return true;
    const char *name = fp_strndup(view->arena, start, (size_t)(end - start));
    const struct fp_fact *fact = fp_fact_find(name);
    struct fp_strings values = fp_fact_read(view, fact, name);
    return is_text ? matches_text(view, fact, &values, fp_strndup(view->arena, value + 1, length))
                   : (*value == 't') == (values.count > 0);
}

const char *fp_wording(const struct fp_view *view, const char *key)
{
    struct json_object *cases = fp_rule_member(view->rule, "cases");
    for (size_t i = 0; i < fp_item_count(cases); i++) {
        const char *text = fp_rule_text(fp_item(cases, i), key);
        if (text && fp_conditions_hold(view, fp_rule_member(fp_item(cases, i), "when")))
            return text;
    }
    return fp_rule_text(view->rule, key);
}
