/* fabprep bind: where ranks would go, on this machine or on one from a file. */
#include "cli.h"

#include "base/text.h"
#include "gather/gather.h"
#include "gather/node/node.h"
#include "gather/site/site.h"
#include "gather/slurm/job.h"
#include "gather/topology/topology.h"
#include "launch/resolve.h"
#include "place/place.h"
#include "rules/rules.h"
#include "show/describe.h"
#include "show/picture.h"
#include "json/json.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NODES_MAX 1000000

enum format { TEXT, PICTURE, JSON, SVG, SLURM, RANKFILE };

struct request {
    struct fp_sources sources;
    const char *cpus, *options;
    int ranks, cores, threads, nodes; /* 0 where not given */
    enum format format;
    bool colour;
};

static size_t choose(const char *flag, const char *word, const char *const *words)
{
    for (size_t i = 0; words[i]; i++)
        if (strcasecmp(word, words[i]) == 0)
            return i;
    exit(cli_fail("--%s has no value \"%.60s\"; did you mean %s?", flag, word,
                  fp_nearest_word(word, words)));
}

static enum format format_named(const char *word)
{
    static const char *const names[] = {"text",     "picture",  "json", "svg",      "slurm",
                                        "rankfile", "mask_cpu", "mask", "cpu-bind", NULL};
    size_t index = choose("format", word, names);
    return index > RANKFILE ? SLURM : (enum format)index;
}

static bool wants_colour(const char *word)
{
    static const char *const names[] = {"auto", "never", "always", NULL};
    size_t index = choose("color", word, names);
    if (index)
        return fp_equal(names[index], "always");
    return isatty(STDOUT_FILENO) && !fp_is_set(getenv("NO_COLOR")) &&
           !fp_equal(getenv("TERM"), "dumb");
}

static struct request parse(struct fp_arena *arena, int argc, char **argv)
{
    struct request request = {0};
    const char *ranks = NULL, *cores = NULL, *threads = NULL, *nodes = NULL, *json = NULL;
    const char *format = "text", *colour = "auto";
    const struct cli_flag flags[] = {
        {"topology", "XML", "an hwloc file instead of this machine", &request.sources.topology},
        {"ranks", "N", "ranks on the node", &ranks},
        {"cores-per-rank", "C", "whole cores for each rank (default: its share)", &cores},
        {"cpus-per-task", "C", "hardware threads for each rank, like srun -c", &threads},
        {"cpus", "LIST", "use only these CPUs", &request.cpus},
        {"options", "TEXT", "job options, such as bind=ppr:1:l3cache,mem=local", &request.options},
        {"config", "FILE", "the site's configuration", &request.sources.config},
        {"sysroot", "DIR", "read the fabric cards below DIR", &request.sources.sysroot},
        {"format", "NAME", "text, picture, json, svg, slurm or rankfile", &format},
        {"nodes", "N", "nodes in a rankfile (default: 1)", &nodes},
        {"color", "WHEN", "auto, always or never", &colour},
        {"json", NULL, "the same as --format json", &json},
        {0},
    };
    cli_parse(arena, &cli_bind, flags, argc, argv);
    if (cores && threads)
        exit(cli_fail("give --cores-per-rank or --cpus-per-task, not both"));
    request.ranks = (int)cli_number("ranks", ranks, 1, FP_RANKS_MAX, 0);
    request.cores = (int)cli_number("cores-per-rank", cores, 1, FP_ID_LIMIT, 0);
    request.threads = (int)cli_number("cpus-per-task", threads, 1, FP_ID_LIMIT, 0);
    request.nodes = (int)cli_number("nodes", nodes, 1, NODES_MAX, 1);
    request.format = json ? JSON : format_named(format);
    request.colour = wants_colour(colour);
    return request;
}

/* The site's bind= is for jobs. This command spreads unless its user says otherwise. */
static int settle_options(const struct request *request, struct fp_facts *facts,
                          struct fp_error *err)
{
    struct fp_layers layers = {
        .words = {NULL, facts->site.options, "bind=spread", facts->job.options, request->options}};
    return fp_options_resolve(&layers, &facts->options, err);
}

static int gather(struct fp_arena *arena, const struct request *request, struct fp_facts *facts,
                  struct fp_error *err)
{
    const struct fp_sources *sources = &request->sources;
    fp_job_from_environment(arena, environ, FP_STEP_UNKNOWN, &facts->job);
    facts->job.can = cli_abilities;
    facts->job.local_rank = -1;
    if (fp_site_read(arena, sources->config, &facts->job, NULL, &facts->site, err) < 0 ||
        settle_options(request, facts, err) < 0)
        return -1;
    if ((sources->sysroot || !sources->topology) &&
        fp_node_read(arena, sources->sysroot, &facts->node, err) < 0)
        return -1;
    if (fp_layout_read(arena, facts, sources->topology, sources->thorough, err) < 0)
        return -1;
    struct fp_error cause;
    if (request->cpus && fp_idset_parse(&facts->layout.affinity, request->cpus, &cause) < 0)
        return fp_fail(err, 0, "--cpus: %s", cause.text);
    return 0;
}

