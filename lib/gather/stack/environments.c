#include "gather/stack/environments.h"

#include "base/text.h"
#include "base/words.h"
#include "gather/stack/mca.h"

#include <string.h>

bool fp_is_conda(const char *program)
{
    return fp_word_in(fp_base_name(program), "conda mamba micromamba");
}

/* What follows `run`, or no words. */
static struct fp_strings behind_run(const struct fp_command *command)
{
    struct fp_strings words = fp_words_from(&command->words, 1);
    while (words.count &&
           fp_word_in(words.items[0], "-q --quiet --offline -n --no-cache --no-progress"))
        words = fp_words_from(&words, 1);
    return words.count && fp_equal(words.items[0], "run") ? fp_words_from(&words, 1)
                                                          : (struct fp_strings){0};
}

bool fp_runs_in_environment(const struct fp_command *command)
{
    const char *name = command->words.items[0];
    return (fp_is_conda(name) || fp_equal(fp_base_name(name), "uv")) && behind_run(command).count;
}

const char *fp_activated_path(struct fp_arena *arena, const struct fp_env *env, const char *prefix)
{
    const char *path = fp_env_get(env, "PATH");
    return fp_format(arena, "%s/bin:%s", prefix, path ? path : "/bin:/usr/bin");
}

static bool has(struct fp_files *files, const char *folder, const char *name)
{
    return fp_is_set(folder) && fp_path_mode(files, fp_path_from(files->arena, folder, name));
}

/* The installation that a conda or mamba at `tool` belongs to. */
static const char *base_of(struct fp_files *files, const char *tool)
{
    struct fp_arena *arena = files->arena;
    if (!fp_is_set(tool))
        return NULL;
    return fp_folder_of(arena,
                        fp_folder_of(arena, fp_file_real_path(files, fp_file_open(files, tool))));
}

static void add_folder(struct fp_arena *arena, struct fp_strings *folders, const char *base,
                       const char *name)
{
    if (fp_is_set(base))
        fp_strings_add(arena, folders, fp_path_from(arena, base, name));
}

/* conda notes each environment that it makes, wherever .condarc has put it. */
static const char *listed_prefix(struct fp_files *files, const char *home, const char *name)
{
    struct fp_arena *arena = files->arena;
    const char *list = fp_format(arena, "%s/.conda/environments.txt", home ? home : "");
    struct fp_strings prefixes = fp_lines(arena, fp_file_text(files, list, FP_SETTINGS_FILE_MAX));
    for (size_t i = 0; i < prefixes.count; i++)
        if (fp_equal(fp_base_name(prefixes.items[i]), name) &&
            has(files, prefixes.items[i], "conda-meta"))
            return prefixes.items[i];
    return NULL;
}

const char *fp_conda_prefix(struct fp_files *files, const struct fp_command *command,
                            const char *tool, const char *name)
{
    struct fp_arena *arena = files->arena;
    const struct fp_env *env = &command->env;
    if (strchr(name, '/')) {
        const char *prefix = fp_path_from(arena, command->directory, name);
        return has(files, prefix, "conda-meta") ? prefix : NULL;
    }
    const char *base = base_of(files, tool ? tool : fp_env_get(env, "CONDA_EXE"));
    const char *mamba = fp_env_get(env, "MAMBA_ROOT_PREFIX"), *home = fp_env_get(env, "HOME");
    if (fp_equal(name, "base"))
        return has(files, base, "conda-meta")    ? base
               : has(files, mamba, "conda-meta") ? mamba
                                                 : NULL;
    const char *own = fp_env_get(env, "CONDA_ENVS_PATH");
    struct fp_strings folders =
        fp_split(arena, own ? own : fp_env_get(env, "CONDA_ENVS_DIRS"), ":");
    add_folder(arena, &folders, base, "envs");
    add_folder(arena, &folders, mamba, "envs");
    add_folder(arena, &folders, home, ".conda/envs");
    for (size_t i = 0; i < folders.count; i++) {
        const char *prefix = fp_path_from(arena, folders.items[i], name);
        if (has(files, prefix, "conda-meta"))
            return prefix;
    }
    return listed_prefix(files, home, name);
}

/* The options before the command, under their long names. One that is not known spoils them. */
struct options {
    struct fp_env given;
    struct fp_strings rest;
};

struct grammar {
    const char *flags, *valued;
    const char *short_names; /* pairs of a letter and its long name */
};

static const char *long_name(struct fp_arena *arena, const struct grammar *grammar,
                             const char *word)
{
    struct fp_strings pairs = fp_split(arena, grammar->short_names, " ");
    for (size_t i = 0; word[1] != '-' && i + 1 < pairs.count; i += 2)
        if (fp_equal(word + 1, pairs.items[i]))
            return pairs.items[i + 1];
    return fp_strndup(arena, word + strspn(word, "-"), strcspn(word + strspn(word, "-"), "="));
}

static struct options read_options(struct fp_arena *arena, const struct grammar *grammar,
                                   struct fp_strings words)
{
    struct options options = {0};
    while (words.count && words.items[0][0] == '-') {
        const char *word = words.items[0], *name = long_name(arena, grammar, word),
                   *value = strchr(word, '=');
        words = fp_words_from(&words, 1);
        if (fp_equal(word, "--"))
            break;
        bool takes_next = !value && words.count && fp_word_in(name, grammar->valued);
        if (!fp_word_in(name, value || takes_next ? grammar->valued : grammar->flags))
            return options;
        fp_env_set(arena, &options.given, name,
                   takes_next ? words.items[0]
                   : value    ? value + 1
                              : "");
        words = fp_words_from(&words, takes_next);
    }
    options.rest = words;
    return options;
}

