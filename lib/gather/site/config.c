#include "gather/site/config.h"

#include "base/pattern.h"
#include "base/text.h"
#include "gather/site/sections.h"
#include "gather/slurm/slurm_conf.h"
#include "rules/rules.h"

#include <limits.h>
#include <pwd.h>
#include <string.h>

#define OVERRIDES_MAX 10000

static const char *const top_keys[] = {"version", FP_SITE_SECTION_KEYS, "overrides", "rules",
                                       "disable", "cache_dir",          "log",       "scontrol",
                                       NULL};
static const char *const override_keys[] = {"partition",          "account", "node", "user",
                                            FP_SITE_SECTION_KEYS, NULL};

/* Stores the override's pattern for `key`, or leaves NULL if it has none. */
static int read_pattern(struct fp_site_reader *reader, struct json_object *override,
                        const char *key, const char **pattern)
{
    struct json_object *value = NULL;
    if (!json_object_object_get_ex(override, key, &value))
        return 0;
    bool is_list = json_object_is_type(value, json_type_array);
    struct fp_strings names = {0};
    struct fp_error cause;
    for (size_t i = 0; i < (is_list ? json_object_array_length(value) : 1); i++) {
        struct json_object *item = is_list ? json_object_array_get_idx(value, i) : value;
        if (!json_object_is_type(item, json_type_string) &&
            !json_object_is_type(item, json_type_int))
            return fp_json_fail(reader->file, override, key, reader->err,
                                "\"%s\" takes a name or a list of names", key);
        if (fp_pattern_check(json_object_get_string(item), &cause) < 0)
            return fp_json_fail(reader->file, override, key, reader->err, "%s", cause.text);
        fp_strings_add(reader->arena, &names, json_object_get_string(item));
    }
    *pattern = fp_join(reader->arena, &names, ",");
    return 0;
}

static bool user_matches(struct fp_arena *arena, const char *pattern, struct fp_site_query *query)
{
    if (query->uid >= 0 && fp_pattern_matches(pattern, fp_format(arena, "%lld", query->uid)))
        return true;
    /* The user database may be a server on the network, which numbers alone never trouble. */
    if (!query->user && query->uid >= 0 && pattern[strspn(pattern, "0123456789[]-, ")]) {
        const struct passwd *entry = getpwuid((uid_t)query->uid);
        query->user = entry ? fp_strdup(arena, entry->pw_name) : "";
    }
    return fp_is_set(query->user) && fp_pattern_matches(pattern, query->user);
}

static bool partition_matches(struct fp_arena *arena, const char *pattern,
                              struct fp_site_query *query)
{
    struct fp_slurm_setup setup;
    const struct fp_job *job = query->submitter;
    if (!query->partition && job &&
        fp_slurm_conf_read(arena, job->slurm_conf.path, &job->env, &setup, NULL) == 0)
        query->partition = fp_slurm_default_partition(&setup);
    query->submitter = NULL;
    return fp_pattern_matches(pattern, query->partition);
}

static int read_override(struct fp_site_reader *reader, struct json_object *override,
                         struct fp_site_query *query)
{
    const char *partition = NULL, *account = NULL, *node = NULL, *user = NULL;
    if (fp_json_check_keys(reader->file, override, override_keys, reader->err) < 0 ||
        read_pattern(reader, override, "partition", &partition) < 0 ||
        read_pattern(reader, override, "account", &account) < 0 ||
        read_pattern(reader, override, "node", &node) < 0 ||
        read_pattern(reader, override, "user", &user) < 0)
        return -1;
    if (!partition && !account && !node && !user)
        return fp_json_fail(reader->file, override, NULL, reader->err,
                            "an override needs a \"partition\", \"account\", \"node\" or \"user\"");
    if ((!partition || partition_matches(reader->arena, partition, query)) &&
        (!account || fp_pattern_matches(account, query->account)) &&
        (!node || fp_pattern_matches(node, query->node)) &&
        (!user || user_matches(reader->arena, user, query)))
        return fp_site_read_sections(reader, override);
    /* A file is broken for everyone or for no one, so that `fabprep config` sees every fault. */
    struct fp_site unused = {0};
    struct fp_site_reader check = {reader->arena, reader->file, reader->err, &unused, {0}};
    return fp_site_read_sections(&check, override);
}

