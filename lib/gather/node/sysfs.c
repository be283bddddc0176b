#include "gather/node/sysfs.h"

#include "base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ATTRIBUTE_MAX 4096
#define LINK_HOPS_MAX 8

static void close_root(void *root_fd)
{
    close(*(int *)root_fd);
}

int fp_sysfs_open(struct fp_arena *arena, const char *sysroot, struct fp_sysfs *fs,
                  struct fp_error *err)
{
    char real[PATH_MAX] = "/";
    int *fd = fp_alloc(arena, 1, sizeof *fd);
    *fd = sysroot && !realpath(sysroot, real) ? -1 : open(real, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0)
        return fp_fail(err, errno, "cannot use %s as the sysroot", sysroot ? sysroot : real);
    fp_arena_defer(arena, close_root, fd);
    *fs = (struct fp_sysfs){arena, *fd, fp_equal(real, "/") ? NULL : fp_strdup(arena, real)};
    return 0;
}

static bool join(char path[PATH_MAX], const char *folder, const char *name)
{
    return folder && snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

/* Three system calls, half of what fp_read_file makes: sysfs gives an attribute in one read. */
static ssize_t read_attribute(const struct fp_sysfs *fs, const char *folder, const char *name,
                              char bytes[ATTRIBUTE_MAX])
{
    char path[PATH_MAX];
    if (!join(path, folder, name))
        return -1;
    /* O_NONBLOCK: a FIFO in a saved tree must not hang. */
    int fd = openat(fs->root_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return -1;
    ssize_t length = read(fd, bytes, ATTRIBUTE_MAX);
    close(fd);
    return length;
}

bool fp_sysfs_holds(const struct fp_sysfs *fs, const char *folder, const char *name,
                    const char *mark)
{
    char bytes[ATTRIBUTE_MAX];
    ssize_t length = read_attribute(fs, folder, name, bytes);
    return length > 0 && memmem(bytes, (size_t)length, mark, strlen(mark));
}

char *fp_sysfs_text(const struct fp_sysfs *fs, const char *folder, const char *name)
{
    char text[ATTRIBUTE_MAX];
    ssize_t length = read_attribute(fs, folder, name, text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return length > 0 ? fp_strndup(fs->arena, text, (size_t)length) : NULL;
}

long long fp_sysfs_number(const struct fp_sysfs *fs, const char *folder, const char *name,
                          long long fallback)
{
    const char *text = fp_sysfs_text(fs, folder, name);
    if (!text)
        return fallback;
    char *end;
    long long number = strtoll(text, &end, fp_starts_with(text, "0x") ? 16 : 10);
    return end == text || number < INT_MIN || number > INT_MAX ? fallback : number;
}

bool fp_sysfs_has(const struct fp_sysfs *fs, const char *folder, const char *name)
{
    char path[PATH_MAX];
    return join(path, folder, name) && faccessat(fs->root_fd, path, F_OK, 0) == 0;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

struct fp_strings fp_sysfs_list(const struct fp_sysfs *fs, const char *folder)
{
    struct fp_strings names = {0};
    int fd = openat(fs->root_fd, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return names;
    DIR *listing = fdopendir(fd);
    if (!listing) {
        close(fd);
        return names;
    }
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            fp_strings_add(fs->arena, &names, fp_strdup(fs->arena, entry->d_name));
    closedir(listing);
    if (names.count > 1)
        qsort((void *)names.items, names.count, sizeof *names.items, compare_names);
    return names;
}

static void drop_last_part(char *path)
{
    char *slash = strrchr(path, '/');
    *(slash ? slash : path) = '\0';
}

/* Replaces the link at `path` with its `target`. The folders above a link in sysfs are real, so
 * ".." can be resolved without asking the kernel. */
static bool step_through(const struct fp_sysfs *fs, char path[PATH_MAX], char *target)
{
    drop_last_part(path);
    if (*target == '/') {
        *path = '\0';
        if (fs->sysroot && fp_starts_with(target, fs->sysroot) &&
            target[strlen(fs->sysroot)] == '/')
            target += strlen(fs->sysroot);
    }
    for (const char *part; (part = strsep(&target, "/"));) {
        size_t used = strlen(path), room = PATH_MAX - used;
        if (fp_equal(part, ".."))
            drop_last_part(path);
        else if (*part && !fp_equal(part, ".") &&
                 (size_t)snprintf(path + used, room, "%s%s", used ? "/" : "", part) >= room)
            return false;
    }
    return *path;
}

const char *fp_sysfs_follow(const struct fp_sysfs *fs, const char *folder, const char *name)
{
    char path[PATH_MAX], target[PATH_MAX];
    if (!join(path, folder, name))
        return NULL;
    for (int hops = 0; hops < LINK_HOPS_MAX; hops++) {
        ssize_t length = readlinkat(fs->root_fd, path, target, sizeof target - 1);
        if (length < 0)
            return errno == EINVAL ? fp_strdup(fs->arena, path) : NULL;
        target[length] = '\0';
        if (!step_through(fs, path, target))
            return NULL;
        if (!fs->sysroot) /* the kernel's links neither dangle nor lead to links */
            return fp_strdup(fs->arena, path);
    }
    return NULL;
}

const char *fp_sysfs_link_name(const struct fp_sysfs *fs, const char *folder, const char *name)
{
    char path[PATH_MAX], target[PATH_MAX];
    ssize_t length =
        join(path, folder, name) ? readlinkat(fs->root_fd, path, target, sizeof target) : -1;
    return length > 0 ? fp_base_name(fp_strndup(fs->arena, target, (size_t)length)) : NULL;
}
