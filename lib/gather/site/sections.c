#include "gather/site/sections.h"

#include "base/idset.h"
#include "base/pattern.h"
#include "base/text.h"
#include "gather/topology/topology.h"
#include "launch/variables.h"

#include <ctype.h>
#include <string.h>

static const char *const topology_keys[] = {"xml", "l3_sizes", "reserved_cpus", "reserved_per_numa",
                                            NULL};

static void note(struct fp_site_reader *reader, struct fp_origin origin)
{
    *FP_APPEND(reader->arena, reader->site->origins, reader->site->origin_count) = origin;
}

void fp_site_note(struct fp_site_reader *reader, const char *section, struct json_object *object,
                  const char *key)
{
    if (json_object_object_get(object, key))
        note(reader, (struct fp_origin){section, key, object, key});
}

int fp_site_read_path(struct fp_site_reader *reader, struct json_object *object, const char *key,
                      const char **path)
{
    int found = fp_json_get_string(reader->file, object, key, path, reader->err);
    if (found > 0 && **path != '/')
        return fp_json_fail(reader->file, object, key, reader->err,
                            "\"%s\" must be an absolute path, not \"%.80s\"", key, *path);
    return found;
}

static bool is_container(struct json_object *value)
{
    return json_object_is_type(value, json_type_object) ||
           json_object_is_type(value, json_type_array);
}

/* Lays `words`, which stand at the member `key` of `object`, over the options. */
static int add_words(struct fp_site_reader *reader, struct json_object *object, const char *key,
                     const char *words)
{
    struct fp_options alone = {0};
    struct fp_error cause;
    if (fp_options_parse(&alone, words, &cause) < 0 ||
        fp_options_parse(&reader->options, words, &cause) < 0)
        return fp_json_fail(reader->file, object, key, reader->err, "%s", cause.text);
    if (alone.help)
        return fp_json_fail(reader->file, object, key, reader->err, "help is no setting");
    for (enum fp_option option = 0; option < FP_OPTION_COUNT; option++)
        if (fp_option_given(&alone, option))
            note(reader, (struct fp_origin){"defaults", fp_option_name(option), object, key});
    return 0;
}

static int read_default(struct fp_site_reader *reader, struct json_object *defaults,
                        const char *key, struct json_object *value)
{
    const char *text = json_object_get_string(value);
    bool is_string = json_object_is_type(value, json_type_string);
    if (is_container(value) || strchr(text, ',') || (!is_string && !strcasecmp(key, "provider")))
        return fp_json_fail(reader->file, defaults, key, reader->err,
                            "\"%.60s\" takes one word in quotes, not %.60s", key, text);
    if (fp_equal(text, "0") || fp_equal(text, "1"))
        text = *text == '1' ? "on" : "off";
    return add_words(reader, defaults, key, fp_format(reader->arena, "%s=%s", key, text));
}

static int read_defaults(struct fp_site_reader *reader, struct json_object *object)
{
    struct json_object *defaults = json_object_object_get(object, "defaults");
    if (json_object_is_type(defaults, json_type_object)) {
        json_object_object_foreach (defaults, key, value)
            if (value && read_default(reader, defaults, key, value) < 0)
                return -1;
        return 0;
    }
    struct fp_strings words = {0};
    int found =
        fp_json_get_strings(reader->arena, reader->file, object, "defaults", &words, reader->err);
    return found <= 0 ? found
                      : add_words(reader, object, "defaults", fp_join(reader->arena, &words, ","));
}

static const char *variable_fault(const char *name, struct json_object *value)
{
    if (!fp_is_variable_name(name))
        return "is not a variable's name";
    if (fp_equal(name, FP_OPTIONS_VARIABLE))
        return "belongs to the job; a site's options go in \"defaults\"";
    if (fp_equal(name, FP_VAR_UNDO_LOG) || fp_equal(name, FP_VAR_STEP))
        return "is fabprep's own";
    return is_container(value) ? "takes a string, a number or null" : NULL;
}

static int read_env(struct fp_site_reader *reader, struct json_object *object)
{
    struct fp_env *env = &reader->site->env;
    json_object_object_foreach (object, name, value) {
        const char *fault = variable_fault(name, value);
        if (fault)
            return fp_json_fail(reader->file, object, name, reader->err, "\"%.60s\" %s", name,
                                fault);
        fp_env_set(reader->arena, env, name, json_object_get_string(value));
        fp_site_note(reader, "env", object, name);
        if (env->count > FP_SITE_VARIABLES_MAX)
            return fp_json_fail(reader->file, object, name, reader->err,
                                "more variables than the limit of %d", FP_SITE_VARIABLES_MAX);
    }
    size_t bytes = 0;
    for (size_t i = 0; i < env->count; i++)
        bytes += strlen(env->items[i].name) + strlen(env->items[i].value);
    if (bytes > FP_SITE_ENV_BYTES_MAX)
        return fp_json_fail(reader->file, object, NULL, reader->err,
                            "the variables are larger than the limit of %d bytes",
                            FP_SITE_ENV_BYTES_MAX);
    return 0;
}

