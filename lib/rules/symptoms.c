#include "rules/symptoms.h"

#include "base/text.h"
#include "rules/phrases.h"
#include "json/json.h"

#include <string.h>

#define GAP " ... "
#define PHRASE_LETTERS_LEAST 3
#define ALL_LETTERS_MAX 100000
#define ALL_STEPS_MAX 8192
#define COPIES_MAX 1000000

struct reader {
    struct fp_arena *arena;
    struct fp_symptoms *symptoms;
    const struct fp_rule *rule;
    struct fp_error *err;
};

static int fail(const struct reader *reader, const char *key, const char *cause)
{
    return fp_json_fail(reader->rule->file, reader->rule->log, key, reader->err, "rule %s: %s",
                        reader->rule->id, cause);
}

static int add_phrase(const struct reader *reader, const char *key, const char *text,
                      struct fp_phrase_use use)
{
    struct fp_symptoms *symptoms = reader->symptoms;
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    use.symptom = symptoms->count - 1;
    use.length = length;
    use.letters = fp_count_letters(text, length);
    if (use.letters < PHRASE_LETTERS_LEAST)
        return fail(reader, key,
                    fp_format(reader->arena,
                              "the phrase \"%s\" needs at least %d letters or digits",
                              fp_printable(reader->arena, text), PHRASE_LETTERS_LEAST));
    symptoms->letter_count += use.letters;
    if (symptoms->letter_count > ALL_LETTERS_MAX || use.step >= ALL_STEPS_MAX)
        return fail(reader, key,
                    fp_format(reader->arena,
                              "the error texts pass the limit of %d letters or of %d pieces",
                              ALL_LETTERS_MAX, ALL_STEPS_MAX));
    fp_strings_add(reader->arena, &symptoms->phrases, fp_strndup(reader->arena, text, length));
    *FP_APPEND(reader->arena, symptoms->uses, symptoms->use_count) = use;
    return 0;
}

/* `use` gives the gap before the text, and whether the text ends its wording. */
static int add_steps(const struct reader *reader, const char *key, const char *text,
                     struct fp_phrase_use use)
{
    bool ends_wording = use.is_last;
    for (char *step = fp_strdup(reader->arena, text), *rest; step; step = rest) {
        if ((rest = strstr(step, GAP))) {
            *rest = '\0';
            rest += strlen(GAP);
        }
        use.step = reader->symptoms->step_count++;
        use.is_last = ends_wording && !rest;
        for (const char *phrase; (phrase = strsep(&step, "|"));)
            if (add_phrase(reader, key, phrase, use) < 0)
                return -1;
        use.gap = FP_LOG_NEAR;
    }
    return 0;
}

static size_t item_count(struct json_object *value)
{
    return json_object_is_type(value, json_type_array) ? json_object_array_length(value) : 1;
}

/* A lone value stands for an array of one. */
static struct json_object *item_at(struct json_object *value, size_t index)
{
    return json_object_is_type(value, json_type_array) ? json_object_array_get_idx(value, index)
                                                       : value;
}

static int add_wording(const struct reader *reader, const char *key, struct json_object *wording)
{
    size_t count = item_count(wording), number = reader->symptoms->wording_count++;
    for (size_t i = 0; i < count || i == 0; i++) {
        struct json_object *text = item_at(wording, i);
        if (!json_object_is_type(text, json_type_string))
            return fail(reader, key, "each wording must be a text, or an array of texts");
        struct fp_phrase_use use = {FP_PHRASE_STEP, .wording = number, .gap = i ? FP_LOG_FAR : 0,
                                    .is_last = i + 1 == count, .is_once = fp_equal(key, "once")};
        if (add_steps(reader, key, json_object_get_string(text), use) < 0)
            return -1;
    }
    return 0;
}

static int add_wordings(const struct reader *reader, const char *key)
{
    struct json_object *wordings = json_object_object_get(reader->rule->log, key);
    for (size_t i = 0; wordings && i < item_count(wordings); i++)
        if (add_wording(reader, key, item_at(wordings, i)) < 0)
            return -1;
    return 0;
}

/* Returns the number of phrases, or -1. */
static int add_phrases(const struct reader *reader, const char *key, enum fp_phrase_role role)
{
    const struct fp_rule *rule = reader->rule;
    struct fp_strings list = {0};
    if (fp_json_get_strings(reader->arena, rule->file, rule->log, key, &list, reader->err) < 0)
        return -1;
    for (size_t i = 0; i < list.count; i++)
        if (add_phrase(reader, key, list.items[i], (struct fp_phrase_use){.role = role}) < 0)
            return -1;
    return (int)list.count;
}

static int read_conditions(const struct reader *reader, struct fp_symptom *symptom)
{
    const struct fp_rule *rule = reader->rule;
    struct json_object *copies, *fatal;
    int given = fp_json_get(rule->file, rule->log, "copies", json_type_int, &copies, reader->err);
    if (given < 0)
        return -1;
    int64_t number = given ? json_object_get_int64(copies) : 1;
    if (number < 1 || number > COPIES_MAX)
        return fail(reader, "copies",
                    fp_format(reader->arena, "\"copies\" must be from 1 to %d", COPIES_MAX));
    symptom->copies = (unsigned)number;
    given = fp_json_get(rule->file, rule->log, "fatal", json_type_boolean, &fatal, reader->err);
    if (given < 0)
        return -1;
    symptom->is_fatal = given && json_object_get_boolean(fatal);
    int context = add_phrases(reader, "with", FP_PHRASE_WITH);
    symptom->needs_context = context > 0;
    if (context < 0 || add_phrases(reader, "without", FP_PHRASE_WITHOUT) < 0 ||
        add_phrases(reader, "unless", FP_PHRASE_UNLESS) < 0 ||
        add_phrases(reader, "ends", FP_PHRASE_ENDS) < 0)
        return -1;
    return fp_json_get_strings(reader->arena, rule->file, rule->log, "follows", &symptom->follows,
                               reader->err);
}

int fp_symptoms_add(struct fp_arena *arena, struct fp_symptoms *symptoms,
                    const struct fp_rule *rule, struct fp_error *err)
{
    static const char *const keys[] = {"match", "unless", "with",  "without", "copies",
                                       "once",  "ends",   "fatal", "follows", NULL};
    struct reader reader = {arena, symptoms, rule, err};
    if (!json_object_is_type(rule->log, json_type_object))
        return fp_json_fail(rule->file, rule->json, "log", err,
                            "rule %s: \"log\" must be an object with \"match\"", rule->id);
    if (fp_json_check_keys(rule->file, rule->log, keys, err) < 0)
        return -1;
    size_t wordings_before = symptoms->wording_count;
    struct fp_symptom *symptom = FP_APPEND(arena, symptoms->items, symptoms->count);
    symptom->rule = rule;
    if (add_wordings(&reader, "match") < 0 || add_wordings(&reader, "once") < 0)
        return -1;
    if (symptoms->wording_count == wordings_before)
        return fail(&reader, "match", "\"log\" needs \"match\", with at least one wording");
    return read_conditions(&reader, symptom) < 0 ? -1 : 0;
}

int fp_log_check_rule(struct fp_arena *arena, const struct fp_rule *rule, struct fp_error *err)
{
    return rule->log ? fp_symptoms_add(arena, &(struct fp_symptoms){0}, rule, err) : 0;
}
