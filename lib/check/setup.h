/* Checking an installation, and how Slurm is set up to use it. */
#ifndef FABPREP_CHECK_SETUP_H
#define FABPREP_CHECK_SETUP_H

#include "gather/slurm/slurm_conf.h"
#include "plan/plan.h"

/* Returns the version of the Slurm commands on the PATH of `env`, or NULL if there are none. */
const char *fp_installed_slurm_version(struct fp_arena *arena, const struct fp_env *env);

/* Adds a finding to `report` for each fault. `slurm_version` may be NULL. */
void fp_audit_setup(const struct fp_slurm_setup *setup, const char *slurm_version,
                    struct fp_plan *report);

#endif
