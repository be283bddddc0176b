#include "gather/stack/script.h"

#include "base/text.h"
#include "base/words.h"

#include <string.h>

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define COMMANDS_MAX 256
#define NAMES_MAX 64
#define WORD_MAX 4096

static const char keywords[] = "if then elif else fi while until do done esac ! { } exec command";
static const char harmless[] = "true false : exit return test [ [[ ]] case for wait ulimit umask "
                               "unset mkdir rmdir rm chmod chown chgrp touch sleep logger srun";
static const char pointers[] = "UCX_CONFIG_DIR NCCL_CONF_FILE HOME OMPI_MCA_mca_base_param_files";
static const char selections[] = "OMPI_MCA_pml OMPI_MCA_mtl OMPI_MCA_btl";

struct parser {
    struct fp_arena *arena;
    const struct fp_command *call;
    bool is_prolog;
    struct fp_script script;
};

void fp_script_lists(struct fp_arena *arena, const char *text, struct fp_strings *names)
{
    while (*(text += strcspn(text, NAME_LETTERS)) && names->count < NAMES_MAX) {
        size_t length = strspn(text, NAME_LETTERS), ending = strlen("_include");
        const char *word = text;
        text += length;
        if (length <= ending || length > WORD_MAX ||
            (!fp_starts_with(text - ending, "_include") &&
             !fp_starts_with(text - ending, "_exclude")))
            continue;
        word = fp_strndup(arena, word, length);
        if (strstr(word, "_MCA_"))
            fp_strings_add_once(arena, names, word);
        else if (strstr(word, "_if_") || strstr(word, "_provider_")) /* as after --mca */
            fp_strings_add_once(arena, names, fp_format(arena, "OMPI_MCA_%s", word));
    }
}

static bool is_computed(const char *text, size_t length)
{
    return strcspn(text, "$`") < length;
}

static const char *value_of(const struct parser *parser, const char *name)
{
    const struct fp_command *call = parser->call;
    long long position;
    if (fp_parse_number(name, 0, (long long)call->words.count - 1, &position))
        return call->words.items[position];
    return fp_equal(name, "PWD") ? call->directory : fp_env_get(&call->env, name);
}

/* Fills in ~, $NAME and ${NAME} as they are when the script starts. */
static const char *expand(const struct parser *parser, const char *word)
{
    struct fp_arena *arena = parser->arena;
    const char *done = "", *rest = word;
    if (fp_starts_with(word, "~/"))
        rest = fp_format(arena, "$HOME%s", word + 1);
    for (const char *sign; (sign = strchr(rest, '$'));) {
        bool braced = sign[1] == '{';
        const char *name = sign + 1 + braced, *end = name + strspn(name, NAME_LETTERS);
        const char *value = value_of(parser, fp_strndup(arena, name, (size_t)(end - name)));
        if (!value || (braced && *end != '}') || strlen(done) + strlen(word) > WORD_MAX)
            return word;
        done = fp_format(arena, "%s%.*s%s", done, (int)(sign - rest), rest, value);
        rest = end + braced;
    }
    return fp_format(arena, "%s%s", done, rest);
}

static void note_place(struct parser *parser, const char *name, const char *value)
{
    value = expand(parser, value);
    if (!is_computed(value, strlen(value)))
        fp_env_set(parser->arena, &parser->script.places, name, value);
}

static void note_assignment(struct parser *parser, const char *word)
{
    if (fp_starts_with(word, "export "))
        word += strlen("export ");
    const char *name = fp_strndup(parser->arena, word, strcspn(word, "="));
    if (!word[strlen(name)])
        return;
    const char *value = word + strlen(name) + 1;
    if (fp_word_in(name, pointers))
        note_place(parser, name, value);
    else if (fp_word_in(name, selections) && !is_computed(value, strlen(value)))
        fp_env_set(parser->arena, &parser->script.selections, name, value);
}

static bool is_assignment(const char *word)
{
    size_t length = strspn(word, NAME_LETTERS);
    return length && word[length] == '=';
}

static bool prints_computed_name(struct fp_arena *arena, const struct fp_strings *arguments)
{
    const char *text = fp_join(arena, arguments, " ");
    if (strlen(text) > WORD_MAX)
        return true;
    for (const char *line = text; fp_is_set(line); line = strstr(line + 1, "\\n"))
        if (!fp_starts_with(line, "print ") && strcspn(line, "$`%") < strcspn(line, "="))
            return true;
    return false;
}

static bool names_are_computed(const struct fp_strings *arguments, bool only_assignments)
{
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i];
        if ((!only_assignments || strchr(word, '=')) && is_computed(word, strcspn(word, "=")))
            return true;
    }
    return false;
}

