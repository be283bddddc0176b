#include "gather/stack/image.h"

#include "base/table.h"
#include "base/text.h"

#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINKS_MAX 40 /* as in the kernel */
#define MOUNTS_MAX 256
#define LOOKS_MAX 20000

struct mount {
    const char *source, *target;
};

struct fp_image {
    struct fp_arena *arena;
    struct fp_place root;
    struct mount *mounts;
    size_t mount_count, looks;
    struct fp_table places; /* by path; the last part may be a link */
};

/* The parts of the Singularity Image Format that lead to the root file system. */
struct __attribute__((packed)) sif_header {
    char launch_script[32], magic[10], version[3], architecture[3], id[16];
    uint64_t created, modified, free_descriptors, descriptors, descriptors_offset;
};

struct __attribute__((packed)) sif_descriptor {
    uint32_t type;
    uint8_t used;
    uint32_t id, group, link;
    uint64_t offset, size, padded_size, created, modified, uid, gid;
    char name[128];
    uint32_t file_system, role;
    char rest[376];
};

enum {
    SIF_PARTITION = 0x4004,
    SIF_SQUASHFS = 1,
    SIF_PRIMARY = 2,
    SIF_OVERLAY = 4,
    SIF_DESCRIPTORS_MAX = 256
};

/* An overlay may hide any file, so an image with one is not read. */
static const struct fp_packed *open_sif(struct fp_arena *arena, int fd,
                                        const struct sif_header *header)
{
    uint64_t count = le64toh(header->descriptors), offset = le64toh(header->descriptors_offset);
    if (count > SIF_DESCRIPTORS_MAX || offset > INT64_MAX / 2)
        return NULL;
    struct sif_descriptor *table = fp_alloc(arena, count + 1, sizeof *table), *root = NULL;
    if (pread(fd, table, count * sizeof *table, (off_t)offset) != (ssize_t)(count * sizeof *table))
        return NULL;
    for (struct sif_descriptor *entry = table; entry < table + count; entry++) {
        if (!entry->used || le32toh(entry->type) != SIF_PARTITION)
            continue;
        if (le32toh(entry->role) == SIF_OVERLAY)
            return NULL;
        if (le32toh(entry->role) == SIF_PRIMARY && le32toh(entry->file_system) == SIF_SQUASHFS)
            root = entry;
    }
    return root ? fp_squashfs_open(arena, fd, le64toh(root->offset), le64toh(root->size)) : NULL;
}

static void close_file(void *fd)
{
    close(*(int *)fd);
}

static const struct fp_packed *open_packed(struct fp_arena *arena, const char *path, off_t size)
{
    struct sif_header header;
    int *fd = fp_alloc(arena, 1, sizeof *fd);
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (*fd < 0)
        return NULL;
    fp_arena_defer(arena, close_file, fd);
    if (pread(*fd, &header, sizeof header, 0) != sizeof header)
        return NULL;
    if (memcmp(header.magic, "SIF_MAGIC", sizeof header.magic) == 0)
        return open_sif(arena, *fd, &header);
    bool is_squashfs = memcmp(header.launch_script, "hsqs", strlen("hsqs")) == 0;
    return is_squashfs ? fp_squashfs_open(arena, *fd, 0, (uint64_t)size) : NULL;
}

struct fp_image *fp_image_open(struct fp_arena *arena, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return NULL;
    struct fp_place root = {.path = "", .mode = S_IFDIR};
    if (S_ISDIR(status.st_mode))
        root.host_path = path;
    else if (!S_ISREG(status.st_mode) || !(root.packed = open_packed(arena, path, status.st_size)))
        return NULL;
    struct fp_image *image = fp_alloc(arena, 1, sizeof *image);
    image->arena = arena;
    image->root = root;
    return image;
}

static void look_at_host(struct fp_arena *arena, struct fp_place *place, bool follows)
{
    struct stat status;
    char target[PATH_MAX];
    if ((follows ? stat : lstat)(place->host_path, &status) < 0)
        return;
    ssize_t length =
        S_ISLNK(status.st_mode) ? readlink(place->host_path, target, sizeof target) : 0;
    place->link = length > 0 ? fp_strndup(arena, target, (size_t)length) : NULL;
    place->mode = status.st_mode;
}

