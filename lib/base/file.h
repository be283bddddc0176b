/* Reading a whole file of bounded size. */
#ifndef FABPREP_BASE_FILE_H
#define FABPREP_BASE_FILE_H

#include "base/arena.h"

/* Returns the text of the regular file `path`, which is relative to the folder `dir_fd` (or
 * AT_FDCWD), with a NUL added. Stores its length in `length` unless that is NULL. Works on /sys
 * and /proc too. Reads no more than `limit` bytes, and waits for no pipe but one that a shell hands
 * over as /dev/stdin or /dev/fd/N. On failure returns NULL and fills `err`, whose number is ENOENT
 * for a missing file. */
char *fp_read_file(struct fp_arena *arena, int dir_fd, const char *path, size_t limit,
                   size_t *length, struct fp_error *err);

/* The same for what is left of an open file or pipe, which errors call `name`. */
char *fp_read_all(struct fp_arena *arena, int fd, const char *name, size_t limit, size_t *length,
                  struct fp_error *err);

#endif
