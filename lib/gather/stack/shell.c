/* Follows every way through a small shell script, to find the MPI program that it starts and to
 * tell whether each task surely starts it once. */
#include "gather/stack/program.h"

#include "base/text.h"
#include "base/words.h"
#include "facts/providers.h"
#include "gather/stack/script.h"
#include "gather/stack/shell_builtins.h"
#include "gather/stack/shell_syntax.h"

#include <fnmatch.h>
#include <string.h>

#define SCRIPT_MAX 65536
#define STEPS_MAX 8192
#define ROUNDS_MAX 64 /* of a loop whose test is known */
#define CALLS_MAX 16  /* functions, sourced files and substitutions within each other */

struct shell {
    const struct fp_reader *reader;
    const char *name; /* for the evidence */
    struct fp_stack *outer, found;
    const char *first_call; /* of the MPI program, as work_of has it */
    const char *doubt;      /* the first reason */
    const char *unseen;     /* a command that may be a second MPI program */
    struct fp_table functions;
    struct fp_shell_state *ended, *returned;   /* where `exit` and `return` lead */
    struct fp_shell_state *broken, *continued; /* the same for a loop, if its rounds are known */
    const char *input;  /* of the commands being followed, as it is written */
    const char *output; /* of the last command */
    int steps, calls, loops, own_inputs;
    int rank_tests, rank_branches; /* commands so far that got the rank; open branches on those */
    bool gave_up;
};

static enum fp_outcome follow(struct shell *shell, struct fp_shell_state *state,
                              const struct fp_shell_node *node);

static void doubt(struct shell *shell, const char *deed)
{
    if (!shell->doubt)
        shell->doubt = fp_format(shell->reader->arena, "%s %s", shell->name, deed);
}

static void leave_to(struct fp_shell_state *state, struct fp_shell_state *place)
{
    struct fp_shell_state copy = fp_shell_fork(state);
    fp_shell_join(place, &copy);
    state->live = false;
}

/* Follows `node` as a function or a sourced file, from which `return` leads back here. */
static enum fp_outcome call(struct shell *shell, struct fp_shell_state *state,
                            const struct fp_shell_node *node)
{
    struct fp_shell_state returned = {0}, *outer = shell->returned;
    shell->gave_up |= ++shell->calls > CALLS_MAX;
    shell->returned = &returned;
    enum fp_outcome outcome = follow(shell, state, node);
    shell->returned = outer;
    shell->calls--;
    fp_shell_join(state, &returned);
    return returned.live ? FP_EITHER : outcome;
}

/* Only the programs that a subshell runs matter outside it. */
static enum fp_outcome follow_apart(struct shell *shell, struct fp_shell_state *state,
                                    const struct fp_shell_node *node)
{
    struct fp_shell_state inner = fp_shell_fork(state), ended = {0}, *outer = shell->ended;
    shell->ended = &ended;
    enum fp_outcome outcome = call(shell, &inner, node);
    shell->ended = outer;
    fp_shell_join(&inner, &ended);
    state->least_runs = inner.least_runs;
    state->most_runs = inner.most_runs;
    return ended.live || !inner.live ? FP_EITHER : outcome;
}

static const char *substitute(struct fp_shell_state *state, const char *text)
{
    struct shell *shell = state->context;
    const struct fp_shell_node *list = fp_shell_parse(state->arena, text);
    shell->gave_up |= !list;
    shell->output = "";
    if (list)
        follow_apart(shell, state, list);
    /* Of several commands, all but the last are taken to be silent only if they are `cd`. */
    bool is_last_alone = !strpbrk(text, "|;&\n") || fp_starts_with(text + strspn(text, " "), "cd ");
    return is_last_alone ? shell->output : FP_PER_TASK;
}

/* A value that the script plainly sets is the user's choice. Of any other only the name shows. */
static void note_exports(const struct fp_shell_state *state, struct fp_stack *stack)
{
    struct fp_env exports = fp_shell_exports(state);
    for (size_t i = 0; i < exports.count; i++)
        if (exports.items[i].value)
            fp_env_set(state->arena, &stack->launcher_settings, exports.items[i].name,
                       exports.items[i].value);
}

