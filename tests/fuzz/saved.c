/* Saved facts: whatever is accepted must plan and print. */
#include "fuzz.h"

#include "decide/decide.h"
#include "facts/saved.h"
#include "show/describe.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fp_arena *arena = fp_arena_new();
    const char *text = fp_strndup(arena, size ? (const char *)data : "", size);
    struct fp_json_file file;
    struct fp_facts facts;
    struct fp_error err = {0};
    if (fp_json_parse(arena, "input", text, strlen(text), &file, &err) == 0 &&
        fp_facts_from_json(arena, &file, &facts, &err) == 0) {
        const struct fp_plan *plan = fp_plan_make(arena, &facts);
        FILE *nowhere = fopen("/dev/null", "we");
        REQUIRE(nowhere);
        fp_describe_plan(nowhere, &facts, plan);
        fp_plan_notices(&facts.job, plan);
        fp_json_print(nowhere, fp_ranks_json(plan));
        (void)fclose(nowhere);
    } else {
        REQUIRE(*err.text);
    }
    fp_arena_free(arena);
    return 0;
}
