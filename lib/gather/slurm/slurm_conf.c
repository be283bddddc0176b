#include "gather/slurm/slurm_conf.h"

#include "base/file.h"
#include "base/text.h"
#include "facts/site.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#define FILE_MAX (16 << 20)
#define FILES_MAX 500
#define SPACES " \t\r"

/* Takes one word off `*at`. Quotes protect spaces, and spaces around "=" do not end the word. */
static const char *take_word(char **at)
{
    char *word = *at, *in = *at, *out = *at;
    for (bool quoted = false; *in; in++) {
        size_t spaces = quoted ? 0 : strspn(in, SPACES);
        if (spaces && in[spaces] != '=' && !(out > word && out[-1] == '='))
            break;
        if (spaces)
            in += spaces - 1;
        else if (*in == '"')
            quoted = !quoted;
        else
            *out++ = *in;
    }
    *at = in + strspn(in, SPACES);
    *out = '\0';
    return word;
}

struct fp_conf fp_conf_parse(struct fp_arena *arena, const char *path, const char *text)
{
    struct fp_conf conf = {0};
    char *rest = fp_strdup(arena, text);
    for (int number = 1; rest; number++) {
        char *at = strsep(&rest, "\n");
        at[strcspn(at, "#")] = '\0';
        at += strspn(at, SPACES);
        struct fp_conf_line line = {path, number, {0}};
        while (*at)
            fp_strings_add(arena, &line.words, take_word(&at));
        if (line.words.count)
            *FP_APPEND(arena, conf.lines, conf.count) = line;
    }
    return conf;
}

struct reader {
    struct fp_arena *arena;
    struct fp_error *err;
    struct fp_conf conf;
    int files;
    const char *included_dir;
    const char *slurm_conf; /* NULL while plugstack.conf is read */
};

static const char *relative_to(struct fp_arena *arena, const char *file, const char *path)
{
    return *path == '/' ? path : fp_site_beside(arena, file, path);
}

/* In slurm.conf, %c is the cluster's name, and a nested Include starts from the first file too. */
static const char *included_path(const struct reader *reader, const struct fp_conf_line *line)
{
    struct fp_arena *arena = reader->arena;
    const char *path = line->words.items[1], *sign = strstr(path, "%c");
    if (!reader->slurm_conf)
        return relative_to(arena, line->path, path);
    struct fp_strings names =
        fp_slurm_setting(arena, &(struct fp_slurm_setup){.conf = reader->conf}, "ClusterName");
    if (sign && names.count)
        path = fp_format(arena, "%.*s%s%s", (int)(sign - path), path, names.items[0], sign + 2);
    const char *from_first = relative_to(arena, reader->slurm_conf, path);
    return access(from_first, F_OK) == 0 ? from_first : relative_to(arena, line->path, path);
}

static int read_file(struct reader *reader, const char *path);

// NOLINTNEXTLINE(misc-no-recursion): bounded by FILES_MAX
static int read_included(struct reader *reader, const struct fp_conf_line *line)
{
    const char *pattern = included_path(reader, line);
    const char *name = fp_base_name(pattern);
    if (fp_equal(name, "*.conf") || fp_equal(name, "*"))
        reader->included_dir = fp_strndup(reader->arena, pattern, (size_t)(name - pattern));
    glob_t found = {0};
    int result = 0;
    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc && result == 0; i++)
            result = read_file(reader, fp_strdup(reader->arena, found.gl_pathv[i]));
    globfree(&found);
    return result;
}

// NOLINTNEXTLINE(misc-no-recursion)
static int read_file(struct reader *reader, const char *path)
{
    if (++reader->files > FILES_MAX)
        return fp_fail(reader->err, 0,
                       "%s: more included files than the limit of %d; is it a loop?", path,
                       FILES_MAX);
    const char *text = fp_read_file(reader->arena, AT_FDCWD, path, FILE_MAX, NULL, reader->err);
    if (!text)
        return -1;
    struct fp_conf own = fp_conf_parse(reader->arena, path, text);
    for (size_t i = 0; i < own.count; i++) {
        const struct fp_conf_line *line = &own.lines[i];
        if (line->words.count < 2 || strcasecmp(line->words.items[0], "include") != 0)
            *FP_APPEND(reader->arena, reader->conf.lines, reader->conf.count) = *line;
        else if (read_included(reader, line) < 0)
            return -1;
    }
    return 0;
}

/* Returns NULL unless `word` is KEY=VALUE. */
static const char *value_of(const char *word, const char *key)
{
    size_t length = strlen(key);
    return strncasecmp(word, key, length) == 0 && word[length] == '=' ? word + length + 1 : NULL;
}

