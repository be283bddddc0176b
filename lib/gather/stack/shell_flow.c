#include "gather/stack/shell_flow.h"

#include "base/text.h"
#include "base/words.h"

#include <fnmatch.h>
#include <string.h>

#define STEPS_MAX 8192
#define ROUNDS_MAX 64 /* of a loop whose test is known */

void fp_shell_doubt(struct fp_shell *shell, const char *deed)
{
    if (!shell->doubt)
        shell->doubt = fp_format(shell->reader->arena, "%s %s", shell->name, deed);
}

void fp_shell_leave_to(struct fp_shell_state *state, struct fp_shell_state *place)
{
    struct fp_shell_state copy = fp_shell_fork(state);
    fp_shell_join(place, &copy);
    state->live = false;
}

enum fp_outcome fp_shell_call(struct fp_shell *shell, struct fp_shell_state *state,
                              const struct fp_shell_node *node)
{
    struct fp_shell_state returned = {0}, *outer = shell->returned;
    shell->gave_up |= ++shell->calls > FP_SHELL_CALLS_MAX;
    shell->returned = &returned;
    enum fp_outcome outcome = fp_shell_follow(shell, state, node);
    shell->returned = outer;
    shell->calls--;
    fp_shell_join(state, &returned);
    return returned.live ? FP_EITHER : outcome;
}

enum fp_outcome fp_shell_follow_apart(struct fp_shell *shell, struct fp_shell_state *state,
                                      const struct fp_shell_node *node)
{
    struct fp_shell_state inner = fp_shell_fork(state), ended = {0}, *outer = shell->ended;
    shell->ended = &ended;
    enum fp_outcome outcome = fp_shell_call(shell, &inner, node);
    shell->ended = outer;
    fp_shell_join(&inner, &ended);
    state->least_runs = inner.least_runs;
    state->most_runs = inner.most_runs;
    return ended.live || !inner.live ? FP_EITHER : outcome;
}

/* Follows `then` where `condition` succeeds and `otherwise` where it fails. Any may be NULL. */
static enum fp_outcome branch(struct fp_shell *shell, struct fp_shell_state *state,
                              const struct fp_shell_node *condition,
                              const struct fp_shell_node *then,
                              const struct fp_shell_node *otherwise)
{
    int rank_tests = shell->rank_tests;
    enum fp_outcome test = condition ? fp_shell_follow(shell, state, condition) : FP_EITHER;
    bool goes_by_rank = shell->rank_tests > rank_tests;
    if (test != FP_EITHER) {
        const struct fp_shell_node *taken = test == FP_SUCCEEDS ? then : otherwise;
        return taken ? fp_shell_follow(shell, state, taken) : test;
    }
    struct fp_shell_state other = fp_shell_fork(state);
    shell->rank_branches += goes_by_rank;
    if (then)
        fp_shell_follow(shell, state, then);
    if (otherwise)
        fp_shell_follow(shell, &other, otherwise);
    shell->rank_branches -= goes_by_rank;
    fp_shell_join(state, &other);
    return FP_EITHER;
}

static enum fp_outcome matches(struct fp_shell_state *state, const struct fp_shell_node *arm,
                               const char *subject)
{
    enum fp_outcome outcome = FP_FAILS;
    for (size_t i = 0; i < arm->words.count; i++) {
        const char *pattern = fp_shell_expand_one(state, arm->words.items[i]);
        if (!fp_equal(pattern, "*") && !(fp_is_known(subject) && fp_is_known(pattern)))
            outcome = FP_EITHER;
        else if (fnmatch(pattern, subject, 0) == 0)
            return FP_SUCCEEDS;
    }
    return outcome;
}

/* A wrapper with an arm for each of a node's GPUs seldom has one for any other number. */
static void follow_case(struct fp_shell *shell, struct fp_shell_state *state,
                        const struct fp_shell_node *node)
{
    const char *subject = fp_shell_expand_one(state, node->words.items[0]);
    struct fp_shell_state after = {0};
    int arms = 0;
    bool goes_by_rank = strstr(subject, FP_RANK);
    shell->rank_branches += goes_by_rank;
    for (const struct fp_shell_node *arm = node->first; arm && state->live;
         arm = arm->next, arms++) {
        enum fp_outcome outcome = matches(state, arm, subject);
        if (outcome == FP_FAILS)
            continue;
        struct fp_shell_state within = fp_shell_fork(state);
        fp_shell_follow(shell, &within, arm->first);
        fp_shell_join(&after, &within);
        state->live = outcome == FP_EITHER;
    }
    shell->rank_branches -= goes_by_rank;
    if (fp_equal(subject, FP_LOCAL_RANK) && arms > 1)
        state->live = false;
    fp_shell_join(state, &after);
}

/* `break` leads to `after`. */
static void follow_round(struct fp_shell *shell, struct fp_shell_state *state,
                         const struct fp_shell_node *body, struct fp_shell_state *after)
{
    struct fp_shell_state continued = {0};
    shell->broken = after;
    shell->continued = &continued;
    fp_shell_follow(shell, state, body);
    shell->broken = shell->continued = NULL;
    fp_shell_join(state, &continued);
}

/* These two follow the rounds that are known, as when a script goes through its arguments, and
 * return whether those were all. */
static bool follow_while(struct fp_shell *shell, struct fp_shell_state *state,
                         const struct fp_shell_node *test, struct fp_shell_state *after)
{
    enum fp_outcome outcome = FP_EITHER;
    for (int round = 0;
         round < ROUNDS_MAX && (outcome = fp_shell_follow(shell, state, test)) == FP_SUCCEEDS;
         round++)
        follow_round(shell, state, test->next, after);
    return outcome == FP_FAILS;
}

