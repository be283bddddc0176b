#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef SYS_close_range
#define SYS_close_range 436 /* the same on every architecture */
#endif

#define FALLBACK_FD_LIMIT 4096
#define KILL_GRACE_MS 500
#define EXIT_CHECK_MS 50
#define YIELDS_MAX 100

double fp_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void fp_close_other_descriptors(void)
{
    if (syscall(SYS_close_range, 3U, ~0U, 0U) < 0)
        for (int fd = 3; fd < FALLBACK_FD_LIMIT; fd++)
            close(fd);
}

/* Runs in the parent's memory, so it makes system calls only. Returns why exec failed. */
static int become_child(const struct fp_child *child, int output_fd, pid_t parent)
{
    struct sigaction by_default = {.sa_handler = SIG_DFL};
    for (int number = 1; number < SIGSYS; number++)
        sigaction(number, &by_default, NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* Linux may share CPU time by session, and a node's many tasks would starve the child. */
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        return ESRCH;
    /* The copies are above 2, in case the caller has a standard descriptor closed. */
    int null = fcntl(open("/dev/null", O_RDWR), F_DUPFD, 3);
    int input = child->input_fd < 0 ? null : fcntl(child->input_fd, F_DUPFD, 3);
    int output = fcntl(output_fd, F_DUPFD, 3);
    if (dup2(input, 0) < 0 || dup2(output, 1) < 0 || dup2(null, 2) < 0)
        return errno;
    fp_close_other_descriptors();
    execve(child->argv[0], child->argv, child->envp);
    return errno;
}

/* posix_spawn cannot tie the child's life to ours, and fork would copy slurmstepd's page tables
 * and run its fork handlers. */
static pid_t start(const struct fp_child *child, int output_fd, struct fp_error *err)
{
    volatile int failure = 0;
    pid_t parent = getpid();
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    pid_t pid = vfork();
    if (pid == 0) {
        failure = become_child(child, output_fd, parent);
        _exit(127);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (pid < 0)
        failure = errno;
    else if (failure)
        waitpid(pid, NULL, 0);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return failure ? fp_fail(err, failure, "cannot run %s", child->argv[0]) : pid;
}

/* Leaves the child unreaped, so that its process group's id cannot be reused yet. */
static bool has_exited(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid == pid;
}

static bool exits_by(pid_t pid, double end)
{
    /* The pipe closes a moment before the end, and even the shortest sleep takes far longer. */
    for (int turn = 0; turn < YIELDS_MAX && !has_exited(pid); turn++)
        sched_yield();
    for (long pause_ns = 10000; !has_exited(pid); pause_ns += pause_ns < 5000000 ? pause_ns : 0) {
        if (fp_now_ms() >= end)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = pause_ns}, NULL);
    }
    return true;
}

static int fail_late(const struct fp_child *child, struct fp_error *err)
{
    return fp_fail(err, 0, "%s did not finish within %g s", child->argv[0],
                   child->deadline_ms / 1e3);
}

static int collect(struct fp_child *child, pid_t pid, int fd, struct fp_error *err)
{
    double end = fp_now_ms() + child->deadline_ms;
    while (fp_now_ms() < end) {
        int ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, EXIT_CHECK_MS);
        /* A process that the child left behind may hold the pipe open. */
        if (ready == 0 && has_exited(pid) && poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) == 0)
            return 0;
        if (ready <= 0)
            continue;
        size_t room = child->output_size - child->output_length;
        ssize_t got = read(fd, child->output + child->output_length, room);
        if (got == 0)
            return exits_by(pid, end) ? 0 : fail_late(child, err);
        if (got < 0 && errno != EINTR)
            return fp_fail(err, errno, "cannot read from %s", child->argv[0]);
        if (got == (ssize_t)room)
            return fp_fail(err, 0, "%s printed more than %zu bytes", child->argv[0],
                           child->output_size - 1);
        child->output_length += got > 0 ? (size_t)got : 0;
        if (child->is_whole && child->is_whole(child->output, child->output_length)) {
            child->ending = pid;
            return 0;
        }
    }
    return fail_late(child, err);
}

static int check_status(const struct fp_child *child, int status, struct fp_error *err)
{
    if (WIFSIGNALED(status)) {
        int number = WTERMSIG(status);
        fp_fail(err, 0, "%s was killed by signal %d (%s)", child->argv[0], number,
                strsignal(number));
        if (err && (number == SIGTERM || number == SIGINT || number == SIGKILL))
            err->number = ECANCELED;
        return -1;
    }
    if (WEXITSTATUS(status))
        return fp_fail(err, 0, "%s exited with status %d", child->argv[0], WEXITSTATUS(status));
    return 0;
}

static int open_output(struct fp_child *child, int ends[2], struct fp_error *err)
{
    child->output_length = 0;
    child->ending = 0;
    child->output[0] = '\0';
    return pipe2(ends, O_CLOEXEC) < 0
               ? fp_fail(err, errno, "cannot make a pipe for %s", child->argv[0])
               : 0;
}

/* Ends the child's process group, and returns the child's status. One that is stuck in the kernel,
 * on a dead file system, is left unreaped. */
static int end_child(pid_t pid)
{
    int status = 0;
    kill(-pid, SIGKILL);
    if (!has_exited(pid))
        kill(pid, SIGKILL);
    if (exits_by(pid, fp_now_ms() + KILL_GRACE_MS))
        waitpid(pid, &status, 0);
    return status;
}

static int finish(struct fp_child *child, pid_t pid, const int ends[2], struct fp_error *err)
{
    close(ends[1]);
    int result = pid < 0 ? -1 : collect(child, pid, ends[0], err);
    close(ends[0]);
    child->output[child->output_length] = '\0';
    if (pid < 0 || child->ending)
        return result;
    int status = end_child(pid);
    return result < 0 ? -1 : check_status(child, status, err);
}

int fp_child_run(struct fp_child *child, struct fp_error *err)
{
    int ends[2];
    if (open_output(child, ends, err) < 0)
        return -1;
    return finish(child, start(child, ends[1], err), ends, err);
}

void fp_child_reap(pid_t pid, int deadline_ms)
{
    exits_by(pid, fp_now_ms() + deadline_ms);
    end_child(pid);
}

int fp_child_call(struct fp_child *child, void (*work)(void *context), void *context,
                  struct fp_error *err)
{
    int ends[2];
    if (open_output(child, ends, err) < 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (dup2(ends[1], STDOUT_FILENO) >= 0)
            work(context);
        _exit(0);
    }
    if (pid < 0)
        fp_fail(err, errno, "cannot start %s", child->argv[0]);
    return finish(child, pid, ends, err);
}
