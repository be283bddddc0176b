#include "gather/running/queue.h"

#include "base/child.h"
#include "base/piped.h"
#include "base/text.h"
#include "base/words.h"
#include "launch/options.h"

#include <ctype.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define OUTPUT_BYTES (4 << 20)
#define TASKS_NAMED 5

char **fp_slurm_environment(struct fp_arena *arena)
{
    static const char *const steering[] = {"SLURM_",  "SLURMD_",   "_SLURM_", "SRUN_",
                                           "SQUEUE_", "SCONTROL_", "FABPREP_"};
    struct fp_strings kept = {0};
    for (char **entry = environ; *entry; entry++) {
        bool steers = false;
        for (size_t i = 0; i < FP_COUNT(steering); i++)
            steers = steers || fp_starts_with(*entry, steering[i]);
        if (!steers || fp_starts_with(*entry, "SLURM_CONF") || fp_starts_with(*entry, "SLURM_JWT="))
            fp_strings_add(arena, &kept, *entry);
    }
    fp_strings_add(arena, &kept, FP_OPTIONS_VARIABLE "=off");
    fp_strings_add(arena, &kept, NULL);
    return (char **)kept.items;
}

/* Returns what the command printed, or NULL with that in `err`. */
static const char *ask(struct fp_arena *arena, const char *const *argv, int deadline_ms,
                       struct fp_error *err)
{
    static char text[OUTPUT_BYTES];
    struct fp_piped child = {
        .argv = argv, .envp = fp_slurm_environment(arena), .input_fd = -1, .with_errors = true};
    if (fp_piped_start(&child, err) < 0) {
        fp_fail(err, 0, "%s; this needs Slurm's commands on PATH", err->text);
        return NULL;
    }
    size_t length = 0;
    ssize_t got = 1;
    for (double end = fp_now_ms() + deadline_ms, left; got > 0 && (left = end - fp_now_ms()) > 0;)
        if (poll(&(struct pollfd){child.output_fd, POLLIN, 0}, 1, (int)left + 1) > 0 &&
            (got = read(child.output_fd, text + length, sizeof text - 1 - length)) > 0)
            length += (size_t)got;
    text[length - (length && text[length - 1] == '\n')] = '\0';
    if (fp_piped_end(&child, got ? 0 : deadline_ms) && !got)
        return fp_strdup(arena, text);
    const char *last = strrchr(text, '\n');
    if (got)
        fp_fail(err, 0, "%s did not answer within %g s", argv[0], deadline_ms / 1e3);
    else
        fp_fail(err, 0, "%s failed: %.400s", argv[0], last ? last + 1 : text);
    return NULL;
}

struct fp_queue fp_queue_parse(struct fp_arena *arena, const char *text)
{
    struct fp_queue queue = {0};
    struct fp_strings lines = fp_split(arena, text, "\r\n");
    for (size_t i = 0; i < lines.count; i++) {
        struct fp_queued job = {0};
        const char **fields[] = {&job.id,  &job.name, &job.state,
                                 &job.uid, &job.user, &job.node_list};
        char *rest = fp_strdup(arena, lines.items[i]);
        for (size_t n = 0; n < FP_COUNT(fields); n++)
            *fields[n] = strsep(&rest, "|");
        job.reason = rest;
        if (rest && isdigit((unsigned char)*lines.items[i]))
            *FP_APPEND(arena, queue.items, queue.count) = job;
    }
    return queue;
}

static const char *job_text(struct fp_arena *arena, const struct fp_job_name *name)
{
    return name->array_task < 0 ? fp_format(arena, "%lld", name->job)
                                : fp_format(arena, "%lld_%lld", name->job, name->array_task);
}

static bool runs(const struct fp_queued *job)
{
    return fp_equal(job->state, "RUNNING");
}

static bool waits(const struct fp_queued *job)
{
    return fp_word_in(job->state, "PENDING CONFIGURING REQUEUED REQUEUE_HOLD RESV_DEL_HOLD");
}

static int fail_for_state(const struct fp_queue *queue, const char *asked, struct fp_error *err)
{
    const struct fp_queued *job = queue->items;
    for (size_t i = 0; i < queue->count; i++)
        if (waits(&queue->items[i]))
            job = &queue->items[i];
    if (waits(job))
        return fp_fail(err, 0, "job %s is pending (%.100s), so it has no ranks yet", asked,
                       fp_equal(job->reason, "None") ? "not yet started" : job->reason);
    if (fp_word_in(job->state, "SUSPENDED STOPPED"))
        return fp_fail(err, 0, "job %s is suspended; try again when it runs", asked);
    return fp_fail(err, 0,
                   "job %s has finished (%.40s); for what was done in it: fabprep report --job %s",
                   asked, job->state, asked);
}

