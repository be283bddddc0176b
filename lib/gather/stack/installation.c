#include "gather/stack/installation.h"

#include "base/text.h"
#include "base/version.h"
#include "base/words.h"
#include "gather/stack/loader.h"
#include "gather/stack/system.h"
#include "gather/stack/versions.h"

#include <string.h>
#include <unistd.h>

/* Open MPI, or else MPICH for any Hydra. A script shows neither. */
static enum fp_mpi family_of(const struct fp_file *launcher)
{
    const char *name = fp_base_name(launcher->real_path);
    const struct fp_object object = {.image = launcher->image};
    if (strstr(name, "hydra") || fp_word_in(name, "mpiexec.gforker mpirun.mpich mpiexec.mpich"))
        return FP_MPI_MPICH;
    if (fp_word_in(name, "orterun orted prte prterun prted mpirun.openmpi mpiexec.openmpi"))
        return FP_MPI_OPEN_MPI;
    if (launcher->image &&
        (fp_object_needs(&object, "libopen-*") || fp_object_needs(&object, "libpmix")))
        return FP_MPI_OPEN_MPI;
    return FP_MPI_UNKNOWN;
}

static struct fp_file *find_under(struct fp_files *files, const char *prefix, enum fp_mpi family)
{
    struct fp_arena *arena = files->arena;
    const char *const folders[] = {"lib", "lib/release", "lib64", fp_system_lib(arena)};
    struct fp_strings names =
        fp_split(arena,
                 family == FP_MPI_OPEN_MPI ? "libmpi.so.40 libmpi.so.0"
                 : family == FP_MPI_MPICH  ? "libmpi.so.12 libmpich.so.12 libmpi.so.0"
                                           : "libmpi.so.12 libmpi.so.40",
                 " ");
    for (size_t i = 0; i < FP_COUNT(folders); i++) {
        const char *folder = fp_path_from(arena, prefix, folders[i]);
        for (size_t n = 0; n < names.count && fp_folder_exists(files, folder); n++) {
            struct fp_file *file = fp_file_open(files, fp_path_from(arena, folder, names.items[n]));
            if (file->image)
                return file;
        }
    }
    return NULL;
}

/* PRRTE may be installed apart from the Open MPI that uses it, whose module then sets the paths. */
static struct fp_file *find_by_environment(struct fp_files *files, const struct fp_command *command)
{
    const char *mpirun = fp_command_find(files->arena, command, "mpirun");
    struct fp_file *file = mpirun ? fp_file_open(files, mpirun) : NULL;
    if (file) {
        const char *bin = fp_folder_of(files->arena, fp_file_real_path(files, file));
        file = find_under(files, fp_folder_of(files->arena, bin), FP_MPI_OPEN_MPI);
    }
    return file && fp_version_matches(fp_mpi_version(files, file), ">=5") ? file : NULL;
}

struct fp_installation fp_installation_of(struct fp_files *files, const struct fp_command *command,
                                          const char *path)
{
    struct fp_arena *arena = files->arena;
    struct fp_file *launcher = fp_file_open(files, path);
    const char *bin = fp_folder_of(arena, fp_file_real_path(files, launcher));
    const char *prefix = fp_folder_of(arena, bin);
    struct fp_installation found = {.mpi = family_of(launcher)};
    if (found.mpi != FP_MPI_OPEN_MPI &&
        access(fp_path_from(arena, bin, "hydra_bstrap_proxy"), F_OK) == 0)
        found.mpi = FP_MPI_INTEL;
    /* /usr holds several MPIs, so there only the launcher itself can tell. */
    if (found.mpi == FP_MPI_UNKNOWN && fp_word_in(prefix, "/usr /"))
        return found;
    found.libmpi = find_under(files, prefix, found.mpi);
    if (!found.libmpi && fp_starts_with(fp_base_name(launcher->real_path), "prte"))
        found.libmpi = find_by_environment(files, command);
    if (found.libmpi)
        found.mpi = fp_identify_mpi(files, found.libmpi, &found.version);
    return found;
}
