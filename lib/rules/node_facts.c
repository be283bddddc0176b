/* The facts about the node's cards and network interfaces. */
#include "rules/node_facts.h"

#include "base/text.h"
#include "facts/rails.h"
#include "rules/variables.h"
#include "rules/vocabulary.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

#define USEFUL_INTERFACES 4
#define MOST_DOUBT 3

#define FP_EACH(item, array, count)                                                                \
    for (const __typeof__(*(array)) *(item) = (array); (item) && (item) < (array) + (count);       \
         (item)++)

static const struct fp_node *node_of(const struct fp_reading *reading)
{
    return &reading->view->facts->node;
}

static struct fp_rails rails_of(const struct fp_view *view)
{
    return fp_rails_find(&view->facts->node, view->facts->site.cards);
}

enum fp_fabric fp_fabric_in_view(const struct fp_view *view)
{
    struct fp_rails rails = rails_of(view);
    if (view->must_agree)
        return rails.agreed;
    return rails.fabric > FP_FABRIC_ETHERNET ? rails.fabric : rails.installed;
}

static void read_fabric(struct fp_reading *reading)
{
    fp_give(reading, fp_fabric_names[fp_fabric_in_view(reading->view)]);
}

static void read_active_fabric(struct fp_reading *reading)
{
    fp_give(reading, fp_fabric_names[rails_of(reading->view).fabric]);
}

static void read_installed_fabric(struct fp_reading *reading)
{
    fp_give(reading, fp_fabric_names[node_of(reading)->installed]);
}

static void read_contested(struct fp_reading *reading)
{
    fp_give_flag(reading, rails_of(reading->view).contested);
}

static void read_all_mlx(struct fp_reading *reading)
{
    fp_give_flag(reading, rails_of(reading->view).all_mlx);
}

static void read_apart(struct fp_reading *reading)
{
    struct fp_rails rails = rails_of(reading->view);
    fp_give_flag(reading, fp_rails_are_apart(&rails));
}

static void read_all_fabrics(struct fp_reading *reading)
{
    const struct fp_node *node = node_of(reading);
    FP_EACH (device, node->devices, node->device_count)
        fp_strings_add_once(reading->view->arena, &reading->values,
                            fp_fabric_names[device->fabric]);
}

static void read_models(struct fp_reading *reading)
{
    struct fp_rails rails = rails_of(reading->view);
    FP_EACH (device, rails.node->devices, rails.node->device_count)
        if (device->model && fp_card_counts(&rails, device))
            fp_strings_add_once(reading->view->arena, &reading->values, device->model);
}

static void read_cards(struct fp_reading *reading)
{
    struct fp_rails rails = rails_of(reading->view);
    FP_EACH (device, rails.node->devices, rails.node->device_count)
        if (!device->unaddressed && fp_card_computes(&rails, device))
            fp_give(reading, device->name);
}

/* RoCE is often a mere management port, which nobody misses. */
static void read_down_cards(struct fp_reading *reading)
{
    struct fp_rails rails = rails_of(reading->view);
    if (rails.installed < FP_FABRIC_INFINIBAND || rails.best[rails.installed].cards)
        return;
    FP_EACH (device, rails.node->devices, rails.node->device_count)
        if (device->fabric == rails.installed && fp_card_counts(&rails, device))
            fp_give(reading, device->name);
}

static bool is_verbs(enum fp_fabric fabric)
{
    return fabric == FP_FABRIC_INFINIBAND || fabric == FP_FABRIC_ROCE;
}

static void give_ports(struct fp_reading *reading, const struct fp_rails *rails,
                       enum fp_fabric fabric, const struct fp_device *device)
{
    FP_EACH (port, device->ports, device->port_count)
        if (fp_port_is_rail(rails, fabric, device, port))
            fp_give(reading, fp_format(reading->view->arena, "%s:%d", device->name, port->number));
}

