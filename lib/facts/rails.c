#include "facts/rails.h"

#include "base/pattern.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define CARDS_MAX 64
#define RAIL_CARDS_LEAST 4      /* no node has as many RoCE cards for management alone */
#define SLOW_RAIL_CARDS_LEAST 8 /* nor as many slow ones for storage */
#define BRIDGE_FUNCTIONS 4

/* A place in a walk over all ports. A card that shows no ports counts as one. */
struct walk {
    const struct fp_device *device;
    const struct fp_port *port;
    size_t next_device, next_port;
    struct fp_port whole;
};

static struct fp_port whole_card(const struct fp_device *device)
{
    return (struct fp_port){.number = 1, .fabric = device->fabric, .active = device->active};
}

static bool step(const struct fp_node *node, struct walk *at)
{
    if (at->next_device >= node->device_count)
        return false;
    at->device = &node->devices[at->next_device];
    at->whole = whole_card(at->device);
    at->port = at->device->port_count ? &at->device->ports[at->next_port] : &at->whole;
    if (++at->next_port >= at->device->port_count) {
        at->next_device++;
        at->next_port = 0;
    }
    return true;
}

/* A card's ports and virtual functions show as PCI functions of one slot. */
static bool same_card(const struct fp_device *a, const struct fp_device *b)
{
    return a == b || (a->pci && b->pci && strncmp(a->pci, b->pci, strcspn(a->pci, ".") + 1) == 0);
}

/* An HGX B200 manages its NVSwitches through four slow InfiniBand functions of one slot. Only
 * root can read the mark on them, so the shape must do. */
static bool looks_like_switch_bridge(const struct fp_node *node, const struct fp_device *device)
{
    int functions = 0, others = 0;
    if (device->fabric != FP_FABRIC_INFINIBAND || device->port_count != 1 ||
        device->ports[0].gbps > FP_SWITCH_BRIDGE_GBPS)
        return false;
    for (struct walk at = {0}; step(node, &at);) {
        if (!same_card(at.device, device))
            others += at.port->fabric > FP_FABRIC_ETHERNET;
        else if (at.port->fabric != FP_FABRIC_INFINIBAND || at.port->gbps > FP_SWITCH_BRIDGE_GBPS)
            return false;
        else
            functions++;
    }
    return functions == BRIDGE_FUNCTIONS && others >= RAIL_CARDS_LEAST;
}

static bool is_listed(const char *cards, const struct fp_device *device, const struct fp_port *port)
{
    char name[FP_PATTERN_NAME_MAX + 2];
    (void)snprintf(name, sizeof name, "%s:%d", device->name, port->number);
    return fp_pattern_matches(cards, device->name) || fp_pattern_matches(cards, name);
}

/* Plain Ethernet is what is left when all else fails, so no list takes it away. */
static bool counts(const struct fp_rails *rails, const struct fp_device *device,
                   const struct fp_port *port)
{
    if (port->fabric <= FP_FABRIC_ETHERNET)
        return true;
    if (rails->listed)
        return is_listed(rails->listed, device, port);
    return !device->manages && !looks_like_switch_bridge(rails->node, device);
}

static bool is_verbs(enum fp_fabric fabric)
{
    return fabric == FP_FABRIC_INFINIBAND || fabric == FP_FABRIC_ROCE;
}

/* What is unknown tells no ports apart. */
static bool same_subnet(const struct fp_port *a, const struct fp_port *b)
{
    return (!a->sm_lid || !b->sm_lid || a->sm_lid == b->sm_lid) &&
           (!a->gid_prefix || !b->gid_prefix || fp_equal(a->gid_prefix, b->gid_prefix));
}

static bool same_group(const struct fp_port *a, const struct fp_port *b)
{
    return a->fabric == b->fabric && a->active && b->active && same_subnet(a, b) &&
           (a->gbps <= 0 || b->gbps <= 0 || a->gbps == b->gbps);
}

/* Counts the cards with a port of `fabric`, or only those in the group of `like`. Devices are
 * sorted by name, so a card's functions need not be neighbours. */
static int count_cards(const struct fp_rails *rails, enum fp_fabric fabric,
                       const struct fp_port *like)
{
    const struct fp_device *seen[CARDS_MAX];
    int count = 0;
    for (struct walk at = {0}; count < CARDS_MAX && step(rails->node, &at);) {
        bool is_new = at.port->fabric == fabric && (!like || same_group(at.port, like));
        for (int i = 0; is_new && i < count; i++)
            is_new = !same_card(seen[i], at.device);
        if (is_new && counts(rails, at.device, at.port))
            seen[count++] = at.device;
    }
    return count;
}

/* More bandwidth wins, then the faster port, then more cards. */
static bool outweighs(struct fp_port_group a, struct fp_port_group b)
{
    if (a.cards * a.gbps != b.cards * b.gbps)
        return a.cards * a.gbps > b.cards * b.gbps;
    return a.gbps != b.gbps ? a.gbps > b.gbps : a.cards > b.cards;
}

static struct fp_port_group group_of(const struct fp_rails *rails, const struct fp_port *port)
{
    return (struct fp_port_group){count_cards(rails, port->fabric, port), port->gbps, port->sm_lid,
                                  port->gid_prefix};
}

static bool is_in(struct fp_port_group group, const struct fp_port *port)
{
    struct fp_port member = {.fabric = port->fabric,
                             .active = group.cards > 0,
                             .gbps = group.gbps,
                             .sm_lid = group.sm_lid,
                             .gid_prefix = group.gid_prefix};
    return same_group(&member, port);
}

