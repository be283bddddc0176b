/* One dead node makes Slurm give up a whole step, and a hung one holds up the nodes that it should
 * pass the launch on to. So the nodes that stay silent are asked again, in ever smaller groups. */
#include "gather/running/survey.h"

#include "base/child.h"
#include "base/hostlist.h"
#include "base/piped.h"
#include "base/text.h"
#include "gather/running/answers.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define INSPECTOR FP_LIBEXEC_DIR "/inspector"
#define RUNS_MAX 160 /* a heterogeneous job has up to 128 components */
#define RETRIES_MAX 40
#define GROUPS 8
#define ROUNDS 3 /* that fit into the deadline, if each hangs */
#define POLL_MS 50
#define LINGER_MS 1000 /* for srun to end its step, once all have answered */

struct run {
    struct fp_piped srun;
    const struct fp_queued *job;
    struct fp_running_node **nodes;
    size_t node_count;
    double start_ms;
    bool retried;
    const char *complaint; /* the first thing that it printed besides answers */
    size_t held;
    char buffer[16384];
};

struct survey {
    struct fp_arena *arena;
    struct fp_answers *answers;
    const char *ids; /* of all components */
    char **env;
    struct run *runs[RUNS_MAX];
    size_t run_count, retries;
};

static const char *const *srun_line(const struct survey *survey, const struct fp_queued *job,
                                    const struct fp_strings *nodes)
{
    /* --whole and --cpu-bind=none leave the inspector the job's CPUs, and so tell it them. */
    static const char flags[] =
        "--ntasks-per-node=1 --overlap --whole --cpu-bind=none --gres=none --mpi=none --wait=0 "
        "--kill-on-bad-exit=0 --input=none --chdir=/ --quiet --job-name=fabprep-inspect";
    struct fp_arena *arena = survey->arena;
    const char *plus = strchr(job->name, '+');
    const char *id =
        plus ? fp_format(arena, "%.*s --het-group=%s", (int)(plus - job->name), job->name, plus + 1)
             : job->id;
    struct fp_strings words =
        fp_split(arena,
                 fp_format(arena, "srun --jobid=%s --nodelist=%s --nodes=%zu --ntasks=%zu %s", id,
                           fp_hostlist(arena, nodes), nodes->count, nodes->count, flags),
                 " ");
    fp_strings_add(arena, &words, INSPECTOR);
    fp_strings_add(arena, &words, survey->ids);
    fp_strings_add(arena, &words, NULL);
    return words.items;
}

static int start(struct survey *survey, const struct fp_queued *job, struct fp_running_node **nodes,
                 size_t count, struct fp_error *err)
{
    struct fp_arena *arena = survey->arena;
    struct fp_strings names = {0};
    if (survey->run_count == RUNS_MAX)
        return fp_fail(err, 0, "the job has more components than the limit of %d", RUNS_MAX);
    for (size_t i = 0; i < count; i++)
        fp_strings_add(arena, &names, nodes[i]->name);
    const char *const *argv = srun_line(survey, job, &names);
    struct run *run = fp_alloc(arena, 1, sizeof *run);
    run->srun =
        (struct fp_piped){.argv = argv, .envp = survey->env, .input_fd = -1, .with_errors = true};
    if (fp_piped_start(&run->srun, err) < 0)
        return -1;
    run->job = job;
    run->nodes = nodes;
    run->node_count = count;
    run->start_ms = fp_now_ms();
    survey->runs[survey->run_count++] = run;
    return 0;
}

static void retry_silent(struct survey *survey, struct run *run)
{
    struct fp_running_node **silent = NULL;
    size_t count = 0;
    run->retried = true;
    for (size_t i = 0; i < run->node_count && run->node_count > 1; i++)
        if (run->nodes[i]->silence)
            *FP_APPEND(survey->arena, silent, count) = run->nodes[i];
    size_t each = (count + GROUPS - 1) / GROUPS;
    for (size_t first = 0; first < count && survey->retries++ < RETRIES_MAX; first += each)
        start(survey, run->job, silent + first, count - first < each ? count - first : each, NULL);
}

