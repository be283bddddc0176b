/* Asking a libfabric whether a provider opens. The library is loaded only by a child process,
 * since it is slow to load, installs signal handlers, and can hang on a sick card. */
#ifndef FABPREP_CHECK_PROBE_H
#define FABPREP_CHECK_PROBE_H

#include "base/env.h"
#include "base/list.h"
#include "facts/node.h"

struct fp_probe_query {
    const char *library;         /* a path, or NULL for the libfabric.so.1 that the loader finds */
    const struct fp_env *env;    /* the child's whole environment; NULL is an empty one */
    struct fp_strings providers; /* any one will do; each is a prefix. Empty accepts any but shm */
    int deadline_ms;
};

enum fp_probe_outcome {
    FP_PROBE_OPENS,
    FP_PROBE_NOT_BUILT_IN,
    FP_PROBE_UNUSABLE,   /* built in, but it offers no device or its domain does not open */
    FP_PROBE_NO_LIBRARY, /* libfabric itself does not load */
    FP_PROBE_DIED,       /* libfabric crashed or hung */
    FP_PROBE_NOT_RUN,    /* the probe program is missing, so nothing is known */
};

/* Every text is printable, and NULL where it does not apply. */
struct fp_probe {
    enum fp_probe_outcome outcome;
    const char *provider;       /* the one that opened, or the one that is unusable */
    const char *reason;         /* why it did not open; set for every other outcome */
    const char *fallback;       /* the provider that opens instead */
    const char *version;        /* "2.2" */
    struct fp_strings built_in; /* without the utility providers */
};

struct fp_probe fp_probe_run(struct fp_arena *arena, const struct fp_probe_query *query);

/* The providers that drive a fabric's cards. None for Ethernet. */
struct fp_strings fp_fabric_providers(struct fp_arena *arena, enum fp_fabric fabric);

/* Reads what the child printed. `failure` says how it died, or is NULL. */
struct fp_probe fp_probe_parse(struct fp_arena *arena, const struct fp_strings *providers,
                               const char *output, const char *failure);

/* The child's own lines are this mark, a word and tab-separated values. libfabric's messages lie
 * between them. */
#define FP_PROBE_MARK "fabprep-probe\t"

#endif
