/* Facts about a node's fabric cards and network interfaces, read from sysfs. */
#ifndef FABPREP_FACTS_NODE_H
#define FABPREP_FACTS_NODE_H

#include "base/list.h"
#include "json/fields.h"

/* A later one outranks an earlier one. */
enum fp_fabric {
    FP_FABRIC_NONE,
    FP_FABRIC_ETHERNET,
    FP_FABRIC_ROCE,
    FP_FABRIC_INFINIBAND,
    FP_FABRIC_EFA,
    FP_FABRIC_OMNI_PATH,
    FP_FABRIC_SLINGSHOT,
};

/* "none", "ethernet", "roce", "infiniband", "efa", "omni-path", "slingshot", NULL */
extern const char *const fp_fabric_names[];

/* The state of a port that has a link but has not been brought into the fabric. */
#define FP_PORT_UNMANAGED "waiting for a subnet manager"

/* The rate of the ports through which an HGX board manages its NVSwitches. */
#define FP_SWITCH_BRIDGE_GBPS 100

struct fp_port {
    int number;
    enum fp_fabric fabric; /* a card's ports can differ */
    bool active;
    const char *state;  /* in words, for messages */
    double gbps;        /* 0 if unknown */
    const char *netdev; /* or NULL */

    /* The subnet of an active InfiniBand or Omni-Path port; 0 and NULL if unknown. */
    int sm_lid;
    const char *gid_prefix;
};

struct fp_device {
    const char *name; /* hfi1_0, cxi0, mlx5_0, eth0 */
    enum fp_fabric fabric;
    int numa;                          /* -1 if unknown */
    bool active;                       /* a port is */
    const char *driver, *pci, *netdev; /* each may be NULL; `pci` is a bus id */
    const char *model;                 /* "opa100", "cn5000", "soft-roce", "other-rdma" or NULL */
    int unit;                          /* the number that PSM2, opx or cxi know it by, or -1 */
    int contexts, free_contexts;       /* of Omni-Path; else 0 */
    bool unaddressed; /* a Slingshot card that libfabric skips for its MAC address */
    struct fp_port *ports;
    size_t port_count;
    bool manages; /* it is marked as a way to manage switches, and carries no traffic */
};

enum fp_netdev_kind {
    FP_NETDEV_PHYSICAL, /* IPoIB and hsn included */
    FP_NETDEV_UPLINK, /* virtual but a way out: a bond, a VLAN, a host bridge, a container's eth0 */
    FP_NETDEV_LOOPBACK,
    FP_NETDEV_CONTAINER, /* docker0, virbr0, the host's end of a veth: it reaches no other node */
    FP_NETDEV_BMC,
};

/* "physical", "uplink", "loopback", "container", "bmc", NULL */
extern const char *const fp_netdev_kind_names[];

struct fp_netdev {
    const char *name;
    enum fp_netdev_kind kind;
    bool up;
    bool has_address; /* assumed true under a sysroot */
    bool default_route;
    const char *subnet; /* its first IPv4 block, such as "172.17.0.0/16"; or NULL */
};

/* Whether the name is like br-ex or br-mgmt, and not Docker's "br-" with a network's id. */
bool fp_is_host_bridge_name(const char *name);

/* Whether it is up, has an address, and is physical or an uplink. */
bool fp_netdev_reaches_nodes(const struct fp_netdev *netdev);

struct fp_node {
    enum fp_fabric fabric;    /* that of the compute rails; see rails.h */
    enum fp_fabric installed; /* the best whatever the ports' state: for what nodes must agree on */
    struct fp_device *devices; /* best fabric first, then by name */
    size_t device_count;
    struct fp_netdev *netdevs;
    size_t netdev_count;
    bool xpmem;
    bool cxi_default_service; /* known to be enabled */
    int ptrace_scope;         /* 0 without Yama */
};

extern const struct fp_field fp_node_fields[];

/* Reads below `sysroot`, or / if that is NULL. Returns -1 only if that is not a readable folder. */
int fp_node_read(struct fp_arena *arena, const char *sysroot, struct fp_node *node,
                 struct fp_error *err);

#endif
