/* The packages that choose their extension as they are imported. */
#include "gather/stack/python_imports.h"

#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

#define ARCHITECTURES_MAX 16

static struct fp_object *open_mpi_library(struct fp_loader *loader, const char *path)
{
    struct fp_object *object = fp_loader_open(loader, loader->first, path);
    return fp_object_exports(object, "MPI_Get_version") ? object : NULL;
}

/* As mpi4py/_mpiabi.py does in 4.1: one that is loaded already, or else the first that opens in the
 * places named, where "" leaves the search to the loader. */
static struct fp_object *choose_mpi(const struct fp_python *python, struct fp_loader *loader)
{
    static const char *const names[] = {"libmpi.so", "libmpi.so.12", "libmpi.so.40"};
    struct fp_arena *arena = python->files->arena;
    for (struct fp_object *object = loader->first; object; object = object->next)
        if (fp_object_exports(object, "MPI_Get_version"))
            return object;
    const char *named = fp_env_get(loader->env, "MPI4PY_LIBMPI");
    struct fp_strings places = fp_split(arena, named, ":");
    for (size_t i = 0; !named && i <= python->prefixes.count; i++)
        fp_strings_add(arena, &places,
                       i < python->prefixes.count
                           ? fp_path_from(arena, python->prefixes.items[i], "lib")
                           : "");
    struct fp_object *found = NULL;
    for (size_t i = 0; !found && i < places.count; i++) {
        const char *place = places.items[i];
        if (*place &&
            !S_ISDIR(fp_path_mode(python->files, fp_path_from(arena, loader->directory, place))))
            found = named ? open_mpi_library(loader, place) : NULL;
        else
            for (size_t n = 0; !found && n < FP_COUNT(names); n++)
                found = open_mpi_library(loader, fp_path_from(arena, place, names[n]));
    }
    return found;
}

/* A wheel has the module once for each binary interface, as MPI.mpich.TAG.so and so on. */
static const char *interface_of(const struct fp_python *python, struct fp_loader *loader)
{
    const char *named = fp_env_get(loader->env, "MPI4PY_MPIABI");
    if (fp_is_set(named))
        return strcasestr(named, "open")  ? "openmpi"
               : strcasestr(named, "abi") ? "mpiabi"
                                          : "mpich";
    const struct fp_object *library = choose_mpi(python, loader);
    return !library ? NULL : fp_object_exports(library, "ompi_mpi_comm_self") ? "openmpi" : "mpich";
}

void fp_load_mpi4py(struct fp_python *python, struct fp_loader *loader, const char *folder)
{
    struct fp_arena *arena = python->files->arena;
    struct fp_module module;
    if (fp_python_find(python, folder, "MPI", &module) && module.is_extension) {
        fp_loader_open(loader, loader->first, module.file);
        return;
    }
    const char *interface = interface_of(python, loader);
    if (!interface)
        return;
    struct fp_strings builds =
        fp_files_list(python->files, folder, fp_format(arena, "MPI.%s.", interface), ".so");
    if (builds.count)
        fp_loader_open(loader, loader->first, fp_path_from(arena, folder, builds.items[0]));
}

static bool open_in(struct fp_python *python, struct fp_loader *loader, const char *folder,
                    const char *name)
{
    struct fp_module module;
    return fp_python_find(python, folder, name, &module) && module.is_extension &&
           fp_loader_open(loader, loader->first, module.file);
}

/* The module is in lib/, or in a folder there for each PETSC_ARCH. */
void fp_load_petsc4py(struct fp_python *python, struct fp_loader *loader, const char *folder,
                      const char *name)
{
    struct fp_arena *arena = python->files->arena;
    const char *lib = fp_path_from(arena, folder, "lib"),
               *chosen = fp_env_get(loader->env, "PETSC_ARCH");
    if ((fp_is_set(chosen) && open_in(python, loader, fp_path_from(arena, lib, chosen), name)) ||
        open_in(python, loader, lib, name))
        return;
    struct fp_strings entries = fp_files_list(python->files, lib, "", "");
    for (size_t i = 0; i < entries.count && i < ARCHITECTURES_MAX; i++)
        if (entries.items[i][0] != '.' &&
            open_in(python, loader, fp_path_from(arena, lib, entries.items[i]), name))
            return;
}
