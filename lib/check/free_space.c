#include "check/free_space.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/statvfs.h>
#include <unistd.h>

static long long in_bytes(unsigned long long blocks, unsigned long block_size)
{
    long long bytes;
    return __builtin_mul_overflow(blocks, block_size, &bytes) ? LLONG_MAX : bytes;
}

int fp_space_read(const char *folder, struct fp_space *space, struct fp_error *err)
{
    struct statvfs status;
    int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int result = fd < 0 ? -1 : fstatvfs(fd, &status);
    if (result < 0)
        fp_fail(err, errno, "cannot use %s", folder);
    if (fd >= 0)
        close(fd);
    if (result < 0)
        return -1;
    bool limited = status.f_blocks > 0; /* ramfs, and tmpfs with size=0, count nothing */
    *space = (struct fp_space){
        .free_bytes = limited ? in_bytes(status.f_bavail, status.f_frsize) : LLONG_MAX,
        .total_bytes = limited ? in_bytes(status.f_blocks, status.f_frsize) : LLONG_MAX,
        .out_of_inodes = status.f_files > 0 && status.f_favail == 0,
        .writable = access(folder, W_OK | X_OK) == 0,
    };
    return 0;
}

const char *fp_size_text(struct fp_arena *arena, long long bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < FP_COUNT(units); unit++)
        amount /= 1024;
    return fp_format(arena, amount < 10 ? "%.2g %s" : "%.0f %s", amount, units[unit]);
}
