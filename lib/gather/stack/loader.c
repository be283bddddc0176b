#include "gather/stack/loader.h"

#include "base/text.h"
#include "gather/stack/system.h"
#include "gather/stack/versions.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>

/* These bound the work that a file made to be slow can cause. */
#define ATTEMPTS_MAX 200000
#define FOLDERS_MAX 4096
#define PRELOAD_FILE_MAX 65536

/* Common libraries that never load an MPI, a PMI or libfabric. Their names say all there is. */
static const char *const dead_ends[] = {
    "libc",
    "libm",
    "ld-linux*",
    "libdl",
    "libpthread",
    "librt",
    "libutil",
    "libgcc_s",
    "libstdc++",
    "libgfortran",
    "libquadmath",
    "libatomic",
    "libgomp",
    "libomp",
    "libiomp5",
    "libz",
    "libnuma",
    "libuuid",
    "libselinux",
    "libhwloc",
    "libevent*",
    "libnl-*",
    "libmunge",
    "libucs",
    "libuct",
    "libucm",
    "libibverbs",
    "librdmacm",
    "libefa",
    "libcxi",
    "libcuda",
    "libcudart",
    "libcublas*",
    "libamdhip64",
    "libze_loader",
    "libpsm_infinipath",
    "libmca_common_*",
};

bool fp_is_library(const char *name, const char *stem)
{
    name = fp_base_name(name);
    for (; *stem && *stem == *name; stem++)
        name++;
    if (*stem)
        return *stem == '*';
    if (*name == '-' && strspn(name + 1, "0123456789abcdef") == 8)
        name += 9;
    return fp_starts_with(name, ".so") && (name[3] == '.' || !name[3]);
}

static bool is_dead_end(const char *name)
{
    for (size_t i = 0; i < FP_COUNT(dead_ends); i++)
        if (fp_is_library(name, dead_ends[i]))
            return true;
    return false;
}

/* An MPI's transports have no bearing on the PMI that it speaks. */
static bool is_beside_type(const struct fp_object *requester, const char *name)
{
    return fp_is_mpi_library(requester->name) &&
           (fp_is_library(name, "libfabric") || fp_is_library(name, "libucp"));
}

/* An image need not be of the host's distribution. */
static const char *images_lib(struct fp_files *files)
{
    struct utsname host;
    const char *lib =
        fp_format(files->arena, "lib/%s-linux-gnu", uname(&host) == 0 ? host.machine : "");
    if (fp_folder_exists(files, fp_path_from(files->arena, "/usr", lib)))
        return lib;
    return fp_folder_exists(files, "/usr/lib64") ? "lib64" : "lib";
}

static const char *lib_folder(struct fp_loader *loader)
{
    if (!loader->lib)
        loader->lib =
            loader->files->image ? images_lib(loader->files) : fp_system_lib(loader->files->arena);
    return loader->lib;
}

/* The kernel resolves links for the program; the loader resolves none for a library. */
static const char *origin(struct fp_loader *loader, const struct fp_object *object)
{
    bool is_program = !object->requester && object->elf->interpreter;
    return fp_folder_of(loader->files->arena, is_program
                                                  ? fp_file_real_path(loader->files, object->file)
                                                  : object->file->path);
}

/* Returns the length of $NAME or ${NAME} at `text`, or 0. */
static size_t token_length(const char *text, const char *name)
{
    size_t length = strlen(name);
    if (text[1] == '{')
        return fp_starts_with(text + 2, name) && text[2 + length] == '}' ? length + 3 : 0;
    if (!fp_starts_with(text + 1, name))
        return 0;
    return isalnum((unsigned char)text[1 + length]) || text[1 + length] == '_' ? 0 : length + 1;
}

/* Replaces $ORIGIN, $LIB and $PLATFORM, and makes the path absolute. */
static const char *expand(struct fp_loader *loader, const struct fp_object *object,
                          const char *path)
{
    struct fp_arena *arena = loader->files->arena;
    char text[PATH_MAX];
    size_t used = 0;
    while (*path) {
        const char *value = NULL;
        size_t length = 0;
        if (*path == '$' && (length = token_length(path, "ORIGIN")))
            value = origin(loader, object);
        else if (*path == '$' && (length = token_length(path, "LIB")))
            value = lib_folder(loader);
        else if (*path == '$' && (length = token_length(path, "PLATFORM")))
            value = fp_system_platform();
        size_t added = value ? strlen(value) : 1;
        if (added >= sizeof text - used)
            return "/dev/null"; /* too long to name anything */
        memcpy(text + used, value ? value : path, added);
        used += added;
        path += value ? length : 1;
    }
    while (used > 1 && (text[used - 1] == '/' || memcmp(text + used - 2, "/.", 2) == 0))
        used--;
    return fp_path_from(arena, loader->directory, used ? fp_strndup(arena, text, used) : ".");
}

