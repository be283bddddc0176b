/* A container with a clean environment would cut a rank off from Slurm's PMI. Its variables differ
 * from task to task, so each task repeats its own under the prefix that lets them in. */
#include "plugin.h"

#include "base/text.h"
#include "launch/protocol.h"
#include "launch/variables.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* Open MPI 4 looks for PMIx only where it sees that srun has started it. */
static const char needed[] =
    "@(PMI_*|PMIX_*|SLURM_@(JOBID|JOB_ID|STEPID|STEP_*|NODELIST|PROCID|LOCALID|NODEID|NTASKS|"
    "NPROCS|NNODES|TASKS_PER_NODE|GTIDS|PMIX_*|PMIXP_*|MPI_TYPE))=*";

void container_pass_pmi(const struct fp_env_access *env)
{
    const char *asked = env->get(env->context, FP_VAR_PASS_PMI);
    const char *prefix = fp_equal(asked, FP_APPTAINER_PREFIX)     ? FP_APPTAINER_PREFIX
                         : fp_equal(asked, FP_SINGULARITY_PREFIX) ? FP_SINGULARITY_PREFIX
                                                                  : NULL;
    env->set(env->context, FP_VAR_PASS_PMI, NULL);
    char **entries = NULL;
    /* Slurm may move the list whenever it grows. */
    for (size_t i = 0;
         prefix && spank_get_item(env->context, S_JOB_ENV, &entries) == ESPANK_SUCCESS &&
         entries[i];
         i++) {
        char name[FP_REPLY_NAME_MAX];
        const char *entry = entries[i];
        if (fnmatch(needed, entry, FNM_EXTMATCH) != 0 || strpbrk(entry, FP_CONTAINER_EVALUATES))
            continue;
        int length = (int)strcspn(entry, "=");
        (void)snprintf(name, sizeof name, "%s%.*s", prefix, length, entry);
        if (!env->get(env->context, name))
            env->set(env->context, name, entry + length + 1);
    }
}
