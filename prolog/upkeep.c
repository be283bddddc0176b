/* The work of the Prolog and the Epilog, which run this as root under a deadline. */
#include "base/text.h"
#include "check/health.h"
#include "gather/node/node.h"
#include "gather/site/site.h"
#include "gather/topology/cache.h"
#include "gather/topology/topology.h"
#include "rules/rules.h"
#include "show/step_log.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Longer than any prolog may take. */
#define ABANDONED_AFTER_S 60

static void warn(struct fp_plan *report, const char *id, const char *message)
{
    fp_plan_report(report, (struct fp_finding){id, FP_WARNING, fp_strdup(report->arena, message),
                                               "", NULL, FP_ONCE_PER_NODE});
}

static void before_job(const struct fp_site *site, struct fp_plan *report)
{
    struct fp_node node;
    struct fp_error err;
    if (fp_layout_refresh_cache(report->arena, site->cache_dir, &err) < 0)
        warn(report, "prolog-cache", err.text);
    if (fp_node_read(report->arena, NULL, &node, NULL) < 0)
        return;
    fp_health_check_cards(&site->expect, &node, report);
    if (!fp_plan_has_error(report))
        fp_health_check_idle_cards(&node, report);
}

/* fabprep keeps no file for a job, but a prolog that was killed leaves a half-written cache. */
static void after_job(const struct fp_site *site)
{
    DIR *folder = opendir(site->cache_dir);
    if (!folder)
        return;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (fp_starts_with(entry->d_name, "." FP_CACHE_FILE ".") &&
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
            time(NULL) - status.st_mtime > ABANDONED_AFTER_S)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        (void)fputs("This program serves fabprep's prolog and epilog; see spank-fabprep(8).\n",
                    stderr);
        return 2;
    }
    const char *role = argv[1], *job = argv[3];
    bool is_prolog = fp_equal(role, "prolog");
    struct fp_arena *arena = fp_arena_new();
    struct fp_site_query query = {.node = fp_site_node_name(arena, argv[2]), .uid = -1};
    struct fp_plan *report = fp_plan_new(arena, &(struct fp_options){0}, 0);
    struct fp_site site;
    struct fp_error err;
    umask(022);
    if (fp_site_inspect(arena, NULL, query, &site, &err) < 0 && is_prolog && !site.disabled)
        warn(report, "prolog-configuration", err.text);
    fp_rules_mute(site.rules, report);
    if (!site.disabled && is_prolog)
        before_job(&site, report);
    else if (!site.disabled)
        after_job(&site);
    for (size_t i = 0; i < report->finding_count; i++)
        printf("fabprep: %s\n", fp_printable(arena, report->findings[i].message));
    if (report->finding_count)
        fp_log_node(&site, role, query.node, job, report);
    fp_arena_free(arena);
    return EXIT_SUCCESS;
}
