/* Which of a node's ports carry jobs. Pure functions of its facts and of the site's list. */
#ifndef FABPREP_FACTS_RAILS_H
#define FABPREP_FACTS_RAILS_H

#include "facts/node.h"

/* What a port is among those of its own fabric. */
enum fp_role {
    FP_ROLE_RAIL,
    FP_ROLE_DOWN,
    FP_ROLE_SLOWER,       /* than the rails: a port for storage, or a rail with a bad link */
    FP_ROLE_OTHER_SUBNET, /* a smaller network beside the rails' */
    FP_ROLE_MANAGEMENT,   /* it reaches no other node */
    FP_ROLE_UNLISTED,     /* the site's list leaves it out */
};

/* Active ports with one link layer, rate and subnet. */
struct fp_port_group {
    int cards;
    double gbps;
    int sm_lid;
    const char *gid_prefix;
};

struct fp_rails {
    const struct fp_node *node;
    const char *listed;    /* the site's list, or NULL if it names nothing on this node */
    enum fp_fabric fabric; /* that of the compute rails */
    enum fp_fabric verbs;  /* InfiniBand or RoCE, whichever has the better rails; or none */

    /* No port's state changes these four, so equal nodes agree on them. */
    enum fp_fabric installed;
    enum fp_fabric agreed; /* `installed`, but InfiniBand where that contests it */
    bool contested;        /* Omni-Path or Slingshot has cards beside it that UCX would take */
    bool all_mlx;          /* there are InfiniBand or RoCE cards, and mlx drivers run them all */

    struct fp_port_group best[FP_FABRIC_SLINGSHOT + 1];
};

/* `cards` is the site's list: patterns for CARD or CARD:PORT. It may be NULL. */
struct fp_rails fp_rails_find(const struct fp_node *node, const char *cards);

/* Makes node->fabric and node->installed those of its rails. */
void fp_node_settle(struct fp_node *node, const char *cards);

enum fp_role fp_port_role(const struct fp_rails *rails, const struct fp_device *device,
                          const struct fp_port *port);

/* Whether the port is a rail of `fabric`. */
bool fp_port_is_rail(const struct fp_rails *rails, enum fp_fabric fabric,
                     const struct fp_device *device, const struct fp_port *port);

/* Whether the card has a compute rail. */
bool fp_card_computes(const struct fp_rails *rails, const struct fp_device *device);

/* Whether jobs may use the card at all, whatever its state. */
bool fp_card_counts(const struct fp_rails *rails, const struct fp_device *device);

/* Whether the compute rails lie in several subnets, so that one does not reach all others. */
bool fp_rails_are_apart(const struct fp_rails *rails);

#endif
