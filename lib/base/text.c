#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define COMPARED_LETTERS 64

bool fp_equal(const char *text, const char *other)
{
    return text && other && strcmp(text, other) == 0;
}

bool fp_starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool fp_is_set(const char *text)
{
    return text && *text;
}

const char *fp_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool fp_parse_number(const char *text, long long least, long long most, long long *number)
{
    if (!text)
        return false;
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (errno || end == text || end[strspn(end, " \t\r\n")] || value < least || value > most)
        return false;
    *number = value;
    return true;
}

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edit distance, in which swapping two neighbours is one error. */
static int typing_errors(const char *a, const char *b)
{
    int rows = (int)strnlen(a, COMPARED_LETTERS), columns = (int)strnlen(b, COMPARED_LETTERS);
    unsigned char cost[COMPARED_LETTERS + 1][COMPARED_LETTERS + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            int best = i + j;
            if (i && j)
                best = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = smaller(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[rows][columns];
}

const char *fp_nearest_word(const char *word, const char *const *words)
{
    const char *nearest = NULL;
    int fewest = INT_MAX;
    for (; *words; words++) {
        /* A word cut short or run on, such as "binding", is nearer than its length suggests. */
        size_t shared = (size_t)smaller((int)strnlen(word, COMPARED_LETTERS), (int)strlen(*words));
        int errors = 2 * typing_errors(word, *words);
        if (shared >= 3 && strncasecmp(word, *words, shared) == 0)
            errors = smaller(errors, 3);
        if (errors < fewest) {
            fewest = errors;
            nearest = *words;
        }
    }
    return nearest;
}

/* In UTF-8: the separators of lines and paragraphs, and what reorders the text after it. */
static bool is_layout_control(const unsigned char *at)
{
    return at[0] == 0xe2 && ((at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae) ||
                             (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9));
}

char *fp_make_printable(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f) /* the C1 controls, in UTF-8 */
            at[0] = at[1] = '?';
        else if (is_layout_control(at))
            at[0] = at[1] = at[2] = '?';
        else if (*at < ' ' || *at == 0x7f)
            *at = '?';
    }
    return text;
}

bool fp_is_variable_name(const char *name)
{
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz0123456789";
    return fp_is_set(name) && !isdigit((unsigned char)*name) && !name[strspn(name, allowed)];
}
