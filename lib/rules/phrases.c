#include "rules/phrases.h"

#include <string.h>

/* A state is the offset of its row in the table. */
enum column {
    MATCHES, /* 1 + the index of the longest phrase that ends here, or 0 */
    IGNORED, /* the next state for anything but a letter or a digit: the same one */
    FIRST_DIGIT,
    FIRST_LETTER = FIRST_DIGIT + 10,
    COLUMNS = FIRST_LETTER + 26,
};

struct phrase {
    const char *text;
    size_t length;
    bool has_marks; /* digits, a colon or an anchor */
    uint32_t next;  /* 1 + the index of another phrase that ends wherever this one does, or 0 */
};

struct fp_phrases {
    uint8_t columns[UINT8_MAX + 1];
    uint32_t *table;
    uint32_t size;
    struct phrase *items;
};

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static enum column column_of(char byte)
{
    int lower = byte | ('a' - 'A');
    if (is_digit(byte))
        return FIRST_DIGIT + (byte - '0');
    return lower >= 'a' && lower <= 'z' ? FIRST_LETTER + (lower - 'a') : IGNORED;
}

size_t fp_count_letters(const char *text, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += column_of(text[i]) != IGNORED;
    return count;
}

static void insert(struct fp_phrases *phrases, const char *text, size_t index)
{
    uint32_t state = 0;
    for (const char *at = text; *at; at++) {
        if (column_of(*at) == IGNORED)
            continue;
        uint32_t *next = &phrases->table[state + column_of(*at)];
        if (!*next) {
            *next = phrases->size;
            phrases->size += COLUMNS;
        }
        state = *next;
    }
    phrases->items[index] =
        (struct phrase){text, strlen(text), strpbrk(text, "0123456789:^$") != NULL,
                        phrases->table[state + MATCHES]};
    phrases->table[state + MATCHES] = (uint32_t)index + 1;
}

/* Turns the trie into an automaton. Shallow states go first, so that each state's longest proper
 * suffix already has a whole row to borrow from. */
static void complete(struct fp_arena *arena, struct fp_phrases *phrases)
{
    uint32_t *table = phrases->table;
    struct visit {
        uint32_t state, suffix;
    } *queue = fp_alloc(arena, phrases->size / COLUMNS, sizeof *queue);
    for (size_t head = 0, tail = 1; head < tail; head++) {
        uint32_t state = queue[head].state, suffix = queue[head].suffix;
        uint32_t *last = &table[state + MATCHES];
        while (*last)
            last = &phrases->items[*last - 1].next;
        *last = state ? table[suffix + MATCHES] : 0;
        table[state + IGNORED] = state;
        for (uint32_t column = FIRST_DIGIT; column < COLUMNS; column++) {
            uint32_t borrowed = state ? table[suffix + column] : 0;
            if (table[state + column])
                queue[tail++] = (struct visit){table[state + column], borrowed};
            else
                table[state + column] = borrowed;
        }
    }
}

const struct fp_phrases *fp_phrases_new(struct fp_arena *arena, const struct fp_strings *list)
{
    struct fp_phrases *phrases = fp_alloc(arena, 1, sizeof *phrases);
    size_t rows = 1;
    for (size_t i = 0; i < list->count; i++)
        rows += fp_count_letters(list->items[i], strlen(list->items[i]));
    for (size_t byte = 0; byte <= UINT8_MAX; byte++)
        phrases->columns[byte] = (uint8_t)column_of((char)byte);
    phrases->table = fp_alloc(arena, rows * COLUMNS, sizeof *phrases->table);
    phrases->size = COLUMNS;
    phrases->items = fp_alloc(arena, list->count, sizeof *phrases->items);
    for (size_t i = 0; i < list->count; i++)
        insert(phrases, list->items[i], i);
    complete(arena, phrases);
    return phrases;
}

/* Moves `*at` back over spaces and punctuation. Returns the punctuation nearest the start, a space
 * if there were only spaces, or 0 if there was no gap. */
static char skip_gap(const char *text, size_t *at)
{
    char mark = 0;
    for (; *at && column_of(text[*at - 1]) == IGNORED; --*at)
        if (!mark || text[*at - 1] != ' ')
            mark = text[*at - 1];
    return mark;
}

static bool ends_text(const char *text, size_t length, size_t end)
{
    while (end < length && column_of(text[end]) == IGNORED)
        end++;
    return end == length;
}

/* The automaton cannot tell "0/1" from "01", "1" from the start of "16" or "1.5", nor the heading
 * "Component: x" from prose. What lies before the start of `text` is taken on trust. */
static bool marks_agree(const struct phrase *phrase, const char *text, size_t length, size_t end)
{
    size_t left = phrase->length;
    if (is_digit(phrase->text[left - 1]) && end < length &&
        (is_digit(text[end]) || (text[end] == '.' && end + 1 < length && is_digit(text[end + 1]))))
        return false;
    char closing = skip_gap(phrase->text, &left);
    if (phrase->text[phrase->length - 1] == '$') {
        if (!ends_text(text, length, end))
            return false;
    } else if (closing && is_digit(phrase->text[left - 1]) && end < length &&
               text[end] != closing) {
        return false;
    }
    while (left && end) {
        bool after_digit = is_digit(phrase->text[--left]);
        size_t phrase_gap_end = left, text_gap_end = --end;
        char wanted = skip_gap(phrase->text, &left), found = skip_gap(text, &end);
        if (!left && wanted == '^')
            return !end;
        if (!left)
            return !after_digit || found || !end || !is_digit(text[end - 1]);
        if (end && memchr(phrase->text + left, ':', phrase_gap_end - left) &&
            !memchr(text + end, ':', text_gap_end - end))
            return false;
        if (after_digit && is_digit(phrase->text[left - 1]) && wanted != found)
            return false;
    }
    return true;
}

uint32_t fp_phrases_scan(const struct fp_phrases *phrases, uint32_t state, const char *text,
                         size_t length, fp_phrase_found *found, void *context)
{
    const uint32_t *table = phrases->table;
    size_t row = state;
    for (size_t i = 0; i < length; i++) {
        size_t column = phrases->columns[(uint8_t)text[i]];
        row = (table + column)[row];
        if (__builtin_expect(!table[row + MATCHES], 1) || column == IGNORED)
            continue;
        for (uint32_t match = table[row + MATCHES]; match; match = phrases->items[match - 1].next) {
            const struct phrase *phrase = &phrases->items[match - 1];
            if (!phrase->has_marks || marks_agree(phrase, text, length, i + 1))
                found(context, match - 1, i + 1);
        }
    }
    return (uint32_t)row;
}
