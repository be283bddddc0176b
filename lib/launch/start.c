#include "launch/start.h"

#include "base/text.h"
#include "launch/protocol.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define REASON_TRAVEL_NS 700000000

static uint32_t number(const struct fp_env_access *env, const char *name)
{
    long long value = 0;
    fp_parse_number(env->get(env->context, name), 0, UINT32_MAX, &value);
    return (uint32_t)value;
}

struct fp_step_id fp_step_id_in(const struct fp_env_access *env, uint32_t step)
{
    return (struct fp_step_id){getuid(), number(env, "SLURM_JOB_ID"),
                               number(env, "SLURM_RESTART_COUNT"), step};
}

struct fp_step_mark fp_step_mark(struct fp_step_id id)
{
    struct fp_step_mark mark;
    (void)snprintf(mark.text, sizeof mark.text, "%u.%u", id.job, id.step);
    return mark;
}

/* Returns whether the program may start all the same. */
static bool tell_fault(const struct fp_start *start, enum fp_news news, const char *cause)
{
    const struct fp_options *options = &start->options;
    bool stops = options->strict && !options->off && !options->observe;
    bool of_binding = news == FP_NEWS_OF_BINDING;
    const char *outcome = of_binding ? "Use --fabprep=bind=off, and"
                          : stops    ? "The option `strict` stops it;"
                                     : "It runs with its settings unchanged;";
    char line[1280] = "";
    (void)snprintf(line, sizeof line - 1, "fabprep: %.64s%s%s%s. %s tell your administrator.",
                   start->node ? start->node : "", start->node ? ": " : "",
                   of_binding ? "" : "cannot plan this step: ", cause, outcome);
    line[strlen(fp_make_printable(line))] = '\n';
    if (!options->off)
        start->tell(start, news, line, stops);
    return !stops;
}

/* On the stack, each of its pages would cost every task a fault. */
static struct fp_undo_log *empty_log(const struct fp_start *start)
{
    static struct fp_undo_log log;
    log.env = start->env;
    log.length = 0;
    return &log;
}

bool fp_start_planned(const struct fp_start *start, const char *reply)
{
    const char *lines = fp_reply_find(reply, -1, FP_REPLY_PRINT);
    bool refused = fp_reply_find(reply, -1, FP_REPLY_REFUSE) != NULL;
    if (fp_is_set(lines))
        start->tell(start, FP_NEWS_OF_PLAN, lines, refused);
    if (refused)
        return false;
    struct fp_error err;
    bool bound = start->bind(reply, start->rank, &err) == 0;
    /* A rank's own variables describe its CPUs. */
    fp_reply_apply(reply, bound ? start->rank : -1, empty_log(start));
    return bound || tell_fault(start, FP_NEWS_OF_BINDING, err.text);
}

bool fp_options_want_key(const struct fp_options *options)
{
    return !options->off && !options->observe && options->key != FP_KEY_OFF;
}

void fp_start_with_key_alone(const struct fp_start *start)
{
    const struct fp_env_access *env = &start->env;
    fp_undo_or_redo(env, start->keeps_inherited);
    if (start->keeps_inherited || !fp_options_want_key(&start->options))
        return;
    struct fp_key derived =
        fp_key_derive(env->get(env->context, "SLURM_CLUSTER_NAME"), start->id, start->options.key);
    struct fp_key_choice choice = fp_key_choose(env, start->id, derived);
    struct fp_undo_log *log = empty_log(start);
    for (int i = 0; i < FP_KEY_SPELLINGS; i++) {
        char text[FP_KEY_TEXT_SIZE];
        if (choice.action[i] != FP_KEY_KEEP)
            fp_undo_log_set(log, fp_key_variable(i), fp_key_format(choice.key, i, text));
    }
    fp_undo_log_store(log);
}

bool fp_start_unplanned(const struct fp_start *start, const char *cause)
{
    if (!start->leaves_to_agent && !tell_fault(start, FP_NEWS_OF_FAILURE, cause))
        return false;
    fp_start_with_key_alone(start);
    return true;
}

/* The first failed task makes srun or mpirun end the others, and drop output that is on its way. */
void fp_start_refuse(void)
{
    (void)nanosleep(&(struct timespec){.tv_nsec = REASON_TRAVEL_NS}, NULL);
    _exit(EXIT_FAILURE);
}

static void note_memlock(void *wanted, const char *name, const char *value)
{
    if (fp_equal(name, FP_MEMLOCK_VARIABLE))
        *(const char **)wanted = value;
}

void fp_start_raise_memlock(const struct fp_start *start, const char *reply, const char *earlier)
{
    const char *value = NULL;
    struct rlimit limit;
    fp_reply_variables(reply, -1, note_memlock, &value);
    if (!value || getrlimit(RLIMIT_MEMLOCK, &limit) < 0)
        return;
    rlim_t wanted = strtoull(value + (*value == 'U'), NULL, 10);
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    (void)setrlimit(RLIMIT_MEMLOCK, &limit);
    start->env.set(start->env.context, FP_MEMLOCK_VARIABLE, earlier);
}