static void keep_known_settings(struct fp_arena *arena, struct fp_stack *stack)
{
    struct fp_env known = {0};
    for (size_t i = 0; i < stack->launcher_settings.count; i++) {
        struct fp_variable setting = stack->launcher_settings.items[i];
        if (fp_is_known(setting.value))
            *FP_APPEND(arena, known.items, known.count) = setting;
        else if (fp_word_in(setting.name, "FI_PROVIDER " FP_LNX_LINKS))
            fp_strings_add_once(arena, &stack->script_variables, setting.name);
        fp_script_lists(arena, setting.name, &stack->script_variables);
    }
    stack->launcher_settings = known;
}

static bool search_paths_are_known(const struct fp_shell_state *state)
{
    static const char *const paths[] = {"PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH"};
    for (size_t i = 0; i < FP_COUNT(paths); i++)
        if (!fp_is_known(fp_shell_get(state, paths[i])))
            return false;
    return !state->unsettled;
}

/* All that tells the program what to work on, as one text. */
static const char *work_of(const struct shell *shell, const struct fp_command *command,
                           const struct fp_stack *stack)
{
    struct fp_arena *arena = shell->reader->arena;
    const char *work = fp_format(arena, "%s %s %s <%s", command->directory, stack->program,
                                 fp_join(arena, &command->words, " "), shell->input);
    unsigned variables = 0;
    for (size_t i = 0; i < stack->launcher_settings.count; i++) {
        const struct fp_variable *setting = &stack->launcher_settings.items[i];
        if (!fp_only_tunes(setting->name) && !fp_names_device_or_rank(setting->name))
            variables += fp_name_hash(fp_format(arena, "%s=%s", setting->name, setting->value));
    }
    return fp_format(arena, "%s %x", work, variables);
}

static void note_run(struct shell *shell, struct fp_shell_state *state,
                     const struct fp_command *command, struct fp_stack *stack)
{
    struct fp_arena *arena = state->arena;
    const char *line = work_of(shell, command, stack);
    keep_known_settings(arena, stack);
    if (!search_paths_are_known(state)) {
        stack->libmpi.version = stack->libfabric.version = stack->libucx.version = NULL;
        doubt(shell, "changes its search paths in a way that cannot be read");
    }
    if (shell->loops || state->most_runs)
        doubt(shell, "may run more than one MPI program in a task");
    if (shell->own_inputs)
        doubt(shell, "may give the tasks different input");
    if (!shell->first_call) {
        shell->first_call = line;
        shell->found = *stack;
    } else {
        if (!fp_equal(line, shell->first_call))
            doubt(shell, "may give the tasks different programs, arguments or input");
        fp_merge_branches(arena, &shell->found, stack);
    }
    state->least_runs++;
    state->most_runs++;
}

static void run_program(struct shell *shell, struct fp_shell_state *state, struct fp_strings words)
{
    struct fp_command command = fp_shell_command(state, words);
    struct fp_stack outer = {.launcher_settings =
                                 fp_env_copy(state->arena, &shell->outer->launcher_settings)},
                    stack;
    note_exports(state, &outer);
    enum fp_sight sight = fp_read_inner(shell->reader, &command, &outer, &stack);
    /* After `module load`, a name may well stand for another file. */
    bool is_guess = !search_paths_are_known(state) && !strchr(command.words.items[0], '/');
    shell->output = FP_PER_TASK;
    if (stack.mpi != FP_MPI_UNKNOWN && !is_guess) {
        note_run(shell, state, &command, &stack);
        return;
    }
    stack.mpi = FP_MPI_UNKNOWN;
    fp_adopt_stack(state->arena, shell->outer, &stack, NULL);
    if (sight == FP_UNSEEN || is_guess)
        shell->unseen = fp_is_known(words.items[0]) ? fp_base_name(words.items[0]) : "a command";
}

/* The shell itself takes a carriage return or a byte-order mark for part of a word. */
static const struct fp_shell_node *parse(struct shell *shell, const char *text)
{
    if (!text || strchr(text, '\r') || fp_starts_with(text, "\xef\xbb\xbf"))
        return NULL;
    /* Before a Python script whose interpreter has a long path, pip puts this line for sh. */
    const char *last = strstr(text, "\n'''exec' ");
    if (last)
        text = fp_strndup(shell->reader->arena, text, (size_t)(strchrnul(last + 1, '\n') - text));
    return fp_shell_parse(shell->reader->arena, text);
}

static const struct fp_shell_node *parse_file(struct shell *shell, const char *path)
{
    return parse(shell, fp_file_text(shell->reader->files, path, SCRIPT_MAX));
}

