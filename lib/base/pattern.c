#include "base/pattern.h"

#include <ctype.h>
#include <string.h>

#define SEPARATORS ", \t"
#define DIGITS "0123456789"
#define DIGITS_MAX 18

struct range {
    long long low, high;
    size_t width; /* Slurm pads every number to the width of the lower bound */
};

static long long number_at(const char *text, size_t digits)
{
    long long number = 0;
    while (digits--)
        number = number * 10 + (*text++ - '0');
    return number;
}

/* Returns the count of digits, or 0 if there is no number. */
static size_t read_number(const char **at, long long *number)
{
    *at += strspn(*at, " ");
    size_t digits = strspn(*at, DIGITS);
    if (digits > DIGITS_MAX)
        return 0;
    *number = number_at(*at, digits);
    *at += digits + strspn(*at + digits, " ");
    return digits;
}

/* Reads from the "[" or "," at `at` up to the next "," or "]". */
static bool read_range(const char **at, struct range *range)
{
    ++*at;
    range->width = read_number(at, &range->low);
    if (!range->width)
        return false;
    range->high = range->low;
    if (**at == '-') {
        ++*at;
        if (!read_number(at, &range->high))
            return false;
    }
    return range->low <= range->high && (**at == ',' || **at == ']');
}

int fp_pattern_check(const char *pattern, struct fp_error *err)
{
    if (!pattern[strspn(pattern, SEPARATORS)])
        return fp_fail(err, 0, "the name is empty");
    for (const char *at = pattern; *(at += strcspn(at, "[]")); at++) {
        struct range range;
        bool sound = *at == '[';
        while (sound && *at != ']')
            sound = read_range(&at, &range);
        if (!sound)
            return fp_fail(err, 0,
                           "in \"%.80s\", brackets must hold numbers and rising ranges, as in "
                           "n[01-16,20]",
                           pattern);
    }
    return 0;
}

/* The places in a name up to which an alternative has matched so far. Following them all at once
 * needs no backtracking, so no pattern is slow. */
struct places {
    bool reached[FP_PATTERN_NAME_MAX + 1];
};

static void pass_range(const struct range *range, const char *name, size_t from, struct places *to)
{
    size_t run = strspn(name + from, DIGITS);
    for (size_t digits = range->width; digits <= run && digits <= DIGITS_MAX; digits++) {
        long long number = number_at(name + from, digits);
        if ((digits == range->width || name[from] != '0') && number >= range->low &&
            number <= range->high)
            to->reached[from + digits] = true;
    }
}

/* Takes one letter or one bracket off the pattern. */
static struct places advance(const char **at, const char *name, const struct places *from)
{
    struct places to = {0};
    size_t length = strlen(name);
    struct range range;
    int letter = tolower((unsigned char)**at);
    while (letter == '[' && **at != ']' && read_range(at, &range))
        for (size_t i = 0; i < length; i++)
            if (from->reached[i])
                pass_range(&range, name, i, &to);
    for (size_t i = 0; letter == '*' && i <= length; i++)
        to.reached[i] = from->reached[i] || (i && to.reached[i - 1]);
    for (size_t i = 0; letter != '*' && letter != '[' && i < length; i++)
        to.reached[i + 1] =
            from->reached[i] && (letter == '?' || letter == tolower((unsigned char)name[i]));
    ++*at;
    return to;
}

bool fp_pattern_matches(const char *pattern, const char *name)
{
    if (!name || strlen(name) > FP_PATTERN_NAME_MAX)
        return false;
    while (*(pattern += strspn(pattern, SEPARATORS))) {
        struct places places = {.reached = {true}};
        while (!strchr(SEPARATORS, *pattern))
            places = advance(&pattern, name, &places);
        if (places.reached[strlen(name)])
            return true;
    }
    return false;
}
