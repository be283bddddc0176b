/* An environment, wherever it is kept. */
#ifndef FABPREP_BASE_ENV_ACCESS_H
#define FABPREP_BASE_ENV_ACCESS_H

struct fp_env_access {
    /* Returns NULL if unset. The result holds until the next call. */
    const char *(*get)(void *context, const char *name);
    /* A NULL `value` unsets. */
    void (*set)(void *context, const char *name, const char *value);
    void *context;
};

/* The calling process's. */
extern const struct fp_env_access fp_own_env;

#endif
