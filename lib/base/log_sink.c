#include "base/log_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

/* syslog(3) waits while the daemon's queue is full, and reads the time zone's files. */
void fp_log_to_syslog(int priority, const char *line)
{
    static const int socket_types[] = {SOCK_DGRAM, SOCK_STREAM};
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = _PATH_LOG};
    char message[FP_LOG_LINE_MAX + 64];
    (void)snprintf(message, sizeof message, "<%d>fabprep[%d]: %s", LOG_USER | priority,
                   (int)getpid(), line);
    for (size_t i = 0; i < 2; i++) {
        int fd = socket(AF_UNIX, socket_types[i] | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd < 0)
            return;
        int fault = connect(fd, (const struct sockaddr *)&address, sizeof address) < 0 ? errno : 0;
        if (!fault) /* on a stream, a NUL ends the message */
            (void)send(fd, message, strlen(message) + (socket_types[i] == SOCK_STREAM),
                       MSG_NOSIGNAL);
        close(fd);
        if (fault != EPROTOTYPE)
            return;
    }
}

/* O_CREAT comes second, since fs.protected_regular can refuse it for a file that exists. */
static int open_for_appending(const char *path)
{
    int flags = O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    int fd = open(path, flags);
    return fd < 0 && errno == ENOENT ? open(path, flags | O_CREAT, 0600) : fd;
}

static bool is_safe(int fd, size_t length)
{
    struct stat status;
    struct rlimit size; /* a write past the job's limit would end this process with SIGXFSZ */
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
           (status.st_uid == 0 || status.st_uid == geteuid()) &&
           getrlimit(RLIMIT_FSIZE, &size) == 0 && (rlim_t)status.st_size + length < size.rlim_cur;
}

/* The first release left a user's file readable by all, or under another umask by its group. */
static void close_to_others(int fd)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_uid == geteuid() && status.st_mode & 077)
        (void)fchmod(fd, 0600);
}

bool fp_log_to_file(const char *path, const char *line)
{
    int fd = open_for_appending(path);
    bool in_folder = fd < 0 && errno == EISDIR;
    if (in_folder) {
        char own[PATH_MAX];
        if (snprintf(own, sizeof own, "%s/%u.log", path, (unsigned)geteuid()) < (int)sizeof own)
            fd = open_for_appending(own);
    }
    if (fd < 0)
        return false;
    /* One write, so that the lines of concurrent steps do not mix. */
    size_t length = strlen(line);
    const struct iovec parts[] = {{(void *)line, length}, {"\n", 1}};
    bool written = is_safe(fd, length + 1) && writev(fd, parts, 2) == (ssize_t)length + 1;
    if (written && in_folder)
        close_to_others(fd);
    close(fd);
    return written;
}