static enum fp_outcome source(struct shell *shell, struct fp_shell_state *state,
                              const struct fp_strings *words)
{
    const char *name = words->count > 1 ? words->items[1] : "";
    const char *path = fp_path_from(state->arena, state->directory, name), *outer = state->source;
    if (fp_shell_activates(shell->reader->files, state, path,
                           words->count > 2 ? words->items[2] : NULL))
        return FP_SUCCEEDS;
    const struct fp_shell_node *list =
        ++*shell->reader->commands > FP_COMMANDS_MAX ? NULL : parse_file(shell, path);
    state->unsettled |= !list;
    if (!list && state->most_runs)
        shell->unseen = "a sourced file";
    state->source = path;
    if (list)
        call(shell, state, list);
    state->source = outer;
    return FP_SUCCEEDS;
}

static enum fp_outcome evaluate(struct shell *shell, struct fp_shell_state *state,
                                const struct fp_strings *words)
{
    struct fp_strings rest = fp_words_from(words, 1);
    const char *text = fp_join(state->arena, &rest, " ");
    const struct fp_shell_node *list =
        fp_is_known(fp_strndup(state->arena, text, 1)) ? parse(shell, text) : NULL;
    state->unsettled |= !list;
    if (!list && state->most_runs)
        shell->unseen = "eval";
    shell->gave_up |= ++shell->calls > CALLS_MAX;
    enum fp_outcome outcome = list ? follow(shell, state, list) : FP_EITHER;
    shell->calls--;
    return outcome;
}

static enum fp_outcome call_function(struct shell *shell, struct fp_shell_state *state,
                                     struct fp_strings words, const struct fp_shell_node *body)
{
    struct fp_strings outer = state->arguments;
    words.items[0] = outer.items[0];
    state->arguments = words;
    enum fp_outcome outcome = call(shell, state, body);
    state->arguments = outer;
    return outcome;
}

/* A check that fails before the program means a job that was not going to work, unless it goes by
 * the task's rank. */
static void end(struct shell *shell, struct fp_shell_state *state, const struct fp_strings *words)
{
    long long status;
    if (fp_equal(words->items[0], "return") && shell->returned)
        leave_to(state, shell->returned);
    else if (!shell->rank_branches && words->count > 1 &&
             fp_parse_number(words->items[1], 1, 255, &status))
        state->live = false;
    else
        leave_to(state, shell->ended);
}

/* Returns the command behind exec, command or time. `command -v` runs none. */
static struct fp_strings behind_keyword(struct fp_strings words)
{
    if (!fp_word_in(words.items[0], "exec command time"))
        return (struct fp_strings){0};
    words = fp_words_from(&words, 1);
    while (words.count && fp_word_in(words.items[0], "-- -p -l -a"))
        words = fp_words_from(&words, fp_equal(words.items[0], "-a") ? 2 : 1);
    return words.count && words.items[0][0] == '-' ? (struct fp_strings){0} : words;
}

/* Returns whether the command may succeed for one rank and fail for another. */
static bool note_use_of_rank(struct shell *shell, const struct fp_shell_state *state,
                             const struct fp_strings *words)
{
    const char *name = words->items[0];
    if (!fp_word_in(name, "test [ [[ cp ln cd pushd") && !fp_starts_with(name, "(("))
        return false;
    const char *text =
        *name == '(' ? fp_shell_unknown_from(state, name) : fp_join(state->arena, words, " ");
    if (!strstr(text, FP_RANK) || strstr(text, " -z ") || strstr(text, " -n "))
        return false;
    if (fp_word_in(name, "cp ln") && !state->most_runs)
        doubt(shell, "may give the tasks different input");
    shell->rank_tests++;
    return true;
}

