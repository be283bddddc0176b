/* The links of libfabric's lnx provider: whether they are safe for MPI, and links that are. */
#ifndef FABPREP_RULES_LINKS_H
#define FABPREP_RULES_LINKS_H

#include "rules/view.h"

enum fp_links {
    FP_LINKS_SAFE,
    FP_LINKS_MENDABLE, /* not safe, but each node can be given links of one card */
    FP_LINKS_UNSAFE,
};

extern const char *const fp_links_names[];

/* Judges the job's links or, where it has none, a link that names no card. It reads nothing of
 * this node's cards, so that all nodes come to the same answer. */
enum fp_links fp_judge_links(const struct fp_view *view);

/* Links of one card each, from those that the job may use on this node; NULL if there is none. */
const char *fp_one_card_links(const struct fp_view *view);

#endif
