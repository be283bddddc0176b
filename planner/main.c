/* The planner: the plugin's child, which reads the world as the user and replies with a plan. */
#include "older_plugin.h"
#include "request.h"

#include "base/child.h"
#include "check/verify.h"
#include "decide/decide.h"
#include "gather/gather.h"
#include "launch/variables.h"
#include "show/findings_note.h"
#include "show/reply.h"
#include "show/step_log.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* What `verify` may use of the time that is left, so that a hung probe still leaves a plan. */
#define VERIFY_SHARE 0.8

static void reply_to_command(const struct fp_facts *facts, const struct fp_plan *plan)
{
    fp_reply_add_messages(stdout, facts, plan, false);
    if (!plan->options.off && !plan->options.observe)
        fp_reply_add(stdout, FP_REPLY_KEEP, "%s", "");
    fp_reply_add_settings(stdout, &plan->env);
    if (facts->submission.by == FP_BY_SRUN && plan->finding_count)
        fp_reply_add(stdout, FP_REPLY_SET, FP_VAR_FINDINGS "=%s", fp_findings_as_note(plan));
}

static void reply_to_tasks(const struct fp_facts *facts, const struct fp_plan *plan)
{
    const struct fp_job *job = &facts->job;
    bool stands_aside = job->launch.served ||
                        (job->kind == FP_STEP_RANKS && (plan->options.off || plan->users_agent));
    fp_reply_add_messages(stdout, facts, plan,
                          plan->options.show && job->first_of_component && !stands_aside);
    if (job->kind == FP_STEP_DAEMONS || stands_aside ||
        (job->kind == FP_STEP_RANKS && plan->options.observe))
        fp_reply_add(stdout, FP_REPLY_KEEP, "%s", "");
    if (plan->users_agent)
        fp_reply_add(stdout, FP_REPLY_AGENT, "%s", plan->users_agent);
    fp_reply_add_changes(stdout, plan);
}

static int answer(struct fp_arena *arena, struct request *request, double start,
                  struct fp_error *err)
{
    struct fp_facts *facts = &request->facts;
    if (fp_facts_gather(arena, facts, &(struct fp_sources){0}, err) < 0) {
        if (!facts->submission.by)
            fp_log_failure(facts, err->text);
        return -1;
    }
    struct fp_plan *plan = fp_plan_make(arena, facts);
    if (facts->submission.by) {
        reply_to_command(facts, plan);
        if (fp_plan_refuses(plan))
            fp_log_refusal(facts, plan);
        return 0;
    }
    if (plan->options.verify && !facts->job.launch.served && !plan->users_agent)
        fp_verify_plan(facts, plan,
                       (int)(VERIFY_SHARE * (request->deadline_ms - (fp_now_ms() - start))));
    stand_in_for_older_plugin(arena, &facts->job, stdout);
    reply_to_tasks(facts, plan);
    if (facts->job.first_node) /* after the reply, since srun has printed them */
        fp_findings_from_note(plan, fp_env_get(&facts->job.env, FP_VAR_FINDINGS));
    fp_log_step(facts, plan, fp_now_ms() - start);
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
        answer(arena, &request, start, &err) < 0)
        fp_reply_add(stdout, FP_REPLY_FAILED, "%s", err.text);
    fp_reply_end(stdout);
    /* Every task waits for this exit, so nothing is freed first. */
    _exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
