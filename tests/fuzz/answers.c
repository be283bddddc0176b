/* What squeue and the nodes' inspectors print, from parsing to the findings and the picture. */
#include "fuzz.h"

#include "diagnose/running.h"
#include "gather/running/answers.h"
#include "gather/running/queue.h"
#include "show/running.h"

#include <string.h>

static void show(const struct fp_running_job *job, const struct fp_plan *findings)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    REQUIRE(out);
    fp_running_text(out, job, findings, false, false);
    fp_running_json(out, job, findings);
    REQUIRE(fclose(out) == 0 && !strpbrk(text, "\033\r\a"));
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fp_arena *arena = fp_arena_new();
    const char *text = fp_strndup(arena, (const char *)data, size);
    struct fp_queue queue = fp_queue_parse(arena, text);
    if (fp_queue_choose(arena, &(struct fp_job_name){17, -1, -1, ""}, 5, &queue, NULL) == 0)
        REQUIRE(queue.count > 0);

    struct fp_running_node nodes[] = {{.name = "n1"}, {.name = "n2"}};
    struct fp_running_job job = {"17", nodes, FP_COUNT(nodes)};
    struct fp_answers *answers = fp_answers_await(arena, &job);
    struct fp_strings lines = fp_split(arena, text, "\n");
    for (size_t i = 0; i < lines.count; i++)
        fp_answers_take(answers, 0, fp_strdup(arena, lines.items[i]));
    REQUIRE(answers->awaited == (size_t)(!!nodes[0].silence + !!nodes[1].silence));
    struct fp_plan *findings = fp_plan_new(arena, &(struct fp_options){0}, 0);
    fp_running_choose(arena, &job, "");
    fp_running_judge(&job, findings);
    show(&job, findings);
    fp_arena_free(arena);
    return 0;
}
