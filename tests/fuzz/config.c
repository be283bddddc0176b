/* The site's configuration file. */
#include "fuzz.h"

#include "gather/site/config.h"
#include "rules/rules.h"

#include <string.h>

static int configure(struct fp_arena *arena, const struct fp_json_file *file, const char *name)
{
    struct fp_site site = {.rules = fp_rules_new(arena)};
    struct fp_site_query query = {name, name, name, -1, name, NULL};
    struct fp_options options = {0};
    struct fp_error err;
    int result = fp_site_configure(arena, file, query, &site, &err);
    if (result == 0)
        REQUIRE(fp_options_parse(&options, site.options, NULL) == 0);
    else
        REQUIRE(strncmp(err.text, "f:", 2) == 0);
    return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fp_arena *arena = fp_arena_new();
    struct fp_json_file file;
    /* A file is broken for everyone or for no one. */
    if (fp_json_parse(arena, "f", (const char *)data, size, &file, NULL) == 0)
        REQUIRE(configure(arena, &file, "n07") == configure(arena, &file, NULL));
    fp_arena_free(arena);
    return 0;
}
