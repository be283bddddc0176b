#include "base/piped.h"

#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define GRACE_MS 300

/* Runs in the parent's memory. Returns why exec failed. */
static int become(const struct fp_piped *child, int output_fd)
{
    setpgid(0, 0); /* so that Ctrl-C reaches the caller alone */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    /* The copies are above 2, in case the caller has a standard descriptor closed. */
    int null = fcntl(open("/dev/null", O_RDWR), F_DUPFD, 3);
    int input = child->input_fd < 0 ? null : fcntl(child->input_fd, F_DUPFD, 3);
    int output = fcntl(output_fd, F_DUPFD, 3);
    if (dup2(input, 0) < 0 || dup2(output, 1) < 0 ||
        dup2(child->with_errors ? output : null, 2) < 0)
        return errno;
    fp_close_other_descriptors();
    execvpe(child->argv[0], (char *const *)child->argv, child->envp);
    return errno;
}

int fp_piped_start(struct fp_piped *child, struct fp_error *err)
{
    int ends[2];
    volatile int failure = 0;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fp_fail(err, errno, "cannot make a pipe for %s", child->argv[0]);
    (void)signal(SIGCHLD, SIG_DFL); /* were it ignored, the status would be lost */
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    pid_t pid = vfork();
    if (pid == 0) {
        failure = become(child, ends[1]);
        _exit(127);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (pid < 0)
        failure = errno;
    else if (failure)
        waitpid(pid, NULL, 0);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return fp_fail(err, failure, "cannot run %s", child->argv[0]);
    }
    child->pid = pid;
    child->output_fd = ends[0];
    return 0;
}

static bool exits_within(pid_t pid, double ms, int *status)
{
    double end = fp_now_ms() + ms;
    while (waitpid(pid, status, WNOHANG) == 0) {
        if (fp_now_ms() >= end)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    }
    return true;
}

bool fp_piped_end(struct fp_piped *child, double patience_ms)
{
    int status = -1;
    if (!exits_within(child->pid, patience_ms, &status) && kill(child->pid, SIGTERM) == 0 &&
        !exits_within(child->pid, GRACE_MS, &status) && kill(child->pid, SIGKILL) == 0)
        exits_within(child->pid, GRACE_MS, &status);
    close(child->output_fd);
    child->output_fd = -1;
    return status == 0;
}
