#include "cli.h"

#include "base/text.h"
#include "check/doctor.h"
#include "check/verify.h"
#include "decide/decide.h"
#include "diagnose/job_log.h"
#include "facts/rails.h"
#include "gather/site/site.h"
#include "gather/slurm/job.h"
#include "rules/rules.h"
#include "show/describe.h"
#include "json/json.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define PROBE_DEADLINE_MS 10000

static int read_log(struct fp_job_log *log, const char *path, struct fp_error *err)
{
    if (fp_equal(path, "-"))
        return fp_job_log_read(log, STDIN_FILENO, "standard input", err);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return fp_fail(err, errno, "cannot open %s", path);
    int result = fp_job_log_read(log, fd, path, err);
    close(fd);
    return result;
}

static struct fp_plan *explain_log(struct fp_arena *arena, const char *path, const char *config)
{
    struct fp_job job;
    struct fp_site site;
    struct fp_error err;
    struct fp_job_log *log = NULL;
    fp_job_from_environment(arena, environ, FP_STEP_UNKNOWN, &job);
    if (fp_site_read(arena, config, &job, NULL, &site, &err) == 0) {
        size_t count;
        const struct fp_rule *rules = fp_rules_list(site.rules, &count);
        log = fp_job_log_new(arena, rules, count, &err);
    }
    if (!log || read_log(log, path, &err) < 0) {
        cli_fail("%s", err.text);
        return NULL;
    }
    struct fp_plan *plan = fp_plan_new(arena, &(struct fp_options){0}, 0);
    fp_job_log_report(log, plan);
    return plan;
}

static struct fp_plan *examine(struct fp_arena *arena, struct cli_request *request,
                               struct fp_facts *facts)
{
    request->thorough = true;
    struct fp_plan *plan = cli_make_plan(arena, request, facts);
    if (!plan)
        return NULL;
    if (plan->options.off) { /* the node and the program deserve their check all the same */
        facts->options.off = facts->options.verify = false;
        plan = fp_plan_make(arena, facts);
        facts->doctor.found_off = true;
    }
    facts->doctor.checking = true;
    fp_plan_mute(plan, "fabric-link-down"); /* port-down says more */
    if (!plan->options.verify)
        fp_rules_report(facts, FP_STAGE_VERIFY, plan);
    fp_rules_report(facts, FP_STAGE_DOCTOR, plan);
    if (request->replay)
        return plan;
    fp_check_machine(facts, plan);
    /* The probe sees this machine's cards, which says nothing of a sysroot's unless asked. */
    if (!request->command.count && (!request->sysroot || *plan->options.provider))
        fp_verify_node(facts, plan, PROBE_DEADLINE_MS);
    else if (!plan->options.verify) /* with it, the plan has been probed */
        fp_verify_plan(facts, plan, PROBE_DEADLINE_MS);
    return plan;
}

static void print_library(struct fp_arena *arena, const char *name,
                          const struct fp_library *library)
{
    if (library->path)
        printf("  %-11s %-8s %s\n", name,
               fp_printable(arena, library->version ? library->version : "?"),
               fp_printable(arena, library->path));
}

static void print_subject(const struct fp_facts *facts, const struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    const struct fp_node *node = &facts->node;
    const struct fp_stack *stack = &facts->stack;
    struct fp_rails rails = fp_rails_find(node, facts->site.cards);
    struct fp_strings cards = {0};
    for (size_t i = 0; i < node->device_count; i++)
        if (fp_card_computes(&rails, &node->devices[i]))
            fp_strings_add(arena, &cards, fp_printable(arena, node->devices[i].name));
    printf("Fabric:  %s%s%s\n", fp_fabric_names[node->fabric], cards.count ? ", on " : "",
           fp_join(arena, &cards, ", "));
    if (stack->program)
        printf("Program: %s\n", fp_printable(arena, stack->program));
    print_library(arena, fp_mpi_names[stack->mpi], &stack->libmpi);
    print_library(arena, "libfabric", &stack->libfabric);
    print_library(arena, "UCX", &stack->libucx);
    print_library(arena, "PMIx", &stack->libpmix);
    if (stack->evidence.count)
        printf("%s.\n", fp_printable(arena, fp_stack_evidence(arena, stack)));
    if (stack->doubt)
        printf("Its tasks are not joined unless srun is given --mpi: %s.\n",
               fp_printable(arena, stack->doubt));
    if (plan->mpi.type)
        printf("srun gives it --mpi=%s.\n", fp_printable(arena, plan->mpi.type));
    putchar('\n');
}

