/* Reads the commands of a small shell script, to find the MPI program that it starts and to
 * tell whether each task surely starts it once. */
#include "gather/stack/program.h"

#include "base/text.h"
#include "base/words.h"
#include "facts/providers.h"
#include "gather/stack/script.h"
#include "gather/stack/shell_flow.h"

#include <string.h>

#define SCRIPT_MAX 65536

static const char *substitute(struct fp_shell_state *state, const char *text)
{
    struct fp_shell *shell = state->context;
    const struct fp_shell_node *list = fp_shell_parse(state->arena, text);
    shell->gave_up |= !list;
    shell->output = "";
    if (list)
        fp_shell_follow_apart(shell, state, list);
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
static const char *work_of(const struct fp_shell *shell, const struct fp_command *command,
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

static void note_run(struct fp_shell *shell, struct fp_shell_state *state,
                     const struct fp_command *command, struct fp_stack *stack)
{
    struct fp_arena *arena = state->arena;
    const char *line = work_of(shell, command, stack);
    keep_known_settings(arena, stack);
    if (!search_paths_are_known(state)) {
        stack->libmpi.version = stack->libfabric.version = stack->libucx.version = NULL;
        fp_shell_doubt(shell, "changes its search paths in a way that cannot be read");
    }
    if (shell->loops || state->most_runs)
        fp_shell_doubt(shell, "may run more than one MPI program in a task");
    if (shell->own_inputs)
        fp_shell_doubt(shell, "may give the tasks different input");
    if (!shell->first_call) {
        shell->first_call = line;
        shell->found = *stack;
    } else {
        if (!fp_equal(line, shell->first_call))
            fp_shell_doubt(shell, "may give the tasks different programs, arguments or input");
        fp_merge_branches(arena, &shell->found, stack);
    }
    state->least_runs++;
    state->most_runs++;
}

static void run_program(struct fp_shell *shell, struct fp_shell_state *state,
                        struct fp_strings words)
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
static const struct fp_shell_node *parse(struct fp_shell *shell, const char *text)
{
    if (!text || strchr(text, '\r') || fp_starts_with(text, "\xef\xbb\xbf"))
        return NULL;
    /* Before a Python script whose interpreter has a long path, pip puts this line for sh. */
    const char *last = strstr(text, "\n'''exec' ");
    if (last)
        text = fp_strndup(shell->reader->arena, text, (size_t)(strchrnul(last + 1, '\n') - text));
    return fp_shell_parse(shell->reader->arena, text);
}

static const struct fp_shell_node *parse_file(struct fp_shell *shell, const char *path)
{
    return parse(shell, fp_file_text(shell->reader->files, path, SCRIPT_MAX));
}

static enum fp_outcome source(struct fp_shell *shell, struct fp_shell_state *state,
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
        fp_shell_call(shell, state, list);
    state->source = outer;
    return FP_SUCCEEDS;
}

static enum fp_outcome evaluate(struct fp_shell *shell, struct fp_shell_state *state,
                                const struct fp_strings *words)
{
    struct fp_strings rest = fp_words_from(words, 1);
    const char *text = fp_join(state->arena, &rest, " ");
    const struct fp_shell_node *list =
        fp_is_known(fp_strndup(state->arena, text, 1)) ? parse(shell, text) : NULL;
    state->unsettled |= !list;
    if (!list && state->most_runs)
        shell->unseen = "eval";
    shell->gave_up |= ++shell->calls > FP_SHELL_CALLS_MAX;
    enum fp_outcome outcome = list ? fp_shell_follow(shell, state, list) : FP_EITHER;
    shell->calls--;
    return outcome;
}

static enum fp_outcome call_function(struct fp_shell *shell, struct fp_shell_state *state,
                                     struct fp_strings words, const struct fp_shell_node *body)
{
    struct fp_strings outer = state->arguments;
    words.items[0] = outer.items[0];
    state->arguments = words;
    enum fp_outcome outcome = fp_shell_call(shell, state, body);
    state->arguments = outer;
    return outcome;
}

/* A check that fails before the program means a job that was not going to work, unless it goes by
 * the task's rank. */
static void end(struct fp_shell *shell, struct fp_shell_state *state,
                const struct fp_strings *words)
{
    long long status;
    if (fp_equal(words->items[0], "return") && shell->returned)
        fp_shell_leave_to(state, shell->returned);
    else if (!shell->rank_branches && words->count > 1 &&
             fp_parse_number(words->items[1], 1, 255, &status))
        state->live = false;
    else
        fp_shell_leave_to(state, shell->ended);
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
static bool note_use_of_rank(struct fp_shell *shell, const struct fp_shell_state *state,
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
        fp_shell_doubt(shell, "may give the tasks different input");
    shell->rank_tests++;
    return true;
}

static enum fp_outcome run_words(struct fp_shell *shell, struct fp_shell_state *state,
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
        fp_shell_leave_to(state, *name == 'b' ? shell->broken : shell->continued);
    } else if (fp_word_in(name, ". source")) {
        return source(shell, state, &words);
    } else if (fp_equal(name, "eval")) {
        return evaluate(shell, state, &words);
    } else if (started.count) {
        run_program(shell, state, started);
        if (fp_equal(name, "exec"))
            fp_shell_leave_to(state, shell->ended);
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

enum fp_outcome fp_shell_follow_command(struct fp_shell *shell, struct fp_shell_state *state,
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

/* Takes the shell's own options off, and returns its script. A profile may change anything. */
static const struct fp_shell_node *start(struct fp_shell *shell, struct fp_strings words,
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
    struct fp_shell *shell = fp_alloc(reader->arena, 1, sizeof *shell);
    *shell = (struct fp_shell){.reader = reader, .outer = stack, .ended = &ended, .input = ""};
    struct fp_shell_state state = {.arena = reader->arena,
                                   .inherited = &command->env,
                                   .directory = command->directory,
                                   .live = true,
                                   .substitute = substitute,
                                   .context = shell};
    const struct fp_shell_node *script = start(shell, command->words, &state);
    if (script)
        fp_shell_follow(shell, &state, script);
    fp_shell_join(&ended, &state);
    if (!script || shell->gave_up)
        return FP_UNSEEN;
    if (!shell->first_call)
        return shell->unseen ? FP_UNSEEN : FP_SEEN;
    if (!ended.live || !ended.least_runs)
        fp_shell_doubt(shell, "may run its MPI program in only some tasks");
    if (shell->unseen)
        fp_shell_doubt(
            shell, fp_format(reader->arena, "also runs %s, which cannot be read", shell->unseen));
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
    struct fp_shell *shell = fp_alloc(reader->arena, 1, sizeof *shell);
    *shell = (struct fp_shell){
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
