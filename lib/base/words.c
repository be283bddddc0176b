#include "base/words.h"

#include "base/text.h"

#include <string.h>

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct fp_strings fp_lines(struct fp_arena *arena, const char *text)
{
    struct fp_strings lines = {0};
    if (fp_starts_with(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    for (char *rest = fp_strdup(arena, text); rest && *(rest += strspn(rest, BLANKS "\r\n"));) {
        char *line = rest;
        rest += strcspn(rest, "\r\n");
        while (*line != '#' && *rest && rest[-1] == '\\') {
            size_t ending = fp_starts_with(rest, "\r\n") ? 2 : 1;
            memset(rest - 1, ' ', ending + 1);
            rest += strcspn(rest, "\r\n");
        }
        if (*rest)
            *rest++ = '\0';
        if (*line != '#')
            fp_strings_add(arena, &lines, line);
    }
    return lines;
}

struct fp_strings fp_words(struct fp_arena *arena, const char *line)
{
    struct fp_strings words = {0};
    char *out = fp_alloc(arena, strlen(line) + 1, 1);
    while (*(line += strspn(line, BLANKS)) && *line != '#') {
        fp_strings_add(arena, &words, out);
        for (char quote = 0; *line && (quote || !strchr(BLANKS, *line)); line++) {
            if (*line == quote)
                quote = 0;
            else if (!quote && strchr("'\"", *line))
                quote = *line;
            else if (*line == '\\' && quote != '\'' && line[1])
                *out++ = *++line;
            else
                *out++ = *line;
        }
        out++;
    }
    return words;
}

bool fp_word_in(const char *word, const char *list)
{
    if (!word)
        return false;
    size_t length = strlen(word);
    if (!length || strchr(word, ' '))
        return false;
    for (const char *at = list; at && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

struct fp_strings fp_words_from(const struct fp_strings *words, size_t first)
{
    if (first >= words->count)
        return (struct fp_strings){0};
    return (struct fp_strings){words->items + first, words->count - first};
}
