#include "gather/stack/libraries.h"

#include "base/version.h"
#include "gather/stack/versions.h"

typedef const char *version_reader(struct fp_files *files, struct fp_file *file);

static void add_shadow(const struct fp_reading *reading, const char *name, struct fp_file *loaded,
                       struct fp_file *meant, version_reader *version_of)
{
    struct fp_files *files = reading->loader->files;
    struct fp_stack *stack = reading->stack;
    struct fp_shadow *shadow = FP_APPEND(reading->arena, stack->shadows, stack->shadow_count);
    shadow->name = name;
    shadow->loaded.path = fp_file_real_path(files, loaded);
    shadow->meant.path = fp_file_real_path(files, meant);
    if (!version_of)
        return;
    const char *has = shadow->loaded.version = version_of(files, loaded);
    const char *wants = shadow->meant.version = version_of(files, meant);
    if (!has || !wants) {
        has = fp_file_numbers(files, loaded);
        wants = fp_file_numbers(files, meant);
        /* A bare soname, such as libfabric.so.1, says nothing about age. */
        if (fp_version_matches(wants, has))
            return;
    }
    shadow->older = fp_version_compare(has, wants) < 0;
}

/* Where `user` expects the library `name`: on its run path, or else in the MPI's own folder. That
 * second guess is for `doctor`, since users also pick another libfabric on purpose. */
static struct fp_file *find_meant(const struct fp_reading *reading, const struct fp_object *user,
                                  const struct fp_object *loaded, const char *name)
{
    struct fp_file *meant = fp_loader_search(reading->loader, &user->run_path, name);
    if (meant || !reading->loader->complete || !reading->libmpi || loaded == reading->libmpi ||
        !loaded->by_environment)
        return meant;
    const char *folder = fp_folder_of(reading->arena, reading->stack->libmpi.path);
    return fp_loader_search(reading->loader, &(struct fp_strings){&folder, 1}, name);
}

static void check_library(const struct fp_reading *reading, const struct fp_object *loaded,
                          const char *label, const char *stem, version_reader *version_of)
{
    if (!loaded)
        return;
    const struct fp_object *user = reading->libmpi;
    if (!fp_object_needs(user, stem) || user == loaded)
        for (user = reading->loader->first; user && !fp_object_needs(user, stem);)
            user = user->next;
    if (!user)
        return;
    bool found_it_itself = loaded->requester == user && !loaded->by_environment;
    struct fp_file *meant =
        found_it_itself ? NULL : find_meant(reading, user, loaded, fp_object_needs(user, stem));
    if (meant && !fp_file_same(meant, loaded->file))
        add_shadow(reading, label, loaded->file, meant, version_of);
}

/* The first object to export a symbol serves every caller. */
static bool check_symbol(const struct fp_reading *reading, const char *stem, const char *symbol)
{
    const struct fp_object *meant = fp_loader_find(reading->loader, stem);
    for (const struct fp_object *object = reading->loader->first; meant && object != meant;
         object = object->next) {
        if (fp_object_exports(object, symbol) && !fp_is_library(object->name, "libpmi") &&
            !fp_is_library(object->name, "libpmi2")) {
            add_shadow(reading, "PMI_Init", object->file, meant->file, NULL);
            return true;
        }
    }
    return false;
}

void fp_read_shadows(const struct fp_reading *reading)
{
    const struct fp_loader *loader = reading->loader;
    const struct fp_object *libmpi = reading->libmpi;
    check_library(reading, fp_loader_find(loader, "libpmix"), "libpmix", "libpmix",
                  fp_libpmix_version);
    check_library(reading, fp_loader_find(loader, "libfabric"), "libfabric", "libfabric",
                  fp_libfabric_version);
    check_library(reading, libmpi, "libmpi",
                  libmpi && fp_is_library(libmpi->name, "libmpich") ? "libmpich" : "libmpi",
                  fp_mpi_version);
    if (!check_symbol(reading, "libpmi", "PMI_Init"))
        check_symbol(reading, "libpmi2", "PMI2_Init");
}
