#include "json/json.h"

#include "base/file.h"
#include "base/text.h"
#include "json/scan.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACES " \t\r\n"
#define QUOTED_BYTES 30

static void release(void *object)
{
    json_object_put(object);
}

static int check_encoding(const struct fp_json_file *file, size_t length, struct fp_error *err)
{
    const char *text = file->text, *nul = text + strlen(text);
    if (fp_starts_with(text, "\xff\xfe") || fp_starts_with(text, "\xfe\xff") ||
        (length >= 4 && (text[0] ? !text[1] && !text[3] : text[1] && !text[2])))
        return fp_json_fail_at(file, text, err, "the file is saved as UTF-16; save it as UTF-8");
    if (nul < text + length)
        return fp_json_fail_at(file, nul, err, "a NUL byte: this is not a text file");
    return 0;
}

static int fail_syntax(const struct fp_json_file *file, const char *at, const char *cause,
                       struct fp_error *err)
{
    /* Two things that a word processor leaves behind and that look right on the screen. */
    if (fp_starts_with(at, "\xe2\x80"))
        cause = "a typographic quote or dash stands where JSON needs a plain one";
    if (fp_starts_with(at, "\xc2\xa0"))
        cause = "a no-break space stands where JSON needs a plain one";
    size_t length = strcspn(at, "\r\n");
    return fp_json_fail_at(file, at, err, "%s, at: %.*s", cause,
                           length < QUOTED_BYTES ? (int)length : QUOTED_BYTES, at);
}

static const char *explain(enum json_tokener_error error)
{
    switch (error) {
    case json_tokener_error_parse_object_value_sep:
        return "a comma or } is missing";
    case json_tokener_error_parse_array:
        return "a comma or ] is missing";
    case json_tokener_error_parse_object_key_name:
        return "a key in double quotes is expected";
    case json_tokener_error_parse_object_key_sep:
        return "a colon is missing after the key";
    case json_tokener_error_parse_string:
        return "a backslash starts no known escape";
    case json_tokener_error_parse_number:
        return "a malformed number (text needs double quotes)";
    default:
        return "a value is expected (text needs double quotes)";
    }
}

static int build_tree(struct fp_arena *arena, struct fp_json_file *file, struct fp_error *err)
{
    const char *start = file->text + strspn(file->text, SPACES), *end = strchr(start, '\0');
    if (start == end)
        return fp_json_fail_at(file, file->text, err, "the file is empty; the least is {}");
    if (*start != '{')
        return fail_syntax(file, start, "the file must hold one JSON object, in { }", err);
    struct json_tokener *parser = json_tokener_new_ex(FP_JSON_DEPTH_MAX + 2);
    if (!parser)
        abort();
    file->root = json_tokener_parse_ex(parser, start, (int)(end - start));
    enum json_tokener_error error = json_tokener_get_error(parser);
    const char *at = start + parser->char_offset; /* json-c 0.13 has no function for it */
    json_tokener_free(parser);
    fp_arena_defer(arena, release, file->root);
    if (error == json_tokener_continue) {
        while (strchr(SPACES, end[-1]))
            end--;
        return fp_json_fail_at(file, end, err, "the file is cut short: a } or ] is missing");
    }
    if (error != json_tokener_success)
        return fail_syntax(file, at, explain(error), err);
    at += strspn(at, SPACES);
    return *at ? fail_syntax(file, at, "text follows the closing }", err) : 0;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by FP_JSON_DEPTH_MAX
static size_t count_keys(struct json_object *value)
{
    size_t count = 0;
    if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach (value, key, member) {
            (void)key;
            count += 1 + count_keys(member);
        }
    } else if (json_object_is_type(value, json_type_array)) {
        for (size_t i = 0; i < json_object_array_length(value); i++)
            count += count_keys(json_object_array_get_idx(value, i));
    }
    return count;
}

/* Returns 1, or 0 for a blank text that `may_be_blank`, or -1. */
static int parse(struct fp_arena *arena, const char *name, const char *text, size_t length,
                 bool may_be_blank, struct fp_json_file *file, struct fp_error *err)
{
    if (length > FP_JSON_BYTES_MAX)
        return fp_fail(err, 0, "%s is larger than the limit of %d bytes", name, FP_JSON_BYTES_MAX);
    char *copy = memcpy(fp_alloc(arena, length + 1, 1), text, length);
    for (; fp_starts_with(copy, BYTE_ORDER_MARK); copy += strlen(BYTE_ORDER_MARK))
        length -= strlen(BYTE_ORDER_MARK);
    *file = (struct fp_json_file){.name = fp_strdup(arena, name), .text = copy};
    size_t keys;
    if (check_encoding(file, length, err) < 0 || fp_json_tidy(file, copy, &keys, err) < 0)
        return -1;
    bool blank = may_be_blank && !copy[strspn(copy, SPACES "\f\v")];
    if (blank)
        file->text = "{}";
    /* json-c keeps the last of two equal keys, and says nothing. */
    if (build_tree(arena, file, err) < 0 ||
        (count_keys(file->root) != keys && fp_json_check_duplicates(file, err) < 0))
        return -1;
    return !blank;
}