/* People write 0, [8, 8, 6] and "8,8,6" alike. Returns NULL if the member is absent. */
static const char *list_text(struct fp_arena *arena, struct json_object *object, const char *key)
{
    struct json_object *value = json_object_object_get(object, key);
    if (!json_object_is_type(value, json_type_array))
        return json_object_get_string(value);
    struct fp_strings items = {0};
    for (size_t i = 0; i < json_object_array_length(value); i++) {
        const char *item = json_object_get_string(json_object_array_get_idx(value, i));
        fp_strings_add(arena, &items, item ? item : "null");
    }
    return fp_join(arena, &items, ",");
}

/* `list` is a member of the site's topology, which is checked again with the new value. */
static int read_list(struct fp_site_reader *reader, struct json_object *object, const char *key,
                     const char **list)
{
    const char *text = list_text(reader->arena, object, key);
    struct fp_error cause;
    if (text)
        *list = *text ? text : NULL;
    if (text && fp_correction_check(&reader->site->topology, &cause) < 0)
        return fp_json_fail(reader->file, object, key, reader->err, "%s", cause.text);
    return 0;
}

static int read_topology(struct fp_site_reader *reader, struct json_object *object)
{
    struct fp_correction *topology = &reader->site->topology;
    long long per_numa = topology->reserved_per_numa;
    if (fp_json_check_keys(reader->file, object, topology_keys, reader->err) < 0 ||
        fp_site_read_path(reader, object, "xml", &topology->xml) < 0 ||
        read_list(reader, object, "l3_sizes", &topology->l3_sizes) < 0 ||
        read_list(reader, object, "reserved_cpus", &topology->reserved_cpus) < 0 ||
        fp_json_get_number(reader->file, object, "reserved_per_numa", 0, FP_ID_LIMIT, &per_numa,
                           reader->err) < 0)
        return -1;
    topology->reserved_per_numa = (int)per_numa;
    for (const char *const *key = topology_keys; *key; key++)
        fp_site_note(reader, "topology", object, *key);
    return 0;
}

static int read_names(struct fp_site_reader *reader, struct json_object *object, const char *key,
                      struct fp_strings *names)
{
    struct fp_strings given = {0};
    int found = fp_json_get_strings(reader->arena, reader->file, object, key, &given, reader->err);
    if (found <= 0)
        return found;
    char *text = fp_join(reader->arena, &given, ",");
    for (char *at = text; *at; at++) {
        *at = (char)tolower((unsigned char)*at);
        if (!isalnum((unsigned char)*at) && !strchr(", _.-", *at))
            return fp_json_fail(reader->file, object, key, reader->err,
                                "\"%s\" takes names of letters, digits, \"_\", \".\" and \"-\"",
                                key);
    }
    *names = fp_split(reader->arena, text, ", ");
    fp_site_note(reader, NULL, object, key);
    return 0;
}

/* Returns what is wrong with the letters of a list of cards, or NULL. */
static const char *cards_fault(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at == '^' || *at == '!')
            return "lists the cards to use, and cannot exclude any";
        if (!isalnum((unsigned char)*at) && !strchr("_.-:*?[], ", *at))
            return "takes names as `fabprep detect` shows them, such as mlx5_0 or mlx5_[0-7]:1";
        if (*at == ':' &&
            (at == text || strchr(", ", at[-1]) || !at[1] || !strchr("123456789*?[", at[1])))
            return "takes a card's name before a colon and a port's number after it";
    }
    return NULL;
}

static int read_cards(struct fp_site_reader *reader, struct json_object *object)
{
    struct fp_strings given = {0};
    struct fp_error cause;
    int found =
        fp_json_get_strings(reader->arena, reader->file, object, "cards", &given, reader->err);
    if (found <= 0)
        return found;
    for (size_t i = 0; i < given.count; i++) {
        const char *fault = cards_fault(given.items[i]);
        if (fault)
            return fp_json_fail(reader->file, object, "cards", reader->err,
                                "\"cards\" %s: \"%.60s\"", fault, given.items[i]);
        if (fp_pattern_check(given.items[i], &cause) < 0)
            return fp_json_fail(reader->file, object, "cards", reader->err, "\"cards\": %s",
                                cause.text);
    }
    reader->site->cards = given.count ? fp_join(reader->arena, &given, ",") : NULL;
    reader->site->expect.cards = reader->site->cards;
    fp_site_note(reader, NULL, object, "cards");
    return 0;
}

static int read_section(struct fp_site_reader *reader, struct json_object *object, const char *key,
                        int (*read_members)(struct fp_site_reader *, struct json_object *))
{
    struct json_object *section = NULL;
    int found = fp_json_get(reader->file, object, key, json_type_object, &section, reader->err);
    return found > 0 ? read_members(reader, section) : found;
}

int fp_site_read_sections(struct fp_site_reader *reader, struct json_object *object)
{
    bool failed = read_defaults(reader, object) < 0 ||
                  read_section(reader, object, "env", read_env) < 0 ||
                  read_section(reader, object, "topology", read_topology) < 0 ||
                  read_section(reader, object, "expect", fp_site_read_expectations) < 0 ||
                  read_names(reader, object, "mpi_types", &reader->site->mpi_types) < 0 ||
                  read_names(reader, object, "traits", &reader->site->traits) < 0 ||
                  read_cards(reader, object) < 0;
    return failed ? -1 : 0;
}
