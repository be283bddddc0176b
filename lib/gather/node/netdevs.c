/* Network interfaces, and which of them lead to other nodes. */
#include "gather/node/readers.h"

#include "base/file.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define NET_CLASS "sys/class/net"
#define TABLE_MAX (4 << 20)

struct interface {
    struct fp_netdev *netdev;
    const char *folder;
    const char *hardware; /* NULL if it is virtual */
    bool bridge;
    bool stacked;             /* on a physical port, as a bond or a VLAN is */
    struct fp_strings lowers; /* the interfaces directly below */
    long long index, peer;    /* 0 unless it may be one end of a pair */
};

struct interfaces {
    struct interface *items;
    size_t count;
};

bool fp_netdev_is_up(const struct fp_sysfs *fs, const char *folder)
{
    const char *state = fp_sysfs_text(fs, folder, "operstate");
    if (state && !fp_equal(state, "unknown"))
        return fp_equal(state, "up");
    long long carrier = fp_sysfs_number(fs, folder, "carrier", -1);
    return carrier < 0 ? (fp_sysfs_number(fs, folder, "flags", 0) & IFF_UP) != 0 : carrier == 1;
}

struct fp_port fp_netdev_port(const struct fp_sysfs *fs, const char *folder, enum fp_fabric fabric,
                              bool up)
{
    long long mbps = up ? fp_sysfs_number(fs, folder, "speed", 0) : 0;
    double gbps = mbps > 0 ? (double)mbps / 1000 : 0;
    return (struct fp_port){
        1, fabric, up, up ? "active" : "down", gbps, .netdev = fp_base_name(folder)};
}

static struct fp_strings read_table(const struct fp_sysfs *fs, const char *path)
{
    const char *text = fp_read_file(fs->arena, fs->root_fd, path, TABLE_MAX, NULL, NULL);
    return fp_split(fs->arena, text, "\n");
}

/* The kernel prints an address as the number that its bytes spell on this machine. */
static const char *subnet_text(struct fp_arena *arena, const char *address, const char *mask)
{
    char text[INET_ADDRSTRLEN];
    struct in_addr network = {(in_addr_t)strtoul(address, NULL, 16)};
    return fp_format(arena, "%s/%d", inet_ntop(AF_INET, &network, text, sizeof text),
                     __builtin_popcount((in_addr_t)strtoul(mask, NULL, 16)));
}

static void read_routes(const struct fp_sysfs *fs, struct fp_node *node)
{
    enum { NAME, DESTINATION, GATEWAY, MASK = 7 };
    struct fp_strings rows = read_table(fs, "proc/net/route");
    for (size_t i = 0; i < rows.count; i++) {
        struct fp_strings row = fp_split(fs->arena, rows.items[i], " \t");
        for (size_t j = 0; row.count > MASK && j < node->netdev_count; j++) {
            struct fp_netdev *netdev = &node->netdevs[j];
            if (!fp_equal(netdev->name, row.items[NAME]))
                continue;
            if (fp_equal(row.items[MASK], "00000000"))
                netdev->default_route = true;
            else if (!netdev->subnet && fp_equal(row.items[GATEWAY], "00000000"))
                netdev->subnet = subnet_text(fs->arena, row.items[DESTINATION], row.items[MASK]);
        }
    }
}

/* One call lists every IPv4 address, at a fraction of the cost of getifaddrs. */
static bool add_ipv4_names(struct fp_arena *arena, struct fp_strings *names)
{
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifconf list = {0};
    bool listed = fd >= 0 && ioctl(fd, SIOCGIFCONF, &list) == 0;
    if (listed) {
        list.ifc_buf = fp_alloc(arena, (size_t)list.ifc_len + 1, 1);
        listed = ioctl(fd, SIOCGIFCONF, &list) == 0;
    }
    for (size_t i = 0; listed && i < (size_t)list.ifc_len / sizeof *list.ifc_req; i++) {
        char *label = list.ifc_req[i].ifr_name; /* an alias is NAME:LABEL */
        fp_strings_add(arena, names, strsep(&label, ":"));
    }
    if (fd >= 0)
        close(fd);
    return listed;
}

/* The rows are: address, index, prefix, scope, flags, name. Scope 20 is link-local. */
static void add_ipv6_names(const struct fp_sysfs *fs, struct fp_strings *names)
{
    struct fp_strings rows = read_table(fs, "proc/net/if_inet6");
    for (size_t i = 0; i < rows.count; i++) {
        struct fp_strings row = fp_split(fs->arena, rows.items[i], " ");
        if (row.count == 6 && !fp_equal(row.items[3], "20"))
            fp_strings_add(fs->arena, names, row.items[5]);
    }
}

