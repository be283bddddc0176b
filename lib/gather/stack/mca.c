#include "gather/stack/mca.h"

#include "base/text.h"
#include "base/words.h"
#include "gather/stack/files.h"

#include <string.h>

static void put(struct fp_arena *arena, struct fp_env *settings, const char *prefix,
                const char *name, const char *value)
{
    const char *variable = fp_format(arena, "%s%s", prefix, name);
    if (*name && fp_is_variable_name(variable) && settings->count < FP_SETTINGS_MAX)
        fp_env_set(arena, settings, variable, value);
}

static void put_assignment(struct fp_arena *arena, struct fp_env *settings, const char *word)
{
    const char *equals = strchr(word, '=');
    if (equals)
        put(arena, settings, "", fp_strndup(arena, word, (size_t)(equals - word)), equals + 1);
}

/* Open MPI 5 hands these on to PRRTE, which Open MPI 4 still had within it. */
static bool is_for_launcher(const char *name)
{
    static const char *const frameworks[] = {"prte_", "ras_", "plm_", "oob_", "rmaps_"};
    for (size_t i = 0; i < FP_COUNT(frameworks); i++)
        if (fp_starts_with(name, frameworks[i]))
            return true;
    return false;
}

size_t fp_mca_option(struct fp_arena *arena, const char *const *words, size_t count,
                     struct fp_env *settings)
{
    if (count < 2 || words[0][0] != '-')
        return 0;
    const char *option = words[0] + strspn(words[0], "-");
    bool is_hydra = fp_word_in(option, "genv env");
    if (fp_equal(option, "x") || (is_hydra && strchr(words[1], '='))) {
        put_assignment(arena, settings, words[1]);
        return 2;
    }
    const char *prefix = fp_word_in(option, "mca gmca omca gomca") ? "OMPI_MCA_"
                         : fp_word_in(option, "pmixmca gpmixmca")  ? "PMIX_MCA_"
                         : fp_equal(option, "prtemca")             ? "PRTE_MCA_"
                                                                   : NULL;
    if (count < 3 || (!prefix && !is_hydra))
        return 0;
    put(arena, settings, prefix ? prefix : "", words[1], words[2]);
    if (fp_word_in(option, "mca gmca") && is_for_launcher(words[1]))
        put(arena, settings, "PRTE_MCA_", words[1], words[2]);
    return 3;
}

static char *trim(char *text)
{
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && strchr(" \t", text[length - 1]))
        text[--length] = '\0';
    if (length >= 2 && strchr("\"'", *text) && text[length - 1] == *text) {
        text[length - 1] = '\0';
        text++;
    }
    return text;
}

static void parse_options(struct fp_arena *arena, const char *line, struct fp_env *settings)
{
    struct fp_strings words = fp_words(arena, line);
    for (size_t at = 0; at < words.count;) {
        size_t taken = fp_mca_option(arena, words.items + at, words.count - at, settings);
        at += taken ? taken : 1;
    }
}

void fp_mca_parse(struct fp_arena *arena, const char *text, const char *prefix,
                  struct fp_env *settings)
{
    struct fp_strings lines = fp_lines(arena, text);
    for (size_t i = 0; i < lines.count; i++) {
        char *value = fp_strdup(arena, lines.items[i]);
        if (*value == '-') {
            parse_options(arena, value, settings);
            continue;
        }
        char *name = strsep(&value, "=");
        if (value)
            put(arena, settings, prefix, trim(name), trim(value));
    }
}

void fp_mca_read(struct fp_arena *arena, const char *paths, const char *directory,
                 const char *prefix, struct fp_env *settings)
{
    fp_mca_read_in(&(struct fp_files){.arena = arena}, paths, directory, prefix, settings);
}

void fp_mca_read_in(struct fp_files *files, const char *paths, const char *directory,
                    const char *prefix, struct fp_env *settings)
{
    enum { FILES_MAX = 64 };
    struct fp_arena *arena = files->arena;
    struct fp_strings names = fp_split(arena, paths, ",:");
    for (size_t i = names.count < FILES_MAX ? names.count : FILES_MAX; i-- > 0;) {
        const char *path = fp_path_from(arena, directory, names.items[i]);
        fp_mca_parse(arena, fp_file_text(files, path, FP_SETTINGS_FILE_MAX), prefix, settings);
    }
}