/* UCX drives Omni-Path as verbs, slowly but faster than TCP, and so does not lose it. */
static void give_ucx_ports(struct fp_reading *reading)
{
    struct fp_rails rails = rails_of(reading->view);
    FP_EACH (device, rails.node->devices, rails.node->device_count) {
        if (rails.verbs != FP_FABRIC_NONE)
            give_ports(reading, &rails, rails.verbs, device);
        if (rails.verbs != FP_FABRIC_INFINIBAND)
            give_ports(reading, &rails, FP_FABRIC_OMNI_PATH, device);
    }
}

/* UCX reads a name without a port as all ports of that card. */
static bool ucx_may_use(struct fp_arena *arena, const char *list, const struct fp_device *card,
                        const struct fp_port *port)
{
    bool by_port =
        fp_selection_allows(arena, list, fp_format(arena, "%s:%d", card->name, port->number));
    bool by_card = fp_selection_allows(arena, list, card->name);
    if (fp_starts_with(list, "^"))
        return by_port && by_card;
    return by_port || by_card || fp_selection_allows(arena, list, "all");
}

static void read_ucx_cards(struct fp_reading *reading)
{
    const struct fp_node *node = node_of(reading);
    struct fp_arena *arena = reading->view->arena;
    const char *list = fp_lookup(reading->view, "UCX_NET_DEVICES").value;
    FP_EACH (device, node->devices, node->device_count)
        FP_EACH (port, device->ports, device->port_count)
            if (port->active && is_verbs(port->fabric) && ucx_may_use(arena, list, device, port))
                fp_strings_add_once(arena, &reading->values, device->name);
}

enum which_contexts { INSTALLED, ON_LIVE_CARDS, FREE };

static unsigned long long contexts(const struct fp_reading *reading, enum which_contexts which)
{
    struct fp_rails rails = rails_of(reading->view);
    unsigned long long sum = 0;
    FP_EACH (device, rails.node->devices, rails.node->device_count) {
        int count = which == FREE ? device->free_contexts : device->contexts;
        if (count > 0 && (which == INSTALLED || device->active) && fp_card_counts(&rails, device))
            sum += (unsigned)count;
    }
    return sum;
}

static void read_contexts(struct fp_reading *reading)
{
    if (contexts(reading, INSTALLED))
        fp_give_number(reading, contexts(reading, INSTALLED));
}

static void read_free_contexts(struct fp_reading *reading)
{
    if (contexts(reading, INSTALLED))
        fp_give_number(reading, contexts(reading, FREE));
}

static void read_contexts_per_rank(struct fp_reading *reading)
{
    unsigned long long count = contexts(reading, INSTALLED);
    int ranks = reading->view->facts->job.most_ranks;
    if (count && ranks > 0)
        fp_give_number(reading, count / (unsigned)ranks);
}

static void give_ranks_per_context(struct fp_reading *reading, int ranks, enum which_contexts which)
{
    unsigned long long count = contexts(reading, which);
    if (count && ranks > 0)
        fp_give_number(reading, ((unsigned)ranks + count - 1) / count);
}

static void read_ranks_per_context(struct fp_reading *reading)
{
    give_ranks_per_context(reading, reading->view->facts->job.ranks, ON_LIVE_CARDS);
}

static void read_most_per_context(struct fp_reading *reading)
{
    give_ranks_per_context(reading, reading->view->facts->job.most_ranks, INSTALLED);
}

static void read_interfaces(struct fp_reading *reading)
{
    const struct fp_node *node = node_of(reading);
    FP_EACH (netdev, node->netdevs, node->netdev_count)
        if (fp_netdev_reaches_nodes(netdev))
            fp_give(reading, netdev->name);
}

static void read_main_interface(struct fp_reading *reading)
{
    const struct fp_node *node = node_of(reading);
    const struct fp_netdev *best = NULL;
    FP_EACH (netdev, node->netdevs, node->netdev_count)
        if (fp_netdev_reaches_nodes(netdev) &&
            (!best || netdev->default_route > best->default_route))
            best = netdev;
    fp_give(reading, best ? best->name : NULL);
}

