#include "gather/stack/python_paths.h"

#include "base/text.h"
#include "base/words.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SETTINGS_MAX 65536 /* bytes in pyvenv.cfg or a .pth file */
#define FOLDERS_MAX 256
#define PTH_FILES_MAX 64

/* A folder's entries, by what comes before their first dot. */
struct listing {
    struct fp_strings names;
    struct fp_table by_stem;
};

static const struct listing *listing_of(struct fp_python *python, const char *folder)
{
    struct fp_arena *arena = python->files->arena;
    void **slot = fp_table_slot(arena, &python->listings, folder);
    if (*slot)
        return *slot;
    struct listing *listing = *slot = fp_alloc(arena, 1, sizeof *listing);
    listing->names = fp_files_list(python->files, folder, "", "");
    for (size_t i = 0; i < listing->names.count; i++) {
        const char *name = listing->names.items[i], *ending = strrchr(name, '.');
        if (ending && !fp_word_in(ending, ".py .so"))
            continue;
        void **stem =
            fp_table_slot(arena, &listing->by_stem, fp_strndup(arena, name, strcspn(name, ".")));
        if (!*stem)
            *stem = fp_alloc(arena, 1, sizeof(struct fp_strings));
        fp_strings_add(arena, *stem, name);
    }
    return listing;
}

/* Python takes an extension before a source file. */
static bool find_file(struct fp_python *python, const char *folder, const char *name,
                      struct fp_module *module)
{
    const struct fp_strings *entries = fp_table_get(&listing_of(python, folder)->by_stem, name);
    const char *found = NULL;
    for (size_t i = 0; entries && i < entries->count; i++) {
        const char *ending = entries->items[i] + strlen(name);
        bool is_extension = fp_word_in(ending, ".so .abi3.so") ||
                            (*ending && fp_starts_with(ending + 1, python->tag));
        if (is_extension || (!found && fp_equal(ending, ".py"))) {
            found = entries->items[i];
            module->is_extension = is_extension;
        }
    }
    module->file = found ? fp_path_from(python->files->arena, folder, found) : NULL;
    return found != NULL;
}

/* A folder without __init__ is left in `module`, but counts only if nothing else is found. */
static bool find_in(struct fp_python *python, const char *folder, const char *name,
                    struct fp_module *module)
{
    const struct fp_strings *entries = fp_table_get(&listing_of(python, folder)->by_stem, name);
    struct fp_module found = {0};
    if (entries && fp_strings_has(entries, name)) {
        const char *package = fp_path_from(python->files->arena, folder, name);
        found.folder = listing_of(python, package)->names.count ? package : NULL;
    }
    if (found.folder && find_file(python, found.folder, "__init__", &found)) {
        *module = found;
        return true;
    }
    if (!module->folder)
        module->folder = found.folder;
    if (!find_file(python, folder, name, &found))
        return false;
    *module = (struct fp_module){found.file, NULL, found.is_extension};
    return true;
}

bool fp_python_find(struct fp_python *python, const char *folder, const char *name,
                    struct fp_module *module)
{
    const struct fp_strings folders = folder ? (struct fp_strings){&folder, 1} : python->path;
    *module = (struct fp_module){0};
    for (size_t i = 0; i < folders.count; i++)
        if (find_in(python, folders.items[i], name, module))
            return true;
    const char *editable = folder ? NULL : fp_table_get(&python->editable, name);
    return (editable && find_in(python, editable, name, module)) || module->folder;
}

bool fp_python_is_installed(const char *path)
{
    return strstr(path, "/site-packages/") || strstr(path, "/dist-packages/");
}

static void add_folder(struct fp_python *python, const char *folder)
{
    if (python->path.count < FOLDERS_MAX)
        fp_strings_add_once(python->files->arena, &python->path, folder);
}

