#include "diagnose/lines.h"

#include "base/error.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define ESCAPE '\033'
#define LABEL_MAX 80
#define LABELS_MAX 8
#define HASH_START 2166136261U

static uint32_t hash(uint32_t sum, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        sum = (sum ^ (uint8_t)text[i]) * 16777619U;
    return sum | 1U << 31;
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static void advance(struct fp_line *line, size_t count)
{
    line->text += count;
    line->length -= count;
}

static bool starts_with(const struct fp_line *line, const char *prefix)
{
    return line->length >= strlen(prefix) && memcmp(line->text, prefix, strlen(prefix)) == 0;
}

/* Spaces, a byte-order mark, the ">" of a quotation and the colon after a label. */
static void skip_filler(struct fp_line *line)
{
    while (line->length && ((uint8_t)*line->text <= ' ' || (uint8_t)*line->text > '~' ||
                            *line->text == '>' || *line->text == ':'))
        advance(line, 1);
}

/* Such as 12:30:59, 2025-01-31 or 1700000000.123456. */
static bool has_time(const char *text, size_t length)
{
    for (size_t i = 0; i + 5 < length; i++) {
        if (!is_digit(text[i]) || !is_digit(text[i + 2]) || !is_digit(text[i + 3]))
            continue;
        char mark = text[i + 1];
        if (mark == '.' ? i >= 9 && is_digit(text[i - 9]) && is_digit(text[i - 4])
                        : (mark == ':' || mark == '-' || mark == '/') && text[i + 4] == mark)
            return true;
    }
    return false;
}

/* [host:pid], [1,0], [3], <stderr> or a time. Words in brackets are the program's own. */
static size_t bracketed_label(const char *text, size_t limit, bool *names_writer)
{
    const char *close = memchr(text, *text == '[' ? ']' : '>', limit);
    size_t length = close ? (size_t)(close - text) + 1 : 0;
    if (has_time(text, length))
        return length;
    *names_writer = *text == '[';
    const char *space = memchr(text, ' ', length);
    return space && !memchr(text, ':', length) && space != text + 1 ? 0 : length;
}

/* "Thu Sep 28 20:35:50 2017" from mpirun, or "Sep 28 20:35:50" from syslog. */
static size_t date_label(const char *text, size_t limit)
{
    static const char *const shapes[] = {"Www Mmm dd hh:mm:ss yyyy", "Mmm dd hh:mm:ss"};
    for (size_t i = 0; i < FP_COUNT(shapes) && limit > 3 && text[3] == ' '; i++) {
        size_t length = strlen(shapes[i]), colon = strcspn(shapes[i], ":");
        if (length <= limit && text[colon] == ':' && has_time(text + colon - 2, strlen("hh:mm:ss")))
            return length;
    }
    return 0;
}

/* srun's "12:", pdsh's "node7:" or a time. */
static size_t bare_label(const char *text, size_t limit, bool *names_writer)
{
    size_t length = date_label(text, limit);
    if (length)
        return length;
    while (length < limit && text[length] != ' ' && text[length] != '\t')
        length++;
    if (is_digit(*text) && has_time(text, length))
        return length;
    *names_writer = true;
    size_t digits = 0;
    while (digits < length && is_digit(text[digits]))
        digits++;
    if (digits && digits < length && text[digits] == ':')
        return digits + 1;
    bool is_host = length > 2 && text[length - 1] == ':' && is_digit(text[length - 2]) &&
                   !memchr(text, '/', length) && !memchr(text, '_', length) &&
                   !memchr(text, ':', length - 1) && !memmem(text, length, ".so", 3);
    return is_host ? length : 0;
}

static void take_labels(struct fp_line *line)
{
    line->writer = 0;
    line->is_shared = false;
    skip_filler(line);
    for (int labels = 0; labels < LABELS_MAX && line->length; labels++) {
        bool names_writer = false;
        size_t limit = line->length < LABEL_MAX ? line->length : LABEL_MAX;
        size_t length = *line->text == '[' || *line->text == '<'
                            ? bracketed_label(line->text, limit, &names_writer)
                            : bare_label(line->text, limit, &names_writer);
        if (!length)
            break;
        if (names_writer && !line->writer) {
            line->writer = hash(HASH_START, line->text, length);
            line->is_shared = isalpha((uint8_t)*line->text);
        }
        advance(line, length);
        skip_filler(line);
    }
}

/* Scripts quote the very errors that they guard against. */
static bool is_echo(const struct fp_line *line)
{
    switch (line->length ? *line->text : 0) {
    case '+':
        return starts_with(line, "+ ") || starts_with(line, "++");
    case '#':
        return starts_with(line, "# ") || starts_with(line, "#SBATCH");
    case 'd':
        return starts_with(line, "declare -x ");
    case 'e':
        return starts_with(line, "export ") || starts_with(line, "echo ");
    case 'f':
        return starts_with(line, "fabprep: ");
    default:
        break;
    }
    size_t name = 0;
    while (name < line->length && (line->text[name] == '_' || isalnum((uint8_t)line->text[name])))
        name++;
    return name > 1 && name < line->length && line->text[name] == '=' &&
           isupper((uint8_t)line->text[0]) && isupper((uint8_t)line->text[1]);
}

static void pass_part(struct fp_lines *lines, const char *text, size_t length)
{
    struct fp_line *line = &lines->line;
    line->text = text;
    line->length = length;
    line->number = lines->finished + 1;
    if (!lines->continues)
        take_labels(line);
    line->is_echo = !lines->continues && is_echo(line);
    lines->continues = false;
    if (line->length)
        lines->take(lines->context, line);
}

/* A carriage return starts the text afresh, but editors count no line for it. */
static void pass_line(struct fp_lines *lines, const char *text, size_t length)
{
    for (const char *mark; length && (mark = memchr(text, '\r', length));) {
        pass_part(lines, text, (size_t)(mark - text));
        length -= (size_t)(mark - text) + 1;
        text = mark + 1;
    }
    if (length)
        pass_part(lines, text, length);
    lines->continues = false;
}

/* Returns how many of the bytes are left once NULs and terminal sequences are taken out. */
static size_t clean(struct fp_lines *lines, char *text, size_t count)
{
    if (lines->escape == FP_PLAIN && !memchr(text, '\0', count) && !memchr(text, ESCAPE, count))
        return count;
    size_t kept = 0;
    int escape = lines->escape;
    for (size_t i = 0; i < count; i++) {
        char byte = text[i];
        if (byte == ESCAPE) {
            escape = FP_AFTER_ESCAPE;
        } else if (escape == FP_PLAIN || byte == '\n') {
            text[kept] = byte;
            kept += byte != '\0';
            escape = FP_PLAIN;
        } else if (escape == FP_AFTER_ESCAPE && (byte == '[' || byte == '(')) {
            escape = FP_IN_SEQUENCE;
        } else if (byte && (escape == FP_AFTER_ESCAPE || (uint8_t)byte >= '@')) {
            escape = FP_PLAIN;
        }
    }
    lines->escape = escape;
    return kept;
}

/* Passes on the whole lines in the buffer, none of which ends before `from`. */
static void drain(struct fp_lines *lines, size_t from)
{
    char *start = lines->buffer, *end = start + lines->used;
    for (char *at = start + from; at < end; start = ++at) {
        if (*at != '\n' && !(at = memchr(at, '\n', (size_t)(end - at))))
            break;
        pass_line(lines, start, (size_t)(at - start));
        lines->finished++;
    }
    if (end - start == FP_LINE_MAX) {
        pass_line(lines, start, FP_LINE_MAX);
        lines->continues = true;
        start = end;
    }
    lines->used = (size_t)(end - start);
    if (start != lines->buffer)
        memmove(lines->buffer, start, lines->used);
}

void fp_lines_feed(struct fp_lines *lines, const char *bytes, size_t count)
{
    while (count) {
        size_t before = lines->used, room = FP_LINE_MAX - before;
        size_t part = count < room ? count : room;
        lines->used += clean(lines, memcpy(lines->buffer + before, bytes, part), part);
        drain(lines, before);
        bytes += part;
        count -= part;
    }
}

void fp_lines_end(struct fp_lines *lines)
{
    pass_line(lines, lines->buffer, lines->used);
    lines->used = 0;
}

static bool introduces_place(const char *word, size_t length)
{
    static const char *const words[] = {"on",       "from", "processor", "host", "node",
                                        "hostname", "pid",  "cpu",       "core", "cpus"};
    for (size_t i = 0; i < FP_COUNT(words); i++)
        if ((*word | ' ') == *words[i] && strlen(words[i]) == length &&
            strncasecmp(word, words[i], length) == 0)
            return true;
    return false;
}

uint32_t fp_line_likeness(const struct fp_line *line)
{
    uint32_t sum = HASH_START;
    bool is_place = false;
    for (size_t start = 0, end = 0; start < line->length; start = ++end) {
        bool has_digit = false, has_letter = false;
        for (; end < line->length; end++) {
            char byte = line->text[end];
            if (!isalnum((uint8_t)byte) && byte != '-' && byte != '.' && byte != '_')
                break;
            has_digit |= is_digit(byte);
            has_letter |= byte > '9';
        }
        if (end == start)
            continue;
        /* A name with a digit in it is a host's, while a number such as 1e-5 is a result. */
        bool is_host = has_digit && has_letter && line->text[start] > '9';
        if (!is_place && !is_host)
            sum = hash(sum, line->text + start, end - start);
        is_place = introduces_place(line->text + start, end - start);
    }
    return sum;
}
