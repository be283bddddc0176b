#include "gather/stack/shell_builtins.h"

#include "base/text.h"
#include "base/words.h"
#include "gather/stack/environments.h"
#include "gather/stack/shell_syntax.h"

#include <stdint.h>
#include <string.h>

/* Where these fail, the job was not going to work. */
static const char succeeding[] =
    ": true printf ulimit umask wait shopt hash sleep touch chmod cp ln logger";

/* These need not be on the host that runs srun. */
static const char plain_tools[] =
    "cat head tail grep sed awk cut tr sort uniq paste wc tee ls rm mv rmdir date hostname uname "
    "id whoami nproc seq expr bc jq printenv type mktemp stat ldd lscpu lspci free ps pgrep ip "
    "getent scontrol nvidia-smi nvidia-cuda-mps-control rocm-smi amd-smi xpu-smi ibstat "
    "ibdev2netdev ibv_devices ibv_devinfo ucx_info fi_info hwloc-calc hwloc-ls lstopo kill break "
    "continue";

struct fp_command fp_shell_command(const struct fp_shell_state *state, struct fp_strings words)
{
    struct fp_command command = {words, fp_env_copy(state->arena, state->inherited),
                                 state->directory};
    struct fp_env exports = fp_shell_exports(state);
    for (size_t i = 0; i < exports.count; i++)
        fp_env_set(state->arena, &command.env, exports.items[i].name, exports.items[i].value);
    return command;
}

void fp_shell_assign(struct fp_shell_state *state, const char *word, bool exports)
{
    size_t length = fp_shell_assignment(word);
    const char *name = fp_strndup(state->arena, word, strspn(word, FP_NAME_LETTERS));
    const char *value = word[strlen(name)] == '[' ? FP_PER_TASK : word + length;
    const char *before = word[length - 2] == '+' ? fp_shell_get(state, name) : NULL;
    fp_shell_set(state, name, before ? fp_format(state->arena, "%s%s", before, value) : value,
                 exports);
}

static void declare(struct fp_shell_state *state, const struct fp_strings *words)
{
    bool exports = fp_equal(words->items[0], "export");
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->items[i];
        if (*word == '-' && strchr(word, 'f'))
            return;
        if (*word == '-')
            exports |= strchr(word, 'x') != NULL;
        else if (fp_shell_assignment(word))
            fp_shell_assign(state, word, exports);
        else if (exports)
            fp_shell_set(state, word, fp_shell_get(state, word), true);
    }
}

static void set_each(struct fp_shell_state *state, const struct fp_strings *words,
                     const char *value)
{
    for (size_t i = 1; i < words->count; i++)
        if (fp_is_variable_name(words->items[i]))
            fp_shell_set(state, words->items[i], value, false);
}

void fp_shell_assign_sums(struct fp_shell_state *state, const struct fp_strings *words)
{
    const char *text = fp_join(state->arena, words, " ");
    const char *value = fp_shell_unknown_from(state, text);
    for (size_t length; *(text += strcspn(text, FP_NAME_LETTERS)); text += length) {
        length = strspn(text, FP_NAME_LETTERS);
        const char *sign = text + length + strspn(text + length, " ");
        size_t width = strspn(sign, "+-*/%");
        if (sign[width] == '=' ? sign[width + 1] != '=' : width == 2 && *sign != '*')
            fp_shell_set(state, fp_strndup(state->arena, text, length), value, false);
    }
}

static void take_arguments(struct fp_shell_state *state, struct fp_strings arguments)
{
    const char *name = state->arguments.items[0];
    state->arguments = (struct fp_strings){0};
    fp_strings_add(state->arena, &state->arguments, name);
    for (size_t i = 0; i < arguments.count; i++)
        fp_strings_add(state->arena, &state->arguments, arguments.items[i]);
}

static void set_options(struct fp_shell_state *state, struct fp_strings words)
{
    for (words = fp_words_from(&words, 1); words.count && strchr("-+", words.items[0][0]);) {
        const char *option = words.items[0];
        words = fp_words_from(&words, 1 + (strchr(option, 'o') != NULL));
        if (fp_equal(option, "--")) {
            take_arguments(state, words);
            return;
        }
        if (strchr(option, 'a'))
            state->exports_all = *option == '-';
    }
    if (words.count)
        take_arguments(state, words);
}

