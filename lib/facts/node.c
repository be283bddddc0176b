#include "facts/node.h"

#include "base/text.h"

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