static bool follow_for(struct fp_shell *shell, struct fp_shell_state *state,
                       const struct fp_shell_node *loop, struct fp_shell_state *after)
{
    struct fp_strings items = {0};
    if (!loop->words.count || !fp_is_variable_name(loop->words.items[0])) {
        fp_shell_assign_sums(state, &loop->words);
        return false;
    }
    for (size_t i = 2; i < loop->words.count; i++)
        fp_shell_expand(state, loop->words.items[i], &items);
    if (loop->words.count == 1)
        items = fp_words_from(&state->arguments, 1);
    const char *text = fp_join(state->arena, &items, " ");
    if (!fp_is_known(text) || strpbrk(text, "*?[{") || items.count > ROUNDS_MAX) {
        fp_shell_set(state, loop->words.items[0], FP_PER_TASK, false);
        return false;
    }
    for (size_t i = 0; i < items.count; i++) {
        fp_shell_set(state, loop->words.items[0], items.items[i], false);
        follow_round(shell, state, loop->first, after);
    }
    return true;
}

/* Of other rounds, two show which variables change from one to the next. */
static void follow_loop(struct fp_shell *shell, struct fp_shell_state *state,
                        const struct fp_shell_node *node)
{
    struct fp_shell_state after = {0}, *broken = shell->broken, *continued = shell->continued;
    shell->broken = shell->continued = NULL;
    shell->loops++;
    bool has_ended = node->first->next ? follow_while(shell, state, node->first, &after)
                                       : follow_for(shell, state, node, &after);
    for (int round = 0; !has_ended && round < 2; round++)
        for (const struct fp_shell_node *part = node->first; part; part = part->next)
            branch(shell, state, NULL, part, NULL);
    shell->loops--;
    shell->broken = broken;
    shell->continued = continued;
    fp_shell_join(state, &after);
}

/* A test that stands alone is there for `set -e` or $?. */
static enum fp_outcome follow_list(struct fp_shell *shell, struct fp_shell_state *state,
                                   const struct fp_shell_node *item)
{
    enum fp_outcome outcome = FP_SUCCEEDS;
    for (; item; item = item->next) {
        int rank_tests = shell->rank_tests;
        outcome = fp_shell_follow(shell, state, item);
        if (shell->rank_tests > rank_tests && item->next && !state->most_runs &&
            item->kind == FP_SHELL_COMMAND && item->words.count &&
            fp_word_in(item->words.items[0], "test [ [["))
            fp_shell_doubt(shell, "may run its MPI program in only some tasks");
    }
    return outcome;
}

/* Which of two definitions holds may depend on the task. */
static void define(struct fp_shell *shell, const struct fp_shell_node *function)
{
    void **body = fp_table_slot(shell->reader->arena, &shell->functions, function->words.items[0]);
    shell->gave_up |= *body && shell->rank_branches;
    *body = function->first;
}

static enum fp_outcome follow_kind(struct fp_shell *shell, struct fp_shell_state *state,
                                   const struct fp_shell_node *node)
{
    const struct fp_shell_node *first = node->first;
    enum fp_outcome outcome;
    switch (node->kind) {
    case FP_SHELL_COMMAND:
        return fp_shell_follow_command(shell, state, node);
    case FP_SHELL_LIST:
        return follow_list(shell, state, first);
    case FP_SHELL_AND:
        return branch(shell, state, first, first->next, NULL);
    case FP_SHELL_OR:
        return branch(shell, state, first, NULL, first->next);
    case FP_SHELL_NOT:
        outcome = fp_shell_follow(shell, state, first);
        return outcome == FP_EITHER ? outcome : outcome == FP_FAILS ? FP_SUCCEEDS : FP_FAILS;
    case FP_SHELL_PIPE:
        fp_shell_follow_apart(shell, state, first);
        shell->own_inputs++;
        fp_shell_follow_apart(shell, state, first->next);
        shell->own_inputs--;
        break;
    case FP_SHELL_SUBSHELL:
        return fp_shell_follow_apart(shell, state, first);
    case FP_SHELL_IF:
        branch(shell, state, first, first->next, first->next->next);
        break;
    case FP_SHELL_CASE:
        follow_case(shell, state, node);
        break;
    case FP_SHELL_LOOP:
        follow_loop(shell, state, node);
        break;
    case FP_SHELL_FUNCTION:
        define(shell, node);
        return FP_SUCCEEDS;
    case FP_SHELL_ARM:
        break;
    }
    return FP_EITHER;
}

enum fp_outcome fp_shell_follow(struct fp_shell *shell, struct fp_shell_state *state,
                                const struct fp_shell_node *node)
{
    shell->gave_up |= ++shell->steps > STEPS_MAX;
    if (!state->live || shell->gave_up)
        return FP_EITHER;
    bool has_own_input = node->input && strpbrk(node->input, "$`") &&
                         fp_may_differ(fp_shell_unknown_from(state, node->input));
    const char *input = shell->input;
    for (size_t i = 0; i < node->files.count; i++)
        fp_shell_expand_one(state, node->files.items[i]);
    shell->input = node->input ? node->input : input;
    shell->own_inputs += has_own_input;
    enum fp_outcome outcome = follow_kind(shell, state, node);
    /* `exec <FILE` holds for the rest. */
    if (node->input && (node->kind != FP_SHELL_COMMAND || node->words.count != 1 ||
                        !fp_equal(node->words.items[0], "exec"))) {
        shell->own_inputs -= has_own_input;
        shell->input = input;
    }
    return outcome;
}
