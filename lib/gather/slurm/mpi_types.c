#include "gather/slurm/mpi_types.h"

#include "base/text.h"
#include "gather/slurm/slurm_conf.h"
#include "gather/stack/command.h"
#include "gather/stack/loader.h"

#include <stdlib.h>
#include <string.h>

struct survey {
    struct fp_files files;
    const struct fp_env *env;
    struct fp_mpi_types *available;
    bool needs_pmix;
};

static const char *last_setting(struct fp_arena *arena, const struct fp_slurm_setup *setup,
                                const char *key)
{
    struct fp_strings values = fp_slurm_setting(arena, setup, key);
    return values.count ? values.items[values.count - 1] : NULL;
}

static const char *library_dir_of_srun(struct survey *survey)
{
    struct fp_arena *arena = survey->files.arena;
    const char *path = fp_command_find(arena, &(struct fp_command){.env = *survey->env}, "srun");
    struct fp_file *srun = path ? fp_file_open(&survey->files, path) : NULL;
    if (!srun || !srun->elf)
        return NULL;
    struct fp_loader loader = {.files = &survey->files, .env = survey->env};
    fp_loader_start(&loader, srun);
    const struct fp_object *library = fp_loader_find(&loader, "libslurm*");
    return library ? fp_folder_of(arena, library->file->path) : NULL;
}

/* The folder that configure wrote into the plugin is its only absolute path with "/lib" in it. */
static const char *built_in_folder(const struct fp_elf *plugin)
{
    for (const char *at = NULL; (at = fp_elf_find_text(plugin, "/lib", at));) {
        const char *start = at, *suffix = strrchr(fp_base_name(at), '.');
        while (start > plugin->bytes && start[-1] > ' ')
            start--;
        if (*start == '/' && !strpbrk(start, " %") && !fp_equal(suffix, ".c") &&
            !fp_equal(suffix, ".h"))
            return start;
    }
    return NULL;
}

/* `srun --mpi=list` shows a pmix plugin even if the library that it opens is absent. */
static bool pmix_plugin_loads(struct survey *survey, struct fp_file *plugin)
{
    struct fp_loader loader = {.files = &survey->files, .env = survey->env, .complete = true};
    struct fp_object *object = fp_loader_start(&loader, plugin);
    const char *name = fp_elf_find_text(plugin->elf, "libpmix.so", NULL);
    const char *lacks = loader.missing.count ? loader.missing.items[0] : NULL;
    if (!lacks && name && !fp_object_needs(object, "libpmix")) {
        const char *path = fp_path_from(survey->files.arena, built_in_folder(plugin->elf), name);
        lacks = fp_loader_open(&loader, object, path) ? NULL : path;
    }
    if (lacks)
        survey->available->pmix_lacks = lacks;
    return !lacks;
}

static bool is_usable(struct survey *survey, const char *type, const char *path)
{
    bool is_pmix = fp_starts_with(type, "pmix");
    if (is_pmix && !survey->needs_pmix)
        return true;
    struct fp_file *plugin = fp_file_open(&survey->files, path);
    return plugin->elf && (!is_pmix || pmix_plugin_loads(survey, plugin));
}

/* Alphabetical, but with the newest PMIx first among the numbered ones. */
static int by_preference(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    return strstr(a, "_v") && strstr(b, "_v") ? strverscmp(b, a) : strcmp(a, b);
}

static void survey_folder(struct survey *survey, const char *folder)
{
    struct fp_arena *arena = survey->files.arena;
    struct fp_strings names = fp_folder_list(arena, folder, "mpi_", ".so");
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i] + strlen("mpi_");
        const char *type = fp_strndup(arena, name, strlen(name) - strlen(".so"));
        survey->available->known = true;
        if (!fp_equal(type, "none") &&
            is_usable(survey, type, fp_path_from(arena, folder, names.items[i])))
            fp_strings_add_once(arena, &survey->available->types, type);
    }
}

static void survey_plugins(struct survey *survey, const char *plugin_dir)
{
    struct fp_arena *arena = survey->files.arena;
    struct fp_strings folders = fp_split(arena, plugin_dir, ":");
    for (size_t i = 0; i < folders.count; i++)
        survey_folder(survey, folders.items[i]);
    const char *library_dir = folders.count ? NULL : library_dir_of_srun(survey);
    /* libslurmfull lies among the plugins, and libslurm one folder above them. */
    static const char *const below[] = {"", "/slurm", "/slurm-wlm"};
    for (size_t i = 0; library_dir && !survey->available->known && i < FP_COUNT(below); i++)
        survey_folder(survey, fp_format(arena, "%s%s", library_dir, below[i]));
    struct fp_strings *types = &survey->available->types;
    if (types->count)
        qsort((void *)types->items, types->count, sizeof *types->items, by_preference);
}

static struct fp_loaded_conf conf_from_file(struct fp_arena *arena, const struct fp_env *env)
{
    struct fp_slurm_setup setup;
    fp_slurm_conf_read(arena, NULL, env, &setup, NULL);
    return (struct fp_loaded_conf){.known = setup.conf.count > 0,
                                   .mpi_default = last_setting(arena, &setup, "MpiDefault"),
                                   .plugin_dir = last_setting(arena, &setup, "PluginDir")};
}

void fp_mpi_types_read(struct fp_arena *arena, const struct fp_job *job,
                       const struct fp_strings *site_types, bool needs_pmix,
                       struct fp_mpi_types *available)
{
    struct survey survey = {{.arena = arena}, &job->env, available, needs_pmix};
    struct fp_loaded_conf conf =
        job->slurm_conf.known ? job->slurm_conf : conf_from_file(arena, &job->env);
    *available = (struct fp_mpi_types){0};
    if (conf.known)
        available->default_type = fp_is_set(conf.mpi_default) ? conf.mpi_default : "none";
    available->known = available->from_site = site_types->count > 0;
    for (size_t i = 0; i < site_types->count; i++)
        if (!fp_equal(site_types->items[i], "none"))
            fp_strings_add(arena, &available->types, site_types->items[i]);
    if (!available->from_site)
        survey_plugins(&survey, conf.plugin_dir);
}
