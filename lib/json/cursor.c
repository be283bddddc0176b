#include "json/cursor.h"

#include "json/json.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS_MAX 18 /* that cannot overflow */

void fp_cursor_fail(struct fp_cursor *in)
{
    in->failed = true;
}

/* The next character that is no space, or NUL after a fault. */
static char peek(struct fp_cursor *in)
{
    if (in->failed)
        return '\0';
    while (*in->at == ' ' || *in->at == '\t' || *in->at == '\r' || *in->at == '\n')
        in->at++;
    return *in->at;
}

static bool take(struct fp_cursor *in, char wanted)
{
    bool found = peek(in) == wanted;
    in->at += found;
    return found;
}

static bool expect(struct fp_cursor *in, char wanted)
{
    in->failed = !take(in, wanted);
    return !in->failed;
}

static bool take_word(struct fp_cursor *in, const char *word)
{
    bool found = peek(in) == *word && strncmp(in->at, word, strlen(word)) == 0;
    in->at += found ? strlen(word) : 0;
    return found;
}

bool fp_cursor_enter(struct fp_cursor *in, char open)
{
    return expect(in, open) && !take(in, open == '{' ? '}' : ']');
}

bool fp_cursor_next(struct fp_cursor *in, char open)
{
    return !take(in, open == '{' ? '}' : ']') && expect(in, ',');
}

/* Reads \uXXXX, or returns -1. */
static long code_unit(const char *at)
{
    char digits[5] = "";
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    for (int i = 0; i < 4; i++)
        if (!isxdigit((unsigned char)(digits[i] = at[2 + i])))
            return -1;
    return strtol(digits, NULL, 16);
}

static char *put_utf8(char *out, long code)
{
    static const int leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more--)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

/* What it writes is never longer than what it reads. */
static char *unescape(struct fp_cursor *in, char *out)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = in->at[1] ? strchr(letters, in->at[1]) : NULL;
    if (letter) {
        in->at += 2;
        *out = meanings[letter - letters];
        return out + 1;
    }
    long code = code_unit(in->at);
    if (code < 0) {
        fp_cursor_fail(in);
        return out;
    }
    in->at += 6;
    long low = code >> 10 == 0xd800 >> 10 ? code_unit(in->at) : 0;
    if (low >= 0xdc00 && low <= 0xdfff) {
        in->at += 6;
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
    }
    return put_utf8(out, !code || (code >= 0xd800 && code <= 0xdfff) ? '?' : code);
}

static bool is_plain(char letter)
{
    return (unsigned char)letter >= ' ' && letter != '"' && letter != '\\';
}

char *fp_cursor_string(struct fp_cursor *in)
{
    static char none[1];
    if (!expect(in, '"'))
        return none;
    char *text = in->at, *out = text;
    while (is_plain(*out))
        out++;
    for (in->at = out; !in->failed && *in->at != '"';) {
        if (*in->at == '\\')
            out = unescape(in, out);
        else if (is_plain(*in->at))
            *out++ = *in->at++;
        else
            fp_cursor_fail(in);
    }
    if (in->failed)
        return none;
    in->at++;
    *out = '\0';
    return text;
}

char *fp_cursor_key(struct fp_cursor *in)
{
    char *key = fp_cursor_string(in);
    expect(in, ':');
    return key;
}

long long fp_cursor_number(struct fp_cursor *in, long long most)
{
    long long number = 0;
    int digits = 0;
    for (peek(in); !in->failed && *in->at >= '0' && *in->at <= '9' && digits < DIGITS_MAX; digits++)
        number = 10 * number + (*in->at++ - '0');
    if (!digits || number > most)
        fp_cursor_fail(in);
    return in->failed ? 0 : number;
}

bool fp_cursor_bool(struct fp_cursor *in)
{
    bool value = take_word(in, "true");
    if (!value && !take_word(in, "false"))
        fp_cursor_fail(in);
    return value;
}

bool fp_cursor_null(struct fp_cursor *in)
{
    return take_word(in, "null");
}

static void skip(struct fp_cursor *in, int depth)
{
    char first = peek(in);
    if (first == '"') {
        fp_cursor_string(in);
    } else if ((first == '{' || first == '[') && depth < FP_JSON_DEPTH_MAX) {
        for (bool more = fp_cursor_enter(in, first); more; more = fp_cursor_next(in, first)) {
            if (first == '{')
                fp_cursor_key(in);
            skip(in, depth + 1);
        }
    } else if (first == '-' || isdigit((unsigned char)first)) {
        in->at += strspn(in->at, "0123456789+-.eE");
    } else if (!fp_cursor_null(in)) {
        fp_cursor_bool(in);
    }
}

void fp_cursor_skip(struct fp_cursor *in)
{
    skip(in, 0);
}

bool fp_cursor_ends(struct fp_cursor *in)
{
    return !peek(in) && !in->failed;
}
