#include "launch/protocol.h"

#include "base/child.h"
#include "base/idset.h"
#include "base/text.h"
#include "launch/binding.h"
#include "launch/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* The request is a file in memory: arguments would show the job's variables to other users, and a
 * pipe could block. */
void fp_request_begin(struct fp_request *request)
{
    request->fd = memfd_create("fabprep-request", MFD_CLOEXEC);
    request->failure = request->fd < 0 ? errno : 0;
    request->written = request->buffered = 0;
    request->ending = NULL;
}

static void flush(struct fp_request *request)
{
    struct rlimit size;
    request->written += request->buffered;
    /* Writing past the limit would kill the caller with SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &size) == 0 && request->written > size.rlim_cur)
        request->failure = EFBIG;
    if (!request->failure &&
        write(request->fd, request->buffer, request->buffered) != (ssize_t)request->buffered)
        request->failure = ENOMEM;
    request->buffered = 0;
}

static void put(struct fp_request *request, const char *bytes, size_t length)
{
    while (length) {
        if (request->buffered == sizeof request->buffer)
            flush(request);
        size_t room = sizeof request->buffer - request->buffered;
        size_t part = length < room ? length : room;
        memcpy(request->buffer + request->buffered, bytes, part);
        request->buffered += part;
        bytes += part;
        length -= part;
    }
}

void fp_request_add(struct fp_request *request, enum fp_request_tag tag, const char *text)
{
    if (!text)
        return;
    put(request, &(char){(char)tag}, 1);
    put(request, text, strlen(text) + 1);
}

void fp_request_fact(struct fp_request *request, const char *name, const char *value)
{
    if (!value)
        return;
    put(request, &(char){FP_REQUEST_FACT}, 1);
    put(request, name, strlen(name));
    put(request, "=", 1);
    put(request, value, strlen(value) + 1);
}

void fp_request_number(struct fp_request *request, const char *name, long long value)
{
    char text[24];
    (void)snprintf(text, sizeof text, "%lld", value);
    fp_request_fact(request, name, text);
}

static bool has_end(const char *reply, size_t length)
{
    static const char end[] = {'\0', FP_REPLY_END, '\0'};
    return length >= sizeof end && memcmp(reply + length - sizeof end, end, sizeof end) == 0;
}

int fp_request_send(struct fp_request *request, const char *planner, int deadline_ms, char *reply,
                    size_t reply_size, struct fp_error *err)
{
    struct fp_child child = {
        .argv = (char *[]){(char *)planner, NULL},
        .envp = (char *[]){"PATH=/usr/bin:/bin", NULL},
        .input_fd = request->fd,
        .deadline_ms = deadline_ms,
        .output = reply,
        .output_size = reply_size,
        .is_whole = request->ending ? has_end : NULL,
    };
    flush(request);
    if (!request->failure && lseek(request->fd, 0, SEEK_SET) < 0)
        request->failure = errno;
    int result = request->failure ? fp_fail(err, request->failure, "cannot write to %s", planner)
                                  : fp_child_run(&child, err);
    if (request->fd >= 0)
        close(request->fd);
    if (request->ending)
        *request->ending = child.ending;
    if (result < 0)
        return -1;
    if (fp_reply_check(reply, child.output_length, err) < 0)
        return fp_fail(err, 0, "%s %s", planner, err->text);
    const char *failure = fp_reply_find(reply, -1, FP_REPLY_FAILED);
    return failure ? fp_fail(err, 0, "%s", failure) : 0;
}

static const char *next(const char *record)
{
    return record + strlen(record) + 1;
}

/* Returns the value, or NULL for an unset. */
static const char *split_setting(const char *text, char name[FP_REPLY_NAME_MAX])
{
    size_t length = strcspn(text, "=");
    name[0] = '\0';
    if (length < FP_REPLY_NAME_MAX) {
        memcpy(name, text, length);
        name[length] = '\0';
    }
    return text[length] ? text + length + 1 : NULL;
}

static bool is_valid(const char *record)
{
    const char *text = record + 1;
    char name[FP_REPLY_NAME_MAX];
    struct fp_idset set;
    long long rank;
    switch (*record) {
    case FP_REPLY_SET:
        split_setting(text, name);
        return fp_is_variable_name(name);
    case FP_REPLY_RANK:
        return fp_parse_number(text, 0, FP_RANKS_MAX, &rank);
    case FP_REPLY_CPUS:
        return fp_idset_parse(&set, text, NULL) == 0;
    case FP_REPLY_MEMORY:
        return *text >= '0' && *text <= '0' + FP_MEM_INTERLEAVE &&
               fp_idset_parse(&set, text + 1, NULL) == 0;
    default:
        return *record == FP_REPLY_FAILED || *record == FP_REPLY_PRINT ||
               *record == FP_REPLY_REFUSE || *record == FP_REPLY_KEEP || *record == FP_REPLY_AGENT;
    }
}

int fp_reply_check(const char *reply, size_t length, struct fp_error *err)
{
    if (!length)
        return fp_fail(err, 0, "printed nothing");
    if (length < sizeof FP_REPLY_HEADER ||
        memcmp(reply, FP_REPLY_HEADER, sizeof FP_REPLY_HEADER) != 0)
        return fp_fail(err, 0, "printed something other than a plan");
    const char *end = reply + length;
    for (const char *record = next(reply); !end[-1] && record < end; record = next(record)) {
        if (*record == FP_REPLY_END && next(record) == end)
            return 0;
        if (!is_valid(record))
            return fp_fail(err, 0, "printed a malformed plan");
    }
    return fp_fail(err, 0, "printed a plan that is cut short");
}

size_t fp_reply_length(const char *reply)
{
    const char *record = next(reply);
    while (*record != FP_REPLY_END)
        record = next(record);
    return (size_t)(next(record) - reply);
}

static bool ends_section(const char *record)
{
    return *record == FP_REPLY_RANK || *record == FP_REPLY_END;
}

/* Returns the section's first record, or the end if there is no such section. */
static const char *section(const char *reply, int rank)
{
    const char *record = next(reply);
    for (; rank >= 0 && *record != FP_REPLY_END; record = next(record))
        if (*record == FP_REPLY_RANK && strtol(record + 1, NULL, 10) == rank)
            return next(record);
    return record;
}

const char *fp_reply_find(const char *reply, int rank, enum fp_reply_tag tag)
{
    for (const char *record = section(reply, rank); !ends_section(record); record = next(record))
        if (*record == (char)tag)
            return record + 1;
    return NULL;
}

void fp_reply_variables(const char *reply, int rank,
                        void (*set)(void *context, const char *name, const char *value),
                        void *context)
{
    for (const char *record = section(reply, rank); !ends_section(record); record = next(record)) {
        char name[FP_REPLY_NAME_MAX];
        if (*record == FP_REPLY_SET) {
            const char *value = split_setting(record + 1, name);
            set(context, name, value);
        }
    }
}

static void set_as_own(void *log, const char *name, const char *value)
{
    fp_undo_log_set(log, name, value);
}

void fp_reply_apply(const char *reply, int rank, struct fp_undo_log *log)
{
    fp_undo_or_redo(&log->env, fp_reply_find(reply, -1, FP_REPLY_KEEP) != NULL);
    fp_reply_variables(reply, -1, set_as_own, log);
    if (rank >= 0)
        fp_reply_variables(reply, rank, set_as_own, log);
    fp_undo_log_store(log);
}

int fp_reply_bind(const char *reply, int rank, struct fp_error *err)
{
    const char *cpus = fp_reply_find(reply, rank, FP_REPLY_CPUS);
    const char *memory = fp_reply_find(reply, rank, FP_REPLY_MEMORY);
    if (cpus && fp_bind_cpus(cpus, err) < 0)
        return -1;
    return memory ? fp_bind_memory((enum fp_mem_mode)(*memory - '0'), memory + 1, err) : 0;
}
