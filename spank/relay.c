/* Open MPI's mpirun sends the output of its srun to /dev/null, and with it the notices of its
 * daemons' step. The relay copies those lines, and no others, to mpirun's standard error. */
#include "plugin.h"

#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_pidfd_getfd /* the same on every architecture */
#define SYS_pidfd_open 434
#define SYS_pidfd_getfd 438
#endif

#define PREFIX "fabprep: "

static bool is_discarded(int fd)
{
    struct stat file, null;
    return fstat(fd, &file) == 0 && stat("/dev/null", &null) == 0 && S_ISCHR(file.st_mode) &&
           file.st_rdev == null.st_rdev;
}

/* Returns -1 unless this process's own is discarded. The parent's own descriptor keeps its place in
 * a file, but old kernels and Yama do not give it. */
static int stderr_to_borrow(void)
{
    if (!is_discarded(STDERR_FILENO))
        return -1;
    int parent = (int)syscall(SYS_pidfd_open, getppid(), 0);
    int fd = parent < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, parent, STDERR_FILENO, 0);
    if (parent >= 0)
        close(parent);
    if (fd >= 0)
        return fd;
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/%d/fd/2", (int)getppid());
    return open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* Runs in a fork of srun, which may have threads, so it takes no lock. It ends when srun does. */
static _Noreturn void copy_notices(void)
{
    char line[4096];
    size_t length = 0;
    for (;;) {
        ssize_t got = read(STDIN_FILENO, &line[length], 1);
        if (got == 0 || (got < 0 && errno != EINTR))
            _exit(0);
        if (got < 0)
            continue;
        if (line[length] != '\n') {
            length += length < sizeof line - 2;
            continue;
        }
        line[length + 1] = '\0';
        length = 0;
        const char *unlabelled = line + strspn(line, "0123456789: ");
        if (strncmp(unlabelled, PREFIX, strlen(PREFIX)) == 0)
            say(unlabelled);
    }
}

void relay_notices(void)
{
    int ends[2], out = stderr_to_borrow();
    if (out < 0)
        return;
    if (!is_discarded(out) && pipe2(ends, O_CLOEXEC) == 0) {
        pid_t pid = fork();
        if (pid == 0) {
            dup2(out, STDERR_FILENO);
            dup2(ends[0], STDIN_FILENO);
            fp_close_other_descriptors();
            copy_notices();
        }
        if (pid > 0)
            dup2(ends[1], STDERR_FILENO);
        close(ends[0]);
        close(ends[1]);
    }
    close(out);
}

void relay_last_words(void)
{
    int out = stderr_to_borrow();
    if (out >= 0)
        dup2(out, STDERR_FILENO);
}
