/* RDMA and Slingshot cards. Drivers and ports decide what a card is, since udev changes names. */
#include "gather/node/readers.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define RDMA_CLASS "sys/class/infiniband"
#define VENDOR_CORNELIS 0x434e
#define PCI_CLASS_INFINIBAND 0x0207
#define NODE_TYPE_USNIC 5
#define NODE_TYPE_USNIC_UDP 6
#define ADDRESS_WAS_SET 3 /* the kernel's NET_ADDR_SET */
#define RATE_MAX 1e6
#define GID_PREFIX_LENGTH 19 /* as in fe80:0000:0000:0000 */

enum port_state { PORT_DOWN = 1, PORT_INIT, PORT_ARMED, PORT_ACTIVE, PORT_ACTIVE_DEFER };
#define PHYSICAL_DISABLED 3

/* Returns N of PREFIXN, or -1. */
static int unit_in_name(const char *name, const char *prefix)
{
    long long unit = -1;
    if (fp_starts_with(name, prefix))
        fp_parse_number(name + strlen(prefix), 0, 65535, &unit);
    return (int)unit;
}

static bool is_omni_path(const struct fp_device *card)
{
    return fp_equal(card->driver, "hfi1") || fp_equal(card->driver, "hfi2");
}

static enum fp_fabric port_fabric(const struct fp_sysfs *fs, const struct fp_device *card,
                                  const char *folder, const char *hardware, const char *port)
{
    if (is_omni_path(card)) /* its link layer reads "InfiniBand" */
        return FP_FABRIC_OMNI_PATH;
    if (fp_equal(card->driver, "efa"))
        return FP_FABRIC_EFA;
    const char *layer = fp_sysfs_text(fs, port, "link_layer");
    if (layer && strcasecmp(layer, "InfiniBand") == 0)
        return FP_FABRIC_INFINIBAND;
    long long type = fp_sysfs_number(fs, folder, "node_type", 0);
    if (!hardware || type == NODE_TYPE_USNIC || type == NODE_TYPE_USNIC_UDP)
        return FP_FABRIC_ETHERNET;
    if (layer && strcasecmp(layer, "Ethernet") == 0)
        return FP_FABRIC_ROCE;
    bool infiniband = fp_sysfs_number(fs, hardware, "class", 0) / 0x100 == PCI_CLASS_INFINIBAND;
    return infiniband ? FP_FABRIC_INFINIBAND : FP_FABRIC_ETHERNET;
}

static void read_port_state(const struct fp_sysfs *fs, const char *folder, struct fp_port *port)
{
    long long state = fp_sysfs_number(fs, folder, "state", 0);
    port->active = state == PORT_ACTIVE || state == PORT_ACTIVE_DEFER;
    if (port->active)
        port->state = "active";
    else if (state == PORT_INIT || state == PORT_ARMED)
        port->state = FP_PORT_UNMANAGED;
    else if (state != PORT_DOWN)
        port->state = "unknown";
    else if (fp_sysfs_number(fs, folder, "phys_state", 0) == PHYSICAL_DISABLED)
        port->state = "disabled";
    else
        port->state = "down";
    const char *rate = port->active ? fp_sysfs_text(fs, folder, "rate") : NULL;
    double gbps = rate ? strtod(rate, NULL) : 0;
    port->gbps = gbps > 0 && gbps < RATE_MAX ? gbps : 0;
}

/* RoCE has no subnet manager, and its rails are routed, so their addresses tell nothing. */
static void read_subnet(const struct fp_sysfs *fs, const char *folder, struct fp_port *port)
{
    if (!port->active ||
        (port->fabric != FP_FABRIC_INFINIBAND && port->fabric != FP_FABRIC_OMNI_PATH))
        return;
    port->sm_lid = (int)fp_sysfs_number(fs, folder, "sm_lid", 0);
    const char *gid = fp_sysfs_text(fs, folder, "gids/0");
    if (gid && strlen(gid) > GID_PREFIX_LENGTH)
        port->gid_prefix = fp_strndup(fs->arena, gid, GID_PREFIX_LENGTH);
}

/* IPoIB's children and a switch's representors sort after the interface that they belong to. */
static const char *netdev_of_port(const struct fp_sysfs *fs, const char *hardware, int number)
{
    if (!hardware)
        return NULL;
    const char *folder = fp_format(fs->arena, "%s/net", hardware);
    struct fp_strings names = fp_sysfs_list(fs, folder);
    for (size_t i = 0; i < names.count; i++) {
        const char *attribute = fp_format(fs->arena, "%s/dev_port", names.items[i]);
        if (fp_sysfs_number(fs, folder, attribute, (long long)i) == number - 1)
            return names.items[i];
    }
    return NULL;
}

static void read_ports(const struct fp_sysfs *fs, struct fp_device *card, const char *folder,
                       const char *hardware)
{
    const char *ports = fp_format(fs->arena, "%s/ports", folder);
    struct fp_strings names = fp_sysfs_list(fs, ports);
    for (size_t i = 0; i < names.count; i++) {
        struct fp_port port = {.number = unit_in_name(names.items[i], "")};
        if (port.number < 0)
            continue;
        const char *path = fp_format(fs->arena, "%s/%s", ports, names.items[i]);
        port.fabric = port_fabric(fs, card, folder, hardware, path);
        read_port_state(fs, path, &port);
        read_subnet(fs, path, &port);
        if (port.fabric <= FP_FABRIC_ROCE) /* this names a bond or a VLAN too */
            port.netdev = fp_sysfs_text(fs, path, "gid_attrs/ndevs/0");
        if (!port.netdev && port.fabric != FP_FABRIC_EFA)
            port.netdev = hardware ? netdev_of_port(fs, hardware, port.number)
                                   : fp_sysfs_text(fs, folder, "parent");
        fp_node_add_port(fs->arena, card, port);
    }
    if (!card->port_count)
        card->fabric = port_fabric(fs, card, folder, hardware, NULL);
}