/* Without --ranks, a map is filled, and a job has its own count. */
static int count_ranks(struct fp_arena *arena, const struct request *request,
                       const struct fp_facts *facts, struct fp_cpu_list usable)
{
    if (request->ranks)
        return request->ranks;
    if (facts->options.bind != FP_BIND_PPR)
        return facts->job.ranks > 0 ? facts->job.ranks : 1;
    long long capacity = fp_map_capacity(arena, &facts->layout, usable, facts->options.map);
    return capacity < FP_RANKS_MAX ? (int)capacity : FP_RANKS_MAX;
}

static struct fp_plan *place(struct fp_arena *arena, const struct request *request,
                             const struct fp_facts *facts, struct fp_error *err)
{
    const struct fp_options *options = &facts->options;
    struct fp_cpu_list usable =
        fp_cpu_list_of(arena, &facts->layout, &facts->layout.affinity, false);
    if (!usable.count) {
        bool reserved = fp_cpu_list_of(arena, &facts->layout, &facts->layout.affinity, true).count;
        fp_fail(err, 0, "no allowed CPU is left: %s",
                reserved ? "the site keeps them all back"
                         : "the topology has none of those listed");
        return NULL;
    }
    struct fp_intent intent = fp_intent_of(arena, facts);
    if (request->threads || request->cores || facts->layout.imagined)
        intent.cpus_per_task = request->threads;
    struct fp_bind_request binding = {
        .mode = options->bind,
        .map = options->map,
        .ranks = count_ranks(arena, request, facts, usable),
        .cores = request->cores,
        .threads = intent.cpus_per_task,
        .least_cores = intent.openmp_threads,
        .near_gpus = options->gpu_near,
    };
    struct fp_plan *plan = fp_plan_new(arena, options, (size_t)binding.ranks);
    struct fp_error cause;
    if (options->bind == FP_BIND_OFF ||
        fp_place_ranks(facts, &intent, usable, &binding, plan, &cause) == 0) {
        fp_rules_report(facts, FP_STAGE_PLACEMENT, plan);
        return plan;
    }
    char value[FP_OPTION_VALUE_MAX];
    fp_fail(err, 0, "bind=%s does not fit: %s", fp_option_value(options, FP_OPTION_BIND, value),
            cause.text);
    return NULL;
}

static void print_json(const struct fp_plan *plan)
{
    struct json_object *object = json_object_new_object();
    json_object_object_add(object, "ranks", fp_ranks_json(plan));
    json_object_object_add(object, "findings", fp_findings_json(plan));
    fp_json_print(stdout, object);
}

static int print(const struct request *request, const struct fp_facts *facts,
                 const struct fp_plan *plan)
{
    bool bound = fp_plan_is_bound(plan);
    if (request->format == RANKFILE && !bound)
        return cli_fail("a rankfile binds its ranks, so bind=off has none");
    if (request->format == JSON) {
        print_json(plan);
        return CLI_OK;
    }
    if (request->format == SVG)
        fp_picture_svg(stdout, facts, plan);
    else if (request->format == RANKFILE)
        fp_picture_rankfile(stdout, &facts->layout, plan, request->nodes);
    else if (request->format == SLURM)
        fp_picture_slurm(stdout, plan);
    else
        fp_picture_text(stdout, facts, plan, request->colour);
    if (request->format == TEXT && bound) {
        putchar('\n');
        fp_picture_table(stdout, plan);
    }
    (void)fflush(stdout);
    for (size_t i = 0; i < plan->finding_count; i++) {
        const struct fp_finding *finding = &plan->findings[i];
        (void)fprintf(stderr, "fabprep: %s%s%s\n", fp_printable(plan->arena, finding->message),
                      *finding->fix ? "; " : "", finding->fix);
    }
    return CLI_OK;
}

static int run(struct fp_arena *arena, int argc, char **argv)
{
    struct request request = parse(arena, argc, argv);
    struct fp_facts *facts = fp_alloc(arena, 1, sizeof *facts);
    struct fp_error err;
    const struct fp_plan *plan =
        gather(arena, &request, facts, &err) < 0 ? NULL : place(arena, &request, facts, &err);
    return plan ? print(&request, facts, plan) : cli_fail("%s", err.text);
}

const struct cli_command cli_bind = {"bind", NULL, "Place ranks on a node, and draw the result",
                                     run};
