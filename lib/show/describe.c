#include "show/describe.h"

#include "base/text.h"
#include "facts/rails.h"
#include "show/picture.h"

#include <string.h>

#define COLUMNS 100
#define RANKS_LISTED 16

/* Prints a paragraph with a hanging indent. Text in backquotes is meant to be typed, so it stays
 * on one line. */
static void print_wrapped(FILE *out, struct fp_arena *arena, const char *lead, const char *text)
{
    size_t indent = strlen(lead), column = indent;
    (void)fputs(lead, out);
    for (const char *word = fp_printable(arena, text); *word;) {
        size_t length = 0;
        for (bool quoted = false; word[length] && (quoted || word[length] != ' '); length++)
            quoted = quoted != (word[length] == '`');
        if (column > indent && column + 1 + length > COLUMNS) {
            (void)fprintf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        column += (size_t)fprintf(out, "%s%.*s", column > indent ? " " : "", (int)length, word);
        word += length + strspn(word + length, " ");
    }
    (void)fputc('\n', out);
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

static const char *step_summary(struct fp_arena *arena, const struct fp_job *job)
{
    static const char *const kinds[] = {"",
                                        ", batch script",
                                        ", interactive shell",
                                        ", a launcher's daemons",
                                        ", for a launcher",
                                        ", mpirun"};
    const char *name = !job->in_slurm ? "outside Slurm"
                       : job->id.step < INT32_MAX
                           ? fp_format(arena, "%u.%u", job->id.job, job->id.step)
                           : fp_format(arena, "job %u", job->id.job);
    return fp_format(arena, "%s%s: %d rank%s on %s, %d node%s in all", name, kinds[job->kind],
                     job->ranks, plural(job->ranks), job->node_name ? job->node_name : "this node",
                     job->nodes, plural(job->nodes));
}

static const char *fabric_summary(struct fp_arena *arena, const struct fp_facts *facts)
{
    const struct fp_node *node = &facts->node;
    struct fp_rails rails = fp_rails_find(node, facts->site.cards);
    struct fp_strings cards = {0};
    for (size_t i = 0; i < node->device_count; i++) {
        const struct fp_device *card = &node->devices[i];
        if (card->active ? fp_card_computes(&rails, card)
                         : card->fabric >= node->fabric && fp_card_counts(&rails, card))
            fp_strings_add(arena, &cards,
                           fp_format(arena, "%s%s", card->name, card->active ? "" : " is down"));
    }
    const char *name = fp_fabric_names[node->fabric];
    return cards.count ? fp_format(arena, "%s (%s)", name, fp_join(arena, &cards, ", ")) : name;
}

static void add_library(struct fp_arena *arena, struct fp_strings *list, const char *name,
                        const struct fp_library *library)
{
    if (library->version)
        fp_strings_add(arena, list, fp_format(arena, "%s %s", name, library->version));
    else if (library->path)
        fp_strings_add(arena, list, name);
}

static const char *stack_summary(struct fp_arena *arena, const struct fp_stack *stack)
{
    static const char *const unknown[] = {
        [FP_PROGRAM_NONE] = "none given",
        [FP_PROGRAM_MISSING] = "not found, so its libraries are unknown",
        [FP_PROGRAM_OPAQUE] = "its libraries do not show",
        [FP_PROGRAM_CONTAINER] = "in a container, so its libraries are unknown",
        [FP_PROGRAM_DYNAMIC] = "loads no MPI",
    };
    struct fp_strings found = {0};
    add_library(arena, &found, fp_mpi_names[stack->mpi], &stack->libmpi);
    add_library(arena, &found, "libfabric", &stack->libfabric);
    add_library(arena, &found, "UCX", &stack->libucx);
    add_library(arena, &found, "PMIx", &stack->libpmix);
    const char *text = found.count ? fp_join(arena, &found, ", ") : unknown[stack->kind];
    return stack->program ? fp_format(arena, "%s: %s", stack->program, text) : text;
}

static const char *options_summary(struct fp_arena *arena, const struct fp_options *options)
{
    static const struct fp_options defaults;
    struct fp_strings words = {0};
    for (enum fp_option option = FP_OPTION_OBSERVE; option < FP_OPTION_COUNT; option++) {
        char value[FP_OPTION_VALUE_MAX], usual[FP_OPTION_VALUE_MAX];
        const char *name = fp_option_name(option);
        if (!fp_equal(fp_option_value(options, option, value),
                      fp_option_value(&defaults, option, usual)))
            fp_strings_add(arena, &words,
                           option < FP_OPTION_KEY ? name : fp_format(arena, "%s=%s", name, value));
    }
    return words.count ? fp_join(arena, &words, " ") : "the defaults";
}

static const char *mpi_summary(const struct fp_plan *plan)
{
    if (!plan->mpi.type)
        return fp_format(plan->arena, "no type is chosen: %s", plan->mpi.why);
    return fp_format(plan->arena, "%s%s: %s [mpi-type, %s]", plan->mpi.type,
                     plan->options.observe ? ", observed and not set" : "", plan->mpi.why,
                     FP_MPI_GUIDE);
}

static const char *as_shell(struct fp_arena *arena, const struct fp_setting *setting)
{
    if (!setting->value)
        return fp_format(arena, "unset %s", setting->name);
    const char *value = fp_shell_word(arena, setting->value);
    return fp_printable(arena, fp_format(arena, "%s=%s", setting->name, value));
}

static void print_reason(FILE *out, struct fp_arena *arena, const struct fp_setting *setting)
{
    print_wrapped(out, arena, "      ",
                  fp_format(arena, "%s [%s%s%s]", setting->why, setting->rule,
                            setting->source ? ", " : "", setting->source ? setting->source : ""));
}

/* Neighbours that one rule set for one reason share its explanation. */
static void print_settings(FILE *out, struct fp_arena *arena, const struct fp_settings *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        const struct fp_setting *setting = &settings->items[i];
        (void)fprintf(out, "  %s\n", as_shell(arena, setting));
        if (i + 1 == settings->count || !fp_equal(setting->why, setting[1].why))
            print_reason(out, arena, setting);
    }
}

static void print_rank_settings(FILE *out, const struct fp_plan *plan)
{
    struct fp_settings reasons = {0};
    for (size_t rank = 0; rank < plan->rank_count && rank < RANKS_LISTED; rank++) {
        struct fp_strings words = {0};
        for (size_t i = 0; i < plan->ranks[rank].env.count; i++) {
            const struct fp_setting *setting = &plan->ranks[rank].env.items[i];
            if (fp_starts_with(setting->name, "SLURM_")) /* these only repeat the map */
                continue;
            if (!reasons.count)
                (void)fputs("\nVariables by rank:\n", out);
            fp_strings_add(plan->arena, &words, as_shell(plan->arena, setting));
            fp_settings_put(plan->arena, &reasons, *setting);
        }
        if (words.count)
            (void)fprintf(out, "  %3zu %s\n", rank, fp_join(plan->arena, &words, " "));
    }
    if (reasons.count && plan->rank_count > RANKS_LISTED)
        (void)fprintf(out, "      and %zu more ranks\n", plan->rank_count - RANKS_LISTED);
    for (size_t i = 0; i < reasons.count; i++)
        if (!i || !fp_equal(reasons.items[i].why, reasons.items[i - 1].why))
            print_reason(out, plan->arena, &reasons.items[i]);
}

void fp_describe_plan(FILE *out, const struct fp_facts *facts, const struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    if (plan->options.off) {
        (void)fprintf(out, "fabprep: off%s, so nothing is planned\n",
                      facts->site.disabled ? " by the site's kill switch" : "");
        return;
    }
    print_wrapped(out, arena, "Step:    ", step_summary(arena, &facts->job));
    print_wrapped(out, arena, "Fabric:  ", fabric_summary(arena, facts));
    print_wrapped(out, arena, "Program: ", stack_summary(arena, &facts->stack));
    if (facts->stack.evidence.count)
        print_wrapped(out, arena, "Because: ", fp_stack_evidence(arena, &facts->stack));
    if (facts->stack.doubt)
        print_wrapped(out, arena, "Doubt:   ", facts->stack.doubt);
    print_wrapped(out, arena, "Options: ", options_summary(arena, &plan->options));
    if (plan->mpi.why)
        print_wrapped(out, arena, "--mpi:   ", mpi_summary(plan));
    if (plan->placement)
        print_wrapped(out, arena, "Binding: ", plan->placement);
    if (plan->env.count)
        (void)fprintf(out, "\nVariables%s:\n",
                      plan->options.observe ? ", observed and not set" : "");
    print_settings(out, arena, &plan->env);
    print_rank_settings(out, plan);
    if (facts->layout.known) {
        (void)fputc('\n', out);
        fp_picture_text(out, facts, plan, false);
    }
    if (plan->finding_count)
        (void)fputc('\n', out);
    fp_describe_findings(out, plan);
}

void fp_describe_findings(FILE *out, const struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    for (size_t i = 0; i < plan->finding_count; i++) {
        const struct fp_finding *finding = &plan->findings[i];
        (void)fprintf(out, "%s%s [%s]\n", i ? "\n" : "", fp_severity_name(finding->severity),
                      fp_printable(arena, finding->id));
        print_wrapped(out, arena, "  ", finding->message);
        if (fp_is_set(finding->fix))
            print_wrapped(out, arena, "  Fix: ", finding->fix);
        if (finding->source)
            print_wrapped(out, arena, "  See: ", finding->source);
    }
}

struct fp_strings fp_plan_notices(const struct fp_job *job, const struct fp_plan *plan)
{
    struct fp_strings notices = {0};
    for (size_t i = 0; i < plan->finding_count && !plan->options.observe; i++) {
        const struct fp_finding *finding = &plan->findings[i];
        bool of_node = finding->scope == FP_ONCE_PER_NODE;
        bool our_turn = of_node || (finding->scope == FP_ONCE_PER_STEP ? job->first_node
                                                                       : job->first_of_component);
        /* The first node to refuse ends the step, maybe before any other has given the reason. */
        bool is_refusal = finding->severity == FP_ERROR && plan->options.strict;
        if (!fp_finding_is_notice(finding) || !(our_turn || is_refusal))
            continue;
        bool names_node = of_node && job->node_name && !strstr(finding->message, job->node_name);
        size_t length = strlen(finding->message);
        bool ends_sentence = length && strchr(".?!", finding->message[length - 1]);
        char *line =
            fp_format(plan->arena, "fabprep: %s%s%s%s%s%s", names_node ? job->node_name : "",
                      names_node ? ": " : "", finding->message, ends_sentence ? "" : ".",
                      *finding->fix ? " Fix: " : "", finding->fix);
        fp_strings_add(plan->arena, &notices, fp_make_printable(line));
    }
    return notices;
}
