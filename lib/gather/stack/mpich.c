#include "gather/stack/libraries.h"

#include "base/text.h"
#include "gather/stack/system.h"

#include <string.h>
#include <strings.h>

/* Only Slurm's has PMIX_Ring; PMIx 3 installs a stand-in of the same name. */
static const char *find_slurm_pmi2(struct fp_loader *loader)
{
    struct fp_arena *arena = loader->files->arena;
    const char *lib = fp_system_lib(arena);
    const char *usual = *FP_SLURM_PREFIX ? FP_SLURM_PREFIX "/lib:" FP_SLURM_PREFIX "/lib64"
                                         : fp_format(arena, "/usr/%s:/usr/%s/slurmpmi", lib, lib);
    struct fp_strings folders = fp_split(arena, usual, ":");
    for (size_t i = 0; i < loader->library_path.count; i++)
        fp_strings_add(arena, &folders, loader->library_path.items[i]);
    for (size_t i = 0; i < folders.count; i++) {
        const struct fp_file *file =
            fp_file_open(loader->files, fp_path_from(arena, folders.items[i], "libpmi2.so.0"));
        if (file->image && fp_image_symbol(file->image, "PMIX_Ring", NULL))
            return file->path;
    }
    return NULL;
}

/* Intel MPI has a PMI-1 client within. Later releases open libpmix if they find a PMIx server. */
static void read_intel_pmi(const struct fp_reading *reading)
{
    struct fp_loader *loader = reading->loader;
    const struct fp_image *image = reading->libmpi->image;
    const char *named = fp_env_get(loader->env, "I_MPI_PMI_LIBRARY");
    const char *protocol = fp_env_get(loader->env, "I_MPI_PMI");
    if (fp_is_set(named)) {
        fp_loader_open(loader, reading->libmpi, named);
        bool pmix = fp_note_trait(reading, "pmix", fp_is_library(named, "libpmix"));
        bool pmi2 = fp_note_trait(reading, "pmi2", fp_is_library(named, "libpmi2"));
        fp_note_trait(reading, "pmi1", !pmix && !pmi2);
        return;
    }
    bool wants_pmix = fp_note_trait(reading, "pmix", protocol && strcasecmp(protocol, "pmix") == 0);
    fp_note_trait(reading, "pmi1", !wants_pmix);
    if (!fp_image_find_text(image, "libpmix.so", fp_image_array_text(image, "MPII_Version_string")))
        return;
    if (fp_note_trait(reading, "pmix", fp_loader_can_open(loader, reading->libmpi, "libpmix.so")) &&
        fp_starts_with(fp_env_get(loader->env, "SLURM_MPI_TYPE"), "pmix"))
        fp_loader_open(loader, reading->libmpi, "libpmix.so");
}

static void read_intel_mpi(const struct fp_reading *reading)
{
    struct fp_loader *loader = reading->loader;
    const char *libfabric = fp_env_get(loader->env, "I_MPI_OFI_LIBRARY");
    fp_loader_open(loader, reading->libmpi, fp_is_set(libfabric) ? libfabric : "libfabric.so.1");
    fp_note_trait(reading, "ofi", true);
    reading->stack->slurm_pmi2 = find_slurm_pmi2(loader);
    read_intel_pmi(reading);
}

static void read_transports(const struct fp_reading *reading)
{
    const struct fp_object *libmpi = reading->libmpi;
    bool ofi = fp_object_needs(libmpi, "libfabric"), ucx = fp_object_needs(libmpi, "libucp");
    bool psm2 = fp_note_trait(reading, "psm2", fp_object_needs(libmpi, "libpsm2"));
    if (!ofi && !ucx && !psm2) {
        /* The transport is compiled in, or left for the program to link. */
        const char *device = fp_image_array_text(libmpi->image, "MPII_Version_device");
        if (!device)
            device = fp_image_find_text(libmpi->image, "ch4:ofi", NULL);
        if (!device)
            device = fp_image_find_text(libmpi->image, "ch4:ucx", NULL);
        ofi = device ? strstr(device, "ofi") != NULL : fp_loader_has(reading->loader, "libfabric");
        ucx = device ? strstr(device, "ucx") != NULL : fp_loader_has(reading->loader, "libucp");
    }
    fp_note_trait(reading, "ofi", ofi);
    fp_note_trait(reading, "ucx", ucx);
}

static void read_pmi(const struct fp_reading *reading)
{
    const struct fp_object *libmpi = reading->libmpi;
    bool pmix = fp_note_trait(reading, "pmix", fp_object_needs(libmpi, "libpmix"));
    bool pmi2 = fp_note_trait(reading, "pmi2", fp_object_needs(libmpi, "libpmi2"));
    bool has_own_client = !pmix && !pmi2 && reading->stack->mpi != FP_MPI_OTHER;
    fp_note_trait(reading, "pmi1", has_own_client || fp_object_needs(libmpi, "libpmi"));
    fp_note_trait(reading, "cray-pmi", reading->stack->mpi == FP_MPI_CRAY);
}

void fp_read_mpich(const struct fp_reading *reading)
{
    if (reading->stack->mpi == FP_MPI_INTEL) {
        read_intel_mpi(reading);
    } else {
        read_transports(reading);
        read_pmi(reading);
    }
}
