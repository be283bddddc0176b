#include "gather/stack/command.h"

#include "base/text.h"
#include "base/words.h"
#include "gather/stack/files.h"
#include "gather/stack/mca.h"

#include <string.h>

struct wrapper {
    const char *name;
    const char *letters;     /* the short options that take a value */
    const char *options;     /* the long ones whose value may be the next word */
    const char *subcommands; /* if there are any, one of them comes first */
    int operands;            /* between the options and the command */
    bool binds;
};

static const struct wrapper wrappers[] = {
    {"env", "uCSa", .options = "unset chdir split-string argv0"},
    {"numactl", "ipPCNmcwSfoLMI",
     "interleave weighted-interleave preferred preferred-many physcpubind cpunodebind cpubind "
     "membind",
     .binds = true},
    {"taskset", "", .operands = 1, .binds = true},
    {"hwloc-bind", "", "restrict restrict-flags mempolicy best-memattr", .operands = 1,
     .binds = true},
    {"likwid-pin", "cCsVd", "skip verbose", .binds = true},
    {"nice", "n", .options = "adjustment"},
    {"ionice", "cn", .options = "class classdata"},
    {"chrt", "TPD", "sched-runtime sched-period sched-deadline", .operands = 1},
    {"time", "fo", .options = "format output"},
    {"timeout", "ks", "kill-after signal", .operands = 1},
    {"stdbuf", "ioe", .options = "input output error"},
    {"setsid", .letters = ""},
    {"nohup", .letters = ""},
    {"prlimit", "o", .options = "output"},
    {"valgrind", .letters = ""},
    {"strace", "abeEIoOpPsSuUX", .options = "output trace env user"},
    {"ltrace", "aADeFlnopsuwx", .options = "output library"},
    {"perf", "ceoCDFGIjkmMprtux",
     "event output cpu delay freq count repeat call-graph metrics interval-print "
     "field-separator mmap-pages",
     .subcommands = "stat record trace"},
    {"nsys", "bcdefnopstwxy",
     "output trace sample force-overwrite stats delay duration capture-range mpi-impl",
     .subcommands = "profile launch"},
    {"fabprep", "", "sysroot topology nodes ranks job step options config save replay",
     .subcommands = "exec"},
};

struct unwrapping {
    struct fp_arena *arena;
    const struct wrapper *wrapper;
    struct fp_command command;
    size_t at;
};

/* Returns the long option with a value that `name` spells or abbreviates, or NULL. */
static const char *valued_option(const struct unwrapping *state, const char *name)
{
    /* These have flags that begin like another option, and take no abbreviations. */
    bool abbreviates = !fp_word_in(state->wrapper->name, "strace hwloc-bind perf nsys");
    struct fp_strings options = fp_split(state->arena, state->wrapper->options, " ");
    for (size_t i = 0; i < options.count; i++)
        if (abbreviates ? fp_starts_with(options.items[i], name) : fp_equal(options.items[i], name))
            return options.items[i];
    return NULL;
}

static const char *next_word(struct unwrapping *state)
{
    return state->at < state->command.words.count ? state->command.words.items[state->at++] : "";
}

static void apply_env_option(struct unwrapping *state, char letter, const char *value)
{
    struct fp_command *command = &state->command;
    if (!fp_equal(state->wrapper->name, "env"))
        return;
    if (letter == 'i') {
        command->env = (struct fp_env){0};
    } else if (letter == 'u') {
        fp_env_set(state->arena, &command->env, value, NULL);
    } else if (letter == 'C') {
        command->directory = fp_path_from(state->arena, command->directory, value);
    } else if (letter == 'S') {
        struct fp_strings words = fp_words(state->arena, value);
        while (state->at < command->words.count)
            fp_strings_add(state->arena, &words, next_word(state));
        command->words = words;
        state->at = 0;
    }
}

static void read_long_option(struct unwrapping *state, const char *text)
{
    const char *equals = strchr(text, '=');
    const char *name = fp_strndup(state->arena, text, strcspn(text, "="));
    const char *option = *name ? valued_option(state, name) : NULL;
    const char *value = equals ? equals + 1 : option ? next_word(state) : "";
    if (fp_starts_with(name, "ignore-e"))
        apply_env_option(state, 'i', value);
    else if (fp_equal(option, "unset"))
        apply_env_option(state, 'u', value);
    else if (fp_equal(option, "chdir"))
        apply_env_option(state, 'C', value);
    else if (fp_equal(option, "split-string"))
        apply_env_option(state, 'S', value);
}

static void read_short_options(struct unwrapping *state, const char *letters)
{
    if (!*letters)
        apply_env_option(state, 'i', "");
    for (; *letters; letters++) {
        if (strchr(state->wrapper->letters, *letters)) {
            apply_env_option(state, *letters, letters[1] ? letters + 1 : next_word(state));
            return;
        }
        apply_env_option(state, *letters, "");
    }
}

static const char *peek(const struct unwrapping *state)
{
    return state->at < state->command.words.count ? state->command.words.items[state->at] : "";
}

static void read_options(struct unwrapping *state)
{
    enum { OPTIONS_MAX = 256 };
    for (int i = 0; i < OPTIONS_MAX && *peek(state) == '-'; i++) {
        const char *word = next_word(state);
        if (fp_equal(word, "--"))
            return;
        if (word[1] == '-')
            read_long_option(state, word + 2);
        else
            read_short_options(state, word + 1);
    }
}

static void read_assignments(struct unwrapping *state, struct fp_env *settings)
{
    while (strchr(peek(state), '=') && settings->count < FP_SETTINGS_MAX) {
        char *value = fp_strdup(state->arena, next_word(state));
        const char *name = strsep(&value, "=");
        fp_env_set(state->arena, &state->command.env, name, value);
        if (fp_is_variable_name(name))
            fp_env_set(state->arena, settings, name, value);
    }
}

/* hwloc-bind takes any number of places, with options among them, up to "--". */
static void skip_to_separator(struct unwrapping *state)
{
    for (size_t i = 1; i < state->command.words.count; i++) {
        if (fp_equal(state->command.words.items[i], "--")) {
            state->at = i + 1;
            return;
        }
    }
}

bool fp_unwrap(struct fp_arena *arena, struct fp_command *command, struct fp_env *settings,
               bool *binds)
{
    struct unwrapping state = {.arena = arena, .command = *command};
    const char *name = fp_base_name(next_word(&state));
    for (size_t i = 0; !state.wrapper && i < FP_COUNT(wrappers); i++)
        if (fp_equal(wrappers[i].name, name))
            state.wrapper = &wrappers[i];
    if (!state.wrapper ||
        (state.wrapper->subcommands && !fp_word_in(next_word(&state), state.wrapper->subcommands)))
        return false;
    bool is_env = fp_equal(name, "env");
    if (is_env)
        state.command.env = fp_env_copy(arena, &command->env);
    read_options(&state);
    state.at += (size_t)state.wrapper->operands;
    if (is_env)
        read_assignments(&state, settings);
    else if (fp_equal(name, "hwloc-bind"))
        skip_to_separator(&state);
    if (state.at >= state.command.words.count)
        return false;
    state.command.words = fp_words_from(&state.command.words, state.at);
    *command = state.command;
    *binds |= state.wrapper->binds;
    return true;
}