static void shift(struct fp_shell_state *state, const struct fp_strings *words)
{
    long long count = 1;
    if (words->count > 1 && !fp_parse_number(words->items[1], 0, INT32_MAX, &count))
        take_arguments(state, fp_split(state->arena, FP_PER_TASK, " "));
    else if (state->arguments.count > 1 && !fp_equal(state->arguments.items[1], FP_PER_TASK))
        take_arguments(state, fp_words_from(&state->arguments, (size_t)count + 1));
}

static enum fp_outcome from_truth(bool holds)
{
    return holds ? FP_SUCCEEDS : FP_FAILS;
}

static enum fp_outcome compare(const char *left, const char *sign, const char *right)
{
    long long one, other;
    if (fp_word_in(sign, "= == !=") && !strpbrk(right, "*?["))
        return from_truth(fp_equal(left, right) == (*sign != '!'));
    if (!fp_word_in(sign, "-eq -ne -lt -le -gt -ge") ||
        !fp_parse_number(left, INT32_MIN, INT32_MAX, &one) ||
        !fp_parse_number(right, INT32_MIN, INT32_MAX, &other))
        return FP_EITHER;
    return from_truth(fp_word_in(sign, one < other   ? "-ne -lt -le"
                                       : one > other ? "-ne -gt -ge"
                                                     : "-eq -le -ge"));
}

/* Files may differ between nodes, so only tests of known texts are decided. */
static enum fp_outcome test(struct fp_strings words)
{
    words.count -= !fp_equal(words.items[0], "test") && words.count > 1;
    for (size_t i = 1; i < words.count; i++)
        if (!fp_is_known(words.items[i]))
            return FP_EITHER;
    if (words.count == 2)
        return from_truth(fp_is_set(words.items[1]));
    if (words.count == 3 && fp_word_in(words.items[1], "-n -z"))
        return from_truth(fp_is_set(words.items[2]) == fp_equal(words.items[1], "-n"));
    return words.count == 4 ? compare(words.items[1], words.items[2], words.items[3]) : FP_EITHER;
}

static const char *absolute(const struct fp_shell_state *state, const char *path)
{
    return fp_equal(path, ".") ? state->directory
                               : fp_path_from(state->arena, state->directory, path);
}

/* The commands by which a script finds its neighbours. Returns NULL for any other. */
static const char *path_printed(struct fp_files *files, const struct fp_shell_state *state,
                                const struct fp_strings *words)
{
    const char *name = words->items[0], *last = words->items[words->count - 1];
    if (fp_equal(name, "pwd"))
        return state->directory;
    if (words->count < 2 || !fp_word_in(name, "dirname basename realpath readlink which command"))
        return NULL;
    if (!fp_is_known(last) || (fp_equal(name, "basename") && words->count > 2))
        return FP_PER_TASK;
    if (fp_equal(name, "dirname"))
        return fp_folder_of(state->arena, last);
    if (fp_equal(name, "basename"))
        return fp_base_name(last);
    if (!fp_word_in(name, "which command"))
        return fp_file_real_path(files, fp_file_open(files, absolute(state, last)));
    struct fp_command command = fp_shell_command(state, *words);
    const char *path = state->unsettled ? NULL : fp_command_find_in(files, &command, last);
    return path ? path : FP_PER_TASK;
}

static void activate(struct fp_shell_state *state, const char *variable, const char *prefix)
{
    struct fp_command command = fp_shell_command(state, (struct fp_strings){0});
    state->unsettled |= !prefix;
    if (!prefix)
        return;
    fp_shell_set(state, "PATH", fp_activated_path(state->arena, &command.env, prefix), true);
    fp_shell_set(state, variable, prefix, true);
}

