#include "show/running.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "show/describe.h"
#include "show/picture.h"
#include "show/running_kinds.h"

#include <string.h>

#define KINDS_IN_FULL 3
#define KINDS_NAMED 10
#define ROWS 8

struct page {
    FILE *out;
    struct fp_arena *arena;
    bool whole, colour;
};

/* Names and paths are the job's, and may hold anything. */
FP_PRINTF(2, 3) static void say(const struct page *page, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    (void)fprintf(page->out, "%s\n", fp_make_printable(fp_vformat(page->arena, format, args)));
    va_end(args);
}

static const char *counted(const struct page *page, size_t count, const char *noun)
{
    return fp_format(page->arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *program_text(struct fp_arena *arena, const struct fp_running_rank *rank,
                                const struct fp_loaded_set *loaded)
{
    struct fp_strings names = {0};
    for (size_t i = 0; i < loaded->count; i++) {
        const struct fp_loaded *library = &loaded->items[i];
        const char *name = fp_equal(library->name, "libmpi")   ? fp_mpi_names[loaded->mpi]
                           : fp_equal(library->name, "libucp") ? "UCX"
                                                               : library->name;
        fp_strings_add(arena, &names,
                       library->version ? fp_format(arena, "%s %s", name, library->version) : name);
    }
    return fp_format(arena, "%s: %s", rank->program,
                     names.count ? fp_join(arena, &names, ", ") : "no MPI or transport library");
}

static void say_programs(const struct page *page, const struct fp_running_node *node)
{
    struct fp_strings lines = {0};
    for (size_t i = 0; i < node->rank_count; i++)
        if (node->ranks[i].asked_for)
            fp_strings_add_once(
                page->arena, &lines,
                program_text(page->arena, &node->ranks[i], &node->sets[node->ranks[i].libraries]));
    for (size_t i = 0; i < lines.count && (page->whole || i < ROWS); i++)
        say(page, "  %s", lines.items[i]);
}

static const char *memory_text(struct fp_arena *arena, const struct fp_running_rank *rank)
{
    if (!rank->memory_count)
        return "?";
    long long all = 0;
    for (size_t i = 0; i < rank->memory_count; i++)
        all += rank->memory[i].bytes;
    int share = all ? (int)(100.0 * (double)rank->memory->bytes / (double)all + 0.5) : 100;
    return fp_format(arena, "%s, %d%% on NUMA %d", fp_bytes_text(arena, all), share,
                     rank->memory->numa);
}

static void say_rank(const struct page *page, size_t place, const struct fp_running_rank *rank)
{
    struct fp_arena *arena = page->arena;
    long long tcp = 0;
    for (size_t i = 0; i < rank->flow_count; i++)
        tcp += rank->flows[i].per_second;
    say(page, "  %3zu %-6s %5s %8d  %-11s %-11s %-24s %-10s %s", place, rank->step,
        rank->number < 0 ? "-" : fp_format(arena, "%d", rank->number), rank->pid, rank->cpus,
        fp_format(arena, "%d, %d busy", rank->threads, rank->busy_threads),
        memory_text(arena, rank),
        rank->flow_count ? fp_format(arena, "%s/s", fp_bytes_text(arena, tcp)) : "-",
        rank->devices.count ? fp_join(arena, &rank->devices, ",") : "-");
}

static void say_ranks(const struct page *page, const struct fp_node_kind *kind)
{
    const struct fp_running_node *node = kind->first;
    size_t place = 0;
    say(page, "  %3s %-6s %5s %8s  %-11s %-11s %-24s %-10s %s", "#", "step", "rank", "pid", "CPUs",
        "threads", "memory", "TCP", "devices");
    for (size_t i = 0; i < node->rank_count && (page->whole || place < ROWS); i++)
        if (node->ranks[i].asked_for)
            say_rank(page, place++, &node->ranks[i]);
    if (place < kind->ranks)
        say(page, "      and %zu more; --all lists them", kind->ranks - place);
}

/* The picture's ranks are the table's "#". */
static void draw(const struct page *page, const struct fp_node_kind *kind)
{
    const struct fp_running_node *node = kind->first;
    struct fp_facts *facts = fp_alloc(page->arena, 1, sizeof *facts);
    struct fp_plan *plan = fp_plan_new(page->arena, &facts->options, kind->ranks);
    facts->job.local_rank = -1;
    facts->node = node->node;
    facts->layout = node->layout;
    for (size_t i = 0, place = 0; i < node->rank_count; i++)
        if (node->ranks[i].asked_for)
            plan->ranks[place++].cpus = node->ranks[i].cpus;
    fp_picture_text(page->out, facts, plan, page->colour);
}

static const char *title_of(const struct page *page, const struct fp_node_kind *kind,
                            const struct fp_node_kind *usual)
{
    struct fp_arena *arena = page->arena;
    const char *names = fp_hostlist_brief(arena, &kind->names);
    const char *differences = fp_kind_differences(arena, kind, usual);
    if (!kind->ranks)
        return fp_format(arena, "%s: no rank", names);
    return fp_format(arena, "%s: %s%s, %s%s%s", names, counted(page, kind->ranks, "rank"),
                     kind->names.count > 1 ? " each" : "",
                     fp_running_fabric(arena, &kind->first->node),
                     *differences ? "; differs in " : "", differences);
}

static void say_kind(const struct page *page, const struct fp_node_kind *kind,
                     const struct fp_node_kind *usual)
{
    say_programs(page, kind->first);
    if (kind->names.count > 1)
        say(page, "  On %s:", kind->first->name);
    say_ranks(page, kind);
    if (page->whole || kind == usual ||
        kind->aspects[FP_ASPECT_CPUS] != usual->aspects[FP_ASPECT_CPUS])
        draw(page, kind);
}

/* Where there are many kinds, the rarest are the ones to look at. */
static void say_kinds(const struct page *page, const struct fp_node_kinds *kinds)
{
    size_t skipped = page->whole || kinds->count <= KINDS_NAMED ? 0 : kinds->count - KINDS_NAMED;
    bool in_full = page->whole || kinds->count <= KINDS_IN_FULL;
    for (size_t i = 0; i < kinds->count; i += i ? 1 : 1 + skipped) {
        const struct fp_node_kind *kind = &kinds->items[i];
        if (in_full || i == 0 || i == 1 + skipped)
            (void)fputc('\n', page->out);
        say(page, "%s", title_of(page, kind, kinds->items));
        if (kind->ranks && (in_full || i == 0))
            say_kind(page, kind, kinds->items);
    }
    if (skipped)
        say(page, "and %s of node; --all shows every node", counted(page, skipped, "more kind"));
}

void fp_running_text(FILE *out, const struct fp_running_job *job, const struct fp_plan *findings,
                     bool whole, bool colour)
{
    const struct page page = {out, findings->arena, whole, colour};
    struct fp_node_kinds kinds = fp_node_kinds(page.arena, job, !whole);
    size_t ranks = 0, nodes = 0, warnings = 0;
    for (size_t i = 0; i < kinds.count; i++) {
        ranks += kinds.items[i].ranks * kinds.items[i].names.count;
        nodes += kinds.items[i].names.count;
    }
    for (size_t i = 0; i < findings->finding_count; i++)
        warnings += findings->findings[i].severity > FP_INFO;
    say(&page, "Job %s: %s on %s%s", job->name, counted(&page, ranks, "rank"),
        counted(&page, nodes, "node"),
        nodes < job->node_count ? fp_format(page.arena, ", and %zu silent", job->node_count - nodes)
                                : "");
    if (ranks)
        say_kinds(&page, &kinds);
    (void)fputc('\n', out);
    fp_describe_findings(out, findings);
    if (findings->finding_count)
        (void)fputc('\n', out);
    if (warnings)
        say(&page, "Found %s.", counted(&page, warnings, "warning"));
    else
        say(&page, ranks ? "No fault found." : "No rank shows there now, so nothing was checked.");
}
