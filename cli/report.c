/* fabprep report: what the step log says of a job, a user or the whole cluster. */
#include "cli.h"

#include "base/moment.h"
#include "base/text.h"
#include "diagnose/report.h"
#include "gather/log_files.h"
#include "gather/site/site.h"
#include "gather/slurm/job.h"
#include "show/report_text.h"
#include "json/json.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FAULTS_TOLD 10

static struct fp_report_filter filter_of(struct fp_arena *arena, const char *jobs, const char *user,
                                         const char *since)
{
    struct fp_strings ids = fp_split(arena, jobs, ", ");
    if (jobs && !ids.count)
        fp_strings_add(arena, &ids, jobs);
    struct fp_job_name *names = fp_alloc(arena, ids.count, sizeof *names);
    struct fp_report_filter filter = {.jobs = names, .job_count = ids.count, .uid = -1};
    struct fp_error err;
    for (size_t i = 0; i < ids.count; i++)
        if (fp_job_name_parse(ids.items[i], &names[i], &err) < 0)
            exit(cli_fail("--job: %s", err.text));

    const struct passwd *account = user ? getpwnam(user) : NULL;
    if (account)
        filter.uid = account->pw_uid;
    else if (user && !fp_parse_number(user, 0, UINT32_MAX, &filter.uid))
        exit(cli_fail("--user: this machine knows no user \"%.60s\"; give the uid", user));

    time_t moment = 0;
    if (since && !fp_parse_moment(since, time(NULL), &moment))
        exit(cli_fail("--since takes a time such as 2026-12-24, \"2026-12-24 18:00\", yesterday, "
                      "12h or 7d, not \"%.60s\"",
                      since));
    filter.since = moment;
    return filter;
}

static void take(void *report, char *line, size_t length)
{
    fp_report_take(report, line, length);
}

/* What is piped in, or else the site's own log. */
static int read_default(struct fp_log_files *files, const struct fp_site *site,
                        struct fp_error *err)
{
    struct stat input;
    if (fstat(STDIN_FILENO, &input) == 0 && (S_ISFIFO(input.st_mode) || S_ISREG(input.st_mode))) {
        int result = fp_log_files_read(files, "-", err);
        if (result < 0 || files->bytes || !fp_starts_with(site->log, "/"))
            return result;
    }
    if (fp_starts_with(site->log, "/"))
        return fp_log_files_read(files, site->log, err);
    if (fp_equal(site->log, "off"))
        return fp_fail(err, 0, "the site's log is off; name a file, a folder or -");
    if (fp_log_files_read_journal(files, err) < 0)
        return fp_fail(err, 0, "the site logs to syslog, but %s; name its files", err->text);
    return 0;
}

static int read_logs(struct fp_report *report, const struct fp_strings *paths,
                     const struct fp_site *site, struct fp_error *err)
{
    struct fp_log_files files = {.arena = report->arena, .take = take, .context = report};
    if (!paths->count && read_default(&files, site, err) < 0)
        return -1;
    for (size_t i = 0; i < paths->count; i++)
        if (fp_log_files_read(&files, paths->items[i], err) < 0)
            return -1;
    for (size_t i = 0; i < files.faults.count && i < FAULTS_TOLD; i++)
        cli_fail("%s", files.faults.items[i]);
    if (files.faults.count > FAULTS_TOLD)
        cli_fail("%zu more files were not read", files.faults.count - FAULTS_TOLD);
    return 0;
}

static int run(struct fp_arena *arena, int argc, char **argv)
{
    const char *jobs = NULL, *user = NULL, *since = NULL, *config = NULL, *json = NULL;
    const struct cli_flag flags[] = {
        {"job", "ID", "only this job (17), array task (17_3) or step (17.0)", &jobs},
        {"user", "NAME", "only this user, by name or uid", &user},
        {"since", "TIME", "only from this time on: 2026-12-24, yesterday, 12h, 7d", &since},
        {"config", "FILE", "the site's configuration", &config},
        {"json", NULL, "print one JSON object", &json},
        {0},
    };
    struct fp_strings paths = cli_parse(arena, &cli_report, flags, argc, argv);
    struct fp_report_filter filter = filter_of(arena, jobs, user, since);
    struct fp_job job;
    struct fp_site site;
    struct fp_error err;
    fp_job_from_environment(arena, environ, FP_STEP_UNKNOWN, &job);
    /* The log is most wanted when the configuration is broken or fabprep is switched off. */
    if (fp_site_inspect(arena, config ? config : job.config, (struct fp_site_query){.uid = -1},
                        &site, &err) < 0) {
        cli_fail("%s", err.text);
        if (config || !paths.count)
            return CLI_BAD_INPUT;
    }
    struct fp_report *report = fp_report_new(arena, site.rules, &filter);
    if (read_logs(report, &paths, &site, &err) < 0)
        return cli_fail("%s", err.text);
    struct json_object *answers = fp_report_json(report);
    if (json) {
        fp_json_print(stdout, answers);
    } else {
        fp_report_text(stdout, arena, answers, jobs != NULL);
        json_object_put(answers);
    }
    return CLI_OK;
}

const struct cli_command cli_report = {
    .name = "report",
    .operands = "[FILE|DIR|-]...",
    .summary = "Sum up the step log for a job, a user or the cluster",
    .run = run,
};
