#include "diagnose/running.h"

#include "base/hostlist.h"
#include "base/text.h"

void fp_running_choose(struct fp_arena *arena, struct fp_running_job *job, const char *step)
{
    struct fp_strings launches = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < job->node_count; i++) {
            for (size_t n = 0; n < job->nodes[i].rank_count; n++) {
                struct fp_running_rank *rank = &job->nodes[i].ranks[n];
                if (fp_equal(rank->step, step))
                    fp_strings_add_once(arena, &launches, rank->launch);
                rank->asked_for = !*step || fp_strings_has(&launches, rank->launch);
            }
        }
    }
}

static struct fp_launch_members *launches_of(struct fp_arena *arena,
                                             const struct fp_running_job *job, size_t *count)
{
    struct fp_launch_members *launches = NULL;
    struct fp_table *places = fp_alloc(arena, 1, sizeof *places);
    for (size_t i = 0; i < job->node_count; i++) {
        const struct fp_running_node *node = &job->nodes[i];
        for (size_t n = 0; n < node->rank_count; n++) {
            const struct fp_running_rank *rank = &node->ranks[n];
            if (!rank->asked_for)
                continue;
            size_t **place = (size_t **)fp_table_slot(arena, places, rank->launch);
            if (!*place) {
                *place = fp_alloc(arena, 1, sizeof **place);
                **place = *count;
                *FP_APPEND(arena, launches, *count) = (struct fp_launch_members){0};
            }
            struct fp_launch_members *launch = &launches[**place];
            *FP_APPEND(arena, launch->items, launch->count) =
                (struct fp_member){node, rank, &node->sets[rank->libraries]};
        }
    }
    return launches;
}

static void report_unseen(const struct fp_running_job *job, struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    struct fp_strings silent = {0}, blind = {0};
    const char *silence = NULL, *tcp_fault = NULL;
    for (size_t i = job->node_count; i--;) {
        const struct fp_running_node *node = &job->nodes[i];
        if (node->silence) {
            fp_strings_add(arena, &silent, node->name);
            silence = node->silence;
        } else if (node->tcp_fault && node->node.fabric > FP_FABRIC_ETHERNET) {
            fp_strings_add(arena, &blind, node->name);
            tcp_fault = node->tcp_fault;
        }
    }
    if (silent.count)
        fp_plan_report(
            plan,
            (struct fp_finding){
                .id = "node-silent",
                .severity = FP_WARNING,
                .message = fp_format(arena, "%s did not answer, so its ranks are not shown (%s).",
                                     fp_hostlist_brief(arena, &silent), silence),
                .fix = "Try again with a longer --timeout. If it stays silent, the node may "
                       "hang or lack fabprep: tell your administrator."});
    if (blind.count)
        fp_plan_report(
            plan,
            (struct fp_finding){
                .id = "traffic-not-checked",
                .severity = FP_WARNING,
                .message = fp_format(arena, "On %s, traffic over TCP would not show, since %s.",
                                     fp_hostlist_brief(arena, &blind), tcp_fault),
                .fix = "Ask your administrator to load the kernel module tcp_diag."});
}

void fp_running_judge(const struct fp_running_job *job, struct fp_plan *plan)
{
    size_t count = 0;
    const struct fp_launch_members *launches = launches_of(plan->arena, job, &count);
    fp_judge_traffic(job, launches, count, plan);
    for (size_t i = 0; i < count; i++) {
        fp_judge_world(&launches[i], plan);
        fp_judge_libraries(&launches[i], plan);
    }
    fp_judge_places(job, plan);
    report_unseen(job, plan);
}
