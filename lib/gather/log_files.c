#include "gather/log_files.h"

#include "base/piped.h"
#include "base/text.h"
#include "gather/stack/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_BYTES (256 << 10)
#define MAGIC_BYTES 8
#define DEPTH_MAX 8
#define EXIT_PATIENCE_MS 10000

/* NULs are the holes that logrotate's copytruncate leaves, or the other half of UTF-16. */
static size_t drop_nuls(char *bytes, size_t count)
{
    char *out = memchr(bytes, '\0', count);
    if (!out)
        return count;
    for (const char *at = out; at < bytes + count; at++)
        if (*at)
            *out++ = *at;
    return (size_t)(out - bytes);
}

static void pass_on(const struct fp_log_files *files, char *line, size_t length, bool is_tail)
{
    line[length] = '\0';
    files->take(files->context, is_tail || length > FP_LOG_FILES_LINE_MAX ? NULL : line, length);
}

static int read_lines(struct fp_log_files *files, int fd, const char *name, struct fp_error *err)
{
    static char block[BLOCK_BYTES + 1];
    size_t held = 0;
    bool is_tail = false; /* of a line that is too long */
    for (ssize_t got; (got = read(fd, block + held, BLOCK_BYTES - held)) != 0;) {
        if (got < 0)
            return fp_fail(err, errno, "cannot read %s", name);
        files->bytes += (size_t)got;
        char *line = block, *end = block + held + drop_nuls(block + held, (size_t)got);
        for (char *stop; (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1) {
            pass_on(files, line, (size_t)(stop - line), is_tail);
            is_tail = false;
        }
        is_tail = is_tail || end - line > FP_LOG_FILES_LINE_MAX;
        held = is_tail ? 0 : (size_t)(end - line);
        memmove(block, line, held);
    }
    if (held || is_tail)
        pass_on(files, block, held, is_tail);
    return 0;
}

/* Returns 1 if the program ran and failed. */
static int read_output(struct fp_log_files *files, const char *const *argv, int input_fd,
                       struct fp_error *err)
{
    struct fp_piped child = {.argv = argv, .envp = environ, .input_fd = input_fd};
    if (fp_piped_start(&child, err) < 0)
        return -1;
    int result = read_lines(files, child.output_fd, argv[0], err);
    return fp_piped_end(&child, EXIT_PATIENCE_MS) || result < 0 ? result : 1;
}

/* Leaves the bytes for the decompressor to read, in a pipe too. */
static void peek(int fd, char head[MAGIC_BYTES])
{
    int copy[2];
    if (pread(fd, head, MAGIC_BYTES, lseek(fd, 0, SEEK_CUR)) >= 0 || pipe2(copy, O_CLOEXEC) < 0)
        return;
    if (tee(fd, copy[1], MAGIC_BYTES, 0) > 0 && read(copy[0], head, MAGIC_BYTES) < 0)
        head[0] = '\0';
    close(copy[0]);
    close(copy[1]);
}

static int read_stream(struct fp_log_files *files, int fd, const char *name, struct fp_error *err)
{
    static const struct {
        const char *magic, *program;
    } formats[] = {{"\x1f\x8b", "gzip"}, {"\x1f\x9d", "gzip"},         {"BZh", "bzip2"},
                   {"\3757zXZ", "xz"},   {"\x28\xb5\x2f\xfd", "zstd"}, {"\x04\x22\x4d\x18", "lz4"}};
    char head[MAGIC_BYTES + 1] = "";
    peek(fd, head);
    if (fp_equal(head, "LPKSHHRH"))
        return fp_fail(err, 0,
                       "%s is a journal; use: journalctl -t fabprep --file FILE | fabprep report -",
                       name);
    for (size_t i = 0; i < FP_COUNT(formats); i++) {
        const char *program = formats[i].program;
        if (!fp_starts_with(head, formats[i].magic))
            continue;
        int result = read_output(files, (const char *[]){program, "-dc", NULL}, fd, err);
        if (result < 0)
            return fp_fail(err, 0, "%s is compressed: %s", name, err->text);
        return result ? fp_fail(err, 0, "%s is damaged or cut short, says %s", name, program) : 0;
    }
    return read_lines(files, fd, name, err);
}

static bool is_new(struct fp_log_files *files, const struct stat *status)
{
    const char *identity = fp_format(files->arena, "%llx %llx", (unsigned long long)status->st_dev,
                                     (unsigned long long)status->st_ino);
    void **slot = fp_table_slot(files->arena, &files->seen, identity);
    bool was_seen = *slot;
    *slot = files;
    return !was_seen;
}

static int read_path(struct fp_log_files *files, const char *path, int depth, struct fp_error *err);

/* Users write to the folder, so one bad file must not end the report. */
static void read_folder(struct fp_log_files *files, const char *path, int depth)
{
    struct fp_strings names = fp_folder_list(files->arena, path, "", "");
    for (size_t i = 0; i < names.count; i++) {
        struct fp_error err;
        if (*names.items[i] != '.' &&
            read_path(files, fp_path_from(files->arena, path, names.items[i]), depth + 1, &err) < 0)
            fp_strings_add(files->arena, &files->faults, fp_strdup(files->arena, err.text));
    }
}

static int read_open(struct fp_log_files *files, int fd, const char *path, int depth,
                     struct fp_error *err)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return fp_fail(err, errno, "cannot read %s", path);
    if (!is_new(files, &status))
        return 0;
    if (S_ISDIR(status.st_mode) && depth == DEPTH_MAX)
        return fp_fail(err, 0, "%s lies deeper than the limit of %d folders", path, DEPTH_MAX);
    if (S_ISDIR(status.st_mode) && fd != STDIN_FILENO) {
        read_folder(files, path, depth);
        return 0;
    }
    char byte;
    bool is_device = S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode);
    if (depth && !S_ISREG(status.st_mode))
        return fp_fail(err, 0, "%s is not a regular file", path);
    if (is_device && !isatty(fd)) /* /dev/null is an empty log, but /dev/zero never ends */
        return read(fd, &byte, 1) == 0 ? 0 : fp_fail(err, 0, "%s is a device, not a log", path);
    return read_stream(files, fd, path, err);
}

