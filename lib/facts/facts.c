#include "facts/facts.h"

#include "node/rails.h"

int fp_facts_settle_options(struct fp_facts *facts, struct fp_error *err)
{
    const struct {
        const char *words, *origin;
    } layers[] = {
        {facts->site.options, "the site's configuration"},
        {facts->job.plugin_options, "plugstack.conf"},
        {facts->job.options, "the options"},
    };
    facts->options = (struct fp_options){0};
    for (size_t i = 0; i < FP_COUNT(layers); i++)
        if (fp_options_parse(&facts->options, layers[i].words, err) < 0)
            return fp_fail(err, 0, "in %s: %s", layers[i].origin, err->text);
    if (facts->site.disabled)
        facts->options.off = true;
    return 0;
}

/* Only the command's program tells these kinds of step from the others. */
static void settle_kind(struct fp_arena *arena, struct fp_facts *facts)
{
    struct fp_job *job = &facts->job;
    if (facts->stack.is_daemon)
        fp_job_mark_daemons(arena, job);
    else if (facts->stack.launcher && job->front_end == FP_FROM_COMMAND)
        job->kind = FP_STEP_LAUNCHER;
}

int fp_facts_gather(struct fp_arena *arena, struct fp_facts *facts,
                    const struct fp_sources *sources, struct fp_error *err)
{
    struct fp_job *job = &facts->job;
    if (job->command.count && fp_is_daemon_name(job->command.items[0]))
        fp_job_mark_daemons(arena, job);
    if (fp_site_read(arena, sources->config, job, &facts->site, err) < 0 ||
        fp_facts_settle_options(facts, err) < 0)
        return -1;
    if (facts->options.off && !sources->thorough)
        return 0;
    struct fp_stack_query query = {&job->command, &job->env, job->directory, sources->thorough};
    fp_stack_read(arena, &query, &facts->stack);
    settle_kind(arena, facts);
    if (fp_node_read(arena, sources->sysroot, &facts->node, err) < 0)
        return -1;
    fp_node_settle(&facts->node, facts->site.cards);
    return fp_layout_read(arena, facts, sources, err);
}
