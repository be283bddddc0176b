#include "gather/topology/cache.h"

#include "base/file.h"
#include "gather/topology/discover.h"
#include "gather/topology/serialize.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEY_PART_MAX FP_IDSET_TEXT_MAX

static bool only_root_writes(const struct stat *status)
{
    return status->st_uid == 0 && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* Some sites switch SMT between jobs, so the boot id alone is not enough. NULL if unreadable. */
static const char *current_key(struct fp_arena *arena)
{
    const char *boot =
        fp_read_file(arena, AT_FDCWD, "/proc/sys/kernel/random/boot_id", KEY_PART_MAX, NULL, NULL);
    const char *online =
        fp_read_file(arena, AT_FDCWD, "/sys/devices/system/cpu/online", KEY_PART_MAX, NULL, NULL);
    return boot ? fp_format(arena, "%s%s", boot, online ? online : "") : NULL;
}

bool fp_cache_load(struct fp_arena *arena, const char *dir, struct fp_layout *layout)
{
    int fd = open(fp_format(arena, "%s/" FP_CACHE_FILE, dir),
                  O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    struct stat status;
    bool loaded = false;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && only_root_writes(&status) &&
        (size_t)status.st_size <= FP_IMAGE_MAX) {
        size_t size = (size_t)status.st_size;
        char *image = fp_alloc(arena, size, 1);
        const char *key = current_key(arena);
        loaded = key && read(fd, image, size) == (ssize_t)size &&
                 fp_image_read(arena, image, size, key, layout);
    }
    close(fd);
    return loaded;
}

static int open_folder(const char *dir, struct fp_error *err)
{
    bool made = mkdir(dir, 0755) == 0;
    int fd = open(dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return fp_fail(err, errno, "cannot open the cache folder %s", dir);
    struct stat status;
    if (fstat(fd, &status) < 0 || !only_root_writes(&status)) {
        close(fd);
        return fp_fail(err, 0, "others than root can write to the cache folder %s", dir);
    }
    if (made)
        fchmod(fd, 0755); /* whatever the umask */
    return fd;
}

/* Prologs of several jobs may run at once, so each writes a file of its own and renames it. */
static int store(struct fp_arena *arena, int dir_fd, const char *image, size_t size)
{
    const char *draft = fp_format(arena, "." FP_CACHE_FILE ".%ld", (long)getpid());
    unlinkat(dir_fd, draft, 0);
    int fd = openat(dir_fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return errno;
    errno = ENOSPC; /* what a short write means */
    bool stored = write(fd, image, size) == (ssize_t)size && fchmod(fd, 0644) == 0 &&
                  renameat(dir_fd, draft, dir_fd, FP_CACHE_FILE) == 0;
    int failure = stored ? 0 : errno;
    close(fd);
    if (!stored)
        unlinkat(dir_fd, draft, 0);
    return failure;
}

int fp_layout_refresh_cache(struct fp_arena *arena, const char *dir, struct fp_error *err)
{
    struct fp_layout layout = {0};
    if (fp_cache_load(arena, dir, &layout))
        return 0;
    if (geteuid() != 0)
        return fp_fail(err, 0, "only root can write the topology cache in %s", dir);
    const char *key = current_key(arena);
    if (!key)
        return fp_fail(err, 0, "cannot read the boot id");
    int dir_fd = open_folder(dir, err);
    if (dir_fd < 0)
        return -1;
    int result = fp_discover_node(arena, FP_DISCOVER_CARDS | FP_DISCOVER_APART, &layout, err);
    if (result == 0) {
        size_t size;
        const char *image = fp_image_write(arena, &layout, key, &size);
        int failure = store(arena, dir_fd, image, size);
        if (failure)
            result = fp_fail(err, failure, "cannot write %s/" FP_CACHE_FILE, dir);
    }
    close(dir_fd);
    return result;
}