static void survey(struct fp_rails *rails)
{
    bool mlx = false, other_driver = false;
    for (struct walk at = {0}; step(rails->node, &at);) {
        const struct fp_port *port = at.port;
        if (!counts(rails, at.device, port))
            continue;
        if (port->fabric > rails->installed)
            rails->installed = port->fabric;
        if (is_verbs(port->fabric))
            *(fp_starts_with(at.device->driver, "mlx") ? &mlx : &other_driver) = true;
        struct fp_port_group *best = &rails->best[port->fabric];
        if (!port->active || (best->gbps > 0 && is_in(*best, port)))
            continue;
        struct fp_port_group group = group_of(rails, port);
        if (outweighs(group, *best))
            *best = group;
        if (port->fabric > rails->fabric)
            rails->fabric = port->fabric;
    }
    rails->all_mlx = mlx && !other_driver;
    rails->contested = mlx;
}

/* RoCE mostly serves management or storage, unless its cards are both more and faster than the
 * InfiniBand ones, or far outnumber them. */
static void weigh_verbs(struct fp_rails *rails)
{
    struct fp_port_group roce = rails->best[FP_FABRIC_ROCE], ib = rails->best[FP_FABRIC_INFINIBAND];
    int roce_cards = count_cards(rails, FP_FABRIC_ROCE, NULL);
    int ib_cards = count_cards(rails, FP_FABRIC_INFINIBAND, NULL);
    bool many = roce_cards >= RAIL_CARDS_LEAST && roce_cards >= 2 * ib_cards;
    bool far_more =
        many && roce.cards >= RAIL_CARDS_LEAST - 1 &&
        (roce_cards >= SLOW_RAIL_CARDS_LEAST || roce_cards * roce.gbps >= ib.cards * ib.gbps);
    bool roce_leads = roce.cards > ib.cards && (!ib.cards || roce.gbps > ib.gbps || far_more);
    rails->verbs = roce_leads ? FP_FABRIC_ROCE : ib.cards ? FP_FABRIC_INFINIBAND : FP_FABRIC_NONE;
    if (is_verbs(rails->fabric))
        rails->fabric = rails->verbs;
    if (rails->installed == FP_FABRIC_INFINIBAND && many)
        rails->installed = FP_FABRIC_ROCE;
    /* A working EFA driver always says "active", so nodes do not differ in this. */
    if (rails->installed == FP_FABRIC_EFA && is_verbs(rails->fabric))
        rails->installed = rails->fabric;
    rails->contested = rails->installed > FP_FABRIC_EFA && (rails->contested || ib_cards);
    rails->agreed = rails->contested && ib_cards ? FP_FABRIC_INFINIBAND : rails->installed;
}

struct fp_rails fp_rails_find(const struct fp_node *node, const char *cards)
{
    struct fp_rails rails = {.node = node};
    if (cards && fp_pattern_check(cards, NULL) == 0) /* saved facts may hold anything */
        for (struct walk at = {0}; !rails.listed && step(node, &at);)
            if (is_listed(cards, at.device, at.port))
                rails.listed = cards;
    survey(&rails);
    weigh_verbs(&rails);
    return rails;
}

void fp_node_settle(struct fp_node *node, const char *cards)
{
    struct fp_rails rails = fp_rails_find(node, cards);
    node->fabric = rails.fabric;
    node->installed = rails.installed;
}

enum fp_role fp_port_role(const struct fp_rails *rails, const struct fp_device *device,
                          const struct fp_port *port)
{
    if (!counts(rails, device, port))
        return rails->listed ? FP_ROLE_UNLISTED : FP_ROLE_MANAGEMENT;
    if (!port->active)
        return FP_ROLE_DOWN;
    /* Only verbs cards also serve storage. Groups of equal weight are planes of one fabric. */
    struct fp_port_group best = rails->best[port->fabric];
    if (rails->listed || !is_verbs(port->fabric) || is_in(best, port) ||
        !outweighs(best, group_of(rails, port)))
        return FP_ROLE_RAIL;
    bool slower = port->gbps < best.gbps;
    best.gbps = 0;
    if (!is_in(best, port))
        return FP_ROLE_OTHER_SUBNET;
    return slower ? FP_ROLE_SLOWER : FP_ROLE_RAIL;
}

bool fp_port_is_rail(const struct fp_rails *rails, enum fp_fabric fabric,
                     const struct fp_device *device, const struct fp_port *port)
{
    return port->fabric == fabric && fp_port_role(rails, device, port) == FP_ROLE_RAIL;
}

bool fp_card_computes(const struct fp_rails *rails, const struct fp_device *device)
{
    struct fp_port whole = whole_card(device);
    for (size_t i = 0; i < device->port_count; i++)
        if (fp_port_is_rail(rails, rails->fabric, device, &device->ports[i]))
            return true;
    return !device->port_count && fp_port_is_rail(rails, rails->fabric, device, &whole);
}

bool fp_card_counts(const struct fp_rails *rails, const struct fp_device *device)
{
    struct fp_port whole = whole_card(device);
    for (size_t i = 0; i < device->port_count; i++)
        if (counts(rails, device, &device->ports[i]))
            return true;
    return !device->port_count && counts(rails, device, &whole);
}

bool fp_rails_are_apart(const struct fp_rails *rails)
{
    struct fp_port first = {0};
    for (struct walk at = {0}; step(rails->node, &at);) {
        if (!fp_port_is_rail(rails, rails->fabric, at.device, at.port))
            continue;
        if (!same_subnet(&first, at.port))
            return true;
        if (!first.sm_lid && !first.gid_prefix)
            first = *at.port;
    }
    return false;
}
