#include "older_plugin.h"

#include "base/text.h"
#include "launch/mpirun.h"
#include "show/reply.h"

/* That plugin puts no agent before Hydra's ranks, which would then disagree with other nodes'. */
void stand_in_for_older_plugin(struct fp_arena *arena, const struct fp_job *job, FILE *reply)
{
    if (job->can.reach_mpirun || !job->launch.served || !job->command.count ||
        !fp_starts_with(fp_base_name(job->command.items[0]), "hydra"))
        return;
    struct fp_env env = fp_env_copy(arena, &job->inherited);
    struct fp_env_access access = fp_env_access(arena, &env);
    fp_preload_hydra_hook(&access);
    if (fp_env_get(&env, "LD_PRELOAD"))
        fp_reply_add(reply, FP_REPLY_SET, "LD_PRELOAD=%s", fp_env_get(&env, "LD_PRELOAD"));
}
