#include "gather/stack/library_files.h"

#include "base/file.h"
#include "base/text.h"
#include "base/version.h"
#include "gather/stack/library_conf.h"
#include "gather/stack/mca.h"
#include "gather/stack/system.h"
#include "gather/stack/versions.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define READ_MAX (16 << 20) /* the rest of a larger file is passed over */
#define FOLDERS_MAX 64
#define PRODUCT_FILE "/sys/devices/virtual/dmi/id/product_name"

/* Files are read from the strongest to the weakest, and the first value is kept. */
struct search {
    struct fp_arena *arena;
    struct fp_files *files;
    const struct fp_env *env;
    const char *directory;
    struct fp_stack *stack;
};

static void keep(struct fp_arena *arena, struct fp_env *settings, const struct fp_env *more,
                 const char *prefix)
{
    for (size_t i = 0; i < more->count && settings->count < (size_t)4 * FP_SETTINGS_MAX; i++)
        if (fp_starts_with(more->items[i].name, prefix) &&
            !fp_env_get(settings, more->items[i].name))
            *FP_APPEND(arena, settings->items, settings->count) = more->items[i];
}

void fp_settings_fill(struct fp_arena *arena, struct fp_env *settings, const struct fp_env *more)
{
    *settings = fp_env_copy(arena, settings); /* stacks are copied by value */
    keep(arena, settings, more, "");
}

/* Returns NULL if there is nothing to read. */
static const struct fp_file *open_in(const struct search *search, const char *folder,
                                     const char *name)
{
    if (!folder)
        return NULL;
    const char *path = fp_path_from(search->arena, folder, name);
    const struct fp_file *file =
        fp_file_open(search->files, fp_path_from(search->arena, search->directory, path));
    return file->bytes ? file : NULL;
}

static size_t size_of(const struct fp_file *file)
{
    return file->size < READ_MAX ? file->size : READ_MAX;
}

static void read_plain(const struct search *search, const char *folder, const char *name,
                       const char *prefix)
{
    const struct fp_file *file = open_in(search, folder, name);
    if (!file)
        return;
    struct fp_env found = fp_plain_conf_parse(search->arena, file->bytes, size_of(file));
    keep(search->arena, &search->stack->user_settings, &found, prefix);
}

/* Before 1.17 UCX knows no filters, and takes every section. */
static struct fp_ucx_host ucx_host(const struct search *search, const struct fp_file *file)
{
    if (!fp_version_matches(search->stack->libucx.version, ">=1.17"))
        return (struct fp_ucx_host){0};
    char *product = NULL;
    if (memmem(file->bytes, size_of(file), "Product name", strlen("Product name")))
        product = fp_read_file(search->arena, AT_FDCWD, PRODUCT_FILE, BUFSIZ, NULL, NULL);
    for (size_t length = product ? strlen(product) : 0; length && product[length - 1] <= ' ';)
        product[--length] = '\0';
    return (struct fp_ucx_host){fp_system_cpu_vendor(), product};
}

static void read_ucx_file(const struct search *search, const char *folder, const char *name)
{
    const struct fp_file *file = open_in(search, folder, name);
    if (!file)
        return;
    struct fp_ucx_host host = ucx_host(search, file);
    struct fp_env found = fp_ucx_conf_parse(search->arena, file->bytes, size_of(file), &host);
    keep(search->arena, &search->stack->user_settings, &found, "UCX_");
}

/* The absolute paths among a library's texts that end in `ending`. */
static struct fp_strings built_in_paths(struct fp_arena *arena, const struct fp_elf *elf,
                                        const char *ending)
{
    struct fp_strings paths = {0};
    const char *found = NULL;
    while (elf && paths.count < FOLDERS_MAX && (found = fp_elf_find_text(elf, ending, found))) {
        if (found[strlen(ending)])
            continue;
        const char *path = found;
        while (path > elf->bytes && path[-1])
            path--;
        if (*path == '/')
            fp_strings_add(arena, &paths, path);
    }
    return paths;
}