static void activate_conda(struct fp_files *files, struct fp_shell_state *state, const char *name)
{
    struct fp_command command = fp_shell_command(state, (struct fp_strings){0});
    const char *tool = fp_env_get(&command.env, "CONDA_EXE");
    activate(state, "CONDA_PREFIX",
             fp_conda_prefix(files, &command,
                             tool ? tool : fp_command_find_in(files, &command, "conda"),
                             name ? name : "base"));
}

bool fp_shell_activates(struct fp_files *files, struct fp_shell_state *state, const char *path,
                        const char *name)
{
    struct fp_arena *arena = state->arena;
    const char *prefix = fp_folder_of(arena, fp_folder_of(arena, path));
    bool is_hook = fp_word_in(fp_base_name(path), "conda.sh mamba.sh");
    if (!is_hook && !fp_equal(fp_base_name(path), "activate"))
        return false;
    if (!is_hook && fp_path_mode(files, fp_path_from(arena, prefix, "pyvenv.cfg"))) {
        activate(state, "VIRTUAL_ENV", prefix);
        return true;
    }
    const char *tool =
        fp_path_from(arena, is_hook ? fp_folder_of(arena, prefix) : prefix, "bin/conda");
    if (fp_path_mode(files, tool))
        fp_shell_set(state, "CONDA_EXE", tool, true);
    if (!is_hook)
        activate_conda(files, state, name);
    return true;
}

/* Returns false if it is none that changes the state. */
static bool change_state(struct fp_files *files, struct fp_shell_state *state,
                         const struct fp_strings *words)
{
    const char *name = words->items[0], *last = words->items[words->count - 1];
    if (fp_word_in(name, "export declare typeset readonly local"))
        declare(state, words);
    else if (fp_equal(name, "unset"))
        set_each(state, words, NULL);
    else if (fp_equal(name, "set"))
        set_options(state, *words);
    else if (fp_equal(name, "printf") && words->count > 2 && fp_equal(words->items[1], "-v"))
        fp_shell_set(state, words->items[2], FP_PER_TASK, false);
    else if (fp_equal(name, "shift"))
        shift(state, words);
    else if (fp_word_in(name, "cd pushd"))
        state->directory =
            words->count > 1 && !fp_equal(last, "-") ? absolute(state, last) : FP_UNKNOWN;
    else if (fp_equal(name, "popd"))
        state->directory = FP_UNKNOWN;
    else if (fp_is_conda(name) && words->count > 1 && fp_equal(words->items[1], "activate"))
        activate_conda(files, state, words->count > 2 ? last : NULL);
    else if (fp_word_in(name, "module ml spack deactivate alias"))
        state->unsettled = true;
    else
        return false;
    return true;
}

enum fp_outcome fp_shell_builtin(struct fp_files *files, struct fp_shell_state *state,
                                 const struct fp_strings *words, const char **output)
{
    const char *name = words->items[0], *path = path_printed(files, state, words);
    if (fp_equal(name, "echo")) {
        struct fp_strings rest = fp_words_from(words, 1);
        *output =
            rest.count && rest.items[0][0] == '-' ? FP_PER_TASK : fp_join(state->arena, &rest, " ");
        return FP_SUCCEEDS;
    }
    *output = path ? path : FP_PER_TASK;
    if (fp_word_in(name, "which command"))
        return FP_EITHER;
    if (path || change_state(files, state, words) || fp_word_in(name, succeeding))
        return FP_SUCCEEDS;
    if (fp_word_in(name, "test [ [["))
        return test(*words);
    if (fp_equal(name, "false"))
        return FP_FAILS;
    /* Without -p, it is also how tasks take a lock. */
    if (fp_equal(name, "mkdir"))
        return fp_strings_has(words, "-p") ? FP_SUCCEEDS : FP_EITHER;
    if (fp_word_in(name, "read mapfile readarray getopts")) {
        set_each(state, words, FP_PER_TASK);
        return FP_EITHER;
    }
    if (fp_equal(name, "let") || fp_starts_with(name, "((")) {
        fp_shell_assign_sums(state, words);
        return FP_EITHER;
    }
    return fp_word_in(name, plain_tools) ? FP_EITHER : FP_NO_BUILTIN;
}
