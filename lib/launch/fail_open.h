/* What a task gets when there is no plan. Nothing here allocates. */
#ifndef FABPREP_LAUNCH_FAIL_OPEN_H
#define FABPREP_LAUNCH_FAIL_OPEN_H

#include "launch/key.h"

/* The options as far as they show without the planner: what srun saw of the site's, then
 * `plugin_options`, which may be NULL, then the job's. A layer with a bad word is left out. */
struct fp_options fp_fallback_options(const struct fp_env_access *env, const char *plugin_options);

/* Whether `strict` stops a step that cannot be planned. */
bool fp_fallback_stops(const struct fp_options *options);

/* What becomes of such a step, as a sentence without its full stop. */
const char *fp_fallback_outcome(const struct fp_options *options);

bool fp_fallback_has_key(const struct fp_options *options);

/* Sets the key of step `id`, if the options call for one. */
void fp_fallback_set_key(const struct fp_env_access *env, struct fp_step_id id,
                         const struct fp_options *options);

/* Settles what the task inherited, and gives it the same key as a plan would have given it. */
void fp_fallback_keys(const struct fp_env_access *env, uint32_t step, bool is_daemon,
                      const struct fp_options *options);

#endif
