#include "share.h"

#include "base/child.h"
#include "base/text.h"
#include "launch/protocol.h"

#include <errno.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REPLY_BYTES (16 << 20)
#define HELPERS_MAX 2 /* one more, in case the first is killed */
#define WAIT_MARGIN_MS 2000
#define FIRST_RANKS_TURN_MS 2000
#define LONGEST_PAUSE_NS 16000000

static char reply[REPLY_BYTES]; /* pages that the reply does not reach cost nothing */

struct place {
    struct sockaddr_un address;
    socklen_t length;
};

bool is_own_peer(int fd)
{
    struct ucred peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == geteuid();
}

void set_patience(int fd, int milliseconds)
{
    struct timeval limit = {milliseconds / 1000, milliseconds % 1000 * 1000L};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

static struct place meeting_place(const struct rank *rank)
{
    struct place place = {.address.sun_family = AF_UNIX};
    int letters =
        snprintf(place.address.sun_path + 1, sizeof place.address.sun_path - 1,
                 "fabprep.%u.%d.%x.%x", geteuid(), (int)rank->parent, rank->step, rank->group);
    place.length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)letters);
    return place;
}

/* The helper is a grandchild, so that the program never meets a child that it did not start. */
static bool start_helper(const struct share *share, const struct place *place)
{
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return false;
    bool listens = bind(listener, (const struct sockaddr *)&place->address, place->length) == 0 &&
                   listen(listener, share->rank->local_count) == 0;
    pid_t child = listens ? fork() : -1;
    if (child == 0) {
        if (fork() == 0)
            serve_ranks(share, listener, reply, sizeof reply);
        _exit(0);
    }
    close(listener);
    if (child > 0)
        waitpid(child, NULL, 0);
    return child > 0;
}

static int connect_to(const struct place *place)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    set_patience(fd, WAIT_MARGIN_MS);
    if (connect(fd, (const struct sockaddr *)&place->address, place->length) == 0)
        return fd;
    close(fd);
    return -1;
}

/* The node's first rank knows best what to ask, so the others give it time. Returns -1 if there is
 * no helper to be had. */
static int reach_helper(const struct share *share, const struct place *place)
{
    double turn = fp_now_ms() + (share->rank->local_index ? FIRST_RANKS_TURN_MS : 0);
    for (long pause_ns = 250000; fp_now_ms() < turn;) {
        int fd = connect_to(place);
        if (fd >= 0)
            return fd;
        nanosleep(&(struct timespec){.tv_nsec = pause_ns}, NULL);
        pause_ns *= pause_ns < LONGEST_PAUSE_NS ? 2 : 1;
    }
    start_helper(share, place);
    return connect_to(place);
}

/* Returns the length of what came, or -1 if the helper neither answers nor ends. */
static ssize_t fetch_reply(const struct share *share, int fd)
{
    struct hello hello = {.local_index = share->rank->local_index};
    sched_getaffinity(0, sizeof hello.cpus.words, (cpu_set_t *)hello.cpus.words);
    set_patience(fd, 2 * share->line->deadline_ms + WAIT_MARGIN_MS);
    send(fd, &hello, sizeof hello, MSG_NOSIGNAL);
    size_t length = 0;
    for (;;) {
        ssize_t got = read(fd, reply + length, sizeof reply - length);
        if (got > 0)
            length += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return got < 0 && errno == EAGAIN ? -1 : (ssize_t)length;
    }
}

static const char *unless_failed(struct fp_error *err)
{
    const char *failure = fp_reply_find(reply, -1, FP_REPLY_FAILED);
    if (failure)
        fp_fail(err, 0, "%s", failure);
    return failure ? NULL : reply;
}

const char *share_plan(const struct share *share, struct fp_error *err)
{
    struct place place = meeting_place(share->rank);
    for (int helper = 0; helper < HELPERS_MAX; helper++) {
        int fd = reach_helper(share, &place);
        if (fd < 0)
            break;
        bool is_ours = is_own_peer(fd);
        ssize_t length = is_ours ? fetch_reply(share, fd) : 0;
        close(fd);
        if (length < 0) {
            fp_fail(err, 0, "the process that plans for this node does not answer");
            return NULL;
        }
        if (fp_reply_check(reply, (size_t)length, NULL) == 0)
            return unless_failed(err);
        if (!is_ours)
            break;
    }
    ask_planner(share, NULL, reply, sizeof reply);
    return unless_failed(err);
}
