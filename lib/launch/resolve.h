/* Laying the options of the site, the plugin and the job over each other. Nothing here allocates.
 */
#ifndef FABPREP_LAUNCH_RESOLVE_H
#define FABPREP_LAUNCH_RESOLVE_H

#include "base/env_access.h"
#include "launch/options.h"

struct fp_layers {
    const char *words[FP_LAYER_KILL_SWITCH]; /* each may be NULL */
    const char *names[FP_LAYER_KILL_SWITCH]; /* for errors; NULL gives the usual one */
    bool kill_switch;
};

/* A layer with a bad word is left out. It then returns -1, and names that layer and word. */
int fp_options_resolve(const struct fp_layers *layers, struct fp_options *options,
                       struct fp_error *err);

/* The options as far as they show without reading a file: of the site's, what srun passed on.
 * `plugstack` may be NULL. */
struct fp_options fp_options_at_hand(const struct fp_env_access *env, const char *plugstack,
                                     bool kill_switch);

/* The same, with these words as the site's. */
struct fp_options fp_options_over_site(const struct fp_env_access *env, const char *site,
                                       const char *plugstack, bool kill_switch);

/* Whether the job itself gave the option, and so means it to beat the user's other choices. */
bool fp_option_is_jobs(const struct fp_options *options, enum fp_option option);

/* Whether an option is on that depends on where the ranks run. */
bool fp_options_need_cpus(const struct fp_options *options, bool site_counts);

/* Whether planning would change and print nothing, whatever this node's configuration says. */
bool fp_is_surely_off(const struct fp_options *options);

#endif