/* An empty entry stands for the working directory. */
static struct fp_strings expand_list(struct fp_loader *loader, const struct fp_object *object,
                                     const char *list, const char *separators)
{
    struct fp_arena *arena = loader->files->arena;
    struct fp_strings folders = {0};
    char *rest = fp_is_set(list) ? fp_strdup(arena, list) : NULL;
    for (int i = 0; rest && i < FOLDERS_MAX && loader->attempts++ < ATTEMPTS_MAX; i++)
        fp_strings_add(arena, &folders, expand(loader, object, strsep(&rest, separators)));
    return folders;
}

static struct fp_file *try_file(struct fp_loader *loader, const char *folder, const char *name)
{
    if (loader->attempts++ >= ATTEMPTS_MAX)
        return NULL;
    const char *path = fp_path_from(loader->files->arena, folder, name);
    struct fp_file *file = fp_file_open(loader->files, path);
    return file->elf ? file : NULL;
}

static struct fp_file *try_folder(struct fp_loader *loader, const char *folder, const char *name)
{
    struct fp_arena *arena = loader->files->arena;
    if (loader->attempts++ >= ATTEMPTS_MAX || !fp_folder_exists(loader->files, folder))
        return NULL;
    const char *const *level = fp_system_levels();
    const char *tuned = fp_path_from(arena, folder, "glibc-hwcaps");
    struct fp_file *file = NULL;
    for (; !file && *level && fp_folder_exists(loader->files, tuned); level++)
        file = try_file(loader, fp_path_from(arena, tuned, *level), name);
    return file ? file : try_file(loader, folder, name);
}

struct fp_file *fp_loader_search(struct fp_loader *loader, const struct fp_strings *folders,
                                 const char *name)
{
    struct fp_file *file = NULL;
    for (size_t i = 0; !file && i < folders->count && loader->attempts < ATTEMPTS_MAX; i++)
        file = try_folder(loader, folders->items[i], name);
    return file;
}

static struct fp_file *search_system(struct fp_loader *loader, const char *name, bool defaults)
{
    struct fp_arena *arena = loader->files->arena;
    const char *root = loader->root, *lib = lib_folder(loader);
    const struct fp_file *cache =
        fp_file_open(loader->files, fp_format(arena, "%s/etc/ld.so.cache", root));
    struct fp_strings paths = fp_system_cache_lookup(arena, cache->bytes, cache->size, name);
    struct fp_file *file = NULL;
    for (size_t i = 0; !file && i < paths.count; i++) {
        const char *path = paths.items[i];
        if (defaults || !(fp_starts_with(path, "/lib") || fp_starts_with(path, "/usr/lib")))
            file = try_file(loader, NULL, path);
    }
    /* Where libraries have a folder per architecture, the plain /lib comes last. */
    const char *const libs[] = {lib, lib, "lib", "lib"};
    for (int i = 0; defaults && !file && i < (strchr(lib, '/') ? 4 : 2); i++)
        file = try_folder(loader, fp_format(arena, "%s%s/%s", root, i % 2 ? "/usr" : "", libs[i]),
                          name);
    return file;
}

static struct fp_file *search(struct fp_loader *loader, const struct fp_object *requester,
                              const char *name, bool *by_environment)
{
    if (loader->attempts >= ATTEMPTS_MAX)
        return NULL;
    if (strchr(name, '/'))
        return try_file(loader, NULL, expand(loader, requester, name));
    struct fp_file *file = NULL;
    bool has_runpath = requester->elf->runpath;
    for (const struct fp_object *up = requester; !has_runpath && !file && up; up = up->requester)
        if (up->elf->rpath)
            file = fp_loader_search(loader, &up->run_path, name);
    if (!file && (file = fp_loader_search(loader, &loader->library_path, name)))
        *by_environment = true;
    if (!file && has_runpath)
        file = fp_loader_search(loader, &requester->run_path, name);
    return file ? file : search_system(loader, name, !requester->elf->no_default_folders);
}

static struct fp_object *add(struct fp_loader *loader, struct fp_object *requester,
                             const char *name, struct fp_file *file)
{
    for (struct fp_object *object = loader->first; object; object = object->next)
        if (fp_file_same(object->file, file))
            return object;
    struct fp_arena *arena = loader->files->arena;
    const struct fp_elf *elf = file->elf;
    struct fp_object *object = fp_alloc(arena, 1, sizeof *object);
    *object = (struct fp_object){name, file, elf, requester, NULL, false, {0}};
    object->run_path = expand_list(loader, object, elf->rpath ? elf->rpath : elf->runpath, ":");
    *(loader->last ? &loader->last->next : &loader->first) = object;
    loader->last = object;
    void **slot = elf->soname ? fp_table_slot(arena, &loader->by_name, elf->soname) : NULL;
    if (slot && !*slot)
        *slot = object;
    return object;
}

