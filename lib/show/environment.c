/* The effects of make.h. */
#include "decide/decide.h"

#include "launch/binding.h"

static void apply_settings(struct fp_owned *record, const struct fp_settings *settings)
{
    for (size_t i = 0; i < settings->count; i++)
        fp_owned_set(record, settings->items[i].name, settings->items[i].value);
}

void fp_plan_apply(const struct fp_plan *plan, int rank, struct fp_env *env)
{
    if (plan->options.observe)
        return;
    struct fp_owned record = {.env = fp_env_access(plan->arena, env)};
    apply_settings(&record, &plan->env);
    if (rank >= 0 && (size_t)rank < plan->rank_count)
        apply_settings(&record, &plan->ranks[rank].env);
    fp_owned_store(&record);
}

int fp_plan_bind(const struct fp_plan *plan, int rank, struct fp_error *err)
{
    if (plan->options.observe || rank < 0 || (size_t)rank >= plan->rank_count)
        return 0;
    const struct fp_rank *slice = &plan->ranks[rank];
    if (slice->cpus && fp_bind_cpus(slice->cpus, err) < 0)
        return -1;
    return slice->memory ? fp_bind_memory(plan->options.mem, slice->memory, err) : 0;
}
