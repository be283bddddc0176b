/* Reading the lines of files, folders and pipes, compressed or not, in constant memory. */
#ifndef FABPREP_GATHER_LOG_FILES_H
#define FABPREP_GATHER_LOG_FILES_H

#include "base/list.h"
#include "base/table.h"

#define FP_LOG_FILES_LINE_MAX 16384

/* Start it zeroed, but for the first three members. */
struct fp_log_files {
    struct fp_arena *arena;
    /* Gets each line without its newline and its NULs, or NULL for one that is too long. */
    void (*take)(void *context, char *line, size_t length);
    void *context;

    struct fp_strings faults; /* why files within folders were not read, or not to their end */
    unsigned long long bytes;
    struct fp_table seen; /* a file that is named twice is read once */
};

/* `path` is a file, a folder, which is read with its subfolders, or "-" for standard input. */
int fp_log_files_read(struct fp_log_files *files, const char *path, struct fp_error *err);

/* Reads what fabprep has sent to this machine's journal. */
int fp_log_files_read_journal(struct fp_log_files *files, struct fp_error *err);

#endif
