/* Programs and libraries on disk. Each path is opened once, since every node of a job asks the same
 * file server at the same moment. */
#ifndef FABPREP_GATHER_STACK_FILES_H
#define FABPREP_GATHER_STACK_FILES_H

#include "base/table.h"
#include "gather/stack/elf.h"

#include <sys/types.h>

struct fp_image;

struct fp_file {
    const char *path;
    char *bytes; /* NULL if it is absent, unreadable, empty or no regular file */
    size_t size;
    dev_t device;
    ino_t inode;
    const struct fp_elf *elf; /* NULL unless this machine's loader could use it */
    const char *real_path;    /* once fp_file_real_path has been asked */
};

/* Start it as {.arena = ...}. */
struct fp_files {
    struct fp_arena *arena;
    struct fp_table by_path, folders;
    size_t mapped;
    bool for_type; /* as in struct fp_stack_query */

    /* For a container's, whose paths are those within it. */
    struct fp_image *image;
    size_t unpacked;
    bool incomplete; /* some part that was looked at could not be unpacked */
};

/* Never returns NULL, and never waits for a FIFO or a device. `path` is not copied. */
struct fp_file *fp_file_open(struct fp_files *files, const char *path);

/* The file's path without symbolic links. */
const char *fp_file_real_path(struct fp_files *files, struct fp_file *file);

bool fp_file_same(const struct fp_file *file, const struct fp_file *other);

/* Returns NULL unless the file is a text of at most `limit` bytes. */
const char *fp_file_text(struct fp_files *files, const char *path, size_t limit);

/* The mode of what `path` leads to, or 0. */
mode_t fp_path_mode(struct fp_files *files, const char *path);

bool fp_folder_exists(struct fp_files *files, const char *path);

/* Returns the names in `folder` that begin with `prefix` and end with `suffix`, in no order. */
struct fp_strings fp_folder_list(struct fp_arena *arena, const char *folder, const char *prefix,
                                 const char *suffix);

/* The same among `files`. */
struct fp_strings fp_files_list(struct fp_files *files, const char *folder, const char *prefix,
                                const char *suffix);

/* `path` up to its last slash, or "." if it has none. */
const char *fp_folder_of(struct fp_arena *arena, const char *path);

/* `path` as seen from `folder`, which may be NULL for the current one. */
const char *fp_path_from(struct fp_arena *arena, const char *folder, const char *path);

#endif