static bool is_strangers_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && status.st_uid != 0 &&
           status.st_uid != geteuid();
}

static int read_path(struct fp_log_files *files, const char *path, int depth, struct fp_error *err)
{
    if (depth && is_strangers_link(path))
        return fp_fail(err, 0, "%s is another user's link", path);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | (depth ? O_NONBLOCK : 0));
    int fault = errno;
    if (fd < 0 && fault == EACCES) { /* the site's folder shows a user only their own file */
        const char *own = fp_format(files->arena, "%s/%u.log", path, (unsigned)geteuid());
        if (access(own, R_OK) == 0) {
            fp_strings_add(
                files->arena, &files->faults,
                fp_format(files->arena, "only %s is read: you may not list its folder", own));
            return read_path(files, own, depth + 1, err);
        }
    }
    if (fd < 0)
        return fp_fail(err, fault, "cannot open %s", path);
    int result = read_open(files, fd, path, depth, err);
    close(fd);
    return result;
}

int fp_log_files_read(struct fp_log_files *files, const char *path, struct fp_error *err)
{
    return fp_equal(path, "-") ? read_open(files, STDIN_FILENO, "standard input", 0, err)
                               : read_path(files, path, 0, err);
}

int fp_log_files_read_journal(struct fp_log_files *files, struct fp_error *err)
{
    static const char *const argv[] = {"journalctl", "-q", "-t", "fabprep", "-o", "cat", NULL};
    int result = read_output(files, argv, -1, err);
    return result > 0 ? fp_fail(err, 0, "`journalctl -t fabprep` failed") : result;
}