static enum fp_outcome run_words(struct shell *shell, struct fp_shell_state *state,
                                 struct fp_strings words)
{
    const char *name = words.items[0];
    const struct fp_shell_node *function = fp_table_get(&shell->functions, name);
    struct fp_strings rest = fp_words_from(&words, 1), started = behind_keyword(words);
    if (function)
        return call_function(shell, state, words, function);
    if (fp_word_in(name, "exit return")) {
        end(shell, state, &words);
    } else if (fp_word_in(name, "break continue") && shell->broken) {
        shell->gave_up |= rest.count > 0;
        leave_to(state, *name == 'b' ? shell->broken : shell->continued);
    } else if (fp_word_in(name, ". source")) {
        return source(shell, state, &words);
    } else if (fp_equal(name, "eval")) {
        return evaluate(shell, state, &words);
    } else if (started.count) {
        run_program(shell, state, started);
        if (fp_equal(name, "exec"))
            leave_to(state, shell->ended);
    } else if (fp_equal(name, "trap")) {
        /* Its text runs at some time, or never. */
        struct fp_shell_state inner = fp_shell_fork(state);
        shell->loops++;
        substitute(&inner, rest.count && rest.items[0][0] != '-' ? rest.items[0] : "");
        shell->loops--;
    } else if (rest.count || !fp_word_in(name, "exec command")) {
        bool goes_by_rank = note_use_of_rank(shell, state, &words);
        enum fp_outcome outcome =
            fp_shell_builtin(shell->reader->files, state, &words, &shell->output);
        if (outcome != FP_NO_BUILTIN)
            return goes_by_rank ? FP_EITHER : outcome;
        run_program(shell, state, words);
    }
    return FP_EITHER;
}

/* The lines between an array's parentheses read as commands, whose words are its items. */
static const char *expand_array(struct fp_shell_state *state, const char *text)
{
    const struct fp_shell_node *lines =
        fp_shell_parse(state->arena, fp_format(state->arena, "(: %s", text));
    struct fp_strings items = {0};
    if (!lines || lines->first->kind != FP_SHELL_SUBSHELL)
        return FP_PER_TASK;
    for (const struct fp_shell_node *line = lines->first->first->first; line; line = line->next) {
        if (line->kind != FP_SHELL_COMMAND)
            return FP_PER_TASK;
        for (size_t i = 0; i < line->words.count; i++)
            fp_shell_expand(state, line->words.items[i], &items);
    }
    items = fp_words_from(&items, 1);
    return fp_join(state->arena, &items, FP_NEXT_ITEM);
}

static const char *expand_assignment(struct fp_shell_state *state, const char *word)
{
    int length = (int)fp_shell_assignment(word);
    if (word[length] != '(')
        return fp_format(state->arena, "%.*s%s", length, word,
                         fp_shell_expand_one(state, word + length));
    return fp_format(state->arena, "%.*s%s%s", length, word,
                     word[length - 2] == '+' ? FP_NEXT_ITEM : "",
                     expand_array(state, word + length + 1));
}

/* eval "$(conda shell.bash hook)" only defines a shell function for that conda. */
static bool takes_conda_hook(struct fp_shell_state *state, const struct fp_strings *words)
{
    if (words->count != 2 || !fp_equal(words->items[0], "eval") ||
        !strstr(words->items[1], " shell") || !strstr(words->items[1], " hook"))
        return false;
    const char *line = words->items[1] + strspn(words->items[1], "\"$");
    line += *line == '(';
    const char *tool =
        fp_shell_expand_one(state, fp_strndup(state->arena, line, strcspn(line, " ")));
    if (*tool == '/')
        fp_shell_set(state, "CONDA_EXE", tool, true);
    return true;
}

static enum fp_outcome follow_command(struct shell *shell, struct fp_shell_state *state,
                                      const struct fp_shell_node *node)
{
    struct fp_strings assignments = {0}, words = {0};
    if (takes_conda_hook(state, &node->words))
        return FP_SUCCEEDS;
    for (size_t i = 0; i < node->words.count; i++) {
        const char *word = node->words.items[i];
        bool declares =
            words.count && fp_word_in(words.items[0], "export declare typeset readonly local");
        if (fp_shell_assignment(word) && (declares || !words.count))
            fp_strings_add(state->arena, declares ? &words : &assignments,
                           expand_assignment(state, word));
        else if (words.count && fp_equal(words.items[0], "[["))
            fp_strings_add(state->arena, &words, fp_shell_expand_one(state, word));
        else
            fp_shell_expand(state, word, &words);
    }
    /* Before a command, they are for it alone. */
    struct fp_shell_state before = assignments.count && words.count ? fp_shell_fork(state) : *state;
    for (size_t i = 0; i < assignments.count; i++)
        fp_shell_assign(state, assignments.items[i], words.count > 0);
    if (!words.count)
        return FP_SUCCEEDS;
    enum fp_outcome outcome = run_words(shell, state, words);
    for (size_t i = 0; i < assignments.count; i++) {
        const char *name =
            fp_strndup(state->arena, assignments.items[i], strcspn(assignments.items[i], "+="));
        fp_shell_set(state, name, fp_shell_get(&before, name), false);
    }
    return outcome;
}