static int read_overrides(struct fp_site_reader *reader, struct fp_site_query query)
{
    const struct fp_json_file *file = reader->file;
    struct json_object *list = NULL;
    int found = fp_json_get(file, file->root, "overrides", json_type_array, &list, reader->err);
    if (found <= 0)
        return found;
    if (json_object_array_length(list) > OVERRIDES_MAX)
        return fp_json_fail(file, list, NULL, reader->err, "more overrides than the limit of %d",
                            OVERRIDES_MAX);
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        struct json_object *override = json_object_array_get_idx(list, i);
        if (!override)
            return fp_json_fail(file, list, NULL, reader->err, "an override cannot be null");
        if (read_override(reader, override, &query) < 0)
            return -1;
    }
    return 0;
}

static int read_log(struct fp_site_reader *reader, struct json_object *root)
{
    const char *text = json_object_get_string(json_object_object_get(root, "log"));
    if (!text)
        return 0;
    if (*text == '/')
        reader->site->log = text;
    else if (!strcasecmp(text, "syslog") || fp_equal(text, "true"))
        reader->site->log = "syslog";
    else if (!strcasecmp(text, "off") || !strcasecmp(text, "none") || fp_equal(text, "false"))
        reader->site->log = "off";
    else
        return fp_json_fail(reader->file, root, "log", reader->err,
                            "\"log\" takes \"syslog\", \"off\" or an absolute path, not \"%.80s\"",
                            text);
    return 0;
}

static void release(void *object)
{
    json_object_put(object);
}

/* The members that a rules file has too are handed over as one. */
static int read_inline_rules(struct fp_site_reader *reader)
{
    static const char *const shared_keys[] = {"rules", "disable"};
    struct fp_json_file *view = fp_alloc(reader->arena, 1, sizeof *view);
    *view = *reader->file;
    view->whole = view->root;
    view->root = json_object_new_object();
    fp_arena_defer(reader->arena, release, view->root);
    for (size_t i = 0; i < FP_COUNT(shared_keys); i++) {
        struct json_object *member = json_object_object_get(view->whole, shared_keys[i]);
        if (member)
            json_object_object_add(view->root, shared_keys[i], json_object_get(member));
    }
    if (!json_object_object_length(view->root))
        return 0;
    json_object_object_add(view->root, "version", json_object_new_int(FP_SITE_VERSION));
    fp_strings_add(reader->arena, &reader->site->rule_paths, view->name);
    fp_strings_add(reader->arena, &reader->site->rule_texts,
                   json_object_to_json_string_ext(view->root, JSON_C_TO_STRING_PLAIN));
    return fp_rules_add(reader->site->rules, view, reader->err);
}

/* This comes first, since a newer format has keys that would be reported as misspelt. */
static int check_version(const struct fp_json_file *file, struct fp_error *err)
{
    long long version = FP_SITE_VERSION;
    if (fp_json_get_number(file, file->root, "version", 1, INT_MAX, &version, err) < 0)
        return -1;
    if (version > FP_SITE_VERSION)
        return fp_json_fail(file, file->root, "version", err,
                            "format version %lld needs a newer fabprep; this one reads version %d",
                            version, FP_SITE_VERSION);
    return 0;
}

static const char *option_words(struct fp_arena *arena, const struct fp_options *options)
{
    struct fp_strings words = {0};
    char value[FP_OPTION_VALUE_MAX];
    for (enum fp_option option = 0; option < FP_OPTION_COUNT; option++)
        if (fp_option_given(options, option))
            fp_strings_add(arena, &words,
                           fp_format(arena, "%s=%s", fp_option_name(option),
                                     fp_option_value(options, option, value)));
    return words.count ? fp_join(arena, &words, ",") : NULL;
}

int fp_site_configure(struct fp_arena *arena, const struct fp_json_file *file,
                      struct fp_site_query query, struct fp_site *site, struct fp_error *err)
{
    struct fp_site_reader reader = {arena, file, err, site, {0}};
    struct json_object *root = file->root;
    if (check_version(file, err) < 0 || fp_json_check_keys(file, root, top_keys, err) < 0 ||
        read_log(&reader, root) < 0 ||
        fp_site_read_path(&reader, root, "cache_dir", &site->cache_dir) < 0 ||
        fp_site_read_path(&reader, root, "scontrol", &site->scontrol) < 0 ||
        fp_site_read_sections(&reader, root) < 0 || read_overrides(&reader, query) < 0 ||
        read_inline_rules(&reader) < 0)
        return -1;
    fp_site_note(&reader, NULL, root, "log");
    fp_site_note(&reader, NULL, root, "cache_dir");
    fp_site_note(&reader, NULL, root, "scontrol");
    site->options = option_words(arena, &reader.options);
    site->path = file->name;
    site->file = file;
    return 0;
}