static void read_addresses(const struct fp_sysfs *fs, struct fp_node *node)
{
    struct fp_strings addressed = {0};
    bool known = !fs->sysroot && add_ipv4_names(fs->arena, &addressed);
    if (known)
        add_ipv6_names(fs, &addressed);
    for (size_t i = 0; i < node->netdev_count; i++) {
        struct fp_netdev *netdev = &node->netdevs[i];
        netdev->has_address = !known || fp_strings_has(&addressed, netdev->name);
    }
}

/* sysfs cannot tell the host's end of a veth from the guest's, but their makers' names can. */
static bool is_named_for_guests(const char *name)
{
    static const char *const prefixes[] = {"veth",    "docker",  "br-",  "virbr",  "vnet",  "tap",
                                           "cni",     "podman",  "lxc",  "lxd",    "cali",  "vmnet",
                                           "vboxnet", "flannel", "kube", "cilium", "weave", "tunl"};
    for (size_t i = 0; i < FP_COUNT(prefixes); i++)
        if (fp_starts_with(name, prefixes[i]))
            return !fp_is_host_bridge_name(name);
    return false;
}

static void read_lowers(const struct fp_sysfs *fs, struct interface *interface)
{
    struct fp_strings entries = fp_sysfs_list(fs, interface->folder);
    interface->bridge = fp_strings_has(&entries, "bridge");
    if (interface->bridge)
        interface->lowers = fp_sysfs_list(fs, fp_format(fs->arena, "%s/brif", interface->folder));
    for (size_t i = 0; i < entries.count; i++)
        if (fp_starts_with(entries.items[i], "lower_"))
            fp_strings_add(fs->arena, &interface->lowers, entries.items[i] + strlen("lower_"));
}

/* Any other member, such as a VXLAN, may lead to other nodes. */
static bool has_only_guests(const struct interface *bridge)
{
    for (size_t i = 0; i < bridge->lowers.count; i++)
        if (!is_named_for_guests(bridge->lowers.items[i]))
            return false;
    return true;
}

/* A first judgement, from the interface alone. What is unknown counts as a way out, since leaving
 * out the wrong interface breaks a job. */
static enum fp_netdev_kind read_virtual(const struct fp_sysfs *fs, struct interface *interface)
{
    const struct fp_netdev *netdev = interface->netdev;
    if (fp_equal(netdev->name, "lo"))
        return FP_NETDEV_LOOPBACK;
    bool for_guests = is_named_for_guests(netdev->name);
    /* There may be dozens of these, so they are spared the calls below. */
    if (fp_starts_with(netdev->name, "veth") || (for_guests && !netdev->has_address))
        return FP_NETDEV_CONTAINER;
    if (!netdev->up && !netdev->has_address)
        return FP_NETDEV_CONTAINER;
    read_lowers(fs, interface);
    if (fp_is_host_bridge_name(netdev->name)) /* Open vSwitch does not show a bridge's ports */
        return FP_NETDEV_UPLINK;
    if (for_guests || (interface->bridge && has_only_guests(interface)))
        return FP_NETDEV_CONTAINER;
    long long flags = fp_sysfs_number(fs, interface->folder, "flags", 0);
    if (flags & IFF_LOOPBACK)
        return FP_NETDEV_LOOPBACK;
    interface->index = fp_sysfs_number(fs, interface->folder, "ifindex", 0);
    interface->peer = fp_sysfs_number(fs, interface->folder, "iflink", 0);
    bool dummy =
        (flags & (IFF_NOARP | IFF_POINTOPOINT)) == IFF_NOARP && interface->peer == interface->index;
    return dummy ? FP_NETDEV_CONTAINER : FP_NETDEV_UPLINK;
}

static void read_interface(const struct fp_sysfs *fs, struct interface *interface)
{
    struct fp_netdev *netdev = interface->netdev;
    netdev->up = fp_netdev_is_up(fs, interface->folder);
    if (!strstr(interface->folder, "devices/virtual/"))
        interface->hardware = fp_sysfs_follow(fs, interface->folder, "device");
    if (!interface->hardware)
        netdev->kind = read_virtual(fs, interface);
    else if (strstr(interface->hardware, "/usb") && !netdev->default_route)
        netdev->kind = FP_NETDEV_BMC;
    else
        netdev->kind = FP_NETDEV_PHYSICAL;
}

