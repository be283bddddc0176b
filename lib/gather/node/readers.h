/* What the readers of cards and of interfaces share. Private to this folder. */
#ifndef FABPREP_GATHER_NODE_READERS_H
#define FABPREP_GATHER_NODE_READERS_H

#include "facts/node.h"
#include "gather/node/sysfs.h"

/* Adds the RDMA and Slingshot cards to node->devices. */
void fp_node_read_cards(const struct fp_sysfs *fs, struct fp_node *node);

/* Fills node->netdevs, and adds each Ethernet port that is no part of a card read before. */
void fp_node_read_netdevs(const struct fp_sysfs *fs, struct fp_node *node);

/* Adds a device with no ports, and its driver, bus id and NUMA node as the folder `hardware` gives
 * them. That is where a "device" link leads, or NULL. */
struct fp_device *fp_node_add_device(const struct fp_sysfs *fs, struct fp_node *node,
                                     const char *name, const char *hardware);

void fp_node_add_port(struct fp_arena *arena, struct fp_device *device, struct fp_port port);

/* Whether the interface at `folder` has a link. */
bool fp_netdev_is_up(const struct fp_sysfs *fs, const char *folder);

/* Describes the interface at `folder` as a card's only port. */
struct fp_port fp_netdev_port(const struct fp_sysfs *fs, const char *folder, enum fp_fabric fabric,
                              bool up);

#endif
