/* HealthCheckProgram: compares the node with the section "expect" of the configuration. */
#include "base/child.h"
#include "base/file.h"
#include "base/text.h"
#include "check/health.h"
#include "gather/node/node.h"
#include "gather/site/site.h"
#include "rules/rules.h"
#include "show/step_log.h"

#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCONTROL_DEADLINE_MS 15000
#define REASON_MAX 240
#define PROC_FILE_MAX (1 << 20)

enum { HEALTHY = 0, FAULTY = 1, BAD_USAGE = 2 };

static const char *find_scontrol(const struct fp_site *site)
{
    static const char in_prefix[] = FP_SLURM_PREFIX "/bin/scontrol";
    static const char *const places[] = {in_prefix, "/usr/bin/scontrol", "/usr/local/bin/scontrol"};
    for (size_t i = 0; !site->scontrol && i < FP_COUNT(places); i++)
        if (access(places[i], X_OK) == 0)
            return places[i];
    return site->scontrol ? site->scontrol : "/usr/bin/scontrol";
}

/* Returns the NUL-separated words of a file in the parent's /proc folder. */
static struct fp_strings parent_words(struct fp_arena *arena, const char *name)
{
    const char *path = fp_format(arena, "/proc/%d/%s", (int)getppid(), name);
    struct fp_strings words = {0};
    struct stat status;
    size_t length = 0;
    /* A user's process, such as a shell that calls sudo, has no say in what root runs. */
    if (stat(path, &status) < 0 || status.st_uid != geteuid())
        return words;
    const char *text = fp_read_file(arena, AT_FDCWD, path, PROC_FILE_MAX, &length, NULL);
    for (size_t at = 0; text && at < length; at += strlen(text + at) + 1)
        fp_strings_add(arena, &words, text + at);
    return words;
}

/* slurmd does not tell a health check which slurm.conf it was started with. NULL is the default. */
static const char *find_slurm_conf(struct fp_arena *arena)
{
    const char *path = getenv("SLURM_CONF");
    struct fp_strings arguments = parent_words(arena, "cmdline");
    if (path || !arguments.count || !fp_equal(fp_base_name(arguments.items[0]), "slurmd"))
        return path;
    for (size_t i = 1; i + 1 < arguments.count; i++)
        if (fp_equal(arguments.items[i], "-f"))
            return arguments.items[i + 1];
    struct fp_strings variables = parent_words(arena, "environ");
    for (size_t i = 0; i < variables.count; i++)
        if (fp_starts_with(variables.items[i], "SLURM_CONF="))
            return strchr(variables.items[i], '=') + 1;
    return NULL;
}

/* Returns what it printed, or NULL. */
static const char *run_scontrol(struct fp_arena *arena, const char *const *argv,
                                struct fp_error *err)
{
    enum { OUTPUT_MAX = 65536 };
    struct fp_env env = {0};
    fp_env_set(arena, &env, "SLURM_CONF", find_slurm_conf(arena));
    struct fp_child child = {.argv = (char *const *)argv,
                             .envp = fp_env_entries(arena, &env),
                             .input_fd = -1,
                             .deadline_ms = SCONTROL_DEADLINE_MS,
                             .output = fp_alloc(arena, OUTPUT_MAX, 1),
                             .output_size = OUTPUT_MAX};
    return fp_child_run(&child, err) < 0 ? NULL : child.output;
}

static int drain(struct fp_arena *arena, const char *scontrol, const char *node, const char *faults,
                 struct fp_error *err)
{
    const char *shown =
        run_scontrol(arena, (const char *[]){scontrol, "show", "node", node, NULL}, err);
    if (!shown)
        return -1;
    /* A node that is drained already keeps its reason, which may be an administrator's. */
    const char *state = strstr(shown, " State=");
    if (state && strstr(fp_strndup(arena, state, 1 + strcspn(state + 1, " \n")), "DRAIN"))
        return 0;
    const char *update[] = {scontrol,
                            "update",
                            fp_format(arena, "NodeName=%s", node),
                            "State=DRAIN",
                            fp_format(arena, "Reason=fabprep: %.*s", REASON_MAX, faults),
                            NULL};
    return run_scontrol(arena, update, err) ? 0 : -1;
}

static int report_faults(const struct fp_site *site, const char *node, struct fp_plan *report,
                         bool may_drain)
{
    struct fp_arena *arena = report->arena;
    struct fp_strings messages = {0};
    struct fp_error err;
    for (size_t i = 0; i < report->finding_count; i++)
        fp_strings_add(arena, &messages, report->findings[i].message);
    if (!messages.count)
        return HEALTHY;
    const char *faults = fp_make_printable(fp_join(arena, &messages, "; "));
    bool faulty = fp_plan_has_error(report);
    printf("fabprep: %s\n", faults);
    (void)fflush(stdout);
    if (faulty && may_drain && drain(arena, find_scontrol(site), node, faults, &err) < 0) {
        const char *message = fp_format(arena, "cannot drain %s: %s", node, err.text);
        if (fp_plan_report(report, (struct fp_finding){"health-drain", FP_ERROR, message, "", NULL,
                                                       FP_ONCE_PER_NODE}))
            printf("fabprep: %s\n", fp_printable(arena, message));
    }
    fp_log_node(site, "health", node, NULL, report);
    return faulty ? FAULTY : HEALTHY;
}

static int check(struct fp_arena *arena, const char *config, const char *sysroot)
{
    const char *slurm_name = getenv("SLURMD_NODENAME");
    struct fp_site_query query = {.node = fp_site_node_name(arena, slurm_name), .uid = -1};
    struct fp_plan *report = fp_plan_new(arena, &(struct fp_options){0}, 0);
    struct fp_site site;
    struct fp_node node;
    struct fp_error err;
    if (fp_site_inspect(arena, config, query, &site, &err) < 0) {
        /* NHC drains on any failure, and one typing error must not drain a cluster. */
        fp_plan_report(report, (struct fp_finding){"health-configuration", FP_WARNING, err.text, "",
                                                   NULL, FP_ONCE_PER_NODE});
        return site.disabled ? HEALTHY : report_faults(&site, query.node, report, false);
    }
    if (site.disabled)
        return HEALTHY;
    if (fp_node_read(arena, sysroot, &node, &err) < 0) {
        (void)fprintf(stderr, "fabprep: %s\n", fp_make_printable(err.text));
        return BAD_USAGE;
    }
    fp_rules_mute(site.rules, report);
    fp_health_check_cards(&site.expect, &node, report);
    fp_health_check_machine(&site, report);
    /* Only slurmd names the node, so a trial by hand drains nothing. */
    return report_faults(&site, query.node, report,
                         site.expect.drain && fp_is_set(slurm_name) && !sysroot);
}

int main(int argc, char **argv)
{
    static const struct option flags[] = {{"config", required_argument, NULL, 'c'},
                                          {"sysroot", required_argument, NULL, 's'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    const char *config = NULL, *sysroot = NULL;
    int flag;
    while ((flag = getopt_long(argc, argv, "h", flags, NULL)) == 'c' || flag == 's')
        *(flag == 'c' ? &config : &sysroot) = optarg;
    if (flag != -1 || optind < argc) {
        (void)fputs("Usage: health-check [--config FILE] [--sysroot DIR]\n"
                    "Compares this node with \"expect\" in fabprep.json; see spank-fabprep(8).\n",
                    flag == 'h' ? stdout : stderr);
        return flag == 'h' ? HEALTHY : BAD_USAGE;
    }
    struct fp_arena *arena = fp_arena_new();
    int status = check(arena, config, sysroot);
    fp_arena_free(arena);
    return status;
}
