/* The picture for a terminal. It is ASCII, and colour only repeats what the numbers say. */
#include "show/picture.h"
#include "show/picture_model.h"

#include <string.h>

#define COLUMNS 100
#define MARGIN 7 /* "  rank " */

struct pen {
    FILE *out;
    bool colour;
    int digits; /* of the highest rank */
};

/* A box, or as much of it as fits on a line. */
struct strip {
    const struct fp_scene_box *box;
    size_t first, count;
};

static int width_of(const struct pen *pen, size_t cores)
{
    return (int)cores * (pen->digits + 1) + 2;
}

static void draw_core(const struct pen *pen, const struct fp_scene_core *core)
{
    static const int colours[] = {36, 33, 32, 35, 34, 31};
    if (pen->colour)
        (void)fprintf(pen->out, "\033[%dm",
                      core->rank < 0 ? 2 : colours[(size_t)core->rank % FP_COUNT(colours)]);
    if (core->rank >= 0)
        (void)fprintf(pen->out, "%*d", pen->digits, core->rank);
    else
        (void)fprintf(pen->out, "%*s", pen->digits, core->rank == FP_CORE_IDLE ? "." : "x");
    (void)fprintf(pen->out, "%s%s", pen->colour ? "\033[0m" : "",
                  core->shared ? "+"
                  : core->slow ? "e"
                               : " ");
}

/* Returns the columns that the label leaves blank. */
static int draw_label(const struct pen *pen, const struct strip *strip)
{
    int width = width_of(pen, strip->count);
    if (strip->count == strip->box->count && (int)strlen(strip->box->cpus) < width)
        return width - fprintf(pen->out, "%s", strip->box->cpus);
    char label[16];
    (void)snprintf(label, sizeof label, "%d%s", strip->box->cores[strip->first].cpu,
                   strip->count > 1 ? ",..." : "");
    return width - fprintf(pen->out, "%.*s", width, label);
}

static void draw_row(const struct pen *pen, const struct strip *strips, size_t count)
{
    (void)fputs("  cpu  ", pen->out);
    for (size_t i = 0; i < count; i++) {
        int blank = draw_label(pen, &strips[i]);
        (void)fprintf(pen->out, "%*s", i + 1 < count ? blank + 1 : 0, "");
    }
    (void)fputs("\n  rank", pen->out);
    for (size_t i = 0; i < count; i++) {
        const struct strip *strip = &strips[i];
        (void)fputs(strip->first ? "  " : " [", pen->out);
        for (size_t core = 0; core < strip->count; core++)
            draw_core(pen, &strip->box->cores[strip->first + core]);
        if (strip->first + strip->count == strip->box->count)
            (void)fputc(']', pen->out);
    }
    (void)fputc('\n', pen->out);
}

static void draw_cards(const struct pen *pen, const struct fp_strings *cards)
{
    for (size_t i = 0; i < cards->count; i++)
        (void)fprintf(pen->out, "  %s\n", cards->items[i]);
}

static void draw_heading(const struct pen *pen, const char *text)
{
    (void)fprintf(pen->out, pen->colour ? "\033[1m%s\033[0m\n" : "%s\n", text);
}

static void draw_domain(const struct pen *pen, const struct fp_scene_domain *domain)
{
    struct strip row[COLUMNS];
    size_t count = 0, longest = (size_t)((COLUMNS - MARGIN - 2) / (pen->digits + 1));
    int column = MARGIN;
    draw_heading(pen, domain->title);
    for (size_t i = 0; i < domain->count; i++) {
        const struct fp_scene_box *box = &domain->boxes[i];
        size_t lines = (box->count - 1) / longest + 1, each = (box->count - 1) / lines + 1;
        for (size_t first = 0; first < box->count; first += each) {
            size_t cores = box->count - first < each ? box->count - first : each;
            if (count && (first || column + width_of(pen, cores) > COLUMNS)) {
                draw_row(pen, row, count);
                count = 0;
                column = MARGIN;
            }
            row[count++] = (struct strip){box, first, cores};
            column += width_of(pen, cores) + 1;
        }
    }
    draw_row(pen, row, count);
    draw_cards(pen, &domain->cards);
}

void fp_picture_text(FILE *out, const struct fp_facts *facts, const struct fp_plan *plan,
                     bool colour)
{
    const struct fp_scene *scene = fp_scene_of(facts, plan);
    if (!scene)
        return;
    size_t highest = fp_plan_is_bound(plan) ? plan->rank_count - 1 : 0;
    struct pen pen = {out, colour, snprintf(NULL, 0, "%zu", highest)};
    (void)fprintf(out, "%s\n", scene->title);
    for (size_t i = 0; i < scene->count; i++)
        draw_domain(&pen, &scene->domains[i]);
    if (scene->cards.count)
        draw_heading(&pen, "Cards of several NUMA nodes");
    draw_cards(&pen, &scene->cards);
    (void)fprintf(out, "Key: %s\n", scene->legend);
}
