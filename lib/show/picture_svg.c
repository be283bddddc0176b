/* The picture as SVG. */
#include "show/picture.h"
#include "show/picture_model.h"

enum { WIDTH = 1000, GAP = 10, LINE = 18, CORE = 30, CORES_IN_A_ROW = 30 };

/* Without `out` it only measures, since a frame must be written before what it holds. */
struct canvas {
    FILE *out;
    int y;
};

static void emit(const struct canvas *canvas, const char *format, ...) FP_PRINTF(2, 3);

static void emit(const struct canvas *canvas, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (canvas->out)
        (void)vfprintf(canvas->out, format, args);
    va_end(args);
}

/* A card's name comes from a file, so only plain ASCII passes as it is. */
static void draw_line(struct canvas *canvas, int x, const char *text)
{
    canvas->y += LINE;
    emit(canvas, "<text x=\"%d\" y=\"%d\">", x, canvas->y - 4);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '<' || *at == '>' || *at == '&')
            emit(canvas, "&#%d;", *at);
        else
            emit(canvas, "%c", *at >= ' ' && *at <= '~' ? *at : '?');
    }
    emit(canvas, "</text>\n");
}

static void draw_frame(const struct canvas *canvas, int x, int y, int width, int height,
                       const char *fill)
{
    emit(canvas,
         "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"3\" fill=\"%s\" "
         "stroke=\"#777\"/>\n",
         x, y, width, height, fill);
}

static void draw_core(const struct canvas *canvas, int x, int y, const struct fp_scene_core *core)
{
    static const char *const fills[] = {"#9ecae9", "#ffd08a", "#a6dba0", "#d9b3e6",
                                        "#f7b0a8", "#8fded6", "#e6e28a"};
    const char *empty = core->rank == FP_CORE_IDLE ? "#fff" : "#bbb";
    draw_frame(canvas, x, y, CORE - 2, CORE,
               core->rank < 0 ? empty : fills[(size_t)core->rank % FP_COUNT(fills)]);
    int middle = x + CORE / 2 - 1;
    if (core->rank >= 0)
        emit(canvas, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%d%s</text>\n", middle, y + 14,
             core->rank, core->shared ? "+" : "");
    emit(canvas, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\" font-size=\"8\">%d%s</text>\n",
         middle, y + 26, core->cpu, core->slow ? "e" : "");
}

static void draw_boxes(struct canvas *canvas, const struct fp_scene_domain *domain)
{
    int x = 2 * GAP, tallest = 0;
    for (size_t i = 0; i < domain->count; i++) {
        int cores = (int)domain->boxes[i].count, rows = (cores - 1) / CORES_IN_A_ROW + 1;
        int across = (cores - 1) / rows + 1;
        int width = across * CORE + 6, height = rows * (CORE + 2) + 6;
        if (x + width > WIDTH - 2 * GAP) {
            x = 2 * GAP;
            canvas->y += tallest + GAP / 2;
            tallest = 0;
        }
        draw_frame(canvas, x, canvas->y, width, height, "#fff");
        for (int core = 0; core < cores; core++)
            draw_core(canvas, x + 4 + core % across * CORE,
                      canvas->y + 4 + core / across * (CORE + 2), &domain->boxes[i].cores[core]);
        x += width + GAP / 2;
        tallest = height > tallest ? height : tallest;
    }
    canvas->y += tallest;
}

static void draw_domain(struct canvas *canvas, const struct fp_scene_domain *domain)
{
    draw_line(canvas, 2 * GAP, domain->title);
    draw_boxes(canvas, domain);
    for (size_t i = 0; i < domain->cards.count; i++)
        draw_line(canvas, 2 * GAP, domain->cards.items[i]);
    canvas->y += GAP / 2;
}

static void draw_scene(struct canvas *canvas, const struct fp_scene *scene)
{
    draw_line(canvas, GAP, scene->title);
    for (size_t i = 0; i < scene->count; i++) {
        struct canvas measure = {0};
        draw_domain(&measure, &scene->domains[i]);
        canvas->y += GAP / 2;
        draw_frame(canvas, GAP, canvas->y, WIDTH - 2 * GAP, measure.y, "#eef1f5");
        draw_domain(canvas, &scene->domains[i]);
    }
    for (size_t i = 0; i < scene->cards.count; i++)
        draw_line(canvas, GAP, scene->cards.items[i]);
    draw_line(canvas, GAP,
              "A square is a core, with its rank above its CPU number; a white frame is an L3. "
              "Grey cores are not the step's.");
    canvas->y += GAP;
}

void fp_picture_svg(FILE *out, const struct fp_facts *facts, const struct fp_plan *plan)
{
    const struct fp_scene *scene = fp_scene_of(facts, plan);
    if (!scene)
        return;
    struct canvas measure = {0}, canvas = {out, 0};
    draw_scene(&measure, scene);
    emit(&canvas,
         "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
         "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\">\n"
         "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
         WIDTH, measure.y, WIDTH, measure.y);
    draw_scene(&canvas, scene);
    emit(&canvas, "</svg>\n");
}
