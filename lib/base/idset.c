#include "base/idset.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

static bool in_range(int id)
{
    return id >= 0 && id < FP_ID_LIMIT;
}

static unsigned long bit(int id)
{
    return 1UL << ((size_t)id % FP_IDSET_WORD_BITS);
}

void fp_idset_add(struct fp_idset *set, int id)
{
    if (in_range(id))
        set->words[(size_t)id / FP_IDSET_WORD_BITS] |= bit(id);
}

void fp_idset_remove(struct fp_idset *set, int id)
{
    if (in_range(id))
        set->words[(size_t)id / FP_IDSET_WORD_BITS] &= ~bit(id);
}

bool fp_idset_has(const struct fp_idset *set, int id)
{
    return in_range(id) && (set->words[(size_t)id / FP_IDSET_WORD_BITS] & bit(id));
}

int fp_idset_count(const struct fp_idset *set)
{
    int count = 0;
    for (size_t i = 0; i < FP_COUNT(set->words); i++)
        if (set->words[i])
            count += __builtin_popcountl(set->words[i]);
    return count;
}

int fp_idset_next(const struct fp_idset *set, int after)
{
    int start = after + 1;
    if (!in_range(start))
        return -1;
    unsigned long from_start = ~(bit(start) - 1);
    for (size_t i = (size_t)start / FP_IDSET_WORD_BITS; i < FP_COUNT(set->words); i++) {
        if (set->words[i] & from_start)
            return (int)(i * FP_IDSET_WORD_BITS) + __builtin_ctzl(set->words[i] & from_start);
        from_start = ~0UL;
    }
    return -1;
}

static int fail_too_high(struct fp_error *err, const char *text)
{
    return fp_fail(err, 0, "\"%.60s\" goes past %d, the highest number supported", text,
                   FP_ID_LIMIT - 1);
}

static int parse_mask(struct fp_idset *set, const char *text, struct fp_error *err)
{
    const char *digits = text + 2;
    size_t count = strspn(digits, "0123456789abcdefABCDEF");
    if (!count || digits[count + strspn(digits + count, SPACES)])
        return fp_fail(err, 0, "\"%.60s\" is not one hexadecimal mask like 0xF0", text);
    for (size_t i = 0; i < count; i++) {
        int digit = (unsigned char)digits[count - 1 - i];
        if (digit == '0')
            continue;
        if (i >= FP_ID_LIMIT / 4)
            return fail_too_high(err, text);
        int nibble = isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10;
        set->words[4 * i / FP_IDSET_WORD_BITS] |= (unsigned long)nibble * bit(4 * (int)i);
    }
    return 0;
}

/* Advances past the number and the spaces around it. Returns -1 if there is none. */
static long read_number(const char **at)
{
    *at += strspn(*at, SPACES);
    if (!isdigit((unsigned char)**at))
        return -1;
    char *end;
    long number = strtol(*at, &end, 10);
    *at = end + strspn(end, SPACES);
    return number;
}

static long read_number_after(const char **at, char sign, long otherwise)
{
    if (**at != sign)
        return otherwise;
    ++*at;
    return read_number(at);
}

static int parse_list(struct fp_idset *set, const char *text, struct fp_error *err)
{
    for (const char *at = text; *(at += strspn(at, SPACES ","));) {
        long first = read_number(&at);
        long last = read_number_after(&at, '-', first);
        long stride = read_number_after(&at, ':', 1);
        if (first < 0 || last < 0 || stride < 1)
            return fp_fail(err, 0, "\"%.60s\" is not a list like 0-3,8", text);
        if (last < first)
            return fp_fail(err, 0, "the range %ld-%ld runs backwards", first, last);
        if (last >= FP_ID_LIMIT || stride >= FP_ID_LIMIT)
            return fail_too_high(err, text);
        for (long id = first; id <= last; id += stride)
            fp_idset_add(set, (int)id);
    }
    return 0;
}

int fp_idset_parse(struct fp_idset *set, const char *text, struct fp_error *err)
{
    struct fp_idset parsed = {0};
    text += strspn(text, SPACES);
    if ((strncasecmp(text, "0x", 2) == 0 ? parse_mask : parse_list)(&parsed, text, err) < 0)
        return -1;
    *set = parsed;
    return 0;
}

char *fp_idset_format(const struct fp_idset *set, char *text, size_t size)
{
    size_t length = 0;
    text[0] = '\0';
    for (int first = fp_idset_next(set, -1); first >= 0 && length < size;) {
        int last = first;
        while (fp_idset_has(set, last + 1))
            last++;
        length += (size_t)snprintf(text + length, size - length, "%s%d", length ? "," : "", first);
        if (last > first && length < size)
            length += (size_t)snprintf(text + length, size - length, "-%d", last);
        first = fp_idset_next(set, last);
    }
    return text;
}
