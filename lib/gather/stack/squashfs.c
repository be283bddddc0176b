#include "gather/stack/squashfs.h"

#ifdef HAVE_SQFS_SUPER_H

#include <dlfcn.h>
#include <sqfs/compressor.h>
#include <sqfs/data_reader.h>
#include <sqfs/dir.h>
#include <sqfs/dir_reader.h>
#include <sqfs/error.h>
#include <sqfs/inode.h>
#include <sqfs/io.h>
#include <sqfs/super.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FRAGMENTS_MAX (1 << 19) /* their table is read whole, at 16 bytes each */

/* Linked, it and its five compressors would be loaded for every plan. */
#define LIBRARY "libsquashfs.so.1"
#define EACH_FUNCTION(F)                                                                           \
    F(super_read)                                                                                  \
    F(compressor_config_init)                                                                      \
    F(compressor_create)                                                                           \
    F(dir_reader_create)                                                                           \
    F(dir_reader_get_root_inode)                                                                   \
    F(dir_reader_open_dir)                                                                         \
    F(dir_reader_find)                                                                             \
    F(dir_reader_read)                                                                             \
    F(dir_reader_get_inode)                                                                        \
    F(data_reader_create)                                                                          \
    F(data_reader_load_fragment_table)                                                             \
    F(data_reader_read)                                                                            \
    F(inode_get_file_size)

struct fp_squashfs {
    sqfs_file_t file; /* first, since the library hands it back */
    struct fp_arena *arena;
    int fd;
    uint64_t offset, size;
    sqfs_super_t super;
    sqfs_dir_reader_t *folders;
    sqfs_data_reader_t *data;
#define MEMBER(name) __typeof__(sqfs_##name) *(name);
    EACH_FUNCTION(MEMBER)
};