static int alphabetical(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

/* The hook that setuptools writes for `pip install -e` has a line MAPPING = {'name': 'path'}. */
static void add_editable(struct fp_python *python, const char *hook)
{
    struct fp_arena *arena = python->files->arena;
    const char *text = fp_file_text(python->files, hook, SETTINGS_MAX);
    const char *line = text ? strstr(text, "\nMAPPING") : NULL;
    if (!line)
        return;
    struct fp_strings parts =
        fp_split(arena, fp_strndup(arena, line + 1, strcspn(line + 1, "\n")), "'");
    for (size_t i = 1; i + 2 < parts.count; i += 4)
        *fp_table_slot(arena, &python->editable, parts.items[i]) =
            (void *)fp_folder_of(arena, parts.items[i + 2]);
}

/* Of the code in .pth files, only that is known, and Debian's choice among its builds of PETSc. */
static void add_from_code(struct fp_python *python, const char *folder, const char *line)
{
    static const char *const builds[][2] = {{"PETSC_DIR", "/usr/lib/petsc"},
                                            {"SLEPC_DIR", "/usr/lib/slepc"}};
    struct fp_arena *arena = python->files->arena;
    const char *module = line + strlen("import ");
    if (fp_starts_with(module, "__editable___"))
        add_editable(python,
                     fp_format(arena, "%s/%.*s.py", folder, (int)strcspn(module, "; "), module));
    for (size_t i = 0; i < FP_COUNT(builds); i++) {
        const char *chosen = fp_env_get(python->env, builds[i][0]);
        if (strstr(line, builds[i][0]) && strstr(line, builds[i][1]))
            add_folder(python, fp_path_from(arena, fp_is_set(chosen) ? chosen : builds[i][1],
                                            "lib/python3/dist-packages"));
    }
}

/* A .pth file's lines name more folders, or are code. */
static void add_site(struct fp_python *python, const char *folder)
{
    struct fp_arena *arena = python->files->arena;
    const struct fp_strings *names = &listing_of(python, folder)->names;
    struct fp_strings files = {0};
    if (!names->count)
        return;
    add_folder(python, folder);
    for (size_t i = 0; i < names->count && files.count < PTH_FILES_MAX; i++)
        if (fp_equal(strrchr(names->items[i], '.'), ".pth"))
            fp_strings_add(arena, &files, fp_path_from(arena, folder, names->items[i]));
    if (files.count)
        qsort((void *)files.items, files.count, sizeof *files.items, alphabetical);
    for (size_t i = 0; i < files.count; i++) {
        struct fp_strings lines =
            fp_lines(arena, fp_file_text(python->files, files.items[i], SETTINGS_MAX));
        for (size_t n = 0; n < lines.count; n++)
            if (fp_starts_with(lines.items[n], "import ") ||
                fp_starts_with(lines.items[n], "import\t"))
                add_from_code(python, folder, lines.items[n]);
            else
                add_folder(python, fp_path_from(arena, folder, lines.items[n]));
    }
}

/* Debian and Red Hat each give the system's Python folders of their own. */
static void add_sites(struct fp_python *python, const char *prefix, const char *version)
{
    static const char *const of_system[][2] = {
        {"/usr/local/lib", "dist"}, {"/usr/local/lib64", "site"}, {"/usr/local/lib", "site"}};
    struct fp_arena *arena = python->files->arena;
    bool is_system = fp_equal(prefix, "/usr");
    for (size_t i = 0; is_system && i < FP_COUNT(of_system); i++)
        add_site(python, fp_format(arena, "%s/python%s/%s-packages", of_system[i][0], version,
                                   of_system[i][1]));
    if (is_system)
        add_site(python, "/usr/lib/python3/dist-packages");
    else
        fp_strings_add(arena, &python->prefixes, prefix);
    add_site(python, fp_format(arena, "%s/lib/python%s/site-packages", prefix, version));
    add_site(python, fp_format(arena, "%s/lib64/python%s/site-packages", prefix, version));
}

/* The value of `key = value` in pyvenv.cfg, or NULL. */
static const char *setting(struct fp_arena *arena, const char *text, const char *key)
{
    struct fp_strings lines = fp_lines(arena, text);
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *equals = strchr(line, '=');
        if (equals && fp_starts_with(line, key) && strchr(" =", line[strlen(key)]))
            return equals + 1 + strspn(equals + 1, " ");
    }
    return NULL;
}

