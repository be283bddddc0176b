#include "base/list.h"

#include "base/text.h"

#include <string.h>

void fp_strings_add(struct fp_arena *arena, struct fp_strings *list, const char *text)
{
    *FP_APPEND(arena, list->items, list->count) = text;
}

void fp_strings_add_once(struct fp_arena *arena, struct fp_strings *list, const char *text)
{
    if (!fp_strings_has(list, text))
        fp_strings_add(arena, list, text);
}

bool fp_strings_has(const struct fp_strings *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (fp_equal(list->items[i], text))
            return true;
    return false;
}

struct fp_strings fp_split(struct fp_arena *arena, const char *text, const char *separators)
{
    struct fp_strings list = {0};
    while (text && *(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        fp_strings_add(arena, &list, fp_strndup(arena, text, length));
        text += length;
    }
    return list;
}

char *fp_join(struct fp_arena *arena, const struct fp_strings *list, const char *separator)
{
    size_t size = 1;
    for (size_t i = 0; i < list->count; i++)
        size += strlen(list->items[i]) + strlen(separator);
    char *text = fp_alloc(arena, size, 1), *end = text;
    for (size_t i = 0; i < list->count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), list->items[i]);
    return text;
}

const char *fp_shell_word(struct fp_arena *arena, const char *text)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@%";
    if (*text && !text[strspn(text, plain)])
        return text;
    char *word = fp_alloc(arena, 4 * strlen(text) + 3, 1), *end = word;
    *end++ = '\'';
    for (; *text; text++) {
        if (*text == '\'')
            end = stpcpy(end, "'\\''");
        else
            *end++ = *text;
    }
    *end = '\'';
    return word;
}

char *fp_printable(struct fp_arena *arena, const char *text)
{
    return fp_make_printable(fp_strdup(arena, text));
}

char *fp_path_beside(struct fp_arena *arena, const char *path, const char *name)
{
    return fp_format(arena, "%.*s%s", (int)(fp_base_name(path) - path), path, name);
}
