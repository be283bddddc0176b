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
#define CALLS_MAX 16 /* functions, sourced files and substitutions within each other */

struct shell {
    const struct fp_reader *reader;
    const char *name; /* for the evidence */
    struct fp_stack *outer, found;
    const char *first_call; /* of the MPI program: its path and words */
    const char *doubt;      /* the first reason */
    const char *unseen;     /* a command that may be a second MPI program */
    struct fp_table functions;
    struct fp_shell_state *ended, *returned; /* where `exit` and `return` lead */
    const char *output;                      /* of the last command */
    int steps, calls, loops, own_inputs;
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

static void note_run(struct shell *shell, struct fp_shell_state *state,
                     const struct fp_command *command, struct fp_stack *stack)
{
    struct fp_arena *arena = state->arena;
    const char *line =
        fp_format(arena, "%s %s", stack->program, fp_join(arena, &command->words, " "));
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
            doubt(shell, "may give the tasks different programs or arguments");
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
    if (sight == FP_UNSEEN || is_guess ||
        fp_word_in(fp_base_name(words.items[0]), "srun sbatch salloc"))
        shell->unseen = fp_is_known(words.items[0]) ? fp_base_name(words.items[0]) : "a command";
}

/* The shell itself takes a carriage return or a byte-order mark for part of a word. */
static const struct fp_shell_node *parse(struct shell *shell, const char *text)
{
    if (!text || strchr(text, '\r') || fp_starts_with(text, "\xef\xbb\xbf"))
        return NULL;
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

/* A task that fails on purpose before its program was not going to solve a case either. */
static void end(struct shell *shell, struct fp_shell_state *state, const struct fp_strings *words)
{
    long long status;
    if (fp_equal(words->items[0], "return") && shell->returned)
        leave_to(state, shell->returned);
    else if (words->count > 1 && fp_parse_number(words->items[1], 1, 255, &status))
        state->live = false;
    else
        leave_to(state, shell->ended);
}

static enum fp_outcome run_words(struct shell *shell, struct fp_shell_state *state,
                                 struct fp_strings words)
{
    const char *name = words.items[0];
    const struct fp_shell_node *function = fp_table_get(&shell->functions, name);
    struct fp_strings rest = fp_words_from(&words, 1);
    if (function)
        return call_function(shell, state, words, function);
    if (fp_word_in(name, "exit return")) {
        end(shell, state, &words);
    } else if (fp_word_in(name, ". source")) {
        return source(shell, state, &words);
    } else if (fp_equal(name, "eval")) {
        return evaluate(shell, state, &words);
    } else if (fp_word_in(name, "exec command time") && rest.count && rest.items[0][0] != '-') {
        run_program(shell, state, rest);
        if (fp_equal(name, "exec"))
            leave_to(state, shell->ended);
    } else if (fp_equal(name, "trap")) {
        /* Its text runs at some time, or never. */
        struct fp_shell_state inner = fp_shell_fork(state);
        shell->loops++;
        substitute(&inner, rest.count && rest.items[0][0] != '-' ? rest.items[0] : "");
        shell->loops--;
    } else if (!fp_equal(name, "command") && (rest.count || !fp_equal(name, "exec"))) {
        enum fp_outcome outcome =
            fp_shell_builtin(shell->reader->files, state, &words, &shell->output);
        if (outcome != FP_NO_BUILTIN)
            return outcome;
        run_program(shell, state, words);
    }
    return FP_EITHER;
}

/* An array's items are not followed, and neither are they split. */
static const char *expand_assignment(struct fp_shell_state *state, const char *word)
{
    int length = (int)fp_shell_assignment(word);
    const char *value = fp_shell_expand_one(state, word + length);
    return fp_format(state->arena, "%.*s%s", length, word,
                     word[length] == '(' ? FP_PER_TASK : value);
}

/* conda's hook only defines its shell function. */
static bool is_conda_hook(const struct fp_strings *words)
{
    return words->count == 2 && fp_equal(words->items[0], "eval") &&
           strstr(words->items[1], " shell") && strstr(words->items[1], " hook");
}

static enum fp_outcome follow_command(struct shell *shell, struct fp_shell_state *state,
                                      const struct fp_shell_node *node)
{
    struct fp_strings assignments = {0}, words = {0};
    if (is_conda_hook(&node->words))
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

/* Follows `then` where `test` succeeds and `otherwise` where it fails. Either may be NULL. */
static enum fp_outcome branch(struct shell *shell, struct fp_shell_state *state,
                              enum fp_outcome test, const struct fp_shell_node *then,
                              const struct fp_shell_node *otherwise)
{
    if (test != FP_EITHER) {
        const struct fp_shell_node *taken = test == FP_SUCCEEDS ? then : otherwise;
        return taken ? follow(shell, state, taken) : test;
    }
    struct fp_shell_state other = fp_shell_fork(state);
    if (then)
        follow(shell, state, then);
    if (otherwise)
        follow(shell, &other, otherwise);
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
    if (fp_equal(subject, FP_LOCAL_RANK) && arms > 1)
        state->live = false;
    fp_shell_join(state, &after);
}

/* Two rounds show which variables change from one to the next. */
static void follow_loop(struct shell *shell, struct fp_shell_state *state,
                        const struct fp_shell_node *node)
{
    struct fp_strings items = {0};
    for (size_t i = 1; i < node->words.count; i++)
        fp_shell_expand(state, node->words.items[i], &items);
    if (node->words.count && fp_is_variable_name(node->words.items[0]))
        fp_shell_set(state, node->words.items[0], FP_PER_TASK, false);
    shell->loops++;
    for (int round = 0; round < 2; round++)
        for (const struct fp_shell_node *part = node->first; part; part = part->next)
            branch(shell, state, FP_EITHER, part, NULL);
    shell->loops--;
}

static enum fp_outcome follow_kind(struct shell *shell, struct fp_shell_state *state,
                                   const struct fp_shell_node *node)
{
    const struct fp_shell_node *first = node->first;
    enum fp_outcome outcome = FP_SUCCEEDS;
    switch (node->kind) {
    case FP_SHELL_COMMAND:
        return follow_command(shell, state, node);
    case FP_SHELL_LIST:
        for (; first; first = first->next)
            outcome = follow(shell, state, first);
        return outcome;
    case FP_SHELL_AND:
        return branch(shell, state, follow(shell, state, first), first->next, NULL);
    case FP_SHELL_OR:
        return branch(shell, state, follow(shell, state, first), NULL, first->next);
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
        branch(shell, state, follow(shell, state, first), first->next, first->next->next);
        break;
    case FP_SHELL_CASE:
        follow_case(shell, state, node);
        break;
    case FP_SHELL_LOOP:
        follow_loop(shell, state, node);
        break;
    case FP_SHELL_FUNCTION:
        *fp_table_slot(state->arena, &shell->functions, node->words.items[0]) = (void *)first;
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
    shell->own_inputs += has_own_input;
    enum fp_outcome outcome = follow_kind(shell, state, node);
    /* `exec <FILE` holds for the rest. */
    if (node->kind != FP_SHELL_COMMAND || node->words.count != 1 ||
        !fp_equal(node->words.items[0], "exec"))
        shell->own_inputs -= has_own_input;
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
    *shell = (struct shell){.reader = reader, .outer = stack, .ended = &ended};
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
    *shell = (struct shell){.reader = &plain, .name = "", .outer = &unused, .ended = &ended};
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
