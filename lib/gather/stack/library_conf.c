#include "gather/stack/library_conf.h"

#include "base/table.h"
#include "base/text.h"
#include "gather/stack/mca.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LINE_BYTES 4096 /* none of the libraries takes a longer line */

struct parser {
    struct fp_arena *arena;
    const char *text;
    size_t size, at;
    char line[LINE_BYTES];
    struct fp_table places; /* of each name in `settings` */
    struct fp_env settings;
};

static struct parser *start(struct fp_arena *arena, const char *text, size_t size)
{
    const size_t mark = strlen(BYTE_ORDER_MARK);
    struct parser *parser = fp_alloc(arena, 1, sizeof *parser);
    parser->arena = arena;
    parser->text = text;
    parser->size = size;
    parser->at = size >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    return parser;
}

static bool next_line(struct parser *parser)
{
    if (parser->at >= parser->size)
        return false;
    const char *line = parser->text + parser->at;
    const char *end = memchr(line, '\n', parser->size - parser->at);
    size_t length = end ? (size_t)(end - line) : parser->size - parser->at;
    parser->at += length + 1;
    if (length && line[length - 1] == '\r')
        length--;
    *(char *)mempcpy(parser->line, line, length < LINE_BYTES ? length : LINE_BYTES - 1) = '\0';
    return true;
}

static void put(struct parser *parser, const char *name, const char *value, bool replaces)
{
    struct fp_arena *arena = parser->arena;
    struct fp_env *settings = &parser->settings;
    if (!fp_is_variable_name(name))
        return;
    size_t *place = fp_table_get(&parser->places, name);
    if (place && replaces)
        settings->items[*place].value = fp_strdup(arena, value);
    if (place || settings->count == FP_SETTINGS_MAX)
        return;
    name = fp_strdup(arena, name);
    place = fp_alloc(arena, 1, sizeof *place);
    *place = settings->count;
    *fp_table_slot(arena, &parser->places, name) = place;
    *FP_APPEND(arena, settings->items, settings->count) =
        (struct fp_variable){name, fp_strdup(arena, value)};
}

struct fp_env fp_plain_conf_parse(struct fp_arena *arena, const char *text, size_t size)
{
    struct parser *parser = start(arena, text, size);
    while (next_line(parser)) {
        char *value = parser->line;
        const char *name = strsep(&value, "=");
        if (value)
            put(parser, name, value, false);
    }
    return parser->settings;
}

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* Within a line, only a semicolon after a blank starts a comment. */
static void cut_comment(char *text)
{
    for (char *at = text; *at; at++)
        if (isspace((unsigned char)*at) && at[1] == ';')
            at[1] = '\0';
}

static bool matches(const char *pattern, const char *text)
{
    return !text || fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}

/* Each release names more x86 models, so only the Arm ones of UCX's own file are ruled out. */
static bool filter_holds(const struct fp_ucx_host *host, const char *name, const char *pattern)
{
    if (fp_equal(name, "CPU vendor"))
        return matches(pattern, host->vendor);
    if (fp_equal(name, "Product name"))
        return matches(pattern, host->product);
    if (!fp_equal(name, "CPU model") || !host->vendor)
        return true;
    return strcasecmp(pattern, "Grace") != 0 && strcasecmp(pattern, "Vera") != 0 &&
           strncasecmp(pattern, "FUJITSU", strlen("FUJITSU")) != 0;
}

struct fp_env fp_ucx_conf_parse(struct fp_arena *arena, const char *text, size_t size,
                                const struct fp_ucx_host *host)
{
    struct parser *parser = start(arena, text, size);
    const char *name = NULL;
    bool skips = false;
    while (next_line(parser)) {
        char *value = trim(parser->line);
        if (!*value || strchr(";#", *value))
            continue;
        /* An indented line is another value for the name before it. */
        if (!name || value == parser->line) {
            cut_comment(value);
            if (*value == '[') {
                skips = skips && !strchr(value, ']');
                name = NULL;
                continue;
            }
            char *key = strsep(&value, "=:");
            if (!value)
                continue;
            name = fp_strdup(arena, trim(key));
            value = trim(value);
        }
        skips = skips || !filter_holds(host, name, value);
        if (!skips)
            put(parser, name, value, true);
    }
    return parser->settings;
}