static void read_interface_count(struct fp_reading *reading)
{
    const struct fp_node *node = node_of(reading);
    size_t count = 0;
    FP_EACH (netdev, node->netdevs, node->netdev_count)
        count += fp_netdev_reaches_nodes(netdev);
    fp_give_number(reading, count);
}

/* Open MPI tries whatever has an address, even an idle docker0 that has no carrier. It and NCCL
 * match excluded names as prefixes, so a name that would take a way out with it is not offered.
 * Nor is any, on a node that has no way out. */
static bool is_dead_end(const struct fp_node *node, const struct fp_netdev *netdev)
{
    if (!netdev->has_address || netdev->kind == FP_NETDEV_LOOPBACK ||
        fp_netdev_reaches_nodes(netdev))
        return false;
    bool has_way_out = false;
    FP_EACH (other, node->netdevs, node->netdev_count) {
        if (fp_netdev_reaches_nodes(other) && fp_starts_with(other->name, netdev->name))
            return false;
        has_way_out = has_way_out || fp_netdev_reaches_nodes(other);
    }
    return has_way_out;
}

static void read_dead_ends(struct fp_reading *reading)
{
    const struct fp_node *node = node_of(reading);
    FP_EACH (netdev, node->netdevs, node->netdev_count)
        if (is_dead_end(node, netdev))
            fp_give(reading, netdev->name);
}

/* Reads "172.17.0.0/16". Anything else counts as the block of all addresses. */
static void read_block(struct fp_arena *arena, const char *text, uint32_t *address, uint32_t *mask)
{
    struct fp_strings parts = fp_split(arena, text, "/");
    struct in_addr parsed = {0};
    long long bits = 0;
    if (parts.count == 2 && inet_pton(AF_INET, parts.items[0], &parsed) == 1)
        fp_parse_number(parts.items[1], 0, 32, &bits);
    *address = ntohl(parsed.s_addr);
    *mask = bits ? UINT32_MAX << (32 - bits) : 0;
}

static bool overlaps_way_out(const struct fp_reading *reading, const char *subnet)
{
    const struct fp_node *node = node_of(reading);
    uint32_t address, mask, other_address, other_mask;
    read_block(reading->view->arena, subnet, &address, &mask);
    FP_EACH (other, node->netdevs, node->netdev_count) {
        if (!other->subnet || !fp_netdev_reaches_nodes(other))
            continue;
        read_block(reading->view->arena, other->subnet, &other_address, &other_mask);
        if (!((address ^ other_address) & mask & other_mask))
            return true;
    }
    return false;
}

static void read_dead_subnets(struct fp_reading *reading)
{
    const struct fp_node *node = node_of(reading);
    FP_EACH (netdev, node->netdevs, node->netdev_count)
        if (netdev->subnet && is_dead_end(node, netdev) &&
            !overlaps_way_out(reading, netdev->subnet))
            fp_strings_add_once(reading->view->arena, &reading->values, netdev->subnet);
}

static bool is_of_card(const struct fp_node *node, const struct fp_netdev *netdev)
{
    FP_EACH (device, node->devices, node->device_count)
        FP_EACH (port, device->ports, device->port_count)
            if (is_verbs(port->fabric) && fp_equal(port->netdev, netdev->name))
                return true;
    return false;
}

/* 0 for the interface that most surely reaches the other nodes. */
static int doubt_about(const struct fp_node *node, const struct fp_netdev *netdev)
{
    if (netdev->default_route)
        return 0;
    if (is_of_card(node, netdev))
        return 2;
    return netdev->kind == FP_NETDEV_PHYSICAL ? 1 : netdev->name[0] == 'e' ? 2 : MOST_DOUBT;
}

