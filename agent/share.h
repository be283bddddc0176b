/* One plan for the ranks of a node.
 *
 * The first rank leaves a helper behind, which runs the planner, hands its reply to each rank and
 * ends. They meet at an abstract socket, so there is no file to protect or to remove. */
#ifndef FABPREP_AGENT_SHARE_H
#define FABPREP_AGENT_SHARE_H

#include "rank.h"

#include "base/idset.h"
#include "launch/plugstack.h"

struct share {
    const struct rank *rank;
    const struct fp_plugstack *line;
    unsigned spared_keys;
    bool needs_cpus; /* the plan depends on how the launcher has bound each rank */
};

/* Returns the planner's checked reply, or NULL with `err` filled. */
const char *share_plan(const struct share *share, struct fp_error *err);

/* Runs the planner, and returns the length of its reply, which may be one that names a failure.
 * `cpus` are each rank's, as lists between spaces, or NULL. */
size_t ask_planner(const struct share *share, const char *cpus, char *reply, size_t size);

/* In the helper: serves the ranks that connect to `listener`. */
void serve_ranks(const struct share *share, int listener, char *reply, size_t size);

/* What a rank sends to the helper. */
struct hello {
    int local_index;
    struct fp_idset cpus;
};

/* Whether the other end of a connection is a process of this user's. */
bool is_own_peer(int fd);

/* Bounds each wait on a socket. */
void set_patience(int fd, int milliseconds);

#endif
