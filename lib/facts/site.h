/* The site's configuration, as it holds for one job on one node. */
#ifndef FABPREP_FACTS_SITE_H
#define FABPREP_FACTS_SITE_H

#include "base/env.h"
#include "facts/layout.h"

#define FP_SITE_VERSION 1
#define FP_SITE_CACHE_DIR "/run/fabprep"
#define FP_SITE_RULES_DIR_NAME "rules.d"

struct fp_rules;

/* What the health check wants of a node. A zeroed member is not checked. */
struct fp_expectations {
    const char *fabric; /* one of fp_fabric_names */
    int active_ports;
    double gbps;
    const char *provider;
    long long memlock; /* bytes; -1 is unlimited */
    long long shm;     /* free bytes in /dev/shm */
    bool drain;
    const char *cards; /* the site's list, of which alone the ports count; or NULL */
};

/* Which member of the file gave a setting. A later one replaces an earlier one of its name. */
struct fp_origin {
    const char *section; /* "defaults", "env", "topology", "expect", or NULL at the top */
    const char *name;
    struct json_object *object; /* with `key`, for fp_json_line */
    const char *key;
};

struct fp_site {
    const char *path;    /* NULL if there is no file */
    bool disabled;       /* the kill switch is on */
    const char *options; /* the defaults and the overrides that match, as words; or NULL */
    struct fp_env env;   /* variables for jobs that have not set them */
    struct fp_correction topology;
    const char *cache_dir;        /* where the prolog keeps the node's topology */
    struct fp_strings mpi_types;  /* the --mpi types that may be chosen; empty means probe */
    struct fp_strings traits;     /* what only the site can know, for rules: single-node-vni, ... */
    const char *cards;            /* patterns for the cards and ports that carry jobs; or NULL */
    struct fp_strings rule_texts; /* each a rules file's JSON, in the order in which they apply */
    struct fp_rules *rules;       /* the built-in rules with the site's changes */

    /* No plan depends on the rest, so it is not saved with the facts. */
    const char *log;      /* "syslog", "off" or a path; NULL means syslog */
    const char *scontrol; /* its path, or NULL */
    struct fp_expectations expect;
    struct fp_strings rule_paths; /* of each of `rule_texts` */
    const struct fp_json_file *file;
    struct fp_origin *origins;
    size_t origin_count;
};

extern const struct fp_field fp_site_fields[];

/* The site's options that decide what a node does when it cannot plan, or NULL. With them, that
 * node still agrees with the others. */
const char *fp_site_deciding_options(struct fp_arena *arena, const struct fp_site *site);

#endif