/* Returns "3.12" for a text that starts with that, or NULL. */
static const char *short_version(struct fp_arena *arena, const char *text)
{
    size_t digits = fp_starts_with(text, "3.") ? strspn(text + 2, "0123456789") : 0;
    return digits ? fp_strndup(arena, text, 2 + digits) : NULL;
}

static const char *find_version(struct fp_python *python, const char *program, const char *prefix,
                                const char *settings)
{
    struct fp_arena *arena = python->files->arena;
    const char *name = fp_base_name(program),
               *version = short_version(arena, name + strcspn(name, "3"));
    if (!version)
        version = short_version(arena, setting(arena, settings, "version"));
    if (!version)
        version = short_version(arena, setting(arena, settings, "version_info"));
    if (version)
        return version;
    struct fp_strings folders =
        fp_files_list(python->files, fp_path_from(arena, prefix, "lib"), "python3.", "");
    return folders.count == 1 ? short_version(arena, folders.items[0] + strlen("python")) : NULL;
}

static const char *variable(const struct fp_command *command, const struct fp_python_flags *flags,
                            const char *name)
{
    const char *value = flags->ignores_env ? NULL : fp_env_get(&command->env, name);
    return fp_is_set(value) ? value : NULL;
}

static void add_user_site(struct fp_python *python, const struct fp_command *command,
                          const struct fp_python_flags *flags, const char *version)
{
    const char *base = fp_env_get(&command->env, "PYTHONUSERBASE"),
               *home = fp_env_get(&command->env, "HOME");
    if (flags->no_user_site || variable(command, flags, "PYTHONNOUSERSITE") ||
        (!fp_is_set(base) && !fp_is_set(home)))
        return;
    base = fp_is_set(base) ? base : fp_path_from(python->files->arena, home, ".local");
    fp_strings_add(python->files->arena, &python->prefixes, base);
    add_site(python,
             fp_format(python->files->arena, "%s/lib/python%s/site-packages", base, version));
}

bool fp_python_start(struct fp_python *python, const struct fp_command *command,
                     const char *interpreter, const struct fp_python_flags *flags,
                     const char *first)
{
    struct fp_files *files = python->files;
    struct fp_arena *arena = files->arena;
    const char *program = fp_file_real_path(files, fp_file_open(files, interpreter));
    const char *environment = fp_folder_of(arena, fp_folder_of(arena, interpreter));
    const char *settings =
        fp_file_text(files, fp_path_from(arena, environment, "pyvenv.cfg"), SETTINGS_MAX);
    const char *bin = setting(arena, settings, "home"),
               *home = variable(command, flags, "PYTHONHOME");
    /* An environment's Python is a link to the installation's, or else a copy. */
    if (!bin || !fp_starts_with(program, environment))
        bin = fp_folder_of(arena, program);
    const char *prefix = home ? home : fp_equal(bin, "/bin") ? "/usr" : fp_folder_of(arena, bin);
    const char *version = find_version(python, program, prefix, settings);
    if (!version)
        return false;
    python->env = &command->env;
    python->tag = fp_format(arena, "cpython-3%s", version + strlen("3."));
    if (first && !flags->safe_path && !variable(command, flags, "PYTHONSAFEPATH"))
        add_folder(python, first);
    const char *list = variable(command, flags, "PYTHONPATH");
    for (char *rest = fp_strdup(arena, list); rest;) {
        const char *folder = strsep(&rest, ":");
        add_folder(python,
                   *folder ? fp_path_from(arena, command->directory, folder) : command->directory);
    }
    if (flags->no_site)
        return true;
    if (settings)
        add_sites(python, environment, version);
    const char *shares = setting(arena, settings, "include-system-site-packages");
    if (!settings || !shares || strcasecmp(shares, "true") == 0) {
        add_user_site(python, command, flags, version);
        add_sites(python, prefix, version);
    }
    return true;
}
