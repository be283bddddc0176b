/* The planner: the plugin's child, which reads the world as the user and replies with a plan. */
#include "request.h"

#include "base/child.h"
#include "base/text.h"
#include "check/verify.h"
#include "decide/decide.h"
#include "gather/slurm/submission.h"
#include "launch/job_options.h"
#include "show/reply.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What `verify` may use of the time that is left, so that a hung probe still leaves a plan. */
#define VERIFY_SHARE 0.8

static int plan_step(struct fp_arena *arena, const struct request *request, double start,
                     struct fp_error *err)
{
    struct fp_facts facts = {.job = request->job};
    if (fp_facts_gather(arena, &facts, &(struct fp_sources){0}, err) < 0) {
        fp_site_log_failure(&facts, err->text);
        return -1;
    }
    struct fp_plan *plan = fp_plan_make(arena, &facts);
    if (plan->options.verify && !plan->options.off)
        fp_verify_plan(&facts, plan,
                       (int)(VERIFY_SHARE * (request->deadline_ms - (fp_now_ms() - start))));
    fp_reply_add_messages(stdout, &facts, plan, plan->options.show && facts.job.first_of_component);
    if (facts.job.kind == FP_STEP_DAEMONS)
        fp_reply_add(stdout, FP_REPLY_KEEP, "%s", "");
    fp_reply_add_changes(stdout, plan);
    if (!plan->options.off)
        fp_site_log_step(&facts, plan, fp_now_ms() - start);
    return 0;
}

/* The site's options that decide what a node does when it cannot plan. With them, that node still
 * agrees with the others. */
static void reply_site_options(struct fp_arena *arena, const struct fp_site *site)
{
    static const enum fp_option deciding[] = {FP_OPTION_ON, FP_OPTION_OBSERVE, FP_OPTION_STRICT,
                                              FP_OPTION_KEY};
    struct fp_options options = {0};
    struct fp_strings words = {0};
    fp_options_parse(&options, site->options, NULL);
    for (size_t i = 0; i < FP_COUNT(deciding); i++) {
        char value[FP_OPTION_VALUE_MAX];
        if (fp_option_given(&options, deciding[i]))
            fp_strings_add(arena, &words,
                           fp_format(arena, "%s=%s", fp_option_name(deciding[i]),
                                     fp_option_value(&options, deciding[i], value)));
    }
    if (words.count)
        fp_reply_add(stdout, FP_REPLY_SET, "%s=%s", FP_CARRIED_SITE, fp_join(arena, &words, ","));
}

/* The step's log line is written on a node, which cannot tell what srun would have chosen. */
static void reply_observed_type(const struct fp_plan *plan)
{
    const struct fp_setting *note = fp_settings_find(&plan->env, FP_MPI_ORIGIN_VARIABLE);
    if (note && fp_starts_with(note->value, "chosen:"))
        fp_reply_add(stdout, FP_REPLY_SET, "%s=observed:%s", note->name,
                     note->value + strlen("chosen:"));
}

static int plan_submission(struct fp_arena *arena, const struct request *request,
                           struct fp_error *err)
{
    struct fp_facts facts = {.job = request->job};
    struct fp_job *job = &facts.job;
    bool is_srun = fp_equal(request->command, "srun");
    if (is_srun)
        fp_job_add_options(arena, job, fp_submit_options(arena, &job->command));
    job->first_node = job->first_of_component = true;
    if (fp_site_read(arena, NULL, job, &facts.site, err) < 0 ||
        fp_facts_settle_options(&facts, err) < 0)
        return -1;
    if (is_srun)
        reply_site_options(arena, &facts.site);
    if (facts.options.off)
        return 0;
    struct fp_plan *plan = fp_plan_new(arena, &facts.options, 0);
    struct fp_submission submission = {.arguments = &job->command,
                                       .is_srun = is_srun,
                                       .job = job,
                                       .site = &facts.site,
                                       .slurm_library_dir = request->slurm_library_dir};
    fp_submit_plan(&submission, plan);
    if (facts.options.observe) {
        reply_observed_type(plan);
        return 0;
    }
    fp_reply_add_messages(stdout, &facts, plan, false);
    fp_reply_add(stdout, FP_REPLY_KEEP, "%s", "");
    fp_reply_add_changes(stdout, plan);
    return 0;
}

int main(void)
{
    double start = fp_now_ms();
    if (isatty(STDIN_FILENO)) {
        (void)fputs("This program serves the fabprep plugin. To see a plan, run `fabprep plan`.\n",
                    stderr);
        return 2;
    }
    struct fp_arena *arena = fp_arena_new();
    struct request request;
    struct fp_error err;
    fp_reply_begin(stdout);
    if (request_read(arena, STDIN_FILENO, &request, &err) < 0 ||
        (request.command ? plan_submission(arena, &request, &err)
                         : plan_step(arena, &request, start, &err)) < 0)
        fp_reply_add(stdout, FP_REPLY_FAILED, "%s", err.text);
    fp_reply_end(stdout);
    /* Every task waits for this exit, so nothing is freed first. */
    _exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
