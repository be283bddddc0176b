/* Finding and reading the site's files. */
#ifndef FABPREP_GATHER_SITE_SITE_H
#define FABPREP_GATHER_SITE_SITE_H

#include "facts/job.h"
#include "facts/site.h"
#include "facts/srun_line.h"

/* Reads `path`, or else job->config, or else the installed file, and rules.d beside it. Only the
 * installed file may be missing. Returns -1, giving file, line and cause, if anything is broken;
 * `site` then holds the built-in settings. If the kill switch is on, nothing else is read. `srun`
 * is the line that is being submitted, or NULL. */
int fp_site_read(struct fp_arena *arena, const char *path, const struct fp_job *job,
                 const struct fp_srun *srun, struct fp_site *site, struct fp_error *err);

/* What overrides are matched against. A NULL name matches nothing. */
struct fp_site_query {
    const char *partition, *account, *node;
    long long uid;    /* or -1 */
    const char *user; /* if NULL, looked up from `uid` when an override needs it */
    /* If not NULL, a NULL `partition` is the default one of this job's slurm.conf, likewise
     * looked up only when needed. */
    const struct fp_job *submitter;
};

/* Like fp_site_read, but it reads on when the kill switch is on. */
int fp_site_inspect(struct fp_arena *arena, const char *path, struct fp_site_query query,
                    struct fp_site *site, struct fp_error *err);

/* Returns `slurm_name`, or if that is NULL or empty this machine's name without its domain. */
const char *fp_site_node_name(struct fp_arena *arena, const char *slurm_name);

/* The path of `name` in the folder of the configuration file `path`, which may be NULL. */
char *fp_site_beside(struct fp_arena *arena, const char *path, const char *name);

#endif