/* Follows `then` where `condition` succeeds and `otherwise` where it fails. Any may be NULL. */
static enum fp_outcome branch(struct shell *shell, struct fp_shell_state *state,
                              const struct fp_shell_node *condition,
                              const struct fp_shell_node *then,
                              const struct fp_shell_node *otherwise)
{
    int rank_tests = shell->rank_tests;
    enum fp_outcome test = condition ? follow(shell, state, condition) : FP_EITHER;
    bool goes_by_rank = shell->rank_tests > rank_tests;
    if (test != FP_EITHER) {
        const struct fp_shell_node *taken = test == FP_SUCCEEDS ? then : otherwise;
        return taken ? follow(shell, state, taken) : test;
    }
    struct fp_shell_state other = fp_shell_fork(state);
    shell->rank_branches += goes_by_rank;
    if (then)
        follow(shell, state, then);
    if (otherwise)
        follow(shell, &other, otherwise);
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
static void follow_case(struct shell *shell, struct fp_shell_state *state,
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
        follow(shell, &within, arm->first);
        fp_shell_join(&after, &within);
        state->live = outcome == FP_EITHER;
    }
    shell->rank_branches -= goes_by_rank;
    if (fp_equal(subject, FP_LOCAL_RANK) && arms > 1)
        state->live = false;
    fp_shell_join(state, &after);
}

/* `break` leads to `after`. */
static void follow_round(struct shell *shell, struct fp_shell_state *state,
                         const struct fp_shell_node *body, struct fp_shell_state *after)
{
    struct fp_shell_state continued = {0};
    shell->broken = after;
    shell->continued = &continued;
    follow(shell, state, body);
    shell->broken = shell->continued = NULL;
    fp_shell_join(state, &continued);
}

/* These two follow the rounds that are known, as when a script goes through its arguments, and
 * return whether those were all. */
static bool follow_while(struct shell *shell, struct fp_shell_state *state,
                         const struct fp_shell_node *test, struct fp_shell_state *after)
{
    enum fp_outcome outcome = FP_EITHER;
    for (int round = 0; round < ROUNDS_MAX && (outcome = follow(shell, state, test)) == FP_SUCCEEDS;
         round++)
        follow_round(shell, state, test->next, after);
    return outcome == FP_FAILS;
}

