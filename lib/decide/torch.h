/* torch=on: what PyTorch's processes need to find each other. */
#ifndef FABPREP_DECIDE_TORCH_H
#define FABPREP_DECIDE_TORCH_H

#include "facts/facts.h"
#include "plan/plan.h"

void fp_plan_torch(const struct fp_facts *facts, struct fp_plan *plan);

/* Whether it reads or yields to that variable. */
bool fp_torch_uses_variable(const char *name);

#endif