/* Interfaces stay beside the ports, as the way to nodes that lack the cards. */
static void read_useful_devices(struct fp_reading *reading)
{
    const struct fp_node *node = node_of(reading);
    give_ucx_ports(reading);
    size_t most = reading->values.count + USEFUL_INTERFACES;
    for (int doubt = 0; doubt <= MOST_DOUBT; doubt++)
        FP_EACH (netdev, node->netdevs, node->netdev_count)
            if (fp_netdev_reaches_nodes(netdev) && doubt_about(node, netdev) == doubt &&
                reading->values.count < most)
                fp_give(reading, netdev->name);
}

static void read_device_count(struct fp_reading *reading)
{
    const struct fp_node *node = node_of(reading);
    size_t count = 0;
    FP_EACH (netdev, node->netdevs, node->netdev_count)
        count += netdev->up && netdev->has_address && netdev->kind != FP_NETDEV_LOOPBACK;
    FP_EACH (device, node->devices, node->device_count)
        count += device->active && is_verbs(device->fabric);
    fp_give_number(reading, count);
}

static void read_xpmem(struct fp_reading *reading)
{
    fp_give_flag(reading, node_of(reading)->xpmem);
}

static void read_cxi_service(struct fp_reading *reading)
{
    fp_give_flag(reading,
                 node_of(reading)->cxi_default_service ||
                     fp_strings_has(&reading->view->facts->site.traits, "cxi-default-service"));
}

static void read_ptrace_scope(struct fp_reading *reading)
{
    fp_give_number(reading, (unsigned)node_of(reading)->ptrace_scope);
}

static void read_uneven(struct fp_reading *reading)
{
    fp_give_flag(reading, reading->view->facts->layout.uneven);
}

static const struct fp_device *card_of_rank(const struct fp_reading *reading,
                                            const struct fp_rails *rails)
{
    const char *bus_id = reading->view->plan->ranks[reading->view->rank].nic;
    FP_EACH (device, rails->node->devices, rails->node->device_count)
        if (bus_id && fp_equal(device->pci, bus_id) && fp_card_computes(rails, device))
            return device;
    return NULL;
}

static void read_rank_card(struct fp_reading *reading)
{
    struct fp_rails rails = rails_of(reading->view);
    const struct fp_device *card = card_of_rank(reading, &rails);
    fp_give(reading, card ? card->name : NULL);
}

/* A RoCE port names the bond or VLAN that holds its address. */
static bool has_ip_address(const struct fp_node *node, const struct fp_device *card)
{
    FP_EACH (netdev, node->netdevs, node->netdev_count)
        if (fp_equal(netdev->name, card->netdev))
            return netdev->up && netdev->has_address;
    return false;
}

/* libfabric's verbs provider skips a card without an address, and takes a name as a prefix. */
static void read_rank_verbs_card(struct fp_reading *reading)
{
    struct fp_rails rails = rails_of(reading->view);
    const struct fp_device *card = card_of_rank(reading, &rails);
    if (!card || !has_ip_address(rails.node, card))
        return;
    FP_EACH (other, rails.node->devices, rails.node->device_count)
        if (other != card && other->active &&
            strncasecmp(other->name, card->name, strlen(card->name)) == 0)
            return;
    fp_give(reading, card->name);
}

static void read_rank_unit(struct fp_reading *reading)
{
    struct fp_rails rails = rails_of(reading->view);
    const struct fp_device *card = card_of_rank(reading, &rails);
    if (card && card->unit >= 0)
        fp_give_number(reading, (unsigned)card->unit);
}

static void read_rank_ucx_devices(struct fp_reading *reading)
{
    struct fp_rails rails = rails_of(reading->view);
    const struct fp_device *card = card_of_rank(reading, &rails);
    if (card && is_verbs(rails.fabric))
        give_ports(reading, &rails, rails.fabric, card);
}

enum {
    COUNT_HERE = FP_FACT_NUMERIC | FP_FACT_LOCAL,
    NAMES_HERE = FP_FACT_NAMES | FP_FACT_LOCAL,
    OF_RANK = NAMES_HERE | FP_FACT_PER_RANK,
};

