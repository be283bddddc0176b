/* The process that plans for a node's ranks, and ends once each has its reply. */
#include "program.h"
#include "share.h"

#include "base/child.h"
#include "base/text.h"
#include "launch/key.h"
#include "launch/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* How long the next rank may take to come. One that comes later gets a new helper. */
#define IDLE_MS 3000

static void add_flag(struct fp_request *request, const char *name, bool holds)
{
    fp_request_fact(request, name, holds ? "1" : NULL);
}

static bool is_spared(const struct share *share, const char *entry)
{
    for (int i = 0; i < FP_KEY_SPELLINGS; i++)
        if (share->spared_keys >> i & 1U && fp_starts_with(entry, fp_key_variable(i)))
            return true;
    return false;
}

static void describe_launch(const struct share *share, struct fp_request *request)
{
    const struct rank *rank = share->rank;
    fp_request_number(request, "ranks_parent", rank->parent);
    fp_request_number(request, "step", rank->step);
    fp_request_number(request, "ranks", rank->local_count);
    fp_request_number(request, "total_ranks", rank->count);
    fp_request_number(request, "spared_keys", share->spared_keys);
    fp_request_fact(request, "launcher", rank->launcher);
    /* The first release's planner takes the launch for a step, which it would bind. */
    fp_request_fact(request, "asked_cpu_bind", "none");
    add_flag(request, "first_node", rank->index == 0);
    add_flag(request, "spawned", rank->spawned);
    add_flag(request, "several_programs", rank->several_programs);
    add_flag(request, "through_srun", rank->through_srun);
    add_flag(request, "open_mpi_4", rank->of_open_mpi_4);
    add_flag(request, "hydra", rank->of_hydra);
    char path[PATH_MAX];
    bool found = program_find(rank->command[0], !rank->of_hydra, path);
    fp_request_add(request, FP_REQUEST_ARGUMENT, found ? path : rank->command[0]);
    for (char **word = rank->command + 1; *word; word++)
        fp_request_add(request, FP_REQUEST_ARGUMENT, *word);
    for (char **entry = environ; *entry; entry++)
        if (!is_spared(share, *entry))
            fp_request_add(request, FP_REQUEST_VARIABLE, *entry);
}

size_t ask_planner(const struct share *share, const char *cpus, char *reply, size_t size)
{
    struct fp_request request;
    struct fp_error err;
    fp_plugstack_begin_request(share->line, &request);
    fp_request_fact(&request, "ranks_cpus", cpus);
    describe_launch(share, &request);
    if (fp_request_send(&request, share->line->planner, share->line->deadline_ms, reply, size,
                        &err) < 0)
        (void)snprintf(reply, size, FP_REPLY_HEADER "%c%c%s%c%c", 0, FP_REPLY_FAILED, err.text, 0,
                       FP_REPLY_END);
    return fp_reply_length(reply);
}

/* Returns the connection of the next rank, or -1 if none comes in time. */
static int meet_rank(int listener, int ranks, struct hello *hello)
{
    for (double end = fp_now_ms() + IDLE_MS; fp_now_ms() < end;) {
        int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0 && errno != EINTR && errno != ECONNABORTED)
            break;
        if (fd < 0)
            continue;
        set_patience(fd, IDLE_MS);
        if (is_own_peer(fd) && recv(fd, hello, sizeof *hello, MSG_WAITALL) == sizeof *hello &&
            hello->local_index >= 0 && hello->local_index < ranks)
            return fd;
        close(fd);
    }
    return -1;
}

static void answer(int fd, const char *reply, size_t length)
{
    send(fd, reply, length, MSG_NOSIGNAL);
    close(fd);
}

struct waiting {
    int count;
    int *connections;
    char *cpus; /* NULL unless every rank has come */
};

static struct waiting meet_all_ranks(int listener, int ranks)
{
    struct waiting waiting = {.connections = calloc((size_t)ranks, sizeof(int))};
    struct fp_idset *sets = calloc((size_t)ranks, sizeof *sets);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    struct hello hello;
    for (int fd; sets && waiting.connections && waiting.count < ranks &&
                 (fd = meet_rank(listener, ranks, &hello)) >= 0;) {
        waiting.connections[waiting.count++] = fd;
        sets[hello.local_index] = hello.cpus;
    }
    size_t length;
    FILE *out = waiting.count == ranks ? open_memstream(&waiting.cpus, &length) : NULL;
    for (int i = 0; out && i < ranks; i++) {
        char list[FP_IDSET_TEXT_MAX];
        (void)fprintf(out, "%s ", fp_idset_format(&sets[i], list, sizeof list));
    }
    if (out)
        (void)fclose(out);
    free(sets);
    return waiting;
}

/* The launcher waits for the end of a rank's output, and Hydra watches its PMI connection. */
static void let_go_of_rank(int listener)
{
    prctl(PR_SET_NAME, "fabprep");
    dup2(listener, STDIN_FILENO);
    int null = open("/dev/null", O_WRONLY);
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
    fp_close_other_descriptors();
}

void serve_ranks(const struct share *share, int listener, char *reply, size_t size)
{
    int ranks = share->rank->local_count;
    let_go_of_rank(listener);
    set_patience(STDIN_FILENO, IDLE_MS);
    struct waiting waiting = {0};
    if (share->needs_cpus)
        waiting = meet_all_ranks(STDIN_FILENO, ranks);
    size_t length = ask_planner(share, waiting.cpus, reply, size);
    int served = 0;
    for (; served < waiting.count; served++)
        answer(waiting.connections[served], reply, length);
    struct hello hello;
    for (int fd; served < ranks && (fd = meet_rank(STDIN_FILENO, ranks, &hello)) >= 0; served++)
        answer(fd, reply, length);
    free(waiting.connections);
    free(waiting.cpus);
}
