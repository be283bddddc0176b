#include "facts/facts.h"

#include "launch/resolve.h"

int fp_facts_settle_options(struct fp_facts *facts, struct fp_error *err)
{
    struct fp_layers layers = {.words = {[FP_LAYER_SITE] = facts->site.options,
                                         [FP_LAYER_PLUGSTACK] = facts->job.plugin_options,
                                         [FP_LAYER_JOB] = facts->job.options},
                               .kill_switch = facts->site.disabled};
    return fp_options_resolve(&layers, &facts->options, err);
}
