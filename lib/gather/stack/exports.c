#include "gather/stack/exports.h"

#include "base/file.h"
#include "base/text.h"
#include "base/words.h"
#include "gather/stack/mca.h"

#include <fcntl.h>
#include <string.h>

static void add_assignments(struct fp_arena *arena, const struct fp_strings *words,
                            struct fp_env *exports)
{
    for (size_t i = 0; i < words->count && exports->count < FP_SETTINGS_MAX; i++) {
        size_t length = strlen(words->items[i]);
        char *value = fp_strndup(arena, words->items[i],
                                 length - (length && words->items[i][length - 1] == ';'));
        const char *name = strsep(&value, "=");
        if (value && fp_is_variable_name(name))
            fp_env_set(arena, exports, name, value);
    }
}

struct fp_env fp_script_exports(struct fp_arena *arena, const char *path)
{
    struct fp_env exports = {0};
    struct fp_strings lines =
        fp_lines(arena, fp_read_file(arena, AT_FDCWD, path, FP_SETTINGS_FILE_MAX, NULL, NULL));
    for (size_t i = 0; i < lines.count && exports.count < FP_SETTINGS_MAX; i++) {
        bool is_csh = fp_starts_with(lines.items[i], "setenv ");
        if (!is_csh && !strchr(lines.items[i], '='))
            continue;
        struct fp_strings words = fp_words(arena, lines.items[i]);
        if (!is_csh)
            add_assignments(arena, &words, &exports);
        else if (words.count == 3 && fp_is_variable_name(words.items[1]))
            fp_env_set(arena, &exports, words.items[1], words.items[2]);
    }
    return exports;
}
