/* What planning costs and how it scales. Usage: planning PLANNER FOLDER, where tests/bench/run has
 * put topologies and an MPI program. Exits 1 if a target is missed. */
#include "base/child.h"
#include "decide/decide.h"
#include "gather/gather.h"
#include "gather/slurm/job.h"
#include "launch/protocol.h"
#include "rules/rules.h"
#include "json/json.h"

#include <malloc.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 201
#define SCALING_MAX 12
#define RESIDENT_MAX_MB 10
#define SAME_COST_MAX 1.25 /* leaves room for noise */

struct workload {
    struct fp_facts facts;
    const char *rules; /* a site's file, read anew for each plan; or NULL */
};

struct cost {
    double ms, bytes;
};

static struct fp_arena *arena;
static int missed;

static void require(bool worked, const struct fp_error *err)
{
    if (worked)
        return;
    (void)fprintf(stderr, "planning: %s\n", err->text);
    exit(2);
}

static struct workload *workload_from(struct fp_sources sources, const char *options, int nodes,
                                      int ranks)
{
    struct workload *made = fp_alloc(arena, 1, sizeof *made);
    struct fp_job *job = &made->facts.job;
    struct fp_error err;
    fp_job_from_environment(arena, (char *[]){NULL}, FP_STEP_UNKNOWN, job);
    fp_job_resize(job, nodes, ranks);
    fp_job_add_options(arena, job, options);
    fp_strings_add(arena, &job->command, "./mpi-task");
    require(!fp_facts_gather(arena, &made->facts, &sources, &err), &err);
    return made;
}

static struct workload *workload(const char *topology, int nodes, int ranks)
{
    return workload_from((struct fp_sources){.topology = topology}, NULL, nodes, ranks);
}

static struct workload *with_rules(int count)
{
    struct workload *made = workload("hbv4.xml", 2, 2);
    struct fp_strings rules = {0};
    for (int i = 0; i < count; i++)
        fp_strings_add(
            arena, &rules,
            fp_format(arena,
                      "{\"id\": \"rule-%d\", \"scope\": \"node-local\", \"why\": \"A test.\","
                      " \"when\": {\"mpi\": \"mpich\"}, \"set\": {\"NAME_%d\": \"1\"}}",
                      i, i));
    made->rules =
        fp_format(arena, "{\"version\": 1, \"rules\": [%s]}", fp_join(arena, &rules, ",\n"));
    return made;
}

static double heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

/* A NULL workload starts /bin/true instead. */
static struct cost run_once(const struct workload *load)
{
    double before = heap_bytes(), start = fp_now_ms();
    if (!load) {
        pid_t pid;
        if (posix_spawn(&pid, "/bin/true", NULL, NULL, (char *[]){"true", NULL},
                        (char *[]){NULL}) == 0)
            waitpid(pid, NULL, 0);
        return (struct cost){fp_now_ms() - start, 0};
    }
    struct fp_arena *scratch = fp_arena_new();
    struct fp_facts facts = load->facts;
    struct fp_json_file file;
    struct fp_error err = {.text = "the ranks were not bound"};
    if (load->rules) {
        facts.site.rules = fp_rules_new(scratch);
        require(!fp_json_parse(scratch, "rules", load->rules, strlen(load->rules), &file, &err) &&
                    !fp_rules_add(facts.site.rules, &file, &err),
                &err);
    }
    require(fp_plan_is_bound(fp_plan_make(scratch, &facts)), &err);
    struct cost cost = {.ms = fp_now_ms() - start};
    cost.bytes = heap_bytes() - before;
    fp_arena_free(scratch);
    return cost;
}

static int by_time(const void *a, const void *b)
{
    double first = ((const struct cost *)a)->ms, second = ((const struct cost *)b)->ms;
    return (first > second) - (first < second);
}

static void report(const char *what, double got, double base, const char *unit, double most)
{
    bool met = got <= base * most;
    printf("%-44s %9.3f /%9.3f %-3s= %5.2f (at most %g)%s\n", what, got, base, unit, got / base,
           most, met ? "" : "  MISSED");
    missed += !met;
}

/* Runs the two in turn, and compares their medians. */
static void compare(const char *what, const struct workload *load, const struct workload *base,
                    double most)
{
    struct cost costs[2][ROUNDS];
    for (int i = 0; i < 2 * ROUNDS; i++)
        costs[i % 2][i / 2] = run_once(i % 2 ? base : load);
    for (int i = 0; i < 2; i++)
        qsort(costs[i], ROUNDS, sizeof **costs, by_time);
    report(what, costs[0][ROUNDS / 2].ms, costs[1][ROUNDS / 2].ms, "ms", most);
    if (base)
        report("  its memory", costs[0][ROUNDS / 2].bytes / 1e3, costs[1][ROUNDS / 2].bytes / 1e3,
               "kB", most);
}

/* The kernel counts a parent's peak into its child's, so this must come first. */
static void measure_planner(const char *planner)
{
    static char reply[1 << 20];
    struct fp_request request;
    struct fp_error err;
    struct rusage usage;
    fp_request_begin(&request);
    fp_request_fact(&request, "config", "hbv4.json");
    fp_request_fact(&request, "plugin_options", "show");
    fp_request_number(&request, "step", 0);
    fp_request_number(&request, "ranks", 176);
    fp_request_add(&request, FP_REQUEST_ARGUMENT, "./mpi-task");
    require(!fp_request_send(&request, planner, 5000, reply, sizeof reply, &err), &err);
    getrusage(RUSAGE_CHILDREN, &usage);
    report("The planner's peak memory, on HBv4", (double)usage.ru_maxrss / 1e3, RESIDENT_MAX_MB,
           "MB", 1);
}

int main(int argc, char **argv)
{
    require(argc == 3 && chdir(argv[2]) == 0, &(struct fp_error){.text = "needs PLANNER FOLDER"});
    arena = fp_arena_new();
    measure_planner(argv[1]);
    compare("176 ranks on HBv4 / starting /bin/true", workload("hbv4.xml", 2, 176), NULL, 1);
    compare("  with four cards and nic=near",
            workload_from((struct fp_sources){.topology = "rails.xml", .sysroot = "rails"},
                          "nic=near", 2, 176),
            NULL, 1);
    compare("1600 ranks / 160, on 1600 cores", workload("1600.xml", 2, 1600),
            workload("1600.xml", 2, 160), SCALING_MAX);
    compare("1600 cores / 160, for 16 ranks", workload("1600.xml", 2, 16),
            workload("160.xml", 2, 16), SCALING_MAX);
    compare("1600 ranks and cores / 160", workload("1600.xml", 2, 1600),
            workload("160.xml", 2, 160), SCALING_MAX);
    compare("1000 rules / 100, reading included", with_rules(1000), with_rules(100), SCALING_MAX);
    compare("10000 nodes / 2", workload("hbv4.xml", 10000, 176), workload("hbv4.xml", 2, 176),
            SAME_COST_MAX);
    fp_arena_free(arena);
    return missed > 0;
}