static void read_users_ucx(const struct search *search)
{
    read_ucx_file(search, "", "ucx.conf");
    read_ucx_file(search, fp_env_get(search->env, "UCX_CONFIG_DIR"), "ucx.conf");
    read_ucx_file(search, fp_env_get(search->env, "HOME"), "ucx.conf");
}

/* Beside the library, which is another place in older releases; then in its sysconfdir. */
static void read_installed_ucx(const struct search *search, const char *folder)
{
    const struct fp_file *libucs = open_in(search, folder, "libucs.so.0");
    const struct fp_elf *elf = libucs ? libucs->elf : NULL;
    bool is_old = elf && fp_elf_find_text(elf, "../etc/ucx.conf", NULL);
    read_ucx_file(search, folder, is_old ? "../etc/ucx.conf" : "../etc/ucx/ucx.conf");
    struct fp_strings folders = built_in_paths(search->arena, elf, "/ucx");
    if (!folders.count)
        fp_strings_add(search->arena, &folders, "/etc/ucx");
    for (size_t i = 0; i < folders.count; i++)
        read_ucx_file(search, folders.items[i], "ucx.conf");
}

static void read_libfabric(const struct search *search, struct fp_file *library)
{
    struct fp_arena *arena = search->arena;
    if (fp_version_matches(fp_libfabric_version(search->files, library), "<1.18"))
        return;
    struct fp_strings paths = built_in_paths(arena, library->elf, "/libfabric.conf");
    if (paths.count) {
        read_plain(search, "", paths.items[0], "FI_");
        return;
    }
    read_plain(search, fp_folder_of(arena, library->path), "../etc/libfabric.conf", "FI_");
    read_plain(search, "/etc", "libfabric.conf", "FI_");
}

/* NCCL puts its files into the environment, where its network plugins find their variables too.
 * Older releases take the home folder from the user database. */
static void read_nccl(const struct search *search, const char *name, bool takes_named,
                      const char *prefix)
{
    const char *named = takes_named ? fp_env_get(search->env, "NCCL_CONF_FILE") : NULL;
    if (fp_is_set(named)) {
        read_plain(search, "", named, prefix);
    } else {
        const char *hidden = fp_format(search->arena, ".%s", name);
        const struct passwd *user = getpwuid(getuid());
        read_plain(search, fp_env_get(search->env, "HOME"), hidden, prefix);
        read_plain(search, user ? user->pw_dir : NULL, hidden, prefix);
    }
    if (search->stack->kind != FP_PROGRAM_CONTAINER)
        read_plain(search, "/etc", name, prefix);
}

/* Not every RCCL knows NCCL_CONF_FILE, and its version does not show. */
static void read_rccl(const struct search *search, const char *prefix)
{
    read_nccl(search, "rccl.conf", true, prefix);
    read_nccl(search, "rccl.conf", false, prefix);
    read_nccl(search, "nccl.conf", true, prefix);
}

void fp_read_nccl_files(struct fp_loader *loader, struct fp_stack *stack)
{
    const struct search search = {loader->files->arena, loader->files, loader->env,
                                  loader->directory, stack};
    const struct fp_object *object = fp_loader_find(loader, "libnccl");
    if (object)
        read_nccl(&search, "nccl.conf",
                  !fp_version_matches(fp_file_numbers(loader->files, object->file), ">=2.1 <2.23"),
                  "");
    else if (fp_loader_has(loader, "librccl"))
        read_rccl(&search, "");
    else if (fp_strings_has(&stack->traits, "nccl"))
        read_nccl(&search, "nccl.conf", true, "");
}

