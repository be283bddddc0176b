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
    struct fp_mpi_offer *offer;
};

static const char *last_setting(struct fp_arena *arena, const struct fp_slurm_setup *setup,
                                const char *key, const char *fallback)
{
    struct fp_strings values = fp_slurm_setting(arena, setup, key);
    return values.count && *values.items[values.count - 1] ? values.items[values.count - 1]
                                                           : fallback;
}

static const char *library_dir_of_srun(struct survey *survey)
{
    struct fp_arena *arena = survey->files.arena;
    const char *path = fp_command_find(arena, &(struct fp_command){.env = *survey->env}, "srun");
    struct fp_file *srun = path ? fp_file_open(&survey->files, path) : NULL;
    if (!srun || !srun->image)
        return NULL;
    struct fp_loader loader = {.files = &survey->files, .env = survey->env};
    fp_loader_start(&loader, srun);
    const struct fp_object *library = fp_loader_find(&loader, "libslurm*");
    return library ? fp_folder_of(arena, library->file->path) : NULL;
}

/* The folder that configure wrote into the plugin is its only absolute path with "/lib" in it. */
static const char *built_in_folder(const struct fp_image *plugin)
{
    for (const char *at = NULL; (at = fp_image_find_text(plugin, "/lib", at));) {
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
    const char *name = fp_image_find_text(plugin->image, "libpmix.so", NULL);
    const char *lacks = loader.missing.count ? loader.missing.items[0] : NULL;
    if (!lacks && name && !fp_object_needs(object, "libpmix")) {
        const char *path = fp_path_from(survey->files.arena, built_in_folder(plugin->image), name);
        lacks = fp_loader_open(&loader, object, path) ? NULL : path;
    }
    if (lacks)
        survey->offer->pmix_lacks = lacks;
    return !lacks;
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
        survey->offer->known = true;
        if (fp_equal(type, "none"))
            continue;
        struct fp_file *plugin =
            fp_file_open(&survey->files, fp_path_from(arena, folder, names.items[i]));
        if (plugin->image && (!fp_starts_with(type, "pmix") || pmix_plugin_loads(survey, plugin)))
            fp_strings_add_once(arena, &survey->offer->types, type);
    }
}

static void survey_plugins(struct survey *survey, const char *plugin_dir, const char *library_dir)
{
    struct fp_arena *arena = survey->files.arena;
    struct fp_strings folders = fp_split(arena, plugin_dir, ":");
    for (size_t i = 0; i < folders.count; i++)
        survey_folder(survey, folders.items[i]);
    if (!folders.count && !library_dir)
        library_dir = library_dir_of_srun(survey);
    /* libslurmfull lies among the plugins, and libslurm one folder above them. */
    static const char *const below[] = {"", "/slurm", "/slurm-wlm"};
    for (size_t i = 0;
         !folders.count && library_dir && !survey->offer->known && i < FP_COUNT(below); i++)
        survey_folder(survey, fp_format(arena, "%s%s", library_dir, below[i]));
    struct fp_strings *types = &survey->offer->types;
    if (types->count)
        qsort((void *)types->items, types->count, sizeof *types->items, by_preference);
}

void fp_mpi_offer_read(struct fp_arena *arena, const struct fp_env *env,
                       const struct fp_strings *site_types, const char *library_dir,
                       struct fp_mpi_offer *offer)
{
    struct survey survey = {{.arena = arena}, env, offer};
    struct fp_slurm_setup setup;
    *offer = (struct fp_mpi_offer){0};
    fp_slurm_setup_read(arena, NULL, env, &setup, NULL);
    if (setup.conf.count)
        offer->default_type = last_setting(arena, &setup, "MpiDefault", "none");
    offer->known = offer->from_site = site_types->count > 0;
    for (size_t i = 0; i < site_types->count; i++)
        if (!fp_equal(site_types->items[i], "none"))
            fp_strings_add(arena, &offer->types, site_types->items[i]);
    if (!offer->from_site)
        survey_plugins(&survey, last_setting(arena, &setup, "PluginDir", NULL), library_dir);
}
