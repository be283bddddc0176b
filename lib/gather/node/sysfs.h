/* Kernel attributes, read below a root that --sysroot replaces. Paths are relative to that root.
 * Nothing here fails: what cannot be read is absent. */
#ifndef FABPREP_GATHER_NODE_SYSFS_H
#define FABPREP_GATHER_NODE_SYSFS_H

#include "base/list.h"

struct fp_sysfs {
    struct fp_arena *arena;
    int root_fd;
    const char *sysroot; /* its real path, or NULL on the live system */
};

/* The arena closes it. Returns -1 if `sysroot`, which may be NULL, is not a readable folder. */
int fp_sysfs_open(struct fp_arena *arena, const char *sysroot, struct fp_sysfs *fs,
                  struct fp_error *err);

/* Returns the text of `folder`/`name` without trailing white space, or NULL if there is none. */
char *fp_sysfs_text(const struct fp_sysfs *fs, const char *folder, const char *name);

/* Reads a decimal or 0x number, with any text after it. */
long long fp_sysfs_number(const struct fp_sysfs *fs, const char *folder, const char *name,
                          long long fallback);

/* Whether the binary attribute holds `mark` in its first page. */
bool fp_sysfs_holds(const struct fp_sysfs *fs, const char *folder, const char *name,
                    const char *mark);

bool fp_sysfs_has(const struct fp_sysfs *fs, const char *folder, const char *name);

/* The names in a folder, with numbers in their natural order. */
struct fp_strings fp_sysfs_list(const struct fp_sysfs *fs, const char *folder);

/* Returns where `folder`/`name` leads, which is itself unless it is a link, or NULL if it does not
 * exist. An absolute link stays below the root. */
const char *fp_sysfs_follow(const struct fp_sysfs *fs, const char *folder, const char *name);

/* Returns the last part of a link's target, or NULL if it is no link. */
const char *fp_sysfs_link_name(const struct fp_sysfs *fs, const char *folder, const char *name);

#endif
