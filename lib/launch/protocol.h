/* What the plugin and the planner say to each other. Nothing here allocates.
 *
 * A request, on the planner's standard input, and a reply, on its standard output, are runs of
 * records: a tag, some text and a NUL. No text can break out of its record. */
#ifndef FABPREP_LAUNCH_PROTOCOL_H
#define FABPREP_LAUNCH_PROTOCOL_H

#include "base/error.h"
#include "launch/undo_log.h"

#include <stdbool.h>
#include <sys/types.h>

enum fp_request_tag {
    FP_REQUEST_FACT = 'f', /* NAME=VALUE; planner/request.c reads them */
    FP_REQUEST_ARGUMENT = 'a',
    FP_REQUEST_VARIABLE = 'v',
};

#define FP_REQUEST_MAX (64 << 20)
#define FP_DEADLINE_MS 5000 /* for planning, unless plugstack.conf gives another */

struct fp_request {
    int fd;
    int failure; /* an errno value */
    size_t written, buffered;
    /* A caller that has other work to do may set this, and does not wait for the planner's exit
     * then. If it is not 0 afterwards, it is for fp_child_reap. */
    pid_t *ending;
    char buffer[16384];
};

/* A failure in these shows in fp_request_send. A NULL text or value adds nothing. */
void fp_request_begin(struct fp_request *request);
void fp_request_add(struct fp_request *request, enum fp_request_tag tag, const char *text);
void fp_request_fact(struct fp_request *request, const char *name, const char *value);
void fp_request_number(struct fp_request *request, const char *name, long long value);

/* Runs `planner`, closes the request and checks the reply. Returns -1 if there is no good one. */
int fp_request_send(struct fp_request *request, const char *planner, int deadline_ms, char *reply,
                    size_t reply_size, struct fp_error *err);

#define FP_REPLY_HEADER "fabprep reply 1"

/* A reply is the header, the records for all tasks, a section per rank that has any, and the end.
 */
enum fp_reply_tag {
    FP_REPLY_FAILED = '?', /* why there is no plan */
    FP_REPLY_PRINT = 'p',  /* text to print once */
    FP_REPLY_REFUSE = '!', /* strict fails the step */
    FP_REPLY_KEEP = 'k',   /* do not take back what fabprep set for an outer step */
    FP_REPLY_AGENT = 'a',  /* for the agent alone: the user's own, which is to start the rank */
    FP_REPLY_SET = '=',    /* NAME=VALUE, or NAME to unset it */
    FP_REPLY_RANK = 'r',   /* starts the section of the local rank of this number */
    FP_REPLY_CPUS = 'c',   /* a list */
    FP_REPLY_MEMORY = 'm', /* a digit of enum fp_mem_mode, and a list */
    FP_REPLY_END = '.',
};

#define FP_REPLY_NAME_MAX 256

/* Returns -1 unless the `length` bytes are one whole reply, in which the functions below are safe.
 */
int fp_reply_check(const char *reply, size_t length, struct fp_error *err);

size_t fp_reply_length(const char *reply);

/* Returns the text of the first such record for `rank`, or for all tasks if that is -1; or NULL. */
const char *fp_reply_find(const char *reply, int rank, enum fp_reply_tag tag);

/* Calls `set` for each variable for `rank`, or for all tasks if that is -1. */
void fp_reply_variables(const char *reply, int rank,
                        void (*set)(void *context, const char *name, const char *value),
                        void *context);

/* Settles what the environment of the empty `log` inherited, then sets the variables for all tasks
 * and for `rank`, which may be -1, and records them as fabprep's own. */
void fp_reply_apply(const char *reply, int rank, struct fp_undo_log *log);

/* Gives the calling process the CPUs and the memory policy of `rank`, if it has any. */
int fp_reply_bind(const char *reply, int rank, struct fp_error *err);

#endif
