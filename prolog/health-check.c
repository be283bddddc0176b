/* HealthCheckProgram: compares the node with the section "expect" of the configuration. */
#include "node_state.h"

#include "base/text.h"
#include "check/health.h"
#include "gather/node/node.h"
#include "gather/site/site.h"
#include "rules/rules.h"
#include "show/step_log.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEALTHY = 0, FAULTY = 1, BAD_USAGE = 2 };

static bool is_under_nhc(void)
{
    return fp_equal(getenv("NHC_RM"), "slurm");
}

/* NHC takes any line on standard output for the reason to drain, and gives it to a shell in single
 * quotes. */
static void print_faults(char *faults, bool faulty)
{
    for (char *quote = faults; is_under_nhc() && (quote = strchr(quote, '\''));)
        *quote = '?';
    (void)fprintf(faulty || !is_under_nhc() ? stdout : stderr, "fabprep: %s\n", faults);
    (void)fflush(stdout);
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
    char *faults = fp_make_printable(fp_join(arena, &messages, "; "));
    bool faulty = fp_plan_has_error(report);
    print_faults(faults, faulty);
    if (faulty && may_drain && node_drain(arena, site, node, faults, &err) < 0) {
        const char *message = fp_format(arena, "cannot drain %s: %s", node, err.text);
        if (fp_plan_report(report, (struct fp_finding){"health-drain", FP_ERROR, message, "", NULL,
                                                       FP_ONCE_PER_NODE}))
            printf("fabprep: %s\n", fp_printable(arena, message));
    }
    fp_log_node(site, "health", node, NULL, report);
    return faulty ? FAULTY : HEALTHY;
}

/* NHC drains a node whose check fails, and resumes one whose check passes. A typing error or the
 * kill switch must do neither. */
static bool pass_would_resume(struct fp_arena *arena, const struct fp_site *site, const char *node)
{
    return is_under_nhc() && node_is_held_by_nhc(arena, site, node);
}

static int report_broken_configuration(const struct fp_site *site, const char *node,
                                       const char *cause, struct fp_plan *report)
{
    struct fp_finding finding = {"health-configuration", FP_WARNING, cause, "", NULL,
                                 FP_ONCE_PER_NODE};
    if (pass_would_resume(report->arena, site, node)) {
        finding.severity = FP_ERROR;
        finding.message = fp_format(report->arena, "not checked, so not resumed: %s", cause);
    } else if (site->disabled) {
        return HEALTHY;
    }
    fp_plan_report(report, finding);
    return report_faults(site, node, report, false);
}

static int check(struct fp_arena *arena, const char *config, const char *sysroot)
{
    const char *slurm_name = getenv("SLURMD_NODENAME");
    struct fp_site_query query = {.node = fp_site_node_name(arena, slurm_name), .uid = -1};
    struct fp_plan *report = fp_plan_new(arena, &(struct fp_options){0}, 0);
    struct fp_site site;
    struct fp_node node;
    struct fp_error err;
    if (fp_site_inspect(arena, config, query, &site, &err) < 0)
        return report_broken_configuration(&site, query.node, err.text, report);
    if (site.disabled && !pass_would_resume(arena, &site, query.node))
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
                         site.expect.drain && !site.disabled && fp_is_set(slurm_name) && !sysroot);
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