/* Returns the object for `name`, loading it alone if it is new. */
static struct fp_object *load(struct fp_loader *loader, struct fp_object *requester,
                              const char *name)
{
    void **slot = fp_table_slot(loader->files->arena, &loader->by_name, name);
    bool by_environment = false;
    struct fp_file *file = *slot ? NULL : search(loader, requester, name, &by_environment);
    if (file) {
        struct fp_object *object = *slot = add(loader, requester, name, file);
        object->by_environment |= by_environment;
    }
    return *slot;
}

/* Loads, breadth first, what `object` and those behind it need. */
static void load_needs(struct fp_loader *loader, struct fp_object *object,
                       struct fp_strings *missing)
{
    struct fp_arena *arena = loader->files->arena;
    for (; object; object = object->next) {
        for (size_t i = 0; i < object->elf->needed.count; i++) {
            const char *name = object->elf->needed.items[i];
            if (!loader->complete &&
                (is_dead_end(name) || (loader->files->for_type && is_beside_type(object, name))))
                fp_strings_add_once(arena, &loader->passed_over, name);
            else if (!load(loader, object, name) && missing->count < FP_NEEDED_MAX)
                fp_strings_add_once(arena, missing, name);
        }
    }
}

static void preload(struct fp_loader *loader, const char *list)
{
    struct fp_strings names = fp_split(loader->files->arena, list, " :\t\n");
    for (size_t i = 0; i < names.count; i++) {
        struct fp_object *object = load(loader, loader->first, names.items[i]);
        if (object)
            object->by_environment = true;
    }
}

/* Software stacks such as EESSI bring a loader of their own, with its own cache and folders. */
static void find_root(struct fp_loader *loader, const char *interpreter)
{
    struct fp_arena *arena = loader->files->arena;
    loader->root = "";
    if (!fp_starts_with(interpreter, "/") || fp_starts_with(interpreter, "/lib") ||
        fp_starts_with(interpreter, "/usr/lib"))
        return;
    const char *folder = fp_folder_of(arena, interpreter);
    loader->root = fp_folder_of(arena, folder);
    loader->lib = fp_base_name(folder);
}

struct fp_object *fp_loader_start(struct fp_loader *loader, struct fp_file *file)
{
    struct fp_arena *arena = loader->files->arena;
    find_root(loader, file->elf->interpreter);
    struct fp_object *program = add(loader, NULL, file->path, file);
    loader->library_path =
        expand_list(loader, program, fp_env_get(loader->env, "LD_LIBRARY_PATH"), ":;");
    preload(loader, fp_env_get(loader->env, "LD_PRELOAD"));
    preload(loader,
            fp_file_text(loader->files, fp_format(arena, "%s/etc/ld.so.preload", loader->root),
                         PRELOAD_FILE_MAX));
    load_needs(loader, program, &loader->missing);
    return program;
}

static void unload_after(struct fp_loader *loader, struct fp_object *last)
{
    for (const struct fp_object *object = last->next; object; object = object->next) {
        const char *const names[] = {object->name, object->elf->soname};
        for (size_t i = 0; i < FP_COUNT(names) && names[i]; i++) {
            void **slot = fp_table_slot(loader->files->arena, &loader->by_name, names[i]);
            if (*slot == object)
                *slot = NULL;
        }
    }
    last->next = NULL;
    loader->last = last;
}

struct fp_object *fp_loader_open(struct fp_loader *loader, struct fp_object *requester,
                                 const char *name)
{
    struct fp_object *last = loader->last, *object = load(loader, requester, name);
    struct fp_strings missing = {0};
    load_needs(loader, last->next, &missing);
    if (!missing.count)
        return object;
    unload_after(loader, last);
    return NULL;
}

bool fp_loader_can_open(struct fp_loader *loader, struct fp_object *requester, const char *name)
{
    struct fp_object *last = loader->last;
    bool opens = fp_loader_open(loader, requester, name);
    unload_after(loader, last);
    return opens;
}

struct fp_object *fp_loader_find(const struct fp_loader *loader, const char *stem)
{
    for (struct fp_object *object = loader->first; object; object = object->next)
        if (fp_is_library(object->elf->soname ? object->elf->soname : object->name, stem))
            return object;
    return NULL;
}

static const char *find_name(const struct fp_strings *names, const char *stem)
{
    for (size_t i = 0; i < names->count; i++)
        if (fp_is_library(names->items[i], stem))
            return names->items[i];
    return NULL;
}

bool fp_loader_has(const struct fp_loader *loader, const char *stem)
{
    return fp_loader_find(loader, stem) || find_name(&loader->passed_over, stem);
}

const char *fp_object_needs(const struct fp_object *object, const char *stem)
{
    return object ? find_name(&object->elf->needed, stem) : NULL;
}

bool fp_object_exports(const struct fp_object *object, const char *symbol)
{
    return object && fp_elf_symbol(object->elf, symbol, NULL);
}