struct fp_strings fp_slurm_setting(struct fp_arena *arena, const struct fp_slurm_setup *setup,
                                   const char *key)
{
    struct fp_strings values = {0};
    for (size_t i = 0; i < setup->conf.count; i++) {
        const struct fp_strings *words = &setup->conf.lines[i].words;
        for (size_t j = 0; j < words->count; j++)
            if (value_of(words->items[j], key))
                fp_strings_add(arena, &values, value_of(words->items[j], key));
    }
    return values;
}

const char *fp_slurm_default_partition(const struct fp_slurm_setup *setup)
{
    const char *partition = NULL;
    for (size_t i = 0; i < setup->conf.count; i++) {
        const struct fp_strings *words = &setup->conf.lines[i].words;
        const char *name = value_of(words->items[0], "PartitionName");
        for (size_t j = 1; name && j < words->count; j++) {
            const char *flag = value_of(words->items[j], "Default");
            if (fp_is_set(flag) && strchr("yY1tT", *flag))
                partition = name;
        }
    }
    return partition;
}

static struct fp_plugin_line plugin_line(struct fp_arena *arena, const struct fp_conf_line *line)
{
    struct fp_plugin_line plugin = {
        .where = fp_format(arena, "%s:%d", line->path, line->number),
        .required = strcasecmp(line->words.items[0], "required") == 0,
        .path = line->words.items[1],
    };
    struct fp_strings options = {0};
    for (size_t i = 2; i < line->words.count; i++) {
        const char *word = line->words.items[i];
        if (value_of(word, "config"))
            plugin.config = value_of(word, "config");
        else if (value_of(word, "planner"))
            plugin.planner = value_of(word, "planner");
        else if (value_of(word, "deadline"))
            plugin.deadline = value_of(word, "deadline");
        else
            fp_strings_add(arena, &options, word);
    }
    plugin.options = fp_join(arena, &options, " ");
    return plugin;
}

static int read_plugstack(struct fp_arena *arena, struct fp_slurm_setup *setup,
                          struct fp_error *err)
{
    struct fp_strings named = fp_slurm_setting(arena, setup, "PlugStackConfig");
    setup->plugstack = relative_to(arena, setup->path,
                                   named.count ? named.items[named.count - 1] : "plugstack.conf");
    if (access(setup->plugstack, F_OK) < 0 && errno == ENOENT)
        return 0;
    struct reader reader = {.arena = arena, .err = err};
    if (read_file(&reader, setup->plugstack) < 0)
        return -1;
    setup->plugstack_dir = reader.included_dir;
    for (size_t i = 0; i < reader.conf.count; i++) {
        const struct fp_conf_line *line = &reader.conf.lines[i];
        if (line->words.count >= 2 && strstr(fp_base_name(line->words.items[1]), "fabprep"))
            *FP_APPEND(arena, setup->plugins, setup->plugin_count) = plugin_line(arena, line);
    }
    return 0;
}

static const char *find_slurm_conf(const struct fp_env *env)
{
    static const char in_prefix[] = FP_SLURM_PREFIX "/etc/slurm.conf";
    static const char *const places[] = {in_prefix, "/etc/slurm/slurm.conf",
                                         "/usr/local/etc/slurm.conf", "/run/slurm/conf/slurm.conf"};
    const char *named = fp_env_get(env, "SLURM_CONF");
    if (fp_is_set(named))
        return named;
    for (size_t i = 0; i < FP_COUNT(places); i++)
        if (access(places[i], F_OK) == 0)
            return places[i];
    return NULL;
}

int fp_slurm_conf_read(struct fp_arena *arena, const char *path, const struct fp_env *env,
                       struct fp_slurm_setup *setup, struct fp_error *err)
{
    *setup = (struct fp_slurm_setup){.path = path ? path : find_slurm_conf(env)};
    struct reader reader = {.arena = arena, .err = err, .slurm_conf = setup->path};
    if (!setup->path)
        return 0;
    if (read_file(&reader, setup->path) < 0)
        return -1;
    setup->conf = reader.conf;
    return 0;
}

int fp_slurm_setup_read(struct fp_arena *arena, const char *path, const struct fp_env *env,
                        struct fp_slurm_setup *setup, struct fp_error *err)
{
    if (fp_slurm_conf_read(arena, path, env, setup, err) < 0)
        return -1;
    return setup->path ? read_plugstack(arena, setup, err) : 0;
}
