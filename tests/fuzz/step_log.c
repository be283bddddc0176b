/* The step log's lines, from parsing to the printed report; and the texts of the report's flags. */
#include "fuzz.h"

#include "base/moment.h"
#include "diagnose/report.h"
#include "show/findings_note.h"
#include "show/report_text.h"
#include "json/json.h"

#include <string.h>

static void check_report(struct fp_arena *arena, const struct fp_strings *lines, long long uid)
{
    struct fp_report *report =
        fp_report_new(arena, fp_rules_new(arena), &(struct fp_report_filter){.uid = uid});
    for (size_t i = 0; i < lines->count; i++)
        fp_report_take(report, fp_strdup(arena, lines->items[i]), strlen(lines->items[i]));
    REQUIRE(report->steps + report->skipped <= report->lines);
    struct json_object *answers = fp_report_json(report);
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    REQUIRE(out);
    fp_report_text(out, arena, answers, true);
    REQUIRE(fclose(out) == 0 && !strpbrk(text, "\033\r\a"));
    free(text);
    json_object_put(answers);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fp_arena *arena = fp_arena_new();
    const char *text = fp_strndup(arena, (const char *)data, size);
    struct fp_job_name name;
    time_t moment;
    REQUIRE(fp_job_name_parse(text, &name, NULL) < 0 || name.job > 0);
    fp_parse_moment(text, 1798113600, &moment);
    fp_findings_from_note(fp_plan_new(arena, &(struct fp_options){0}, 0), text);

    /* A report's tables cost far more than parsing, so only a log without a bad line gets one. */
    struct fp_strings lines = fp_split(arena, text, "\n");
    struct fp_step_line line;
    size_t good = 0;
    for (size_t i = 0; i < lines.count; i++)
        good += fp_step_line_parse(fp_strdup(arena, lines.items[i]), &line);
    if (good && good == lines.count)
        check_report(arena, &lines, size % 2 ? -1 : 5);
    fp_arena_free(arena);
    return 0;
}