static bool follow_for(struct shell *shell, struct fp_shell_state *state,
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
static void follow_loop(struct shell *shell, struct fp_shell_state *state,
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
static enum fp_outcome follow_list(struct shell *shell, struct fp_shell_state *state,
                                   const struct fp_shell_node *item)
{
    enum fp_outcome outcome = FP_SUCCEEDS;
    for (; item; item = item->next) {
        int rank_tests = shell->rank_tests;
        outcome = follow(shell, state, item);
        if (shell->rank_tests > rank_tests && item->next && !state->most_runs &&
            item->kind == FP_SHELL_COMMAND && item->words.count &&
            fp_word_in(item->words.items[0], "test [ [["))
            doubt(shell, "may run its MPI program in only some tasks");
    }
    return outcome;
}

/* Which of two definitions holds may depend on the task. */
static void define(struct shell *shell, const struct fp_shell_node *function)
{
    void **body = fp_table_slot(shell->reader->arena, &shell->functions, function->words.items[0]);
    shell->gave_up |= *body && shell->rank_branches;
    *body = function->first;
}

static enum fp_outcome follow_kind(struct shell *shell, struct fp_shell_state *state,
                                   const struct fp_shell_node *node)
{
    const struct fp_shell_node *first = node->first;
    enum fp_outcome outcome;
    switch (node->kind) {
    case FP_SHELL_COMMAND:
        return follow_command(shell, state, node);
    case FP_SHELL_LIST:
        return follow_list(shell, state, first);
    case FP_SHELL_AND:
        return branch(shell, state, first, first->next, NULL);
    case FP_SHELL_OR:
        return branch(shell, state, first, NULL, first->next);
    case FP_SHELL_NOT:
        outcome = follow(shell, state, first);
        return outcome == FP_EITHER ? outcome : outcome == FP_FAILS ? FP_SUCCEEDS : FP_FAILS;
    case FP_SHELL_PIPE:
        follow_apart(shell, state, first);
        shell->own_inputs++;
        follow_apart(shell, state, first->next);
        shell->own_inputs--;
        break;
    case FP_SHELL_SUBSHELL:
        return follow_apart(shell, state, first);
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

static enum fp_outcome follow(struct shell *shell, struct fp_shell_state *state,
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

/* Takes the shell's own options off, and returns its script. A profile may change anything. */
static const struct fp_shell_node *start(struct shell *shell, struct fp_strings words,
                                         struct fp_shell_state *state)
{
    const char *program = words.items[0];
    bool is_inline = false;
    for (words = fp_words_from(&words, 1);
         words.count && strchr("-+", words.items[0][0]) && words.items[0][0];) {
        const char *option = words.items[0];
        bool is_long = option[1] == '-';
        words = fp_words_from(&words, 1 + (!is_long && strpbrk(option, "oO")));
        is_inline |= !is_long && strchr(option, 'c');
        state->unsettled |= is_long ? fp_equal(option, "--login") : strpbrk(option, "li") != NULL;
        if (!is_long && strpbrk(option, "sn"))
            return NULL;
    }
    if (!words.count)
        return NULL;
    state->arguments = is_inline ? fp_words_from(&words, words.count > 1) : words;
    state->source = is_inline ? "" : fp_path_from(state->arena, state->directory, words.items[0]);
    shell->name = is_inline ? fp_format(state->arena, "%s -c", fp_base_name(program))
                            : fp_base_name(words.items[0]);
    return is_inline ? parse(shell, words.items[0]) : parse_file(shell, state->source);
}

enum fp_sight fp_read_shell(const struct fp_reader *reader, const struct fp_command *command,
                            struct fp_stack *stack)
{
    struct fp_shell_state ended = {0};
    struct shell *shell = fp_alloc(reader->arena, 1, sizeof *shell);
    *shell = (struct shell){.reader = reader, .outer = stack, .ended = &ended, .input = ""};
    struct fp_shell_state state = {.arena = reader->arena,
                                   .inherited = &command->env,
                                   .directory = command->directory,
                                   .live = true,
                                   .substitute = substitute,
                                   .context = shell};
    const struct fp_shell_node *script = start(shell, command->words, &state);
    if (script)
        follow(shell, &state, script);
    fp_shell_join(&ended, &state);
    if (!script || shell->gave_up)
        return FP_UNSEEN;
    if (!shell->first_call)
        return shell->unseen ? FP_UNSEEN : FP_SEEN;
    if (!ended.live || !ended.least_runs)
        doubt(shell, "may run its MPI program in only some tasks");
    if (shell->unseen)
        doubt(shell, fp_format(reader->arena, "also runs %s, which cannot be read", shell->unseen));
    if (!shell->found.doubt)
        shell->found.doubt = shell->doubt;
    fp_adopt_stack(reader->arena, stack, &shell->found, shell->name);
    return shell->found.mpi == FP_MPI_UNKNOWN ? FP_UNSEEN : FP_SEEN;
}

struct fp_env fp_shell_source_all(const struct fp_reader *reader, const struct fp_command *command,
                                  const struct fp_strings *paths)
{
    struct fp_shell_state ended = {0};
    struct fp_stack unused = {0};
    struct fp_reader plain = *reader;
    plain.as_written = true;
    struct shell *shell = fp_alloc(reader->arena, 1, sizeof *shell);
    *shell = (struct shell){
        .reader = &plain, .name = "", .outer = &unused, .ended = &ended, .input = ""};
    struct fp_shell_state state = {.arena = reader->arena,
                                   .inherited = &command->env,
                                   .directory = command->directory,
                                   .arguments = fp_split(reader->arena, "sh", " "),
                                   .source = "",
                                   .live = true,
                                   .substitute = substitute,
                                   .context = shell};
    for (size_t i = 0; i < paths->count; i++)
        source(shell, &state, &(struct fp_strings){(const char *[]){".", paths->items[i]}, 2});
    if (state.unsettled || shell->gave_up || !state.live)
        fp_shell_set(&state, "LD_LIBRARY_PATH", FP_UNKNOWN, true);
    return fp_shell_exports(&state);
}
