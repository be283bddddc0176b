#include "gather/stack/files.h"

#include "base/file.h"
#include "base/text.h"
#include "gather/stack/image.h"
#include "gather/stack/packed_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define RESIDENT_FILES_MAX 16
#define FOLDER_ENTRIES_MAX 100000

static void unmap(void *object)
{
    struct fp_file *file = object;
    munmap(file->bytes, file->size);
}

static int open_without_waiting(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static void map(struct fp_files *files, struct fp_file *file, int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size <= 0)
        return;
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return;
    file->bytes = bytes;
    file->size = (size_t)status.st_size;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    fp_arena_defer(files->arena, unmap, file);
    file->elf = fp_elf_parse(files->arena, file->bytes, file->size);
    /* Hundreds of libraries would add up, and few are looked at again. */
    if (++files->mapped > RESIDENT_FILES_MAX)
        madvise(file->bytes, file->size, MADV_DONTNEED);
}

struct fp_file *fp_file_open(struct fp_files *files, const char *path)
{
    void **slot = fp_table_slot(files->arena, &files->by_path, path);
    if (*slot)
        return *slot;
    struct fp_file *file = *slot = fp_alloc(files->arena, 1, sizeof *file);
    file->path = path;
    const struct fp_place *place = files->image ? fp_image_find(files->image, path) : NULL;
    if (files->image) {
        file->real_path = place ? place->path : path;
        if (place && place->packed && S_ISREG(place->mode))
            fp_packed_file_map(files, place->packed, file);
        path = place ? place->host_path : NULL;
    }
    int fd = path ? open_without_waiting(path) : -1;
    if (fd >= 0) {
        map(files, file, fd);
        close(fd);
    }
    return file;
}

/* Three system calls, where realpath makes one for each folder on the way. */
static bool ask_kernel_for_path(const char *path, char real[PATH_MAX])
{
    char link[32];
    int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return false;
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, real, PATH_MAX - 1);
    close(fd);
    real[length > 0 ? length : 0] = '\0';
    return real[0] == '/';
}

const char *fp_file_real_path(struct fp_files *files, struct fp_file *file)
{
    char real[PATH_MAX];
    if (!file->real_path) {
        bool known = ask_kernel_for_path(file->path, real) || realpath(file->path, real);
        file->real_path = known ? fp_strdup(files->arena, real) : file->path;
    }
    return file->real_path;
}

bool fp_file_same(const struct fp_file *file, const struct fp_file *other)
{
    return file->device == other->device && file->inode == other->inode;
}

const char *fp_file_text(struct fp_files *files, const char *path, size_t limit)
{
    size_t length = 0;
    const char *text = NULL;
    if (!files->image) {
        text = fp_read_file(files->arena, AT_FDCWD, path, limit, &length, NULL);
    } else {
        const struct fp_file *file = fp_file_open(files, path);
        length = file->size;
        text =
            file->bytes && length <= limit ? fp_strndup(files->arena, file->bytes, length) : NULL;
    }
    return text && strlen(text) == length ? text : NULL;
}

mode_t fp_path_mode(struct fp_files *files, const char *path)
{
    struct stat status;
    if (!files->image)
        return stat(path, &status) == 0 ? status.st_mode : 0;
    const struct fp_place *place = fp_image_find(files->image, path);
    return place ? place->mode : 0;
}

bool fp_folder_exists(struct fp_files *files, const char *path)
{
    void **slot = fp_table_slot(files->arena, &files->folders, path);
    if (!*slot) {
        bool *exists = *slot = fp_alloc(files->arena, 1, sizeof *exists);
        *exists = files->image ? S_ISDIR(fp_path_mode(files, path)) : access(path, X_OK) == 0;
    }
    return *(bool *)*slot;
}

static bool is_between(const char *name, const char *prefix, const char *suffix)
{
    size_t length = strlen(name);
    return length >= strlen(prefix) + strlen(suffix) && fp_starts_with(name, prefix) &&
           fp_equal(name + length - strlen(suffix), suffix);
}

struct fp_strings fp_folder_list(struct fp_arena *arena, const char *folder, const char *prefix,
                                 const char *suffix)
{
    struct fp_strings names = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return names;
    const struct dirent *entry;
    for (int seen = 0; seen < FOLDER_ENTRIES_MAX && (entry = readdir(listing)); seen++) {
        if (is_between(entry->d_name, prefix, suffix))
            fp_strings_add(arena, &names, fp_strdup(arena, entry->d_name));
    }
    closedir(listing);
    return names;
}

struct fp_strings fp_files_list(struct fp_files *files, const char *folder, const char *prefix,
                                const char *suffix)
{
    const struct fp_place *place = files->image ? fp_image_find(files->image, folder) : NULL;
    struct fp_strings all = {0}, names = {0};
    if (!files->image || (place && place->host_path))
        return fp_folder_list(files->arena, place ? place->host_path : folder, prefix, suffix);
    if (place && place->packed)
        all = fp_squashfs_list(place->packed, FOLDER_ENTRIES_MAX);
    for (size_t i = 0; i < all.count; i++)
        if (is_between(all.items[i], prefix, suffix))
            fp_strings_add(files->arena, &names, all.items[i]);
    return names;
}

const char *fp_folder_of(struct fp_arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : fp_strndup(arena, path, (size_t)(slash - path));
}

const char *fp_path_from(struct fp_arena *arena, const char *folder, const char *path)
{
    if (*path == '/' || !fp_is_set(folder))
        return path;
    while (fp_starts_with(path, "./"))
        path += 1 + strspn(path + 1, "/");
    char *joined = fp_alloc(arena, strlen(folder) + strlen(path) + 2, 1);
    char *end = stpcpy(joined, folder);
    stpcpy(stpcpy(end, end[-1] == '/' ? "" : "/"), path);
    return joined;
}
