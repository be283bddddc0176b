#include "gather/stack/versions.h"

#include "base/text.h"
#include "gather/stack/loader.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* libNAME.so.MAJOR.MINOR.PATCH; absent parts are -1. */
struct numbers {
    int major, minor, patch;
};

/* A range of MINOR, and the series of releases that it stands for. */
struct series {
    int first, last;
    const char *release;
    bool has_patch; /* PATCH is the release's own */
};

static const struct series open_mpi_series[] = {
    {0, 0, "3.0", false},  {10, 10, "3.1", false}, {20, 20, "4.0", true},
    {30, 30, "4.1", true}, {40, 40, "5.0", true},  {0},
};

static const struct series mpich_series[] = {
    {0, 1, "3", false},
    {2, 2, "4.0", true},
    {3, 3, "4.1", false},
    {4, 4, "4.2", true},
    {5, 5, "4.3", true},
    {6, 6, "5.0", true},
    {0},
};

static const struct series pmix_series[] = {
    {2, 2, "3", false},
    {5, 5, "4.1", false},
    {6, 9, "4.2", false},
    {13, 13, "5.0", true},
    {18, 18, "6.0", false},
    {23, 23, "6.1", false},
    {0},
};

static const char *const cray_names[] = {
    "libmpi_cray*", "libmpi_gnu*",    "libmpi_intel*", "libmpi_nvidia*",  "libmpi_aocc*",
    "libmpi_amd*",  "libmpich_cray*", "libmpich_gnu*", "libmpich_intel*",
};

static bool has_cray_name(const char *name)
{
    for (size_t i = 0; i < FP_COUNT(cray_names); i++)
        if (fp_is_library(name, cray_names[i]))
            return true;
    return false;
}

bool fp_is_mpi_library(const char *name)
{
    static const char *const stems[] = {"libmpi",    "libmpich",   "libmpi_abi",
                                        "libmpi_mt", "libmpi_ibm", "libmvapich"};
    if (!fp_starts_with(fp_base_name(name), "libm"))
        return false;
    for (size_t i = 0; i < FP_COUNT(stems); i++)
        if (fp_is_library(name, stems[i]))
            return true;
    return has_cray_name(name);
}

const char *fp_file_numbers(struct fp_files *files, struct fp_file *file)
{
    const char *suffix = strstr(fp_base_name(fp_file_real_path(files, file)), ".so.");
    if (!suffix && file->image->soname)
        suffix = strstr(file->image->soname, ".so.");
    return suffix ? suffix + strlen(".so.") : "";
}

static struct numbers numbers_of(struct fp_files *files, struct fp_file *file)
{
    struct fp_strings parts = fp_split(files->arena, fp_file_numbers(files, file), ".");
    long long values[] = {-1, -1, -1};
    for (size_t i = 0; i < parts.count && i < FP_COUNT(values); i++)
        fp_parse_number(parts.items[i], 0, 9999, &values[i]);
    return (struct numbers){(int)values[0], (int)values[1], (int)values[2]};
}

static const char *release_of(struct fp_arena *arena, const struct series *series,
                              struct numbers numbers)
{
    for (; series->release; series++)
        if (numbers.minor >= series->first && numbers.minor <= series->last)
            return series->has_patch && numbers.patch >= 0
                       ? fp_format(arena, "%s.%d", series->release, numbers.patch)
                       : series->release;
    return NULL;
}

/* The version with which `text`, which may be NULL, begins. */
static const char *version_at(struct fp_arena *arena, const char *text)
{
    if (!text || !isdigit((unsigned char)*text))
        return NULL;
    size_t length = strspn(text, DIGITS ".abcdefghijklmnopqrstuvwxyz");
    return length < 32 ? fp_strndup(arena, text, length) : NULL;
}

static const char *version_in(struct fp_arena *arena, const char *text)
{
    return text ? version_at(arena, text + strcspn(text, DIGITS)) : NULL;
}

/* The version in a path such as /opt/cray/pe/mpich/8.1.28/ofi. */
static const char *version_behind(struct fp_arena *arena, const char *path, const char *folder)
{
    const char *at = strstr(path, folder);
    return at ? version_at(arena, at + strlen(folder)) : NULL;
}

static bool needs(const struct fp_image *image, const char *stem)
{
    return fp_object_needs(&(struct fp_object){.image = image}, stem);
}

/* The text is "... Library 2019 Update 7 for Linux", or else a format with its value behind it. */
static const char *intel_version(struct fp_arena *arena, const struct fp_image *image,
                                 const char *after)
{
    static const char title[] = "Intel(R) MPI Library ";
    for (const char *text = after; (text = fp_image_find_text(image, title, text));) {
        const char *rest = text + strlen(title);
        if (fp_starts_with(rest, "%s for"))
            return version_at(arena, fp_image_find_text(image, "20", text));
        const char *version = version_at(arena, rest);
        if (version && fp_starts_with(rest + strlen(version), " Update "))
            return fp_format(arena, "%s.%ld", version, strtol(strchr(rest, 'e') + 1, NULL, 10));
        if (version)
            return version;
    }
    return NULL;
}