const struct fp_fact fp_node_facts[] = {
    {"fabric", read_fabric, 0,
     "the compute rails' fabric; for a must-agree rule or without rails, the one installed",
     fp_fabric_names},
    {"fabric.active", read_active_fabric, FP_FACT_LOCAL, "the one whose active ports carry jobs",
     fp_fabric_names},
    {"fabric.installed", read_installed_fabric, 0, "the best one, whatever its ports' state",
     fp_fabric_names},
    {"fabric.all", read_all_fabrics, 0, "every fabric installed", fp_fabric_names},
    {"fabric.contested", read_contested, 0,
     "true if Omni-Path or Slingshot has InfiniBand or mlx cards beside it", NULL},
    {"model", read_models, 0, "the cards' models, such as opa100 or cn5000", NULL},
    {"cards", read_cards, NAMES_HERE, "the cards of the compute rails", NULL},
    {"cards.down", read_down_cards, NAMES_HERE,
     "the cards of the best fabric above RoCE, if none of them has a link", NULL},
    {"cards.ucx", read_ucx_cards, NAMES_HERE,
     "the active InfiniBand and RoCE cards that UCX_NET_DEVICES lets through", NULL},
    {"cards.mlx", read_all_mlx, 0, "true if mlx drivers run all InfiniBand and RoCE cards", NULL},
    {"cards.apart", read_apart, FP_FACT_LOCAL, "true if the rails lie in several subnets", NULL},
    {"contexts", read_contexts, FP_FACT_NUMERIC, "the Omni-Path contexts of all cards", NULL},
    {"contexts.free", read_free_contexts, COUNT_HERE, "those that are free", NULL},
    {"contexts.per-rank", read_contexts_per_rank, FP_FACT_NUMERIC,
     "contexts for each rank of the fullest node, rounded down", NULL},
    {"ranks.per-context", read_ranks_per_context, COUNT_HERE,
     "local ranks for each context of the active cards, rounded up", NULL},
    {"ranks.most-per-context", read_most_per_context, FP_FACT_NUMERIC,
     "ranks of the fullest node for each context, rounded up", NULL},
    {"interfaces", read_interfaces, NAMES_HERE, "the interfaces that lead to other nodes", NULL},
    {"interfaces.main", read_main_interface, NAMES_HERE,
     "that of the default route, or else the first", NULL},
    {"interfaces.count", read_interface_count, COUNT_HERE, "their number", NULL},
    {"dead-ends", read_dead_ends, NAMES_HERE,
     "those that do not: container bridges, veths, BMC links and links that are down", NULL},
    {"dead-ends.subnets", read_dead_subnets, FP_FACT_LOCAL, "their address blocks", NULL},
    {"devices.useful", read_useful_devices, NAMES_HERE,
     "the rails that UCX can use, as CARD:PORT, then up to 4 interfaces", NULL},
    {"devices.count", read_device_count, COUNT_HERE,
     "the number of such cards and of all interfaces, dead ends included", NULL},
    {"xpmem", read_xpmem, 0, "true if /dev/xpmem exists", NULL},
    {"cxi-service", read_cxi_service, 0, "true if Slingshot's default service is enabled", NULL},
    {"ptrace-scope", read_ptrace_scope, FP_FACT_NUMERIC, "kernel.yama.ptrace_scope", NULL},
    {"uneven", read_uneven, 0, "true if the CPU topology is asymmetric", NULL},
    {"rank.card", read_rank_card, OF_RANK, "the rank's nearest card", NULL},
    {"rank.unit", read_rank_unit, OF_RANK, "its unit number", NULL},
    {"rank.ports", read_rank_ucx_devices, OF_RANK, "its rails, as CARD:PORT", NULL},
    {"rank.verbs-card", read_rank_verbs_card, OF_RANK,
     "its name, if it has an IP address and no other card's name starts so", NULL},
    {0},
};