int fp_json_parse(struct fp_arena *arena, const char *name, const char *text, size_t length,
                  struct fp_json_file *file, struct fp_error *err)
{
    return parse(arena, name, text, length, false, file, err) < 0 ? -1 : 0;
}

int fp_json_read(struct fp_arena *arena, const char *path, struct fp_json_file *file,
                 struct fp_error *err)
{
    size_t length;
    const char *text = fp_read_file(arena, AT_FDCWD, path, FP_JSON_BYTES_MAX, &length, err);
    return text ? fp_json_parse(arena, path, text, length, file, err) : -1;
}

int fp_json_read_settings(struct fp_arena *arena, const char *path, struct fp_json_file *file,
                          struct fp_error *err)
{
    size_t length;
    const char *text = fp_read_file(arena, AT_FDCWD, path, FP_JSON_BYTES_MAX, &length, err);
    return text ? parse(arena, path, text, length, true, file, err) : -1;
}

int fp_json_fail(const struct fp_json_file *file, struct json_object *object, const char *key,
                 struct fp_error *err, const char *format, ...)
{
    char cause[sizeof err->text];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    return fp_json_fail_at(file, fp_json_locate(file, object, key), err, "%s", cause);
}

int fp_json_check_keys(const struct fp_json_file *file, struct json_object *object,
                       const char *const *keys, struct fp_error *err)
{
    if (!json_object_is_type(object, json_type_object))
        return fp_json_fail(file, object, NULL, err, "an object in { } is expected");
    json_object_object_foreach (object, key, member) {
        (void)member;
        const char *const *known = keys;
        while (*known && strcmp(*known, key) != 0)
            known++;
        if (!*known)
            return fp_json_fail(file, object, key, err,
                                "unknown key \"%.60s\"; did you mean \"%s\"?", key,
                                fp_nearest_word(key, keys));
    }
    return 0;
}

static const char *type_in_words(enum json_type type)
{
    static const char *const words[] = {
        [json_type_null] = "null",
        [json_type_boolean] = "true or false",
        [json_type_double] = "a number",
        [json_type_int] = "a whole number",
        [json_type_object] = "an object in { }",
        [json_type_array] = "a list in [ ]",
        [json_type_string] = "a string in quotes",
    };
    return words[type];
}

static const char *as_written(struct json_object *value)
{
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}

int fp_json_get(const struct fp_json_file *file, struct json_object *object, const char *key,
                enum json_type type, struct json_object **value, struct fp_error *err)
{
    struct json_object *member = NULL;
    if (!json_object_object_get_ex(object, key, &member) || !member)
        return 0;
    enum json_type found = json_object_get_type(member);
    if (found != type && !(type == json_type_double && found == json_type_int))
        return fp_json_fail(file, object, key, err, "\"%.60s\" must be %s, not %.60s", key,
                            type_in_words(type), as_written(member));
    *value = member;
    return 1;
}

int fp_json_get_string(const struct fp_json_file *file, struct json_object *object, const char *key,
                       const char **text, struct fp_error *err)
{
    struct json_object *member = NULL;
    int found = fp_json_get(file, object, key, json_type_string, &member, err);
    if (found > 0)
        *text = json_object_get_string(member);
    return found;
}

int fp_json_get_number(const struct fp_json_file *file, struct json_object *object, const char *key,
                       long long least, long long most, long long *number, struct fp_error *err)
{
    struct json_object *member = NULL;
    if (!json_object_object_get_ex(object, key, &member) || !member)
        return 0;
    if (!fp_parse_number(json_object_get_string(member), least, most, number))
        return fp_json_fail(file, object, key, err,
                            "\"%.60s\" must be a whole number from %lld to %lld, not %.60s", key,
                            least, most, as_written(member));
    return 1;
}

int fp_json_get_strings(struct fp_arena *arena, const struct fp_json_file *file,
                        struct json_object *object, const char *key, struct fp_strings *list,
                        struct fp_error *err)
{
    struct json_object *member = NULL;
    if (!json_object_object_get_ex(object, key, &member) || !member)
        return 0;
    bool is_array = json_object_is_type(member, json_type_array);
    for (size_t i = 0; i < (is_array ? json_object_array_length(member) : 1); i++) {
        struct json_object *item = is_array ? json_object_array_get_idx(member, i) : member;
        if (!json_object_is_type(item, json_type_string))
            return fp_json_fail(file, object, key, err,
                                "\"%.60s\" takes a string or a list of strings, not %.60s", key,
                                as_written(item));
        fp_strings_add(arena, list, json_object_get_string(item));
    }
    return 1;
}
