#include "gather/node/readers.h"

#include "base/idset.h"
#include "base/text.h"
#include "facts/rails.h"

#include <stdlib.h>
#include <string.h>

#define NETWORK_ID_DIGITS_LEAST 6

const char *const fp_fabric_names[] = {"none", "ethernet",  "roce",      "infiniband",
                                       "efa",  "omni-path", "slingshot", NULL};
const char *const fp_netdev_kind_names[] = {"physical",  "uplink", "loopback",
                                            "container", "bmc",    NULL};

static const struct fp_field port_fields[] = {
    FP_FIELD(fp_port, number, INT),
    FP_ENUM_FIELD(fp_port, fabric, fp_fabric_names),
    FP_FIELD(fp_port, active, BOOL),
    FP_FIELD(fp_port, state, NAME),
    FP_FIELD(fp_port, gbps, DOUBLE),
    FP_FIELD(fp_port, netdev, STRING),
    FP_FIELD(fp_port, sm_lid, INT),
    FP_FIELD(fp_port, gid_prefix, STRING),
    {0},
};

static const struct fp_field device_fields[] = {
    FP_FIELD(fp_device, name, NAME),
    FP_ENUM_FIELD(fp_device, fabric, fp_fabric_names),
    FP_FIELD(fp_device, numa, INT),
    FP_FIELD(fp_device, active, BOOL),
    FP_FIELD(fp_device, driver, STRING),
    FP_FIELD(fp_device, pci, STRING),
    FP_FIELD(fp_device, netdev, STRING),
    FP_FIELD(fp_device, model, STRING),
    FP_FIELD(fp_device, unit, INT),
    FP_FIELD(fp_device, contexts, INT),
    FP_FIELD(fp_device, free_contexts, INT),
    FP_FIELD(fp_device, unaddressed, BOOL),
    FP_FIELD(fp_device, manages, BOOL),
    FP_ARRAY_FIELD(fp_device, ports, port_count, fp_port, port_fields),
    {0},
};

static const struct fp_field netdev_fields[] = {
    FP_FIELD(fp_netdev, name, NAME),
    FP_ENUM_FIELD(fp_netdev, kind, fp_netdev_kind_names),
    FP_FIELD(fp_netdev, up, BOOL),
    FP_FIELD(fp_netdev, has_address, BOOL),
    FP_FIELD(fp_netdev, default_route, BOOL),
    FP_FIELD(fp_netdev, subnet, STRING),
    {0},
};

const struct fp_field fp_node_fields[] = {
    FP_ENUM_FIELD(fp_node, fabric, fp_fabric_names),
    FP_ENUM_FIELD(fp_node, installed, fp_fabric_names),
    FP_ARRAY_FIELD(fp_node, devices, device_count, fp_device, device_fields),
    FP_ARRAY_FIELD(fp_node, netdevs, netdev_count, fp_netdev, netdev_fields),
    FP_FIELD(fp_node, xpmem, BOOL),
    FP_FIELD(fp_node, cxi_default_service, BOOL),
    FP_FIELD(fp_node, ptrace_scope, INT),
    {0},
};

bool fp_is_host_bridge_name(const char *name)
{
    if (!fp_starts_with(name, "br-"))
        return false;
    const char *id = name + strlen("br-");
    return strlen(id) < NETWORK_ID_DIGITS_LEAST || id[strspn(id, "0123456789abcdef")];
}

/* Saved facts may call such a bridge a container's. */
bool fp_netdev_reaches_nodes(const struct fp_netdev *netdev)
{
    return netdev->up && netdev->has_address &&
           (netdev->kind == FP_NETDEV_PHYSICAL || netdev->kind == FP_NETDEV_UPLINK ||
            fp_is_host_bridge_name(netdev->name));
}

/* Such as 0000:3b:00.0. Hyper-V and VMD use longer domains. */
static bool is_bus_id(const char *name)
{
    size_t length = strlen(name);
    return length >= strlen("0000:00:00.0") && strspn(name, "0123456789abcdef:.") == length &&
           name[length - 2] == '.' && name[length - 5] == ':' && name[length - 8] == ':';
}

/* A virtio device or a subfunction lies below its PCI function. */
static const char *pci_function(struct fp_arena *arena, const char *hardware)
{
    char *path = fp_strdup(arena, hardware);
    for (char *slash; (slash = strrchr(path, '/')); *slash = '\0')
        if (is_bus_id(slash + 1))
            return path;
    return NULL;
}

/* A tree that was copied without its links still has these. */
static const char *uevent_value(const struct fp_sysfs *fs, const char *hardware, const char *key)
{
    struct fp_strings lines = fp_split(fs->arena, fp_sysfs_text(fs, hardware, "uevent"), "\r\n");
    for (size_t i = 0; i < lines.count; i++)
        if (fp_starts_with(lines.items[i], key))
            return lines.items[i] + strlen(key);
    return NULL;
}

struct fp_device *fp_node_add_device(const struct fp_sysfs *fs, struct fp_node *node,
                                     const char *name, const char *hardware)
{
    struct fp_device *device = FP_APPEND(fs->arena, node->devices, node->device_count);
    *device = (struct fp_device){.name = name, .numa = -1, .unit = -1};
    if (!hardware)
        return device;
    device->driver = fp_sysfs_link_name(fs, hardware, "driver");
    if (!device->driver)
        device->driver = uevent_value(fs, hardware, "DRIVER=");
    const char *function = pci_function(fs->arena, hardware);
    device->pci = function ? fp_base_name(function) : uevent_value(fs, hardware, "PCI_SLOT_NAME=");
    long long numa = fp_sysfs_number(fs, function ? function : hardware, "numa_node", -1);
    device->numa = numa >= 0 && numa < FP_ID_LIMIT ? (int)numa : -1;
    return device;
}

/* A card is what its best active port is, or its best port if none is active. */
void fp_node_add_port(struct fp_arena *arena, struct fp_device *device, struct fp_port port)
{
    *FP_APPEND(arena, device->ports, device->port_count) = port;
    if (port.active == device->active ? port.fabric > device->fabric : port.active) {
        device->fabric = port.fabric;
        device->active = port.active;
        device->netdev = port.netdev;
    }
}

static int compare_devices(const void *left, const void *right)
{
    const struct fp_device *a = left, *b = right;
    return a->fabric != b->fabric ? (int)b->fabric - (int)a->fabric : strverscmp(a->name, b->name);
}

int fp_node_read(struct fp_arena *arena, const char *sysroot, struct fp_node *node,
                 struct fp_error *err)
{
    struct fp_sysfs fs;
    *node = (struct fp_node){0};
    if (fp_sysfs_open(arena, sysroot, &fs, err) < 0)
        return -1;
    fp_node_read_cards(&fs, node);
    fp_node_read_netdevs(&fs, node);
    if (node->device_count > 1)
        qsort(node->devices, node->device_count, sizeof *node->devices, compare_devices);
    fp_node_settle(node, NULL);
    node->xpmem = fp_sysfs_has(&fs, "dev", "xpmem");
    node->ptrace_scope = (int)fp_sysfs_number(&fs, "proc/sys/kernel/yama", "ptrace_scope", 0);
    return 0;
}
