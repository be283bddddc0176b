#include "gather/stack/libraries.h"

#include "base/text.h"
#include "base/version.h"
#include "gather/stack/library_files.h"
#include "gather/stack/versions.h"

#include <string.h>

static const struct {
    const char *trait, *stem;
} library_traits[] = {
    {"nccl", "libnccl"},      {"nccl", "librccl"},
    {"gasnet", "libgasnet*"}, {"gtl", "libmpi_gtl*"},
    {"openmp", "libgomp"},    {"openmp", "libomp"},
    {"openmp", "libiomp5"},   {"openmp", "libnvomp"},
    {"openmp", "libcraymp"},  {"cuda", "libcuda"},
    {"cuda", "libcudart"},    {"cuda", "libcublas*"},
    {"hip", "libamdhip64"},   {"level-zero", "libze_loader"},
};

/* A provider that is built in shows by the library that it needs. Those that need libuuid show
 * only by their texts. */
static const struct {
    const char *trait, *stem, *text;
    const char *plugin; /* how the file begins if it is built apart */
} providers[] = {
    {"fi-cxi", "libcxi", NULL, "libcxi"},       {"fi-efa", "libefa", NULL, "libefa"},
    {"fi-psm2", "libpsm2", NULL, "libpsmx2"},   {"fi-verbs", "librdmacm", NULL, "libverbs"},
    {"fi-psm3", "libuuid", "PSM3_", "libpsm3"}, {"fi-opx", "libuuid", "FI_OPX_", "libopx"},
    {"fi-lnx", NULL, NULL, "liblnx"},
};

bool fp_note_trait(const struct fp_reading *reading, const char *trait, bool holds)
{
    if (holds)
        fp_strings_add_once(reading->arena, &reading->stack->traits, trait);
    return holds;
}

static const char *real_path(const struct fp_reading *reading, const struct fp_object *object)
{
    return fp_file_real_path(reading->loader->files, object->file);
}

static void note_provider_plugins(const struct fp_reading *reading, const char *folder)
{
    folder = fp_path_from(reading->arena, reading->loader->directory, folder);
    struct fp_strings names = fp_files_list(reading->loader->files, folder, "lib", "-fi.so");
    for (size_t i = 0; i < FP_COUNT(providers); i++)
        for (size_t n = 0; n < names.count; n++)
            fp_note_trait(reading, providers[i].trait,
                          fp_starts_with(names.items[n], providers[i].plugin));
}

static void read_libfabric(const struct fp_reading *reading, const struct fp_object *libfabric)
{
    struct fp_arena *arena = reading->arena;
    struct fp_library *library = &reading->stack->libfabric;
    library->path = real_path(reading, libfabric);
    library->version = fp_libfabric_version(reading->loader->files, libfabric->file);
    for (size_t i = 0; i < FP_COUNT(providers); i++)
        fp_note_trait(
            reading, providers[i].trait,
            providers[i].stem && fp_object_needs(libfabric, providers[i].stem) &&
                (!providers[i].text || fp_elf_find_text(libfabric->elf, providers[i].text, NULL)));
    /* lnx needs no library, so every build has it but Intel's, which has no provider within. */
    bool is_intels = reading->stack->mpi == FP_MPI_INTEL &&
                     fp_equal(fp_file_numbers(reading->loader->files, libfabric->file), "1");
    fp_note_trait(reading, "fi-lnx", !is_intels && fp_version_matches(library->version, ">=2"));

    const char *list = fp_env_get(reading->loader->env, "FI_PROVIDER_PATH");
    struct fp_strings folders = fp_split(arena, list, ":@");
    if (!folders.count)
        fp_strings_add(arena, &folders,
                       fp_path_from(arena, fp_folder_of(arena, library->path),
                                    is_intels ? "prov" : "libfabric"));
    for (size_t i = 0; i < folders.count; i++)
        note_provider_plugins(reading, folders.items[i]);
}

static bool has_munge_component(const struct fp_reading *reading, const struct fp_object *libpmix)
{
    if (fp_object_needs(libpmix, "libmunge"))
        return true;
    const char *folder = fp_folder_of(reading->arena, real_path(reading, libpmix));
    return fp_path_mode(reading->loader->files,
                        fp_format(reading->arena, "%s/pmix/pmix_mca_psec_munge.so", folder)) ||
           fp_path_mode(reading->loader->files,
                        fp_format(reading->arena, "%s/pmix/mca_psec_munge.so", folder));
}

