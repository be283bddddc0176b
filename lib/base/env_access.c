#include "base/env_access.h"

#include <stdlib.h>

static const char *get_own(void *context, const char *name)
{
    (void)context;
    return getenv(name);
}

static void set_own(void *context, const char *name, const char *value)
{
    (void)context;
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

const struct fp_env_access fp_own_env = {get_own, set_own, NULL};
