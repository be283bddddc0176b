#include "gather/stack/libraries.h"

#include "base/text.h"
#include "base/version.h"
#include "base/words.h"
#include "gather/stack/mca.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

/* The members of opal_install_dirs_t in order, with where a plain installation has them. */
static const struct {
    const char *name, *usual;
} install_folders[] = {
    {"prefix", NULL},
    {"exec_prefix", "${prefix}"},
    {"bindir", NULL},
    {"sbindir", NULL},
    {"libexecdir", NULL},
    {"datarootdir", "${prefix}/share"},
    {"datadir", "${datarootdir}"},
    {"sysconfdir", "${prefix}/etc"},
    {"sharedstatedir", NULL},
    {"localstatedir", NULL},
    {"libdir", "${exec_prefix}/lib"},
    {"includedir", NULL},
    {"infodir", NULL},
    {"mandir", NULL},
    {"pkgdatadir", "${datadir}/openmpi"},
    {"pkglibdir", "${libdir}/openmpi"},
    {"pkgincludedir", NULL},
};

/* A component is built into libmpi or libopen-pal, or else is a file that they open. */
static const struct {
    const char *name, *traits;
} components[] = {
    {"mtl_ofi", "mtl-ofi ofi"}, {"btl_ofi", "btl-ofi ofi"}, {"btl_openib", "btl-openib"},
    {"pml_ucx", "ucx"},         {"mtl_psm2", "psm2"},       {"pmix_ext2x", "pmix"},
    {"pmix_ext3x", "pmix"},     {"pmix_ext4x", "pmix"},     {"pmix_pmix2x", "pmix"},
    {"pmix_pmix3x", "pmix"},    {"pmix_pmix4x", "pmix"},    {"pmix_s1", "pmi1"},
    {"pmix_s2", "pmi2"},        {"pmix_cray", "cray-pmi"},
};

struct installation {
    const struct fp_reading *reading;
    struct fp_object *libopal; /* libmpi stands in if there is none */
    GElf_Addr built_in;        /* of the folders that it was configured with, or 0 */
};

static GElf_Addr find_built_in_folders(const struct fp_elf *elf)
{
    const size_t size = FP_COUNT(install_folders) * sizeof(char *);
    GElf_Sym symbol;
    if (!fp_elf_symbol(elf, "mca_installdirs_config_component", &symbol) || symbol.st_size < size)
        return 0;
    GElf_Addr table = symbol.st_value + symbol.st_size - size;
    return fp_starts_with(fp_elf_pointed_text(elf, table), "/") ? table : 0;
}

