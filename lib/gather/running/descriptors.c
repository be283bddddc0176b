/* What ranks hold open: fabric devices, and connections. */
#include "gather/running/readers.h"

#include "base/file.h"
#include "base/proc.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define FLOWS_MAX 8
#define FLOW_BYTES_LEAST 16384 /* greetings stay below it */

struct held {
    const struct fp_socket **items;
    size_t count;
};

static const char *device_name(struct fp_arena *arena, const char *target)
{
    const char *name = fp_base_name(target);
    if (fp_starts_with(target, "/dev/hfi1") || fp_starts_with(target, "/dev/cxi"))
        return fp_strdup(arena, name);
    if (!fp_starts_with(target, "/dev/infiniband/uverbs"))
        return NULL;
    const char *path = fp_format(arena, "/sys/class/infiniband_verbs/%s/ibdev", name);
    const char *card = fp_read_file(arena, AT_FDCWD, path, NAME_MAX, NULL, NULL);
    return card ? fp_strndup(arena, card, strcspn(card, "\n")) : fp_strdup(arena, name);
}

static struct held read_held(struct fp_arena *arena, const struct fp_sockets *sockets,
                             struct fp_running_rank *rank)
{
    struct held held = {0};
    DIR *folder = opendir(fp_format(arena, "/proc/%d/fd", rank->pid));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char name[32], target[PATH_MAX];
        (void)snprintf(name, sizeof name, "fd/%.20s", entry->d_name);
        fp_proc_link(rank->pid, name, target, sizeof target);
        const char *device = device_name(arena, target);
        const struct fp_socket *socket =
            fp_starts_with(target, "socket:[")
                ? fp_socket_find(sockets, strtoul(target + strlen("socket:["), NULL, 10))
                : NULL;
        if (device)
            fp_strings_add_once(arena, &rank->devices, device);
        if (socket)
            *FP_APPEND(arena, held.items, held.count) = socket;
        if (device || socket || fp_equal(target, "anon_inode:[eventpoll]"))
            rank->communicates = true;
    }
    if (folder)
        closedir(folder);
    return held;
}

/* A rank that listens for peers has started MPI, and would have reached its server by now. */
static enum fp_pmix_link pmix_link(const struct fp_env *env, const struct held *held)
{
    const char *server = fp_env_get(env, "PMIX_SERVER_URI");
    long long port;
    bool listens = false;
    if (!server && !fp_env_get(env, "PMIX_NAMESPACE"))
        return FP_PMIX_NOT_OFFERED;
    if (!server || !strstr(server, ";tcp") || !strchr(server, ':') ||
        !fp_parse_number(strrchr(server, ':') + 1, 1, UINT16_MAX, &port))
        return FP_PMIX_OFFERED;
    for (size_t i = 0; i < held->count; i++) {
        if (held->items[i]->peer_port == port)
            return FP_PMIX_CONNECTED;
        listens = listens || held->items[i]->listens;
    }
    return listens ? FP_PMIX_UNUSED : FP_PMIX_OFFERED;
}

static bool stays_on_node(const struct fp_socket *socket, const struct fp_strings *addresses)
{
    return fp_starts_with(socket->peer, "127.") || fp_strings_has(addresses, socket->peer);
}

static const char *ends(struct fp_arena *arena, const struct fp_socket *socket, bool from_peer)
{
    return from_peer
               ? fp_format(arena, "%s %d %d", socket->peer, socket->peer_port, socket->port)
               : fp_format(arena, "%s %d %d", socket->address, socket->port, socket->peer_port);
}

static void add_flow(struct fp_arena *arena, struct fp_running_rank *rank, struct fp_tcp_flow flow)
{
    for (size_t i = 0; i < rank->flow_count; i++) {
        if (flow.address ? fp_equal(rank->flows[i].address, flow.address)
                         : !rank->flows[i].address) {
            rank->flows[i].bytes += flow.bytes;
            rank->flows[i].per_second += flow.per_second;
            return;
        }
    }
    *FP_APPEND(arena, rank->flows, rank->flow_count) = flow;
}

static int largest_first(const void *one, const void *other)
{
    const struct fp_tcp_flow *a = one, *b = other;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

struct traffic {
    const struct fp_sockets *before, *after;
    const struct fp_strings *addresses;
    struct fp_table holders; /* the rank at each end of a connection */
};

/* Within the node only another rank counts: not PMIx's server, nor a database. */
static void read_flows(struct fp_arena *arena, const struct traffic *traffic,
                       const struct held *held, struct fp_running_rank *rank)
{
    double seconds = (traffic->after->at_ms - traffic->before->at_ms) / 1e3;
    for (size_t i = 0; i < held->count; i++) {
        const struct fp_socket *socket = held->items[i];
        if (socket->bytes < FLOW_BYTES_LEAST)
            continue;
        bool is_local = stays_on_node(socket, traffic->addresses);
        const void *peer =
            is_local ? fp_table_get(&traffic->holders, ends(arena, socket, true)) : NULL;
        if (is_local && (!peer || peer == rank))
            continue;
        const struct fp_socket *earlier = fp_socket_find(traffic->before, socket->inode);
        long long since = socket->bytes - (earlier ? earlier->bytes : 0);
        add_flow(arena, rank,
                 (struct fp_tcp_flow){is_local ? NULL : socket->peer, socket->bytes,
                                      since > 0 ? (long long)((double)since / seconds) : 0});
    }
    if (rank->flow_count)
        qsort(rank->flows, rank->flow_count, sizeof *rank->flows, largest_first);
    if (rank->flow_count > FLOWS_MAX)
        rank->flow_count = FLOWS_MAX;
}

void fp_descriptors_read(struct fp_arena *arena, const struct fp_job_processes *processes,
                         const struct fp_sockets *before, const struct fp_sockets *after,
                         struct fp_running_node *node)
{
    struct traffic traffic = {.before = before, .after = after, .addresses = &node->addresses};
    struct held *held = fp_alloc(arena, node->rank_count, sizeof *held);
    for (size_t i = 0; i < node->rank_count; i++) {
        held[i] = read_held(arena, after, &node->ranks[i]);
        node->ranks[i].pmix = pmix_link(&processes->items[i].env, &held[i]);
        for (size_t n = 0; n < held[i].count; n++) {
            const struct fp_socket *socket = held[i].items[n];
            if (socket->bytes >= FLOW_BYTES_LEAST && stays_on_node(socket, &node->addresses))
                *fp_table_slot(arena, &traffic.holders, ends(arena, socket, false)) =
                    &node->ranks[i];
        }
    }
    for (size_t i = 0; i < node->rank_count; i++)
        read_flows(arena, &traffic, &held[i], &node->ranks[i]);
}
