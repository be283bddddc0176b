/* The expansion of a shell's words, as far as it can be known without running anything. */
#include "gather/stack/shell_state.h"

#include "base/text.h"
#include "gather/stack/shell_syntax.h"

#include <fnmatch.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define WORDS_MAX 4096
#define PATTERN_SUBJECT_MAX 512

struct expansion {
    struct fp_shell_state *state;
    struct fp_strings *words;
    bool splits;
    char *text; /* of the word being made */
    size_t length;
    bool begun;
};

static void end_word(struct expansion *to)
{
    if (to->begun && to->words->count < WORDS_MAX)
        fp_strings_add(to->state->arena, to->words,
                       to->length > FP_WORD_MAX
                           ? FP_PER_TASK
                           : fp_strndup(to->state->arena, to->text, to->length));
    to->length = 0;
    to->begun = false;
}

static void put_letter(struct expansion *to, char letter)
{
    if (to->length < FP_WORD_MAX)
        to->text[to->length] = letter;
    to->length++;
    to->begun = true;
}

static void put_value(struct expansion *to, const char *value, bool quoted)
{
    for (; value && *value; value++) {
        if (to->splits && strchr(quoted ? FP_NEXT_ITEM : FP_NEXT_ITEM " \t\n", *value))
            end_word(to);
        else
            put_letter(to, *value);
    }
}

static void put_arguments(struct expansion *to, size_t first, bool apart, bool quoted)
{
    const struct fp_strings *arguments = &to->state->arguments;
    for (size_t i = first; i < arguments->count; i++) {
        if (i > first && apart && to->splits)
            end_word(to);
        else if (i > first)
            put_value(to, " ", quoted);
        to->begun |= quoted;
        put_value(to, arguments->items[i], quoted);
    }
}

static const char *parameter(const struct fp_shell_state *state, const char *name)
{
    const struct fp_strings *arguments = &state->arguments;
    bool are_known = arguments->count < 2 || !fp_equal(arguments->items[1], FP_PER_TASK);
    long long position;
    if (fp_parse_number(name, 0, INT32_MAX, &position))
        return (size_t)position < arguments->count ? arguments->items[position]
               : are_known                         ? NULL
                                                   : FP_PER_TASK;
    if (fp_equal(name, "-"))
        return "hB"; /* by which ~/.bashrc sees that the shell is not interactive */
    if (fp_equal(name, "#"))
        return are_known ? fp_format(state->arena, "%zu", arguments->count - 1) : FP_PER_TASK;
    return fp_is_variable_name(name) ? fp_shell_get(state, name) : FP_PER_TASK;
}

const char *fp_shell_unknown_from(const struct fp_shell_state *state, const char *text)
{
    static const char *const strongest_first[] = {FP_RANK, FP_PER_TASK, FP_LOCAL_RANK};
    struct fp_strings values = {0};
    fp_strings_add(state->arena, &values, text);
    if (strchr(text, '`') || strstr(text, "$("))
        fp_strings_add(state->arena, &values, FP_PER_TASK);
    for (size_t length; *(text += strcspn(text, FP_NAME_LETTERS)); text += length) {
        length = strspn(text, FP_NAME_LETTERS);
        const char *value = parameter(state, fp_strndup(state->arena, text, length));
        if (fp_may_differ(value))
            fp_strings_add(state->arena, &values, value);
    }
    for (size_t i = 0; i < FP_COUNT(strongest_first); i++)
        for (size_t n = 0; n < values.count; n++)
            if (strstr(values.items[n], strongest_first[i]))
                return strongest_first[i];
    return FP_UNKNOWN;
}

/* ${NAME#pattern}, and the same with ##, % and %%. */
static const char *trimmed(struct fp_arena *arena, const char *value, const char *sign,
                           const char *pattern)
{
    size_t length = strlen(value);
    for (size_t step = 0; step <= length; step++) {
        size_t cut = sign[1] == sign[0] ? length - step : step;
        const char *part = *sign == '#' ? fp_strndup(arena, value, cut) : value + length - cut;
        if (fnmatch(pattern, part, 0) == 0)
            return *sign == '#' ? value + cut : fp_strndup(arena, value, length - cut);
    }
    return value;
}

/* A part that is not known may stand for any number of items. */
static const char *item(struct fp_arena *arena, const char *array, size_t index)
{
    if (!array || (!index && !strstr(array, FP_NEXT_ITEM)))
        return array;
    if (!fp_is_known(array))
        return fp_may_differ(array) ? FP_PER_TASK : FP_UNKNOWN;
    struct fp_strings items = fp_split(arena, array, FP_NEXT_ITEM);
    return index < items.count ? items.items[index] : NULL;
}