static bool load_library(struct fp_squashfs *system)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    bool complete = library != NULL;
#define LOOK_UP(name)                                                                              \
    complete = complete && (*(void **)&system->name = dlsym(library, "sqfs_" #name));
    EACH_FUNCTION(LOOK_UP)
    return complete;
}

static int read_at(sqfs_file_t *file, sqfs_u64 offset, void *buffer, size_t size)
{
    const struct fp_squashfs *system = (const struct fp_squashfs *)file;
    if (offset > system->size || size > system->size - offset)
        return SQFS_ERROR_OUT_OF_BOUNDS;
    return pread(system->fd, buffer, size, (off_t)(system->offset + offset)) == (ssize_t)size
               ? 0
               : SQFS_ERROR_IO;
}

static sqfs_u64 get_size(const sqfs_file_t *file)
{
    return ((const struct fp_squashfs *)file)->size;
}

static void destroy(void *object)
{
    sqfs_destroy(object);
}

static void *owned(struct fp_arena *arena, void *object)
{
    if (object)
        fp_arena_defer(arena, destroy, object);
    return object;
}

/* The type is taken from the inode's own kind, which is what says how to read the rest. */
static const struct fp_packed *describe(struct fp_squashfs *system, sqfs_inode_generic_t *inode)
{
    struct fp_packed *packed = fp_alloc(system->arena, 1, sizeof *packed);
    unsigned type = inode->base.type;
    sqfs_u64 size = 0;
    fp_arena_defer(system->arena, free, inode);
    *packed = (struct fp_packed){
        system, inode->base.mode & ACCESSPERMS, 0, inode->base.inode_number, NULL, inode};
    if (type == SQFS_INODE_DIR || type == SQFS_INODE_EXT_DIR) {
        packed->mode |= S_IFDIR;
    } else if (type == SQFS_INODE_SLINK || type == SQFS_INODE_EXT_SLINK) {
        packed->mode |= S_IFLNK;
        packed->link =
            fp_strndup(system->arena, (const char *)inode->extra, inode->data.slink.target_size);
    } else if (system->inode_get_file_size(inode, &size) == 0) {
        packed->mode |= S_IFREG;
        packed->size = (size_t)size;
    }
    return packed;
}

const struct fp_packed *fp_squashfs_open(struct fp_arena *arena, int fd, uint64_t offset,
                                         uint64_t size)
{
    struct fp_squashfs *system = fp_alloc(arena, 1, sizeof *system);
    *system = (struct fp_squashfs){.file = {.read_at = read_at, .get_size = get_size},
                                   .arena = arena,
                                   .fd = fd,
                                   .offset = offset,
                                   .size = size};
    sqfs_super_t *super = &system->super;
    sqfs_compressor_config_t settings;
    sqfs_compressor_t *compressor = NULL;
    sqfs_inode_generic_t *root = NULL;
    if (!load_library(system) || system->super_read(super, &system->file) != 0 ||
        super->fragment_entry_count > FRAGMENTS_MAX ||
        system->compressor_config_init(&settings, super->compression_id, super->block_size,
                                       SQFS_COMP_FLAG_UNCOMPRESS) != 0 ||
        system->compressor_create(&settings, &compressor) != 0)
        return NULL;
    owned(arena, compressor);
    system->folders = owned(arena, system->dir_reader_create(super, compressor, &system->file, 0));
    system->data =
        owned(arena, system->data_reader_create(&system->file, super->block_size, compressor, 0));
    if (!system->folders || !system->data ||
        system->data_reader_load_fragment_table(system->data, super) != 0 ||
        system->dir_reader_get_root_inode(system->folders, &root) != 0)
        return NULL;
    return describe(system, root);
}

static bool open_folder(const struct fp_packed *folder)
{
    struct fp_squashfs *system = folder->system;
    return S_ISDIR(folder->mode) &&
           system->dir_reader_open_dir(system->folders, folder->inode, 0) == 0;
}

const struct fp_packed *fp_squashfs_child(const struct fp_packed *folder, const char *name)
{
    struct fp_squashfs *system = folder->system;
    sqfs_inode_generic_t *inode = NULL;
    if (!open_folder(folder) || system->dir_reader_find(system->folders, name) != 0 ||
        system->dir_reader_get_inode(system->folders, &inode) != 0)
        return NULL;
    return describe(system, inode);
}

struct fp_strings fp_squashfs_list(const struct fp_packed *folder, size_t most)
{
    struct fp_squashfs *system = folder->system;
    struct fp_strings names = {0};
    if (!open_folder(folder))
        return names;
    for (sqfs_dir_entry_t *entry;
         names.count < most && system->dir_reader_read(system->folders, &entry) == 0; free(entry))
        fp_strings_add(system->arena, &names,
                       fp_strndup(system->arena, (const char *)entry->name, entry->size + 1U));
    return names;
}

size_t fp_squashfs_block(const struct fp_packed *file)
{
    return file->system->super.block_size;
}

bool fp_squashfs_read(const struct fp_packed *file, size_t offset, char *bytes, size_t length)
{
    struct fp_squashfs *system = file->system;
    return system->data_reader_read(system->data, file->inode, offset, bytes, (sqfs_u32)length) ==
           (sqfs_s32)length;
}

#else

const struct fp_packed *fp_squashfs_open(struct fp_arena *arena, int fd, uint64_t offset,
                                         uint64_t size)
{
    (void)arena, (void)fd, (void)offset, (void)size;
    return NULL;
}

/* Without a root, nothing reaches these. */

const struct fp_packed *fp_squashfs_child(const struct fp_packed *folder, const char *name)
{
    (void)folder, (void)name;
    return NULL;
}

struct fp_strings fp_squashfs_list(const struct fp_packed *folder, size_t most)
{
    (void)folder, (void)most;
    return (struct fp_strings){0};
}

size_t fp_squashfs_block(const struct fp_packed *file)
{
    return file->size;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
bool fp_squashfs_read(const struct fp_packed *file, size_t offset, char *bytes, size_t length)
{
    (void)file, (void)offset, (void)bytes, (void)length;
    return false;
}

#endif
