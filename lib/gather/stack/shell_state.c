#include "gather/stack/shell_state.h"

#include "base/text.h"
#include "base/words.h"

#include <fnmatch.h>
#include <string.h>

#define UNSET "\x04"
#define VARIABLES_MAX 512

bool fp_is_known(const char *value)
{
    return !value || !strpbrk(value, FP_UNKNOWN FP_PER_TASK FP_LOCAL_RANK FP_RANK);
}

bool fp_may_differ(const char *value)
{
    return value && strpbrk(value, FP_PER_TASK FP_LOCAL_RANK FP_RANK);
}

static struct fp_strings copy_of(struct fp_arena *arena, const struct fp_strings *list)
{
    struct fp_strings copy = {0};
    for (size_t i = 0; i < list->count; i++)
        fp_strings_add(arena, &copy, list->items[i]);
    return copy;
}

struct fp_shell_state fp_shell_fork(const struct fp_shell_state *state)
{
    struct fp_shell_state copy = *state;
    copy.assigned = fp_env_copy(state->arena, &state->assigned);
    copy.exported = copy_of(state->arena, &state->exported);
    return copy;
}

/* srun and each node must read a script alike, so a variable that they do not all have with one
 * value is not looked at. */
static const char *inherited(const struct fp_shell_state *state, const char *name)
{
    static const char local_ranks[] =
        "SLURM_LOCALID OMPI_COMM_WORLD_LOCAL_RANK OMPI_COMM_WORLD_NODE_RANK MPI_LOCALRANKID "
        "MV2_COMM_WORLD_LOCAL_RANK PALS_LOCAL_RANKID PMI_LOCAL_RANK LOCAL_RANK";
    static const char ranks[] =
        "@(SLURM_@(PROCID|NODEID|GTIDS)|RANK|*_COMM_WORLD_RANK|PMI?(X)_RANK|PALS_RANKID)";
    static const char per_task[] =
        "@(SLURM_@(TASK_PID|TOPOLOGY_*|CPU_BIND*|*_GPUS)|SLURMD_*|HOSTNAME|?(S)RANDOM|EPOCH*|"
        "BASHPID|PPID|REPLY|MAPFILE|OPTARG|BASH_REMATCH|*_VISIBLE_DEVICES)";
    static const char per_step[] =
        "@(SLURM_!(SUBMIT_DIR|JOB_ID|JOBID|ARRAY_*)|*_COMM_WORLD_*|PMI_*|WORLD_SIZE)";
    if (fp_word_in(name, local_ranks))
        return FP_LOCAL_RANK;
    if (fnmatch(ranks, name, FNM_EXTMATCH) == 0)
        return FP_RANK;
    if (fnmatch(per_task, name, FNM_EXTMATCH) == 0)
        return FP_PER_TASK;
    if (fp_equal(name, "PWD"))
        return state->directory;
    if (fp_equal(name, "BASH_SOURCE"))
        return state->source;
    const char *value = fp_env_get(state->inherited, name);
    bool comes_later =
        !value && (fp_starts_with(name, "SLURM_") || fp_starts_with(name, "MASTER_"));
    return comes_later || fnmatch(per_step, name, FNM_EXTMATCH) == 0 ? FP_UNKNOWN : value;
}

const char *fp_shell_get(const struct fp_shell_state *state, const char *name)
{
    const char *value = fp_env_get(&state->assigned, name);
    if (value)
        return fp_equal(value, UNSET) ? NULL : value;
    value = inherited(state, name);
    return !value && state->unsettled ? FP_UNKNOWN : value;
}

void fp_shell_set(struct fp_shell_state *state, const char *name, const char *value, bool exports)
{
    if (!fp_is_variable_name(name) || state->assigned.count == VARIABLES_MAX) {
        state->unsettled = true;
        return;
    }
    fp_env_set(state->arena, &state->assigned, name,
               !value                        ? UNSET
               : strlen(value) > FP_WORD_MAX ? FP_PER_TASK
                                             : value);
    if (exports || state->exports_all || fp_env_get(state->inherited, name))
        fp_strings_add_once(state->arena, &state->exported, fp_strdup(state->arena, name));
}

static bool same_words(const struct fp_strings *one, const struct fp_strings *other)
{
    for (size_t i = 0; one->count == other->count && i < one->count; i++)
        if (!fp_equal(one->items[i], other->items[i]))
            return false;
    return one->count == other->count;
}

/* Of "numactl -N 0" and "numactl -N 1", all but the number is known. */
static const char *either(struct fp_arena *arena, const char *one, const char *other)
{
    struct fp_strings words = fp_split(arena, one, " "), others = fp_split(arena, other, " ");
    if (words.count < 2 || words.count != others.count || strstr(one, FP_NEXT_ITEM))
        return FP_PER_TASK;
    for (size_t i = 0; i < words.count; i++) {
        int same = 0;
        while (words.items[i][same] && words.items[i][same] == others.items[i][same])
            same++;
        if (!fp_equal(words.items[i], others.items[i]))
            words.items[i] = fp_format(arena, "%.*s" FP_PER_TASK, same, words.items[i]);
    }
    return fp_join(arena, &words, " ");
}

static void join_variables(struct fp_shell_state *state, const struct fp_shell_state *other,
                           const struct fp_env *names)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i].name;
        const char *own = fp_shell_get(state, name), *others = fp_shell_get(other, name);
        if (own ? !fp_equal(own, others) : others != NULL)
            fp_shell_set(state, name, either(state->arena, own, others), false);
    }
}

void fp_shell_join(struct fp_shell_state *state, const struct fp_shell_state *other)
{
    if (!other->live)
        return;
    if (!state->live) {
        *state = *other;
        return;
    }
    join_variables(state, other, &other->assigned);
    join_variables(state, other, &state->assigned);
    for (size_t i = 0; i < other->exported.count; i++)
        fp_strings_add_once(state->arena, &state->exported, other->exported.items[i]);
    if (!same_words(&state->arguments, &other->arguments)) {
        const char *name = state->arguments.items[0];
        state->arguments = fp_split(state->arena, FP_PER_TASK " " FP_PER_TASK, " ");
        state->arguments.items[0] = name;
    }
    if (!fp_equal(state->directory, other->directory))
        state->directory = FP_PER_TASK;
    state->unsettled |= other->unsettled;
    state->exports_all |= other->exports_all;
    state->least_runs =
        state->least_runs < other->least_runs ? state->least_runs : other->least_runs;
    state->most_runs = state->most_runs > other->most_runs ? state->most_runs : other->most_runs;
}

struct fp_env fp_shell_exports(const struct fp_shell_state *state)
{
    struct fp_env exports = {0};
    for (size_t i = 0; i < state->exported.count; i++) {
        const char *name = state->exported.items[i];
        if (fp_env_get(&state->assigned, name))
            *FP_APPEND(state->arena, exports.items, exports.count) =
                (struct fp_variable){name, fp_shell_get(state, name)};
    }
    return exports;
}