/* The last mount at a place hides the others. */
static bool look_at_mounts(const struct fp_image *image, struct fp_place *place)
{
    for (size_t i = image->mount_count; i-- > 0;) {
        if (!fp_equal(image->mounts[i].target, place->path))
            continue;
        place->host_path = image->mounts[i].source;
        look_at_host(image->arena, place, true);
        return true;
    }
    return false;
}

/* A runtime makes the folders that a mount needs. */
static bool leads_to_mount(const struct fp_image *image, const char *path)
{
    for (size_t i = 0; i < image->mount_count; i++)
        if (fp_starts_with(image->mounts[i].target, path) &&
            image->mounts[i].target[strlen(path)] == '/')
            return true;
    return false;
}

static void look_in_folder(const struct fp_image *image, const struct fp_place *folder,
                           const char *name, struct fp_place *place)
{
    if (folder->host_path) {
        place->host_path = fp_format(image->arena, "%s/%s", folder->host_path, name);
        look_at_host(image->arena, place, false);
    } else if (folder->packed && (place->packed = fp_squashfs_child(folder->packed, name))) {
        place->mode = place->packed->mode;
        place->link = place->packed->link;
    }
    if (!place->mode && leads_to_mount(image, place->path))
        *place = (struct fp_place){.path = place->path, .mode = S_IFDIR};
}

/* The result has no mode if there is no such entry. */
static const struct fp_place *child(struct fp_image *image, const struct fp_place *folder,
                                    const char *name)
{
    const char *path = fp_format(image->arena, "%s/%s", folder->path, name);
    void **slot = fp_table_slot(image->arena, &image->places, path);
    if (!*slot) {
        struct fp_place *place = *slot = fp_alloc(image->arena, 1, sizeof *place);
        place->path = path;
        if (!look_at_mounts(image, place))
            look_in_folder(image, folder, name, place);
    }
    return *slot;
}

static const struct fp_place *parent(struct fp_image *image, const struct fp_place *folder)
{
    const char *slash = strrchr(folder->path, '/');
    if (!slash || slash == folder->path)
        return &image->root;
    return fp_table_get(&image->places,
                        fp_strndup(image->arena, folder->path, (size_t)(slash - folder->path)));
}

/* Returns the last place that exists, and leaves in `rest` what follows it; or NULL past a limit.
 */
static const struct fp_place *walk(struct fp_image *image, const char **rest)
{
    const struct fp_place *place = &image->root;
    for (int links = 0; *(*rest += strspn(*rest, "/")) && S_ISDIR(place->mode);) {
        size_t length = strcspn(*rest, "/");
        if (++image->looks > LOOKS_MAX || strlen(place->path) + strlen(*rest) >= PATH_MAX)
            return NULL;
        const char *name = fp_strndup(image->arena, *rest, length);
        const struct fp_place *next = fp_equal(name, ".")    ? place
                                      : fp_equal(name, "..") ? parent(image, place)
                                                             : child(image, place, name);
        if (!next->mode)
            break;
        *rest += length;
        if (!next->link) {
            place = next;
            continue;
        }
        if (++links > LINKS_MAX)
            return NULL;
        *rest = fp_format(image->arena, "%s%s", next->link, *rest);
        place = **rest == '/' ? &image->root : place;
    }
    return place;
}

const struct fp_place *fp_image_find(struct fp_image *image, const char *path)
{
    const struct fp_place *place = *path == '/' ? walk(image, &path) : NULL;
    return *path ? NULL : place;
}

void fp_image_bind(struct fp_image *image, const char *source, const char *target)
{
    const struct fp_place *known =
        *target == '/' && image->mount_count < MOUNTS_MAX ? walk(image, &target) : NULL;
    if (!known)
        return;
    struct fp_strings parts = fp_split(image->arena, target, "/");
    const char *path = parts.count ? fp_format(image->arena, "%s/%s", known->path,
                                               fp_join(image->arena, &parts, "/"))
                                   : known->path;
    *FP_APPEND(image->arena, image->mounts, image->mount_count) = (struct mount){source, path};
    image->places = (struct fp_table){0};
}