static bool stands_on_port(const struct interfaces *all, const struct interface *upper)
{
    for (size_t i = 0; upper->lowers.count && i < all->count; i++) {
        const struct interface *lower = &all->items[i];
        if ((lower->stacked || lower->netdev->kind == FP_NETDEV_PHYSICAL) &&
            fp_strings_has(&upper->lowers, lower->netdev->name))
            return true;
    }
    return false;
}

static bool has_both_ends_here(const struct interfaces *all, const struct interface *end)
{
    for (size_t i = 0; end->peer != end->index && i < all->count; i++)
        if (all->items[i].index == end->peer && all->items[i].peer == end->index)
            return true;
    return false;
}

static void settle_virtual(struct interfaces *all)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < all->count; i++)
            if (!all->items[i].stacked && stands_on_port(all, &all->items[i]))
                changed = all->items[i].stacked = true;
    }
    for (size_t i = 0; i < all->count; i++) {
        const struct interface *interface = &all->items[i];
        if (interface->hardware || interface->netdev->kind == FP_NETDEV_LOOPBACK)
            continue;
        if (interface->stacked || interface->netdev->default_route)
            interface->netdev->kind = FP_NETDEV_UPLINK;
        else if (has_both_ends_here(all, interface))
            interface->netdev->kind = FP_NETDEV_CONTAINER;
    }
}

/* A node that is reached at all has a way out, however much it looks like a guest's. */
static void keep_last_way_out(struct interfaces *all)
{
    struct fp_netdev *last = NULL;
    for (size_t i = 0; i < all->count; i++) {
        struct fp_netdev *netdev = all->items[i].netdev;
        if (fp_netdev_reaches_nodes(netdev))
            return;
        bool guest_bridge = all->items[i].bridge && is_named_for_guests(netdev->name);
        if (!last && netdev->kind == FP_NETDEV_CONTAINER && netdev->up && netdev->has_address &&
            !guest_bridge)
            last = netdev;
    }
    if (last)
        last->kind = FP_NETDEV_UPLINK;
}

static bool belongs_to_card(const struct fp_node *node, const struct interface *interface)
{
    for (size_t i = 0; i < node->device_count; i++) {
        const struct fp_device *card = &node->devices[i];
        if (card->fabric == FP_FABRIC_ETHERNET)
            continue;
        if (interface->hardware && fp_equal(card->pci, fp_base_name(interface->hardware)))
            return true;
        for (size_t port = 0; port < card->port_count; port++)
            if (fp_equal(card->ports[port].netdev, interface->netdev->name))
                return true;
    }
    return false;
}

/* A container's eth0 stands for the port that is out of sight. */
static void add_ethernet(const struct fp_sysfs *fs, struct fp_node *node,
                         const struct interface *interface)
{
    const struct fp_netdev *netdev = interface->netdev;
    bool is_port = netdev->kind == FP_NETDEV_PHYSICAL ||
                   (netdev->kind == FP_NETDEV_UPLINK && netdev->has_address && !interface->stacked);
    if (!is_port || belongs_to_card(node, interface) ||
        fp_sysfs_number(fs, interface->folder, "type", ARPHRD_ETHER) != ARPHRD_ETHER)
        return;
    struct fp_device *device = fp_node_add_device(fs, node, netdev->name, interface->hardware);
    fp_node_add_port(fs->arena, device,
                     fp_netdev_port(fs, interface->folder, FP_FABRIC_ETHERNET, netdev->up));
}

void fp_node_read_netdevs(const struct fp_sysfs *fs, struct fp_node *node)
{
    struct fp_strings names = fp_sysfs_list(fs, NET_CLASS);
    struct interfaces all = {fp_alloc(fs->arena, names.count, sizeof *all.items), 0};
    node->netdevs = fp_alloc(fs->arena, names.count, sizeof *node->netdevs);
    for (size_t i = 0; i < names.count; i++) {
        const char *folder = fp_sysfs_follow(fs, NET_CLASS, names.items[i]);
        /* The class also holds plain files, such as bonding_masters. */
        if (!folder || (fp_starts_with(folder, NET_CLASS) && !fp_sysfs_has(fs, folder, ".")))
            continue;
        struct fp_netdev *netdev = &node->netdevs[node->netdev_count++];
        netdev->name = names.items[i];
        all.items[all.count++] = (struct interface){.netdev = netdev, .folder = folder};
    }
    read_addresses(fs, node);
    read_routes(fs, node);
    for (size_t i = 0; i < all.count; i++)
        read_interface(fs, &all.items[i]);
    settle_virtual(&all);
    keep_last_way_out(&all);
    for (size_t i = 0; i < all.count; i++)
        add_ethernet(fs, node, &all.items[i]);
}