static bool shows_own_stack(const struct fp_stack *stack)
{
    return stack->kind == FP_PROGRAM_DYNAMIC && !fp_strings_has(&stack->traits, "from-launcher") &&
           (stack->mpi != FP_MPI_UNKNOWN || stack->libfabric.path || stack->libucx.path);
}

static const char *all_clear(const struct fp_facts *facts)
{
    if (!facts->job.command.count)
        return "No fault found on this node. To check a program too: fabprep doctor -- PROGRAM";
    return facts->stack.kind == FP_PROGRAM_DYNAMIC ? "No fault found." : "The node shows no fault.";
}

/* What the last line says of a program whose stack did not show, or else NULL. */
static const char *blind_spot(const struct fp_facts *facts)
{
    const struct fp_stack *stack = &facts->stack;
    if (!facts->job.command.count || shows_own_stack(stack))
        return NULL;
    if (stack->kind == FP_PROGRAM_MISSING)
        return "The program was not checked: it is not found.";
    if (stack->kind == FP_PROGRAM_DYNAMIC)
        return "The program shows no MPI, so one that it loads or starts was not checked.";
    return "The program was not checked: its MPI does not show.";
}

/* `caveat` may be NULL. */
static void print_findings(const struct fp_plan *plan, const char *verdict, const char *caveat)
{
    size_t counts[FP_ERROR + 1] = {0};
    for (size_t i = 0; i < plan->finding_count; i++)
        counts[plan->findings[i].severity]++;
    fp_describe_findings(stdout, plan);
    if (plan->finding_count)
        putchar('\n');
    if (counts[FP_ERROR] || counts[FP_WARNING])
        printf("Found %zu error%s and %zu warning%s.", counts[FP_ERROR],
               counts[FP_ERROR] == 1 ? "" : "s", counts[FP_WARNING],
               counts[FP_WARNING] == 1 ? "" : "s");
    else
        printf("%s", verdict);
    printf("%s%s\n", caveat ? " " : "", caveat ? caveat : "");
}

static int run(struct fp_arena *arena, int argc, char **argv)
{
    const char *log = NULL, *json = NULL;
    const struct cli_flag flags[] = {
        {"log", "FILE", "explain the faults in a job's output; - is standard input", &log},
        {"json", NULL, "print one JSON object", &json},
        {0},
    };
    struct cli_request request = {0};
    struct fp_facts facts = {0};
    cli_parse_request(arena, &cli_doctor, flags, argc, argv, &request);
    struct fp_plan *plan =
        log ? explain_log(arena, log, request.config) : examine(arena, &request, &facts);
    if (!plan)
        return CLI_BAD_INPUT;
    if (json) {
        struct json_object *object = json_object_new_object();
        fp_json_add_mpi_type(object, plan);
        if (!log)
            json_object_object_add(object, "program_checked",
                                   json_object_new_boolean(shows_own_stack(&facts.stack)));
        json_object_object_add(object, "findings", fp_findings_json(plan));
        fp_json_print(stdout, object);
    } else if (log) {
        print_findings(plan, "No known launch fault shows in this log.", NULL);
    } else {
        print_subject(&facts, plan);
        print_findings(plan, all_clear(&facts), blind_spot(&facts));
    }
    return fp_plan_has_error(plan) ? CLI_FAULT : CLI_OK;
}

const struct cli_command cli_doctor = {
    .name = "doctor",
    .operands = "[-- PROGRAM ARG...]",
    .summary = "Check this node and a program, or explain a job's output",
    .run = run,
};