static void read_omni_path(const struct fp_sysfs *fs, struct fp_device *card, const char *folder,
                           const char *hardware)
{
    bool cn5000 = fp_equal(card->driver, "hfi2") ||
                  fp_sysfs_number(fs, hardware, "vendor", 0) == VENDOR_CORNELIS;
    card->model = cn5000 ? "cn5000" : "opa100";
    card->unit = unit_in_name(card->name, fp_starts_with(card->name, "hfi2") ? "hfi2_" : "hfi1_");
    long long all = fp_sysfs_number(fs, folder, "nctxts", 0);
    long long unused = fp_sysfs_number(fs, folder, "nfreectxts", all);
    card->contexts = all > 0 ? (int)all : 0;
    card->free_contexts = unused > 0 ? (int)unused : 0;
}

/* smiN is a card's door for subnet management. The product data mark an NVSwitch's bridge; they
 * are slow to read, so a card that is too fast to be one is spared. */
static bool only_manages(const struct fp_sysfs *fs, const struct fp_device *card,
                         const char *hardware)
{
    return card->fabric == FP_FABRIC_INFINIBAND &&
           (unit_in_name(card->name, "smi") >= 0 ||
            (card->port_count == 1 && card->ports[0].gbps <= FP_SWITCH_BRIDGE_GBPS &&
             fp_sysfs_holds(fs, hardware, "vpd", "SW_MNG")));
}

static void read_rdma_card(const struct fp_sysfs *fs, struct fp_node *node, const char *name)
{
    const char *folder = fp_sysfs_follow(fs, RDMA_CLASS, name);
    if (!folder || !fp_sysfs_has(fs, folder, "."))
        return;
    const char *hardware = fp_sysfs_follow(fs, folder, "device");
    if (hardware && fp_sysfs_has(fs, folder, "parent")) /* old kernels link rxe to the real card */
        hardware = NULL;
    struct fp_device *card = fp_node_add_device(fs, node, name, hardware);
    read_ports(fs, card, folder, hardware);
    card->manages = only_manages(fs, card, hardware);
    if (is_omni_path(card))
        read_omni_path(fs, card, folder, hardware);
    else if (card->fabric == FP_FABRIC_ETHERNET)
        card->model = hardware ? "other-rdma" : "soft-roce";
}

/* libfabric skips a card that has not been given its locally administered, algorithmic address. */
static bool lacks_fabric_address(const struct fp_sysfs *fs, const char *netdev)
{
    const char *address = fp_sysfs_text(fs, netdev, "address");
    return fp_sysfs_number(fs, netdev, "addr_assign_type", ADDRESS_WAS_SET) != ADDRESS_WAS_SET ||
           (address && isxdigit((unsigned char)*address) && (strtoul(address, NULL, 16) & 3) != 2);
}

static void read_slingshot_card(const struct fp_sysfs *fs, struct fp_node *node, const char *class,
                                const char *name)
{
    const char *folder = fp_sysfs_follow(fs, class, name);
    if (!folder || !fp_sysfs_has(fs, folder, "."))
        return;
    const char *hardware = fp_sysfs_follow(fs, folder, "device");
    struct fp_device *card = fp_node_add_device(fs, node, name, hardware);
    card->unit = unit_in_name(name, "cxi");
    struct fp_port port = {1, FP_FABRIC_SLINGSHOT, .state = "without a network interface"};
    const char *net = fp_sysfs_follow(fs, hardware, "net");
    struct fp_strings netdevs = net ? fp_sysfs_list(fs, net) : (struct fp_strings){0};
    const char *netdev = netdevs.count ? fp_sysfs_follow(fs, net, netdevs.items[0]) : NULL;
    if (netdev) {
        port = fp_netdev_port(fs, netdev, FP_FABRIC_SLINGSHOT, fp_netdev_is_up(fs, netdev));
        card->unaddressed = lacks_fabric_address(fs, netdev);
    }
    fp_node_add_port(fs->arena, card, port);
}

static bool has_default_service(const struct fp_sysfs *fs)
{
    static const char parameter[] = "parameters/disable_default_svc";
    const char *disabled = fp_sysfs_text(fs, "sys/module/cxi_ss1", parameter);
    if (!disabled)
        disabled = fp_sysfs_text(fs, "sys/module/cxi_core", parameter);
    return fp_equal(disabled, "N") || fp_equal(disabled, "0");
}

void fp_node_read_cards(const struct fp_sysfs *fs, struct fp_node *node)
{
    struct fp_strings names = fp_sysfs_list(fs, RDMA_CLASS);
    for (size_t i = 0; i < names.count; i++)
        read_rdma_card(fs, node, names.items[i]);

    const char *class = "sys/class/cxi";
    names = fp_sysfs_list(fs, class);
    if (!names.count) {
        class = "sys/class/cxi_user";
        names = fp_sysfs_list(fs, class);
    }
    for (size_t i = 0; i < names.count; i++)
        read_slingshot_card(fs, node, class, names.items[i]);
    node->cxi_default_service = names.count && has_default_service(fs);
}