/* MPICH, or one of the products made from it. Text is searched only if nothing else tells. */
static enum fp_mpi identify_mpich(struct fp_files *files, struct fp_file *file,
                                  const char **version)
{
    struct fp_arena *arena = files->arena;
    const struct fp_image *image = file->image;
    const char *path = fp_file_real_path(files, file);
    const char *own_version = fp_image_array_text(image, "MPII_Version_string");
    struct numbers numbers = numbers_of(files, file);
    bool mpich_numbers = numbers.major == 12 && numbers.minor >= 2;
    if (fp_image_symbol(image, "I_MPI_Check_image_status", NULL) ||
        (numbers.minor <= 0 && fp_image_find_text(image, "Intel(R) MPI Library", own_version))) {
        *version = intel_version(arena, image, own_version);
        if (!*version)
            *version = version_behind(arena, path, "/mpi/");
        return FP_MPI_INTEL;
    }
    *version = version_at(arena, own_version);
    if (strstr(path, "/mvapich") || strstr(path, "/MVAPICH") ||
        (!mpich_numbers && fp_image_find_text(image, "MVAPICH", NULL)))
        return FP_MPI_MVAPICH;
    if (numbers.major == 12 && !*version)
        *version = release_of(arena, mpich_series, numbers);
    bool is_mpich = *version || numbers.major == 12 || fp_is_library(path, "libmpich") ||
                    fp_image_symbol(image, "MPIR_Err_create_code", NULL) ||
                    fp_image_find_text(image, "MPICH Version:", NULL);
    return is_mpich ? FP_MPI_MPICH : FP_MPI_OTHER;
}

/* The numbers of the standard interface's library tell nothing, but its twin's do. */
static const char *version_of_twin(struct fp_files *files, struct fp_file *file)
{
    const char *folder = fp_folder_of(files->arena, fp_file_real_path(files, file));
    struct fp_file *twin = fp_file_open(files, fp_path_from(files->arena, folder, "libmpi.so.12"));
    return twin->image ? release_of(files->arena, mpich_series, numbers_of(files, twin)) : NULL;
}

enum fp_mpi fp_identify_mpi(struct fp_files *files, struct fp_file *file, const char **version)
{
    const struct fp_image *image = file->image;
    const char *path = fp_file_real_path(files, file);
    struct numbers numbers = numbers_of(files, file);
    *version = version_at(files->arena, fp_image_array_text(image, "ompi_version_string"));
    if (*version || numbers.major == 40 || needs(image, "libopen-pal") ||
        fp_image_symbol(image, "ompi_mpi_comm_world", NULL)) {
        if (!*version && numbers.major == 40)
            *version = release_of(files->arena, open_mpi_series, numbers);
        return FP_MPI_OPEN_MPI;
    }
    if (has_cray_name(path) || strstr(path, "/cray/pe/mpich/")) {
        *version = version_behind(files->arena, path, "/mpich/");
        return FP_MPI_CRAY;
    }
    enum fp_mpi mpi = identify_mpich(files, file, version);
    if (mpi == FP_MPI_MPICH && !*version && fp_is_library(path, "libmpi_abi"))
        *version = version_of_twin(files, file);
    return mpi;
}

const char *fp_mpi_version(struct fp_files *files, struct fp_file *file)
{
    const char *version;
    fp_identify_mpi(files, file, &version);
    return version;
}

/* fi_version() gives two parts of the version, and the text that fi_tostr() prints has the rest. */
static const char *libfabric_own_version(struct fp_arena *arena, const struct fp_image *image)
{
    uint32_t number = fp_image_returned_number(image, "fi_version");
    if (!number)
        return NULL;
    const char *series = fp_format(arena, "%u.%u", number >> 16, number & 0xffff);
    const char *start = fp_format(arena, "%s.", series);
    for (const char *text = NULL; (text = fp_image_find_text(image, start, text));)
        if (text > image->bytes && !text[-1] && version_at(arena, text))
            return version_at(arena, text);
    return series;
}

const char *fp_libfabric_version(struct fp_files *files, struct fp_file *file)
{
    enum { FIRST_KNOWN = 14, FIRST_OF_2 = 26, LAST_KNOWN = 32 };
    struct numbers numbers = numbers_of(files, file);
    const char *version = numbers.minor < FIRST_KNOWN || numbers.minor > LAST_KNOWN
                              ? libfabric_own_version(files->arena, file->image)
                              : NULL;
    if (version || numbers.minor < FIRST_KNOWN)
        return version;
    bool is_2 = numbers.minor >= FIRST_OF_2;
    return fp_format(files->arena, "%d.%d.%d", is_2 ? 2 : 1,
                     numbers.minor - (is_2 ? FIRST_OF_2 : 3),
                     numbers.patch > 0 ? numbers.patch : 0);
}

const char *fp_libpmix_version(struct fp_files *files, struct fp_file *file)
{
    const char *version =
        version_in(files->arena, fp_image_returned_text(file->image, "PMIx_Get_version"));
    return version ? version : release_of(files->arena, pmix_series, numbers_of(files, file));
}

const char *fp_libucx_version(struct fp_files *files, struct fp_file *file)
{
    return version_in(files->arena, fp_image_returned_text(file->image, "ucp_get_version_string"));
}
