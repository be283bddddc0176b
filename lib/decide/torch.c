#include "decide/torch.h"

#include "base/text.h"
#include "base/words.h"

#include <string.h>

/* Below the ports that Linux hands out by itself. Both counts are prime, so a job's steps repeat a
 * port only after all of them, and 152 jobs in a row have 127 each to themselves. */
enum { FIRST_PORT = 10000, PORTS = 19391, PORTS_PER_JOB = 127 };

struct meeting {
    const struct fp_facts *facts;
    struct fp_plan *plan;
    const char *address, *port;
    int size;
    struct fp_strings ranks; /* the step's numbers of this node's tasks */
};

static const char *own_value(const struct fp_facts *facts, const char *name)
{
    const char *value = fp_env_get(&facts->stack.launcher_settings, name);
    return value ? value : fp_env_get(&facts->job.env, name);
}

static void offer(const struct meeting *meeting, struct fp_settings *settings, const char *name,
                  const char *value)
{
    if (value && !fp_is_set(own_value(meeting->facts, name)))
        fp_settings_put(
            meeting->plan->arena, settings,
            (struct fp_setting){name, value, "torch",
                                "With torch=on, PyTorch's processes learn who they are, and meet "
                                "on the step's first node.",
                                "https://docs.pytorch.org/docs/stable/"
                                "distributed.html#environment-variable-initialization"});
}

/* The first of "gpu[03-05,9]-ib,big1" is gpu03-ib. */
static const char *first_host(struct fp_arena *arena, const char *list)
{
    const char *name = "";
    while (list) {
        size_t plain = strcspn(list, "[,"),
               digits = list[plain] == '[' ? strspn(list + plain + 1, "0123456789") : 0;
        name = fp_format(arena, "%s%.*s%.*s", name, (int)plain, list, (int)digits,
                         list + plain + (digits > 0));
        list = digits ? strchr(list + plain, ']') : NULL;
        list = list ? list + 1 : NULL;
    }
    return *name ? name : NULL;
}

static const char *address_of(struct fp_arena *arena, const struct fp_job *job, int size)
{
    return size <= job->ranks ? "127.0.0.1"
                              : first_host(arena, fp_env_get(&job->env, "SLURM_STEP_NODELIST"));
}

/* All nodes must come to one port without a word between them. */
static const char *port_of(struct fp_arena *arena, const struct fp_job *job)
{
    const char *reserved = fp_env_get(&job->env, "SLURM_STEP_RESV_PORTS");
    size_t digits = reserved ? strspn(reserved, "0123456789") : 0;
    if (digits && !fp_env_get(&job->env, "SLURM_HET_SIZE"))
        return fp_strndup(arena, reserved, digits);
    return fp_format(arena, "%llu",
                     FIRST_PORT +
                         ((unsigned long long)job->id.job * PORTS_PER_JOB + job->id.step) % PORTS);
}

static void offer_ranks(const struct meeting *meeting, const char *name)
{
    for (size_t i = 0; i < meeting->plan->rank_count; i++)
        offer(meeting, &meeting->plan->ranks[i].env, name, meeting->ranks.items[i]);
}

static void plan_processes(const struct meeting *meeting)
{
    struct fp_plan *plan = meeting->plan;
    offer(meeting, &plan->env, "MASTER_ADDR", meeting->address);
    offer(meeting, &plan->env, "MASTER_PORT", meeting->port);
    offer(meeting, &plan->env, "WORLD_SIZE", fp_format(plan->arena, "%d", meeting->size));
    offer(meeting, &plan->env, "LOCAL_WORLD_SIZE", fp_format(plan->arena, "%zu", plan->rank_count));
    offer_ranks(meeting, "RANK");
    for (size_t i = 0; i < plan->rank_count; i++)
        offer(meeting, &plan->ranks[i].env, "LOCAL_RANK", fp_format(plan->arena, "%zu", i));
}

/* torchrun takes the default of each option from PET_ and its name. Each task is one of its nodes.
 */
static void plan_torchrun(const struct meeting *meeting)
{
    struct fp_plan *plan = meeting->plan;
    const struct fp_facts *facts = meeting->facts;
    offer(meeting, &plan->env, "PET_NNODES", fp_format(plan->arena, "%d", meeting->size));
    if (fp_strings_has(&facts->stack.traits, "torchrun-c10d") ||
        fp_equal(own_value(facts, "PET_RDZV_BACKEND"), "c10d")) {
        offer(meeting, &plan->env, "PET_RDZV_ENDPOINT",
              fp_format(plan->arena, "%s:%s", meeting->address, meeting->port));
        return;
    }
    offer(meeting, &plan->env, "PET_MASTER_ADDR", meeting->address);
    offer(meeting, &plan->env, "PET_MASTER_PORT", meeting->port);
    offer_ranks(meeting, "PET_NODE_RANK");
}

void fp_plan_torch(const struct fp_facts *facts, struct fp_plan *plan)
{
    const struct fp_job *job = &facts->job;
    const struct fp_strings *traits = &facts->stack.traits;
    if (!plan->options.torch || job->kind != FP_STEP_TASKS || facts->stack.launcher)
        return;
    /* Several of these are a farm. One still needs a port of its own. */
    if (job->total_ranks > 1 && (fp_strings_has(traits, "torchrun-alone") ||
                                 (fp_strings_has(traits, "torchrun") &&
                                  fp_word_in(own_value(facts, "PET_NNODES"), "1 1:1"))))
        return;
    struct meeting meeting = {facts,
                              plan,
                              own_value(facts, "MASTER_ADDR"),
                              own_value(facts, "MASTER_PORT"),
                              job->total_ranks,
                              fp_split(plan->arena, fp_env_get(&job->env, "SLURM_GTIDS"), ",")};
    /* A plan that is only shown has no step, and is for the first node. */
    if (meeting.ranks.count != plan->rank_count)
        for (meeting.ranks.count = 0; meeting.ranks.count < plan->rank_count;)
            fp_strings_add(plan->arena, &meeting.ranks,
                           fp_format(plan->arena, "%zu", meeting.ranks.count));
    if (!fp_is_set(meeting.address))
        meeting.address = address_of(plan->arena, job, meeting.size);
    if (!meeting.address)
        meeting.address = job->node_name ? job->node_name : "127.0.0.1";
    if (!fp_is_set(meeting.port))
        meeting.port = port_of(plan->arena, job);
    bool is_torchrun = fp_strings_has(traits, "torchrun");
    if (!is_torchrun)
        plan_processes(&meeting);
    if (is_torchrun || !fp_strings_has(traits, "torch"))
        plan_torchrun(&meeting);
}

bool fp_torch_uses_variable(const char *name)
{
    return fp_starts_with(name, "PET_") ||
           fp_word_in(name, "MASTER_ADDR MASTER_PORT RANK LOCAL_RANK WORLD_SIZE LOCAL_WORLD_SIZE "
                            "SLURM_GTIDS SLURM_STEP_NODELIST SLURM_STEP_RESV_PORTS SLURM_HET_SIZE");
}
