#include "show/reply.h"

#include "show/describe.h"

#include <stdarg.h>
#include <stdlib.h>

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

void fp_reply_add_settings(FILE *out, const struct fp_settings *settings)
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
    fp_reply_add_settings(out, &plan->env);
    for (size_t i = 0; i < plan->rank_count; i++) {
        const struct fp_rank *rank = &plan->ranks[i];
        if (rank->cpus || rank->memory || rank->env.count)
            fp_reply_add(out, FP_REPLY_RANK, "%zu", i);
        if (rank->cpus)
            fp_reply_add(out, FP_REPLY_CPUS, "%s", rank->cpus);
        if (rank->memory)
            fp_reply_add(out, FP_REPLY_MEMORY, "%d%s", (int)plan->options.mem, rank->memory);
        fp_reply_add_settings(out, &rank->env);
    }
}

const char *fp_reply_of(const struct fp_plan *plan)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        abort(); /* as the arena does without memory */
    fp_reply_begin(out);
    fp_reply_add_changes(out, plan);
    fp_reply_end(out);
    if (fclose(out) != 0)
        abort();
    fp_arena_defer(plan->arena, free, text);
    return text;
}

struct fp_env fp_env_after(struct fp_arena *arena, const struct fp_env *before, const char *reply,
                           int rank)
{
    struct fp_env env = fp_env_copy(arena, before);
    fp_reply_apply(reply, rank, &(struct fp_undo_log){.env = fp_env_access(arena, &env)});
    return env;
}