static const char *unexpanded_folder(const struct installation *installation, const char *name)
{
    const struct fp_reading *reading = installation->reading;
    const struct fp_env *env = reading->loader->env;
    char *variable = fp_format(reading->arena, "OPAL_%s", name);
    for (char *letter = variable; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    if (fp_is_set(fp_env_get(env, variable)))
        return fp_env_get(env, variable);

    size_t index = 0;
    while (index < FP_COUNT(install_folders) && !fp_equal(install_folders[index].name, name))
        index++;
    if (index == FP_COUNT(install_folders))
        return NULL;
    if (installation->built_in)
        return fp_elf_pointed_text(installation->libopal->elf,
                                   installation->built_in + index * sizeof(char *));
    const char *libdir = fp_folder_of(reading->arena, reading->stack->libmpi.path);
    if (fp_equal(name, "prefix"))
        return fp_folder_of(reading->arena, libdir);
    if (fp_equal(name, "libdir") && !fp_is_set(fp_env_get(env, "OPAL_PREFIX")))
        return libdir;
    return install_folders[index].usual;
}

/* Returns "" if the folder is not known. */
static const char *install_folder(const struct installation *installation, const char *name)
{
    struct fp_arena *arena = installation->reading->arena;
    const char *path = fp_format(arena, "${%s}", name);
    for (size_t round = 0; round < FP_COUNT(install_folders) && strlen(path) < PATH_MAX; round++) {
        const char *end = fp_starts_with(path, "${") ? strchr(path, '}') : NULL;
        if (!end)
            return path;
        const char *inner = fp_strndup(arena, path + 2, (size_t)(end - path - 2));
        const char *value = unexpanded_folder(installation, inner);
        if (!value)
            break;
        path = fp_format(arena, "%s%s", value, end + 1);
    }
    return "";
}

/* The value that Open MPI would take for a parameter, or NULL. */
static const char *parameter(const struct fp_reading *reading, const char *name)
{
    const struct fp_env *const layers[] = {&reading->stack->launcher_settings, reading->loader->env,
                                           &reading->stack->user_settings,
                                           &reading->stack->system_settings};
    const char *variable = fp_format(reading->arena, "OMPI_MCA_%s", name), *value = NULL;
    for (size_t i = 0; !value && i < FP_COUNT(layers); i++)
        value = fp_env_get(layers[i], variable);
    return value;
}

static const char *either_parameter(const struct fp_reading *reading, const char *name,
                                    const char *synonym)
{
    const char *value = parameter(reading, name);
    return value ? value : parameter(reading, synonym);
}

static void read_file(const struct fp_reading *reading, const char *folder, const char *name,
                      const char *prefix, struct fp_env *settings)
{
    if (fp_is_set(folder))
        fp_mca_read_in(reading->loader->files, name, folder, prefix, settings);
}

/* Tune files and parameter sets are looked for in the installation, then in the job's folder. */
static void read_named_sets(const struct installation *installation, const char *name)
{
    const struct fp_reading *reading = installation->reading;
    const char *files = parameter(reading, name);
    if (!files)
        return;
    const char *sets =
        fp_format(reading->arena, "%s/amca-param-sets", install_folder(installation, "pkgdatadir"));
    struct fp_env *settings = &reading->stack->user_settings;
    fp_mca_read_in(reading->loader->files, files, reading->loader->directory, "OMPI_MCA_",
                   settings);
    fp_mca_read_in(reading->loader->files, files, sets, "OMPI_MCA_", settings);
}

static void read_parameter_files(const struct installation *installation)
{
    const struct fp_reading *reading = installation->reading;
    struct fp_env *user = &reading->stack->user_settings;
    struct fp_env *system = &reading->stack->system_settings;
    const char *home = fp_env_get(reading->loader->env, "HOME");
    const char *etc = install_folder(installation, "sysconfdir");
    const char *files = either_parameter(reading, "mca_base_param_files", "mca_param_files");
    if (fp_equal(files, "none"))
        return;
    if (files) {
        fp_mca_read_in(reading->loader->files, files, reading->loader->directory, "OMPI_MCA_",
                       user);
    } else {
        read_file(reading, etc, "openmpi-mca-params.conf", "OMPI_MCA_", system);
        read_file(reading, home, ".openmpi/mca-params.conf", "OMPI_MCA_", user);
    }
    read_named_sets(installation, "mca_base_param_file_prefix");
    read_named_sets(installation, "mca_base_envar_file_prefix");
    read_file(reading, etc, "openmpi-mca-params-override.conf", "OMPI_MCA_", system);
    read_file(reading, home, ".pmix/mca-params.conf", "PMIX_MCA_", user);
    if (reading->stack->launcher) {
        read_file(reading, etc, "prte-mca-params.conf", "PRTE_MCA_", system);
        read_file(reading, home, ".prte/mca-params.conf", "PRTE_MCA_", user);
    }
}

static void note_component(const struct fp_reading *reading, size_t index)
{
    struct fp_strings traits = fp_split(reading->arena, components[index].traits, " ");
    for (size_t i = 0; i < traits.count; i++)
        fp_note_trait(reading, traits.items[i], true);
}

static void open_components(const struct installation *installation, const char *folder)
{
    const struct fp_reading *reading = installation->reading;
    struct fp_arena *arena = reading->arena;
    folder = fp_path_from(arena, reading->loader->directory, folder);
    struct fp_strings names = fp_files_list(reading->loader->files, folder, "mca_", ".so");
    for (size_t i = 0; names.count && i < FP_COUNT(components); i++) {
        const char *name = fp_format(arena, "mca_%s.so", components[i].name);
        if (fp_strings_has(&names, name) && fp_loader_open(reading->loader, installation->libopal,
                                                           fp_path_from(arena, folder, name)))
            note_component(reading, i);
    }
}

static void read_components(const struct installation *installation)
{
    const struct fp_reading *reading = installation->reading;
    struct fp_arena *arena = reading->arena;
    for (size_t i = 0; i < FP_COUNT(components); i++) {
        const char *symbol = fp_format(arena, "mca_%s_component", components[i].name);
        if (fp_object_exports(reading->libmpi, symbol) ||
            fp_object_exports(installation->libopal, symbol))
            note_component(reading, i);
    }
    const char *home = fp_env_get(reading->loader->env, "HOME");
    const char *path = either_parameter(reading, "mca_base_component_path", "mca_component_path");
    struct fp_strings folders = fp_split(arena, path ? path : "SYSTEM_DEFAULT:USER_DEFAULT", ":");
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i];
        if (fp_word_in(folder, "SYSTEM_DEFAULT SYS_DEFAULT"))
            folder = install_folder(installation, "pkglibdir");
        else if (fp_word_in(folder, "USER_DEFAULT USR_DEFAULT"))
            folder = fp_is_set(home) ? fp_path_from(arena, home, ".openmpi/components") : "";
        if (*folder)
            open_components(installation, folder);
    }
}

/* A build that exports nothing about itself is judged by the libraries that it loads. */
static void guess_components(const struct fp_reading *reading)
{
    if (!fp_strings_has(&reading->stack->traits, "ofi") &&
        fp_note_trait(reading, "ofi", fp_loader_has(reading->loader, "libfabric")))
        fp_note_trait(reading, "mtl-ofi", true);
    fp_note_trait(reading, "ucx", fp_loader_has(reading->loader, "libucp"));
    fp_note_trait(reading, "psm2", fp_object_needs(reading->libmpi, "libpsm2"));
}

void fp_read_open_mpi(const struct fp_reading *reading)
{
    struct fp_object *libopal = fp_loader_find(reading->loader, "libopen-pal");
    struct installation installation = {reading, libopal ? libopal : reading->libmpi, 0};
    installation.built_in = find_built_in_folders(installation.libopal->elf);
    read_parameter_files(&installation);
    read_components(&installation);
    if (!installation.built_in)
        guess_components(reading);
    const struct fp_strings *traits = &reading->stack->traits;
    bool has_other_pmi = fp_strings_has(traits, "pmi1") || fp_strings_has(traits, "pmi2");
    fp_note_trait(reading, "pmix",
                  !has_other_pmi || fp_version_matches(reading->stack->libmpi.version, ">=5"));
}
