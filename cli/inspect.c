/* fabprep inspect: what a running job really does, on all its nodes. */
#include "cli.h"

#include "base/text.h"
#include "diagnose/running.h"
#include "gather/running/survey.h"
#include "gather/site/site.h"
#include "gather/slurm/job.h"
#include "rules/rules.h"
#include "show/running.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEADLINE_SECONDS 10
#define DEADLINE_SECONDS_MAX 3600

/* A broken configuration is no reason not to look. */
static struct fp_plan *empty_findings(struct fp_arena *arena)
{
    struct fp_plan *plan = fp_plan_new(arena, &(struct fp_options){0}, 0);
    struct fp_job job;
    struct fp_site site;
    struct fp_error unused;
    fp_job_from_environment(arena, environ, FP_STEP_UNKNOWN, &job);
    fp_site_read(arena, NULL, &job, NULL, &site, &unused);
    fp_rules_mute(site.rules, plan);
    return plan;
}

static int look(struct fp_arena *arena, const char *id, int deadline_ms, struct fp_running_job *job,
                struct fp_error *err)
{
    struct fp_job_name name;
    struct fp_queue queue;
    /* A short deadline is meant for the nodes, and not for a busy controller. */
    int controller_ms =
        deadline_ms > 1000 * DEADLINE_SECONDS ? deadline_ms : 1000 * DEADLINE_SECONDS;
    if (fp_job_name_parse(id, &name, err) < 0 ||
        fp_queue_find(arena, &name, controller_ms, &queue, err) < 0 ||
        fp_survey(arena, &queue, deadline_ms, job, err) < 0)
        return -1;
    job->name = fp_format(arena, "%s%s%s", queue.count > 1 ? queue.items->id : queue.items->name,
                          *name.step ? "." : "", name.step);
    fp_running_choose(arena, job, name.step);
    for (size_t i = 0; i < job->node_count; i++)
        if (!job->nodes[i].silence)
            return 0;
    return fp_fail(err, 0, "no node of job %s answered (%.200s: %s)", job->name,
                   queue.items->node_list, job->node_count ? job->nodes->silence : "it has none");
}

static int run(struct fp_arena *arena, int argc, char **argv)
{
    const char *all = NULL, *timeout = NULL, *json = NULL;
    const struct cli_flag flags[] = {
        {"all", NULL, "show every node and rank, and fold none", &all},
        {"timeout", "SECONDS", "how long to wait for the nodes (default: 10)", &timeout},
        {"json", NULL, "print one JSON object", &json},
        {0},
    };
    struct fp_strings ids = cli_parse(arena, &cli_inspect, flags, argc, argv);
    if (ids.count != 1)
        return cli_fail(
            "inspect takes one job, as in: fabprep inspect 17; `squeue --me` lists yours");
    long long seconds = cli_number("timeout", timeout, 1, DEADLINE_SECONDS_MAX, DEADLINE_SECONDS);
    struct fp_running_job job = {0};
    struct fp_error err;
    if (look(arena, ids.items[0], (int)seconds * 1000, &job, &err) < 0)
        return cli_fail("%s", err.text);
    struct fp_plan *findings = empty_findings(arena);
    fp_running_judge(&job, findings);
    bool colour = isatty(STDOUT_FILENO) && !fp_is_set(getenv("NO_COLOR")) &&
                  !fp_equal(getenv("TERM"), "dumb");
    if (json)
        fp_running_json(stdout, &job, findings);
    else
        fp_running_text(stdout, &job, findings, all != NULL, colour);
    return CLI_OK;
}

const struct cli_command cli_inspect = {
    .name = "inspect",
    .operands = "JOB[.STEP]",
    .summary = "Show what a running job's ranks really do, and find its faults",
    .run = run,
};
