/* The site's configuration, as it holds for one job on one node. */
#ifndef FABPREP_FACTS_SITE_H
#define FABPREP_FACTS_SITE_H

#include "facts/job.h"
#include "facts/layout.h"

#define FP_SITE_VERSION 1
#define FP_SITE_CACHE_DIR "/run/fabprep"
#define FP_SITE_RULES_DIR_NAME "rules.d"

struct fp_plan;
struct fp_facts;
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

/* Reads `path`, or else job->config, or else the installed file, and rules.d beside it. Only the
 * installed file may be missing. Returns -1, giving file, line and cause, if anything is broken;
 * `site` then holds the built-in settings. If the kill switch is on, nothing else is read. */
int fp_site_read(struct fp_arena *arena, const char *path, const struct fp_job *job,
                 struct fp_site *site, struct fp_error *err);

/* What overrides are matched against. A NULL name matches nothing. */
struct fp_site_query {
    const char *partition, *account, *node;
    long long uid;    /* or -1 */
    const char *user; /* if NULL, looked up from `uid` when an override needs it */
    /* If not NULL, a NULL `partition` is the default one of the slurm.conf that these variables
     * lead to, likewise looked up only when needed. */
    const struct fp_env *submitter;
};

/* Like fp_site_read, but it reads on when the kill switch is on. */
int fp_site_inspect(struct fp_arena *arena, const char *path, struct fp_site_query query,
                    struct fp_site *site, struct fp_error *err);

/* Returns `slurm_name`, or if that is NULL or empty this machine's name without its domain. */
const char *fp_site_node_name(struct fp_arena *arena, const char *slurm_name);

/* The path of `name` in the folder of the configuration file `path`, which may be NULL. */
char *fp_site_beside(struct fp_arena *arena, const char *path, const char *name);

/* Writes the step's log line, if it is this node's turn. Never waits and never fails. */
void fp_site_log_step(const struct fp_facts *facts, const struct fp_plan *plan, double elapsed_ms);

/* Writes the line of a step that could not be planned. Only the job and the site need be known. */
void fp_site_log_failure(const struct fp_facts *facts, const char *cause);

/* Writes the line of a program that runs as root, to syslog unless the log is off: a log file is
 * the users' to write, so root stays out of it. `job` may be NULL. */
void fp_site_log_node(const struct fp_site *site, const char *event, const char *node,
                      const char *job, const struct fp_plan *findings);

#endif
