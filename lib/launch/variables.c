#include "launch/variables.h"

#include "base/error.h"

#include <stddef.h>

void fp_forget_variables(const struct fp_env_access *env, enum fp_lifetime lifetime)
{
    static const struct {
        const char *name;
        enum fp_lifetime lifetime;
    } variables[] = {
        {FP_VAR_FLAG_OPTIONS, FP_FOR_ONE_COMMAND}, {FP_VAR_SITE_OPTIONS, FP_FOR_ONE_COMMAND},
        {FP_VAR_SRUN_FLAGS, FP_FOR_ONE_COMMAND},   {FP_VAR_CONTAINER, FP_FOR_ONE_COMMAND},
        {FP_VAR_MPI_WHY, FP_FOR_ONE_COMMAND},      {FP_VAR_JOB_OPTIONS, FP_FOR_ONE_JOB},
        {FP_VAR_SEEN_OPTIONS, FP_FOR_ONE_JOB},     {FP_VAR_STEP, FP_FOR_ONE_JOB},
        {FP_VAR_LAUNCHER, FP_FOR_ONE_COMMAND},     {FP_VAR_PASS_PMI, FP_FOR_ONE_COMMAND},
        {FP_VAR_PYXIS, FP_FOR_ONE_COMMAND},        {FP_VAR_FINDINGS, FP_FOR_ONE_COMMAND},
    };
    for (size_t i = 0; i < FP_COUNT(variables); i++)
        if (variables[i].lifetime == lifetime)
            env->set(env->context, variables[i].name, NULL);
}
