/* Whether ranks send their messages over TCP while a fabric is there. */
#include "diagnose/running.h"

#include "base/hostlist.h"
#include "base/text.h"

#include <string.h>

/* A node's ranks move real volume if they do so now, or have over their lives. Start-up and control
 * messages stay far below both. */
#define NOW_BYTES (2 << 20)
#define NOW_PER_SECOND (256 << 10)
#define EVER_BYTES (32 << 20)
#define EVER_PER_SECOND (32 << 10)

struct traffic {
    struct fp_strings nodes;
    struct fp_member busiest;
    struct fp_tcp_flow largest; /* of that rank */
    const struct fp_running_node *peer;
};

static bool has_remote_flow(const struct fp_running_node *node)
{
    for (size_t i = 0; i < node->rank_count; i++)
        for (size_t n = 0; n < node->ranks[i].flow_count; n++)
            if (node->ranks[i].flows[n].address)
                return true;
    return false;
}

/* A flow to another machine, or to a node whose ranks have none, goes to a server of some kind. */
static const struct fp_table *peers_by_address(struct fp_arena *arena,
                                               const struct fp_running_job *job)
{
    struct fp_table *peers = fp_alloc(arena, 1, sizeof *peers);
    for (size_t i = 0; i < job->node_count; i++)
        if (has_remote_flow(&job->nodes[i]))
            for (size_t n = 0; n < job->nodes[i].addresses.count; n++)
                *fp_table_slot(arena, peers, job->nodes[i].addresses.items[n]) = &job->nodes[i];
    return peers;
}

/* `members` are those of one node. */
static void add_node(struct fp_arena *arena, const struct fp_table *peers,
                     const struct fp_member *members, size_t count, struct traffic *traffic)
{
    struct traffic found = *traffic;
    double bytes = 0, per_second = 0;
    for (const struct fp_member *member = members; member < members + count; member++) {
        for (size_t i = 0; i < member->rank->flow_count; i++) {
            struct fp_tcp_flow flow = member->rank->flows[i];
            const struct fp_running_node *peer = member->node;
            if (flow.address && !(peer = fp_table_get(peers, flow.address)))
                continue;
            bytes += (double)flow.bytes;
            per_second += (double)flow.per_second;
            if (flow.bytes > found.largest.bytes)
                found = (struct traffic){found.nodes, *member, flow, peer};
        }
    }
    if ((bytes >= NOW_BYTES && per_second >= NOW_PER_SECOND) ||
        (bytes >= EVER_BYTES && bytes >= EVER_PER_SECOND * members->rank->seconds)) {
        *traffic = found;
        fp_strings_add(arena, &traffic->nodes, members->node->name);
    }
}

/* Whether NAME=VALUE keeps a library off the fabric. */
static bool forces_tcp(const char *setting)
{
    const char *value = strchr(setting, '=');
    if (!value++)
        return false;
    if (fp_starts_with(setting, "NCCL_"))
        return fp_equal(setting, "NCCL_IB_DISABLE=1") || strcasecmp(value, "socket") == 0;
    if (fp_starts_with(setting, "OMPI_MCA_pml="))
        return fp_equal(value, "ob1");
    if (fp_starts_with(setting, "UCX_NET_DEVICES="))
        return *value != '^' && !strchr(value, ':') && !fp_equal(value, "all");
    if (*value == '^')
        return fp_equal(setting, "UCX_TLS=^ib");
    return (strstr(value, "tcp") || strstr(value, "sockets")) &&
           !(fp_starts_with(setting, "UCX_TLS=") &&
             (strstr(value, "rc") || strstr(value, "dc") || strstr(value, "ib")));
}

static const char *fix_for(struct fp_arena *arena, const struct traffic *traffic)
{
    const struct fp_running_rank *rank = traffic->busiest.rank;
    struct fp_strings settings = {0}, names = {0};
    for (size_t i = 0; i < rank->settings.count; i++) {
        const char *setting = rank->settings.items[i];
        if (forces_tcp(setting)) {
            fp_strings_add(arena, &settings, setting);
            fp_strings_add(arena, &names, fp_strndup(arena, setting, strcspn(setting, "=")));
        }
    }
    if (settings.count)
        return fp_format(arena,
                         "The ranks have %s. Take that out of the script, the module and mpirun's "
                         "flags, or run `unset %s` before the launch.",
                         fp_join(arena, &settings, " and "), fp_join(arena, &names, " "));
    if (traffic->peer->node.fabric != traffic->busiest.node->node.fabric)
        return fp_format(arena,
                         "%s has no active %s port. Tell your administrator, and meanwhile submit "
                         "with `--exclude=%s`.",
                         traffic->peer->name, fp_fabric_names[traffic->busiest.node->node.fabric],
                         traffic->peer->name);
    if (traffic->busiest.loaded->mpi == FP_MPI_UNKNOWN)
        return "Give the program a backend that can use the fabric, such as NCCL or an MPI. "
               "`srun fabprep doctor` checks that the node's cards open.";
    return fp_format(
        arena,
        "Load an MPI that is built for this fabric. With the job's modules, `srun "
        "fabprep doctor -- %s` tells what this one lacks, or why the card does not open.",
        fp_shell_word(arena, rank->program));
}

static void report(const struct traffic *traffic, struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    const struct fp_member *busiest = &traffic->busiest;
    const char *message = fp_format(
        arena,
        "The ranks of %s on %s talk over TCP, although %s is active: %s on %s has exchanged %s "
        "with %s, now at %s/s%s.",
        fp_base_name(busiest->rank->program), fp_hostlist_brief(arena, &traffic->nodes),
        fp_running_fabric(arena, &busiest->node->node), fp_running_rank_name(arena, busiest->rank),
        busiest->node->name, fp_bytes_text(arena, traffic->largest.bytes),
        traffic->largest.address
            ? fp_format(arena, "%s (%s)", traffic->peer->name, traffic->largest.address)
            : "ranks of its own node",
        fp_bytes_text(arena, traffic->largest.per_second),
        busiest->rank->devices.count ? "" : ", and holds no fabric device open");
    fp_plan_report(plan, (struct fp_finding){.id = "traffic-over-tcp",
                                             .severity = FP_WARNING,
                                             .message = message,
                                             .fix = fix_for(arena, traffic)});
}

void fp_judge_traffic(const struct fp_running_job *job, const struct fp_launches *launches,
                      struct fp_plan *plan)
{
    const struct fp_table *peers = peers_by_address(plan->arena, job);
    for (size_t i = 0; i < launches->count; i++) {
        const struct fp_member *members = launches->items[i]->items;
        size_t count = launches->items[i]->count;
        struct traffic traffic = {0};
        for (size_t first = 0, end; first < count; first = end) {
            for (end = first; end < count && members[end].node == members[first].node;)
                end++;
            if (members[first].node->node.fabric > FP_FABRIC_ETHERNET)
                add_node(plan->arena, peers, members + first, end - first, &traffic);
        }
        if (traffic.nodes.count && traffic.peer)
            report(&traffic, plan);
    }
}