static void read_run(struct survey *survey, size_t index)
{
    struct run *run = survey->runs[index];
    ssize_t got =
        read(run->srun.output_fd, run->buffer + run->held, sizeof run->buffer - run->held);
    if (got <= 0) {
        fp_piped_end(&run->srun, LINGER_MS);
        return;
    }
    char *line = run->buffer, *end = run->buffer + run->held + got;
    for (char *stop; (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1) {
        *stop = '\0';
        if (!fp_answers_take(survey->answers, index, line) && !run->complaint &&
            strstr(line, "error"))
            run->complaint = fp_format(survey->arena, "%.300s", line);
    }
    run->held = (size_t)(end - line) % sizeof run->buffer; /* so long a line is no answer */
    memmove(run->buffer, line, run->held);
}

static bool is_open(const struct run *run)
{
    return run->srun.output_fd >= 0;
}

/* Returns false if no srun is left. */
static bool listen_once(struct survey *survey, int patience_ms)
{
    struct pollfd outputs[RUNS_MAX];
    size_t count = survey->run_count;
    bool any_open = false;
    for (size_t i = 0; i < count; i++)
        outputs[i] = (struct pollfd){survey->runs[i]->srun.output_fd, POLLIN, 0};
    poll(outputs, count, POLL_MS);
    for (size_t i = 0; i < count; i++) {
        struct run *run = survey->runs[i];
        if (outputs[i].revents)
            read_run(survey, i);
        bool is_stuck = !outputs[i].revents && fp_now_ms() - run->start_ms > patience_ms;
        if (!run->retried && (!is_open(run) || is_stuck))
            retry_silent(survey, run);
    }
    for (size_t i = 0; i < survey->run_count; i++)
        any_open = any_open || is_open(survey->runs[i]);
    return any_open;
}

/* The latest run has the smallest group, and so says most about a node. */
static void explain_silence(const struct survey *survey, int deadline_ms)
{
    const char *late = fp_format(survey->arena, "no answer within %g s", deadline_ms / 1e3);
    for (size_t i = survey->run_count; i--;) {
        const struct run *run = survey->runs[i];
        const char *otherwise = is_open(run) ? late : "its step ended without an answer";
        for (size_t n = 0; n < run->node_count; n++)
            if (fp_equal(run->nodes[n]->silence, ""))
                run->nodes[n]->silence = run->complaint ? run->complaint : otherwise;
    }
}

static void end_runs(const struct survey *survey)
{
    double end = fp_now_ms() + LINGER_MS;
    for (size_t i = 0; i < survey->run_count; i++)
        if (is_open(survey->runs[i]) && survey->answers->awaited)
            kill(survey->runs[i]->srun.pid, SIGTERM);
    for (size_t i = 0; i < survey->run_count; i++)
        if (is_open(survey->runs[i]))
            fp_piped_end(&survey->runs[i]->srun, end - fp_now_ms());
}

/* Components may share a node, which is then asked once. */
static size_t *list_nodes(struct fp_arena *arena, const struct fp_queue *queue,
                          struct fp_running_job *job)
{
    size_t *counts = fp_alloc(arena, queue->count, sizeof *counts);
    struct fp_table *listed = fp_alloc(arena, 1, sizeof *listed);
    for (size_t i = 0; i < queue->count; i++) {
        const struct fp_strings *names = &queue->items[i].nodes;
        for (size_t n = 0; n < names->count; n++) {
            void **slot = fp_table_slot(arena, listed, names->items[n]);
            if (!*slot)
                FP_APPEND(arena, job->nodes, job->node_count)->name = names->items[n];
            counts[i] += !*slot;
            *slot = job;
        }
    }
    return counts;
}

int fp_survey(struct fp_arena *arena, const struct fp_queue *queue, int deadline_ms,
              struct fp_running_job *job, struct fp_error *err)
{
    const size_t *counts = list_nodes(arena, queue, job);
    struct fp_running_node **nodes = fp_alloc(arena, job->node_count, sizeof *nodes);
    struct fp_strings ids = {0};
    for (size_t i = 0; i < job->node_count; i++)
        nodes[i] = &job->nodes[i];
    for (size_t i = 0; i < queue->count; i++)
        fp_strings_add(arena, &ids, queue->items[i].id);
    struct survey survey = {.arena = arena,
                            .answers = fp_answers_await(arena, job),
                            .ids = fp_join(arena, &ids, ","),
                            .env = fp_slurm_environment(arena)};
    int result = 0;
    for (size_t i = 0; i < queue->count && result == 0; nodes += counts[i++])
        if (counts[i])
            result = start(&survey, &queue->items[i], nodes, counts[i], err);
    for (double end = fp_now_ms() + deadline_ms;
         result == 0 && survey.answers->awaited && fp_now_ms() < end;)
        if (!listen_once(&survey, deadline_ms / ROUNDS))
            break;
    explain_silence(&survey, deadline_ms);
    end_runs(&survey);
    return result;
}