static void read_communication_libraries(const struct fp_reading *reading)
{
    struct fp_files *files = reading->loader->files;
    const struct fp_object *object;
    if ((object = fp_loader_find(reading->loader, "libfabric")))
        read_libfabric(reading, object);
    if ((object = fp_loader_find(reading->loader, "libpmix"))) {
        reading->stack->libpmix = (struct fp_library){real_path(reading, object),
                                                      fp_libpmix_version(files, object->file)};
        fp_note_trait(reading, "pmix-munge", has_munge_component(reading, object));
    }
    if ((object = fp_loader_find(reading->loader, "libucp")))
        reading->stack->libucx =
            (struct fp_library){real_path(reading, object), fp_libucx_version(files, object->file)};
}

void fp_note_pmi_maker(const struct fp_reading *reading)
{
    const struct fp_object *pmi1 = fp_loader_find(reading->loader, "libpmi");
    const struct fp_object *pmi2 = fp_loader_find(reading->loader, "libpmi2");
    const struct fp_object *pmi = pmi1 ? pmi1 : pmi2;
    if (!pmi)
        return;
    bool is_crays = fp_object_needs(pmi, "libpals") || strstr(real_path(reading, pmi), "/cray/");
    fp_note_trait(reading, "cray-pmi", is_crays);
    /* PMIx 3 has stand-ins of the same names, which talk to a PMIx server. */
    bool is_stand_in = fp_object_needs(pmi, "libpmix") || fp_object_exports(pmi, "PMIx_Init");
    fp_note_trait(reading, "pmix", fp_note_trait(reading, "pmi-over-pmix", is_stand_in));
    fp_note_trait(reading, "slurm-pmi",
                  pmi1 ? fp_object_needs(pmi1, "libslurm*") != NULL : !is_crays && !is_stand_in);
}

struct fp_object *fp_find_mpi(const struct fp_loader *loader)
{
    for (struct fp_object *object = loader->first; object; object = object->next)
        if (fp_is_mpi_library(object->elf->soname ? object->elf->soname : object->name))
            return object;
    return NULL;
}

/* Only lnx minds, so other stacks are spared the search. */
static bool may_call(const struct fp_reading *reading, const char *names)
{
    if (reading->stack->mpi != FP_MPI_OPEN_MPI ||
        !fp_strings_has(&reading->stack->traits, "fi-lnx"))
        return false;
    struct fp_strings functions = fp_split(reading->arena, names, " ");
    for (const struct fp_object *object = reading->loader->first; object; object = object->next) {
        if (!fp_object_needs(object, "libmpi*") || fp_starts_with(object->elf->soname, "libmpi_"))
            continue;
        for (size_t i = 0; i < functions.count; i++)
            if (fp_elf_has_name(object->elf, functions.items[i]))
                return true;
    }
    return false;
}

void fp_read_libraries(struct fp_loader *loader, struct fp_stack *stack)
{
    const struct fp_reading reading = {loader->files->arena, loader, fp_find_mpi(loader), stack};
    if (reading.libmpi) {
        stack->libmpi.path = real_path(&reading, reading.libmpi);
        stack->mpi = fp_identify_mpi(loader->files, reading.libmpi->file, &stack->libmpi.version);
    }
    if (stack->mpi == FP_MPI_OPEN_MPI)
        fp_read_open_mpi(&reading);
    else if (reading.libmpi)
        fp_read_mpich(&reading);
    fp_note_pmi_maker(&reading);
    read_communication_libraries(&reading);
    for (size_t i = 0; i < FP_COUNT(library_traits); i++)
        fp_note_trait(&reading, library_traits[i].trait,
                      fp_loader_has(loader, library_traits[i].stem));
    /* GASNet is mostly linked statically. */
    fp_note_trait(&reading, "gasnet", fp_object_exports(loader->first, "gasneti_mynode"));
    fp_note_trait(&reading, "mpi-cancel",
                  may_call(&reading, "MPI_Cancel mpi_cancel_ mpi_cancel_f08_"));
    fp_note_trait(&reading, "mpi-spawn",
                  may_call(&reading, "MPI_Comm_spawn MPI_Comm_spawn_multiple mpi_comm_spawn_ "
                                     "mpi_comm_spawn_multiple_ mpi_comm_spawn_f08_"));
    /* UCX and libfabric open it only as they need it, so an image may well lack it. */
    if (loader->files->image && reading.libmpi)
        fp_note_trait(&reading, "no-verbs",
                      !fp_loader_can_open(loader, reading.libmpi, "libibverbs.so.1"));
    if (!loader->files->for_type)
        fp_read_own_files(loader, stack);
    fp_read_shadows(&reading);
    stack->missing = loader->missing;
}
