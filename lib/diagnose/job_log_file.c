/* Reading a log from a file or a pipe. */
#include "diagnose/job_log.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_SIZE 65536
#define MAGIC_MAX 8
#define LOG_MAX_GIB 3

static int check_format(const char *start, size_t length, const char *name, struct fp_error *err)
{
    static const struct {
        const char *magic, *format, *reader;
    } formats[] = {
        {"\x1f\x8b", "gzip", "zcat"},          {"BZh91AY", "bzip2", "bzcat"},
        {"\3757zXZ", "xz", "xzcat"},           {"\x28\xb5\x2f\xfd", "zstd", "zstdcat"},
        {"\x04\x22\x4d\x18", "lz4", "lz4cat"}, {"PK\x03\x04", "zip", "unzip -p"},
    };
    char head[MAGIC_MAX + 1] = "";
    memcpy(head, start, length < MAGIC_MAX ? length : MAGIC_MAX);
    if (strncmp(head, "BZh", 3) == 0)
        head[3] = '9'; /* the level */
    for (size_t i = 0; i < FP_COUNT(formats); i++)
        if (strncmp(head, formats[i].magic, strlen(formats[i].magic)) == 0)
            return fp_fail(err, 0,
                           "%s is compressed with %s; use: %s FILE | fabprep doctor --log -", name,
                           formats[i].format, formats[i].reader);
    if (strncmp(head, "\177ELF", 4) == 0)
        return fp_fail(err, 0,
                       "%s is a program or a core file, not a log; to check a program, use: "
                       "fabprep doctor -- PROGRAM",
                       name);
    return 0;
}

/* Returns fewer than `least` bytes only at the end. */
static ssize_t read_block(int fd, char *block, size_t least)
{
    size_t length = 0;
    while (length < least) {
        ssize_t got = read(fd, block + length, BLOCK_SIZE - length);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        length += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)length;
}

/* Such as /dev/zero, which never ends. */
static bool is_device(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) &&
           !isatty(fd);
}

/* A file this large is more likely a job's data, named by mistake. */
static bool is_too_large(int fd)
{
    struct stat status;
    return fd != STDIN_FILENO && fstat(fd, &status) == 0 &&
           status.st_size > (off_t)LOG_MAX_GIB << 30;
}

int fp_log_read(struct fp_log *log, int fd, const char *name, struct fp_error *err)
{
    if (is_too_large(fd))
        return fp_fail(err, 0,
                       "%s is larger than the limit of %d GiB; to read it anyway, use: fabprep "
                       "doctor --log - <FILE",
                       name, LOG_MAX_GIB);
    char block[BLOCK_SIZE];
    ssize_t length = read_block(fd, block, MAGIC_MAX);
    if (length > 0 && is_device(fd))
        return fp_fail(err, 0, "%s is a device, not a log", name);
    if (length > 0 && check_format(block, (size_t)length, name, err) < 0)
        return -1;
    for (; length > 0; length = read_block(fd, block, 1))
        fp_log_feed(log, block, (size_t)length);
    return length < 0 ? fp_fail(err, errno, "cannot read %s", name) : 0;
}
