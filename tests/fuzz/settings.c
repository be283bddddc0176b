/* The texts in which users make settings: the libraries' own files, and scripts. */
#include "fuzz.h"

#include "base/text.h"
#include "base/words.h"
#include "gather/stack/library_conf.h"
#include "gather/stack/mca.h"
#include "gather/stack/script.h"

#include <string.h>

static void check(struct fp_env settings)
{
    REQUIRE(settings.count <= FP_SETTINGS_MAX);
    for (size_t i = 0; i < settings.count; i++) {
        const struct fp_variable *variable = &settings.items[i];
        REQUIRE(fp_is_variable_name(variable->name) && !strchr(variable->value, '\n'));
        REQUIRE(fp_env_get(&settings, variable->name) == variable->value);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fp_arena *arena = fp_arena_new();
    const char *bytes = size ? (const char *)data : "", *text = fp_strndup(arena, bytes, size);
    check(fp_ucx_conf_parse(arena, bytes, size, &(struct fp_ucx_host){"AMD", "Box"}));
    check(fp_plain_conf_parse(arena, bytes, size));

    struct fp_command call = {.words = fp_words(arena, "./script ./app"), .directory = "/"};
    fp_env_set(arena, &call.env, "HOME", "/home");
    struct fp_script script = fp_script_parse(arena, text, &call, size % 2);
    for (size_t i = 0; i < script.others.count; i++)
        REQUIRE(script.others.items[i].words.count);
    fp_script_lists(arena, text, &(struct fp_strings){0});
    fp_arena_free(arena);
    return 0;
}