/* An array's id is also the own number of its last task. */
static int choose_task(struct fp_arena *arena, const char *asked, struct fp_queue *queue,
                       struct fp_error *err)
{
    struct fp_strings names = {0};
    for (size_t i = 0; i < queue->count; i++) {
        if (fp_equal(queue->items[i].id, asked)) {
            *queue = (struct fp_queue){&queue->items[i], 1};
            return 0;
        }
        if (i < TASKS_NAMED)
            fp_strings_add(arena, &names, queue->items[i].name);
    }
    return fp_fail(err, 0, "job %s is an array with %zu running tasks; name one: %s%s", asked,
                   queue->count, fp_join(arena, &names, ", "),
                   queue->count > TASKS_NAMED ? ", ..." : "");
}

int fp_queue_choose(struct fp_arena *arena, const struct fp_job_name *name, unsigned uid,
                    struct fp_queue *queue, struct fp_error *err)
{
    const char *asked = job_text(arena, name);
    const char *component = fp_format(arena, "%lld+%lld", name->job, name->component);
    struct fp_queue running = {0};
    bool is_known = false;
    for (const struct fp_queued *job = queue->items; job && job < queue->items + queue->count;
         job++) {
        if (name->component >= 0 && !fp_equal(job->name, component))
            continue;
        is_known = true;
        if (runs(job))
            *FP_APPEND(arena, running.items, running.count) = *job;
    }
    if (!is_known) {
        asked = name->component >= 0 ? component : asked;
        return fp_fail(err, 0,
                       "job %s is unknown to Slurm: there is no such job, or it finished a while "
                       "ago; for the latter: fabprep report --job %s",
                       asked, asked);
    }
    if (!running.count)
        return fail_for_state(queue, asked, err);
    if (!fp_equal(running.items->uid, fp_format(arena, "%u", uid)))
        return fp_fail(err, 0,
                       "job %s belongs to another user, %.60s; only its owner can inspect it",
                       asked, running.items->user);
    *queue = running;
    return queue->count > 1 && strchr(queue->items->name, '_')
               ? choose_task(arena, asked, queue, err)
               : 0;
}

static int check_step(struct fp_arena *arena, const struct fp_queue *queue, const char *step,
                      int deadline_ms, struct fp_error *err)
{
    struct fp_strings steps = {0};
    for (size_t i = 0; i < queue->count; i++) {
        const char *argv[] = {"squeue", "-ahs", "-j", queue->items[i].id, "-o", "%i", NULL};
        const char *text = ask(arena, argv, deadline_ms, err);
        if (!text)
            return -1;
        struct fp_strings lines = fp_split(arena, text, "\n");
        struct fp_job_name found;
        for (size_t n = 0; n < lines.count; n++)
            if (fp_job_name_parse(lines.items[n], &found, NULL) == 0)
                fp_strings_add_once(arena, &steps, fp_strdup(arena, found.step));
    }
    if (fp_strings_has(&steps, step))
        return 0;
    return fp_fail(err, 0, "job %s has no running step %s%s%.400s", queue->items->name, step,
                   steps.count ? "; it has: " : "", fp_join(arena, &steps, ", "));
}

int fp_queue_find(struct fp_arena *arena, const struct fp_job_name *name, int deadline_ms,
                  struct fp_queue *queue, struct fp_error *err)
{
    const char *argv[] = {
        "squeue", "-ah", "-t", "all", "-j", job_text(arena, name), "-o", "%A|%i|%T|%U|%u|%N|%r",
        NULL};
    const char *text = ask(arena, argv, deadline_ms, err);
    if (!text && !strstr(err->text, "Invalid job id"))
        return -1;
    *queue = fp_queue_parse(arena, text);
    if (fp_queue_choose(arena, name, getuid(), queue, err) < 0)
        return -1;
    for (struct fp_queued *job = queue->items; job < queue->items + queue->count; job++) {
        text = ask(arena, (const char *[]){"scontrol", "show", "hostnames", job->node_list, NULL},
                   deadline_ms, err);
        if (!text)
            return -1;
        struct fp_strings lines = fp_split(arena, text, "\n");
        for (size_t i = 0; i < lines.count; i++)
            if (!strchr(lines.items[i], ' ')) /* as a warning has */
                fp_strings_add(arena, &job->nodes, lines.items[i]);
    }
    return *name->step ? check_step(arena, queue, name->step, deadline_ms, err) : 0;
}