static void activate(struct fp_arena *arena, struct fp_command *command, const char *variable,
                     const char *prefix)
{
    command->env = fp_env_copy(arena, &command->env);
    fp_env_set(arena, &command->env, "PATH", fp_activated_path(arena, &command->env, prefix));
    fp_env_set(arena, &command->env, variable, prefix);
}

static struct fp_command conda_run(struct fp_files *files, struct fp_command command,
                                   const char *tool)
{
    static const struct grammar grammar = {
        "no-capture-output live-stream verbose quiet no-rc", "name prefix cwd root-prefix",
        "n name p prefix v verbose q quiet s live-stream r root-prefix"};
    struct fp_arena *arena = files->arena;
    struct options options = read_options(arena, &grammar, behind_run(&command));
    const char *name = fp_env_get(&options.given, "name"),
               *folder = fp_env_get(&options.given, "prefix");
    const char *cwd = fp_env_get(&options.given, "cwd"),
               *root = fp_env_get(&options.given, "root-prefix");
    const char *active = fp_env_get(&command.env, "CONDA_PREFIX");
    if (root && name)
        folder = fp_format(arena, "%s/envs/%s", root, name);
    if (folder)
        name = fp_path_from(arena, command.directory, folder);
    const char *prefix = fp_conda_prefix(files, &command, tool,
                                         name     ? name
                                         : active ? active
                                                  : "base");
    if (!prefix)
        return (struct fp_command){0};
    activate(arena, &command, "CONDA_PREFIX", prefix);
    command.directory = cwd ? fp_path_from(arena, command.directory, cwd) : command.directory;
    command.words = options.rest;
    return command;
}

/* The first of `folder` and those above it that has `name`, or NULL. */
static const char *nearest_with(struct fp_files *files, const char *folder, const char *name)
{
    for (; folder && *folder == '/'; folder = folder[1] ? fp_folder_of(files->arena, folder) : NULL)
        if (has(files, folder, name))
            return folder;
    return NULL;
}

static const char *uv_environment(struct fp_files *files, const struct fp_command *command,
                                  const struct fp_env *given)
{
    struct fp_arena *arena = files->arena;
    const char *active = fp_env_get(&command->env, "VIRTUAL_ENV"),
               *start = fp_env_get(given, "project");
    const char *own = fp_env_get(&command->env, "UV_PROJECT_ENVIRONMENT");
    start = start ? fp_path_from(arena, command->directory, start) : command->directory;
    const char *project =
        fp_env_get(given, "no-project") ? NULL : nearest_with(files, start, "pyproject.toml");
    if (project && !(active && fp_env_get(given, "active")))
        return fp_path_from(arena, project, fp_is_set(own) ? own : ".venv");
    const char *python = fp_env_get(given, "python");
    if (!python)
        python = fp_env_get(&command->env, "UV_PYTHON");
    if (python) {
        const char *path = fp_path_from(arena, command->directory, python);
        if (has(files, path, "bin"))
            return path;
        return strchr(python, '/') ? fp_folder_of(arena, fp_folder_of(arena, path)) : NULL;
    }
    if (active || (active = fp_env_get(&command->env, "CONDA_PREFIX")))
        return active;
    const char *folder = nearest_with(files, command->directory, ".venv/pyvenv.cfg");
    return folder ? fp_path_from(arena, folder, ".venv") : NULL;
}

/* A script that lists its own dependencies gets an environment in uv's cache. */
static bool has_own_environment(struct fp_files *files, const struct fp_command *command,
                                const char *script)
{
    const char *text = fp_file_text(files, fp_path_from(files->arena, command->directory, script),
                                    FP_SETTINGS_FILE_MAX);
    return text && strstr(text, "# /// script");
}

/* --with and --isolated are not among the options, since their packages lie in that cache too. */
static struct fp_command uv_run(struct fp_files *files, struct fp_command command)
{
    static const struct grammar grammar = {
        "no-sync frozen locked offline active no-active no-project no-dev dev all-extras "
        "all-groups exact inexact "
        "no-cache no-config no-progress quiet verbose module script no-python-downloads",
        "project directory python extra group cache-dir",
        "p python q quiet v verbose m module s script n no-cache"};
    struct fp_arena *arena = files->arena;
    struct options options = read_options(arena, &grammar, behind_run(&command));
    const char *directory = fp_env_get(&options.given, "directory");
    if (directory)
        command.directory = fp_path_from(arena, command.directory, directory);
    const char *prefix =
        options.rest.count ? uv_environment(files, &command, &options.given) : NULL;
    if (!prefix || !has(files, prefix, "bin/python"))
        return (struct fp_command){0};
    activate(arena, &command, "VIRTUAL_ENV", prefix);
    const char *first = options.rest.items[0];
    bool is_module = fp_env_get(&options.given, "module");
    bool is_script = fp_env_get(&options.given, "script") || fp_equal(strrchr(first, '.'), ".py");
    if (is_script && has_own_environment(files, &command, first))
        return (struct fp_command){0};
    command.words = fp_split(arena, is_module ? "python -m" : is_script ? "python" : NULL, " ");
    for (size_t i = 0; i < options.rest.count; i++)
        fp_strings_add(arena, &command.words, options.rest.items[i]);
    return command;
}

struct fp_command fp_environment_command(struct fp_files *files, const struct fp_command *command,
                                         const char *tool, struct fp_stack *stack)
{
    if (!fp_is_conda(tool))
        return uv_run(files, *command);
    /* A site's shell script of that name may only activate the environment. */
    const char *text = fp_file_text(files, tool, FP_SETTINGS_FILE_MAX);
    if (!fp_starts_with(text, "#!") || !strstr(text, "exec \"$@\""))
        fp_strings_add_once(files->arena, &stack->traits, "closes-descriptors");
    return conda_run(files, *command, tool);
}
