#include "gather/slurm/slurm_conf.h"

#include "base/file.h"
#include "base/text.h"
#include "base/version.h"
#include "gather/stack/files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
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

/* Takes one line off `*rest`, with those that continue it, and adds them to `*taken`. */
static char *take_line(char **rest, bool has_escapes, int *taken)
{
    char *line = *rest, *out = line;
    for (bool continues = true; continues && *rest; ++*taken) {
        continues = false;
        for (const char *in = strsep(rest, "\n"); *in && *in != '#' && !continues; in++) {
            size_t spaces = *in == '\\' ? strspn(in + 1, SPACES) : 0;
            if (!has_escapes || *in != '\\')
                *out++ = *in;
            else if (!in[1 + spaces] || (spaces && in[1 + spaces] == '#'))
                continues = true;
            else
                *out++ = *++in;
        }
    }
    *out = '\0';
    return line;
}

struct fp_conf fp_conf_parse(struct fp_arena *arena, const char *path, const char *text,
                             bool has_escapes)
{
    struct fp_conf conf = {0};
    char *rest = fp_strdup(arena, text);
    for (int taken = 0; rest;) {
        struct fp_conf_line line = {path, taken + 1, {0}};
        char *at = take_line(&rest, has_escapes, &taken);
        at += strspn(at, SPACES);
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
    return *path == '/' ? path : fp_path_beside(arena, file, path);
}

static const char *with_cluster_name(const struct reader *reader, const char *path)
{
    struct fp_arena *arena = reader->arena;
    if (!strstr(path, "%c"))
        return path;
    struct fp_strings names =
        fp_slurm_setting(arena, &(struct fp_slurm_setup){.conf = reader->conf}, "ClusterName");
    char *name = fp_strdup(arena, names.count ? names.items[names.count - 1] : "%c");
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    struct fp_strings pieces = {0};
    for (const char *sign; (sign = strstr(path, "%c")); path = sign + strlen("%c"))
        fp_strings_add(arena, &pieces, fp_strndup(arena, path, (size_t)(sign - path)));
    fp_strings_add(arena, &pieces, path);
    return fp_join(arena, &pieces, name);
}

/* A configless client has its files only in memory, as /proc/PID/fd/N. NULL if none is `name`. */
static const char *fetched_file(const struct reader *reader, const char *name)
{
    struct fp_arena *arena = reader->arena;
    if (!fp_starts_with(reader->slurm_conf, "/proc/"))
        return NULL;
    const char *wanted = fp_format(arena, "/memfd:%s (deleted)", name);
    struct fp_strings numbers =
        fp_folder_list(arena, fp_folder_of(arena, reader->slurm_conf), "", "");
    for (size_t i = 0; i < numbers.count; i++) {
        char target[PATH_MAX] = "";
        const char *path = fp_path_beside(arena, reader->slurm_conf, numbers.items[i]);
        if (readlink(path, target, sizeof target - 1) > 0 && fp_equal(target, wanted))
            return path;
    }
    return NULL;
}

/* A nested Include starts from slurm.conf's folder, and before 23.02 from its own file's. The Slurm
 * that fabprep was built for need not be the one that runs, so the other place counts too. */
static const char *included_in_slurm_conf(const struct reader *reader,
                                          const struct fp_conf_line *line)
{
    const char *name = with_cluster_name(reader, line->words.items[1]);
    bool is_old = fp_version_matches(FP_SLURM_VERSION, ">0 <23.02");
    const char *const places[] = {
        fetched_file(reader, name),
        relative_to(reader->arena, is_old ? line->path : reader->slurm_conf, name),
        relative_to(reader->arena, is_old ? reader->slurm_conf : line->path, name)};
    for (size_t i = 0; i < FP_COUNT(places); i++)
        if (places[i] && access(places[i], F_OK) == 0)
            return places[i];
    return NULL;
}

static int read_file(struct reader *reader, const char *path);

// NOLINTNEXTLINE(misc-no-recursion): bounded by FILES_MAX
static int read_included(struct reader *reader, const struct fp_conf_line *line)
{
    if (reader->slurm_conf) { /* which has no globs */
        const char *path = included_in_slurm_conf(reader, line);
        return path ? read_file(reader, path) : 0;
    }
    const char *pattern = relative_to(reader->arena, line->path, line->words.items[1]);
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
    struct fp_conf own = fp_conf_parse(reader->arena, path, text, reader->slurm_conf != NULL);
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
    bool unless_told = false; /* as PartitionName=DEFAULT has it for the lines that follow */
    for (size_t i = 0; i < setup->conf.count; i++) {
        const struct fp_strings *words = &setup->conf.lines[i].words;
        const char *name = value_of(words->items[0], "PartitionName");
        if (!name)
            continue;
        bool is_default = unless_told;
        for (size_t j = 1; j < words->count; j++) {
            const char *flag = value_of(words->items[j], "Default");
            if (fp_is_set(flag))
                is_default = strchr("yY1tTuU", *flag);
        }
        if (strcasecmp(name, "DEFAULT") == 0)
            unless_told = is_default;
        else if (is_default)
            partition = name;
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
    struct fp_error err;
    if (fp_plugstack_parse(line->words.items + 2, line->words.count - 2, &plugin.arguments, &err) <
        0)
        plugin.fault = fp_strdup(arena, err.text);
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
