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

static struct fp_launches launches_of(struct fp_arena *arena, const struct fp_running_job *job)
{
    struct fp_launches launches = {0};
    struct fp_table *by_name = fp_alloc(arena, 1, sizeof *by_name);
    for (size_t i = 0; i < job->node_count; i++) {
        const struct fp_running_node *node = &job->nodes[i];
        for (size_t n = 0; n < node->rank_count; n++) {
            const struct fp_running_rank *rank = &node->ranks[n];
            if (!rank->asked_for)
                continue;
            struct fp_launch_members *launch = fp_table_get(by_name, rank->launch);
            if (!launch) {
                launch = fp_alloc(arena, 1, sizeof *launch);
                *fp_table_slot(arena, by_name, rank->launch) = launch;
                *FP_APPEND(arena, launches.items, launches.count) = launch;
            }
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
    struct fp_launches launches = launches_of(plan->arena, job);
    fp_judge_traffic(job, &launches, plan);
    for (size_t i = 0; i < launches.count; i++) {
        fp_judge_world(launches.items[i], plan);
        fp_judge_libraries(launches.items[i], plan);
    }
    fp_judge_places(job, plan);
    report_unseen(job, plan);
}
