/* Patterns of names, and the lines of Slurm's own files. */
#include "fuzz.h"

#include "base/pattern.h"
#include "gather/slurm/slurm_conf.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fp_arena *arena = fp_arena_new();
    char *name = fp_strndup(arena, (const char *)data, size);
    struct fp_conf conf = fp_conf_parse(arena, "f", name, size % 4 != 0);
    for (size_t i = 0; i < conf.count; i++)
        REQUIRE(conf.lines[i].words.count > 0);
    const char *pattern = strsep(&name, "\n");
    if (fp_pattern_check(pattern, NULL) == 0) {
        bool matches = fp_pattern_matches(pattern, name);
        REQUIRE(fp_pattern_matches(fp_format(arena, "%s,%s", pattern, pattern), name) == matches);
        if (!strpbrk(pattern, "[, \t") && strlen(pattern) <= FP_PATTERN_NAME_MAX)
            REQUIRE(fp_pattern_matches(pattern, pattern));
    }
    fp_arena_free(arena);
    return 0;
}