static void add_other(struct parser *parser, const struct fp_strings *words)
{
    struct fp_commands *others = &parser->script.others;
    const struct fp_strings *given = &parser->call->words;
    struct fp_command command = {.env = parser->call->env, .directory = parser->call->directory};
    bool sources = fp_word_in(words->items[0], ". source");
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        bool is_all = fp_word_in(word, "$@ ${@} $* ${*}");
        for (size_t n = 1; is_all && n < given->count; n++)
            fp_strings_add(parser->arena, &command.words, given->items[n]);
        if (!is_all)
            fp_strings_add(parser->arena, &command.words,
                           sources || fp_equal(word, "$1") ? expand(parser, word) : word);
    }
    /* A path from a variable is a guess, which is good enough to look at but not to trust. */
    parser->script.obscure |= sources && names_are_computed(words, false);
    if (command.words.count)
        *FP_APPEND(parser->arena, others->items, others->count) = command;
}

static void read_command(struct parser *parser, struct fp_strings words)
{
    bool *obscure = &parser->script.obscure;
    for (size_t i = 0; i < words.count; i++)
        note_assignment(parser, words.items[i]);
    while (words.count && (fp_word_in(words.items[0], keywords) || is_assignment(words.items[0])))
        words = fp_words_from(&words, 1);
    if (!words.count || fp_word_in(fp_base_name(words.items[0]), harmless) ||
        words.items[0][strspn(words.items[0], "0123456789")] == '>')
        return;
    const char *name = fp_base_name(words.items[0]);
    struct fp_strings arguments = fp_words_from(&words, 1);
    if (fp_word_in(name, "export declare typeset readonly local")) {
        *obscure |= names_are_computed(&arguments, false);
    } else if (fp_word_in(name, "echo printf")) {
        *obscure |= parser->is_prolog && prints_computed_name(parser->arena, &arguments);
    } else if (fp_equal(name, "set")) {
        *obscure |= fp_strings_has(&arguments, "--") || names_are_computed(&arguments, false);
    } else if (fp_equal(name, "cd")) {
        if (arguments.count && !parser->is_prolog)
            note_place(parser, "PWD", arguments.items[0]);
    } else if (parser->script.others.count < COMMANDS_MAX) {
        *obscure |= fp_equal(name, "env") && names_are_computed(&arguments, true);
        add_other(parser, &words);
    } else {
        *obscure = true;
    }
}

/* Copies one word without its quotes. What $(...) and `...` hold stays within it. */
static const char *take_word(struct parser *parser, const char *at, char *out)
{
    char quote = 0, last = 0;
    for (int depth = 0; *at; last = *at++) {
        bool redirects = *at == '&' && (last == '>' || at[1] == '>');
        bool opens = *at == '(' && (depth || (last == '$' && quote != '\''));
        if (!quote && !depth && !redirects && !opens && strchr(" \t;&|()", *at))
            return at;
        if (opens)
            depth++;
        else if (*at == ')' && depth)
            depth--;
        bool is_quote = !depth && (quote ? *at == quote : strchr("'\"`", *at) != NULL);
        if (is_quote)
            quote = (char)(quote ? 0 : *at);
        if (*at == '\\' && quote != '\'' && at[1])
            *out++ = *at++;
        else if (is_quote && *at != '`')
            continue;
        *out++ = *at;
    }
    parser->script.obscure |= quote != 0;
    return at;
}

static void read_line(struct parser *parser, const char *at)
{
    struct fp_strings words = {0};
    char *out = fp_alloc(parser->arena, strlen(at) + 1, 1);
    while (*(at += strspn(at, " \t")) && *at != '#') {
        if (strchr(";&|()", *at) && !fp_starts_with(at, "&>")) {
            /* Subshells and functions are not followed, so ")" ends a pattern of `case`. */
            parser->script.obscure |= *at == '(';
            if (*at++ != ')')
                read_command(parser, words);
            words = (struct fp_strings){0};
            continue;
        }
        at = take_word(parser, at, out);
        fp_strings_add(parser->arena, &words, out);
        out += strlen(out) + 1;
    }
    read_command(parser, words);
}

struct fp_script fp_script_parse(struct fp_arena *arena, const char *text,
                                 const struct fp_command *call, bool is_prolog)
{
    struct parser parser = {.arena = arena, .call = call, .is_prolog = is_prolog};
    struct fp_strings lines = fp_lines(arena, text);
    for (size_t i = 0; i < lines.count; i++)
        read_line(&parser, lines.items[i]);
    return parser.script;
}