void fp_read_own_files(struct fp_loader *loader, struct fp_stack *stack)
{
    struct fp_arena *arena = loader->files->arena;
    const struct search search = {arena, loader->files, loader->env, loader->directory, stack};
    const struct fp_object *object;
    fp_read_nccl_files(loader, stack);
    if ((object = fp_loader_find(loader, "libucp")) &&
        !fp_version_matches(stack->libucx.version, "<1.11")) {
        read_users_ucx(&search);
        read_installed_ucx(&search, fp_folder_of(arena, object->file->path));
    }
    if ((object = fp_loader_find(loader, "libfabric")))
        read_libfabric(&search, object->file);
}

/* Where a module, a conda environment or an interpreter has its libraries. */
static struct fp_strings likely_folders(const struct search *search,
                                        const struct fp_command *command)
{
    struct fp_arena *arena = search->arena;
    struct fp_strings folders = fp_split(arena, fp_env_get(search->env, "LD_LIBRARY_PATH"), ":;");
    const char *conda = fp_env_get(search->env, "CONDA_PREFIX");
    const char *programs[] = {search->stack->program, fp_command_find(arena, command, "mpirun")};
    if (folders.count > FOLDERS_MAX)
        folders.count = FOLDERS_MAX;
    if (fp_is_set(conda))
        fp_strings_add_once(arena, &folders, fp_path_from(arena, conda, "lib"));
    for (size_t i = 0; i < FP_COUNT(programs); i++)
        if (programs[i] && strstr(programs[i], "/bin/"))
            fp_strings_add_once(arena, &folders,
                                fp_path_from(arena, fp_folder_of(arena, programs[i]), "../lib"));
    return folders;
}

static void guess_installed(const struct search *search, const struct fp_command *command, bool ucx,
                            bool libfabric)
{
    struct fp_arena *arena = search->arena;
    struct fp_strings folders = likely_folders(search, command);
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = fp_path_from(arena, search->directory, folders.items[i]);
        if (ucx && open_in(search, folder, "libucs.so.0"))
            read_installed_ucx(search, folder);
        if (!libfabric)
            continue;
        struct fp_file *library =
            fp_file_open(search->files, fp_path_from(arena, folder, "libfabric.so.1"));
        if (library->elf)
            read_libfabric(search, library);
    }
    if (ucx)
        read_ucx_file(search, "/etc/ucx", "ucx.conf");
    if (libfabric)
        read_plain(search, "/etc", "libfabric.conf", "FI_");
}

static void guess_open_mpi(const struct search *search)
{
    const char *named = fp_env_get(search->env, "OMPI_MCA_mca_base_param_files");
    const char *home = fp_env_get(search->env, "HOME");
    struct fp_env found = {0};
    if (named)
        fp_mca_read(search->arena, named, search->directory, "OMPI_MCA_", &found);
    else if (fp_is_set(home))
        fp_mca_read(search->arena, ".openmpi/mca-params.conf", home, "OMPI_MCA_", &found);
    keep(search->arena, &search->stack->user_settings, &found, "");
}

void fp_guess_own_files(struct fp_files *files, const struct fp_command *command,
                        struct fp_stack *stack)
{
    const struct search search = {files->arena, files, &command->env, command->directory, stack};
    bool unknown = stack->mpi == FP_MPI_UNKNOWN;
    /* Intel MPI opens UCX through a provider, and any program may open NCCL. */
    bool ucx = !stack->libucx.path && (unknown || stack->mpi == FP_MPI_INTEL);
    bool libfabric = !stack->libfabric.path && unknown;
    if (!fp_strings_has(&stack->traits, "nccl")) {
        const char *prefix = stack->kind == FP_PROGRAM_DYNAMIC && !unknown ? "NCCL_" : "";
        read_nccl(&search, "nccl.conf", true, prefix);
        read_rccl(&search, prefix);
    }
    if (ucx)
        read_users_ucx(&search);
    if (unknown)
        guess_open_mpi(&search);
    /* A container has the user's folders, but its own libraries. */
    if ((ucx || libfabric) && stack->kind != FP_PROGRAM_CONTAINER)
        guess_installed(&search, command, ucx, libfabric);
}
