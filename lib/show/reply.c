#include "show/reply.h"

#include "show/describe.h"

#include <stdarg.h>

void fp_reply_begin(FILE *out)
{
    (void)fwrite(FP_REPLY_HEADER, sizeof FP_REPLY_HEADER, 1, out);
}

void fp_reply_add(FILE *out, enum fp_reply_tag tag, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    (void)fputc((int)tag, out);
    (void)vfprintf(out, format, args);
    (void)fputc('\0', out);
    va_end(args);
}

void fp_reply_end(FILE *out)
{
    fp_reply_add(out, FP_REPLY_END, "%s", "");
}

void fp_reply_add_messages(FILE *out, const struct fp_facts *facts, const struct fp_plan *plan,
                           bool show)
{
    struct fp_strings notices = fp_plan_notices(&facts->job, plan);
    (void)fputc(FP_REPLY_PRINT, out);
    if (show)
        fp_describe_plan(out, facts, plan);
    for (size_t i = 0; i < notices.count; i++)
        (void)fprintf(out, "%s\n", notices.items[i]);
    if (fp_plan_refuses(plan))
        (void)fputs("fabprep: the option `strict` stops this step\n", out);
    (void)fputc('\0', out);
    if (fp_plan_refuses(plan))
        fp_reply_add(out, FP_REPLY_REFUSE, "%s", "");
}

static void add_settings(FILE *out, const struct fp_settings *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        const char *value = settings->items[i].value;
        fp_reply_add(out, FP_REPLY_SET, "%s%s%s", settings->items[i].name, value ? "=" : "",
                     value ? value : "");
    }
}

void fp_reply_add_changes(FILE *out, const struct fp_plan *plan)
{
    if (plan->options.observe)
        return;
    add_settings(out, &plan->env);
    for (size_t i = 0; i < plan->rank_count; i++) {
        const struct fp_rank *rank = &plan->ranks[i];
        if (rank->cpus || rank->memory || rank->env.count)
            fp_reply_add(out, FP_REPLY_RANK, "%zu", i);
        if (rank->cpus)
            fp_reply_add(out, FP_REPLY_CPUS, "%s", rank->cpus);
        if (rank->memory)
            fp_reply_add(out, FP_REPLY_MEMORY, "%d%s", (int)plan->options.mem, rank->memory);
        add_settings(out, &rank->env);
    }
}
