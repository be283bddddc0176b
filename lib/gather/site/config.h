/* From a parsed configuration file to a site's settings. */
#ifndef FABPREP_GATHER_SITE_CONFIG_H
#define FABPREP_GATHER_SITE_CONFIG_H

#include "facts/site.h"
#include "json/json.h"

/* Lays `file` over `site`, which holds the built-in settings. It checks every override, whether it
 * matches or not. It reads nothing but, if an override needs it, what the query leaves open. */
int fp_site_configure(struct fp_arena *arena, const struct fp_json_file *file,
                      struct fp_site_query query, struct fp_site *site, struct fp_error *err);

#endif