static const char *modified(struct fp_shell_state *state, const char *name, const char *rest,
                            const char *whole)
{
    const char *value = parameter(state, name), *sign = rest + (*rest == ':');
    if (fp_equal(rest, "[@]") || fp_equal(rest, "[*]"))
        return value;
    if (fnmatch("[[]+([0-9])]", rest, FNM_EXTMATCH) == 0)
        return item(state->arena, value, strtoul(rest + 1, NULL, 10));
    value = item(state->arena, value, 0);
    if (!*rest)
        return value;
    bool has_value = *rest == ':' ? fp_is_set(value) : value != NULL;
    if (*sign == '?')
        return value;
    if (*sign == '-' || *sign == '=') {
        value = has_value ? value : fp_shell_expand_one(state, sign + 1);
        if (*sign == '=')
            fp_shell_set(state, name, value, false);
        return value;
    }
    if (*sign == '+' && fp_is_known(value))
        return has_value ? fp_shell_expand_one(state, sign + 1) : NULL;
    if ((*rest == '#' || *rest == '%') && value && fp_is_known(value) &&
        strlen(value) < PATTERN_SUBJECT_MAX) {
        const char *pattern = fp_shell_expand_one(state, rest + 1 + (rest[1] == *rest));
        if (fp_is_known(pattern))
            return trimmed(state->arena, value, rest, pattern);
    }
    return fp_shell_unknown_from(state, whole);
}

static void put_braces(struct expansion *to, const char *inner, bool quoted)
{
    size_t length = strspn(inner, FP_NAME_LETTERS);
    if ((*inner == '@' || *inner == '*') && !inner[1])
        put_arguments(to, 1, *inner == '@', quoted);
    else if (fp_starts_with(inner, "@:") && inner[2] && !inner[2 + strspn(inner + 2, "0123456789")])
        put_arguments(to, strtoul(inner + 2, NULL, 10), true, quoted);
    else if (!length)
        put_value(to, inner[0] && !inner[1] ? parameter(to->state, inner) : FP_PER_TASK, quoted);
    else
        put_value(
            to,
            modified(to->state, fp_strndup(to->state->arena, inner, length), inner + length, inner),
            quoted);
}

/* Returns what follows the expansion that begins at `at`. */
static const char *put_expansion(struct expansion *to, const char *at, bool quoted)
{
    struct fp_shell_state *state = to->state;
    if (*at == '$' && at[1] != '(' && at[1] != '{') {
        size_t length =
            at[1] && strchr("0123456789@*#?$!-", at[1]) ? 1 : strspn(at + 1, FP_NAME_LETTERS);
        if (length)
            put_braces(to, fp_strndup(state->arena, at + 1, length), quoted);
        else
            put_value(to,
                      at[1] == '['               ? FP_PER_TASK
                      : at[1] == '\'' && !quoted ? FP_UNKNOWN
                                                 : "$",
                      quoted);
        return at + 1 + length;
    }
    const char *end = fp_shell_skip(at), *start = at + 1 + (*at == '$');
    if (!end) {
        put_value(to, FP_PER_TASK, quoted);
        return "";
    }
    const char *inner = fp_strndup(state->arena, start, (size_t)(end - 1 - start));
    if (*at == '$' && at[1] == '{')
        put_braces(to, inner, quoted);
    else
        put_value(to,
                  *at == '$' && *inner == '(' ? fp_shell_unknown_from(state, inner)
                                              : state->substitute(state, inner),
                  quoted);
    return end;
}

/* "$@" and "${array[@]}" make no word where they have no items. */
static bool is_quoted_list(const char *at)
{
    return fp_starts_with(at, "\"$@\"") || fp_starts_with(at, "\"${@") ||
           (fp_starts_with(at, "\"${") &&
            fp_starts_with(at + 3 + strspn(at + 3, FP_NAME_LETTERS), "[@]}\""));
}

static void put_word(struct expansion *to, const char *at)
{
    if (*at == '~' && (at[1] == '/' || !at[1])) {
        put_value(to, parameter(to->state, "HOME"), true);
        at++;
    }
    for (bool quoted = false; *at;) {
        const char *end = !quoted && *at == '\'' ? strchr(at + 1, '\'') : NULL;
        if (*at == '$' || *at == '`') {
            at = put_expansion(to, at, quoted);
        } else if (end) {
            to->begun = true;
            put_value(to, fp_strndup(to->state->arena, at + 1, (size_t)(end - at - 1)), true);
            at = end + 1;
        } else if (*at == '"') {
            quoted = !quoted;
            to->begun |= quoted && !is_quoted_list(at);
            at++;
        } else {
            bool escapes = *at == '\\' && at[1] && (!quoted || strchr("$`\"\\\n", at[1]));
            if (!escapes || at[1] != '\n')
                put_letter(to, at[escapes]);
            at += 1 + escapes;
        }
    }
    end_word(to);
}

static void expand(struct fp_shell_state *state, const char *word, bool splits,
                   struct fp_strings *words)
{
    char text[FP_WORD_MAX];
    put_word(&(struct expansion){.state = state, .words = words, .splits = splits, .text = text},
             word);
}

void fp_shell_expand(struct fp_shell_state *state, const char *word, struct fp_strings *words)
{
    expand(state, word, true, words);
}

const char *fp_shell_expand_one(struct fp_shell_state *state, const char *word)
{
    struct fp_strings words = {0};
    expand(state, word, false, &words);
    return words.count ? words.items[0] : "";
}
