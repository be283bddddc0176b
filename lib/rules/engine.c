/* Carries out the rules whose conditions hold. The promises that hold for every rule are kept
 * here: the user wins, scripts get no device names, and a launcher's daemons are only told. */
#include "rules/store.h"

#include "base/text.h"
#include "launch/resolve.h"
#include "rules/language.h"
#include "rules/provider.h"
#include "rules/subjects.h"
#include "rules/variables.h"

#include <json.h>
#include <string.h>

/* The card that each of the plan's findings is about, or NULL. */
struct topics {
    const struct fp_device **cards;
    size_t count;
};

/* One rule at work. */
struct run {
    struct fp_view *view;
    struct fp_plan *plan;
    struct topics *topics;
    struct json_object *rule;
    bool asked;                /* it carries out an option that the job itself gave */
    struct fp_strings changes; /* for its notice */
    bool overruled;            /* a repair lost to mpirun's command line */
};

static bool is_daemons(const struct fp_view *view)
{
    return view->facts->job.kind == FP_STEP_DAEMONS;
}

static struct fp_setting setting_of(const struct run *run, const char *name, const char *value)
{
    return (struct fp_setting){name, value, fp_rule_text(run->rule, "id"),
                               fp_rule_text(run->rule, "why"), fp_rule_text(run->rule, "source")};
}

static void put(struct run *run, const char *name, const char *value)
{
    struct fp_view *view = run->view;
    fp_settings_put(view->arena, &view->made, setting_of(run, name, value));
    if (view->must_agree)
        fp_settings_put(view->arena, &view->agreed, setting_of(run, name, value));
    fp_strings_add(view->arena, &run->changes,
                   value ? fp_format(view->arena, "%s=%s", name, fp_shell_word(view->arena, value))
                         : fp_format(view->arena, "no %s", name));
}

/* Returns false if the template has no value that is right for this step. JSON null gives NULL. */
static bool value_of(const struct run *run, struct json_object *template, const char **value)
{
    *value = NULL;
    if (!template)
        return true;
    struct fp_expansion result = fp_expand(run->view, json_object_get_string(template));
    *value = result.text;
    return !result.incomplete &&
           (!result.has_names || fp_job_is_ranks(&run->view->facts->job) || is_daemons(run->view));
}

/* Unlike a rule's conditions, its actions must see what every earlier rule has set. */
static struct fp_given current(const struct run *run, const char *name)
{
    struct fp_view view = *run->view;
    view.must_agree = false;
    return fp_lookup(&view, name);
}

static struct fp_given opposite_of(const struct run *run, const char *name)
{
    const char *opposite = fp_opposite_variable(run->view->arena, name);
    return opposite ? current(run, opposite) : (struct fp_given){0};
}

static bool is_same(const char *value, const char *other)
{
    return value ? fp_equal(value, other) : !other;
}

/* An installation's list of exclusions is a packager's default, not a choice for this fabric. */
static bool is_free(const struct run *run, const struct fp_given *given)
{
    if (given->giver == FP_BY_NOBODY)
        return true;
    if (run->asked)
        return given->giver != FP_BY_LAUNCHER;
    return given->giver == FP_BY_INSTALLATION && given->value[0] == '^';
}

/* A script can replace a list that fabprep began, but cannot begin the opposite one beside it. */
static bool yields_to_script(const struct run *run, const struct fp_given *given)
{
    struct fp_arena *arena = run->view->arena;
    const struct fp_stack *stack = &run->view->facts->stack;
    if (given->value || run->asked || !fp_opposite_variable(arena, given->name))
        return false;
    if (fp_script_names_rival(arena, stack, given->name))
        return true;
    if (!fp_strings_has(&stack->traits, "unseen-script") || stack->mpi != FP_MPI_OPEN_MPI ||
        fp_rule_text(run->rule, "option"))
        return false;
    const char *message = fp_format(
        arena, "%s is not set, since %s runs after fabprep and may set the opposite list.",
        given->name, stack->unseen ? stack->unseen : "a script");
    fp_plan_report(run->plan,
                   (struct fp_finding){"script-may-choose", FP_INFO, fp_printable(arena, message),
                                       "", NULL, FP_ON_REQUEST});
    return true;
}

static bool may_set(const struct run *run, const char *name, const char *value)
{
    struct fp_given given = current(run, name), opposite = opposite_of(run, name);
    if (value && opposite.value && !(run->asked && opposite.giver != FP_BY_LAUNCHER))
        return false;
    if (value && yields_to_script(run, &given))
        return false;
    return is_same(value, given.value) || is_free(run, &given);
}

static void set(struct run *run, const char *name, const char *value)
{
    struct fp_given given = current(run, name), opposite = opposite_of(run, name);
    if (is_same(value, given.value) || !may_set(run, name, value))
        return;
    if (value && opposite.value)
        put(run, opposite.name, NULL);
    put(run, given.name, value);
}

static void repair(struct run *run, const char *name, const char *value)
{
    struct fp_given given = current(run, name);
    if (is_same(value, given.value))
        return;
    if (given.giver == FP_BY_LAUNCHER)
        run->overruled = true;
    else
        put(run, given.name, value);
}

static void exclude(struct run *run, const char *name, const char *items)
{
    struct fp_arena *arena = run->view->arena;
    struct fp_given given = current(run, name);
    const char *mark = fp_opposite_variable(arena, name) ? "" : "^";
    if (given.giver == FP_BY_LAUNCHER || opposite_of(run, name).value ||
        yields_to_script(run, &given))
        return;
    const char *base = given.value;
    if (!fp_is_set(base) &&
        !value_of(run, fp_rule_member(fp_rule_member(run->rule, "defaults"), name), &base))
        return;
    if (fp_is_set(base) && !fp_starts_with(base, mark))
        return; /* a list of what to use, so someone has chosen already */

    struct fp_strings list = fp_split(arena, fp_is_set(base) ? base + strlen(mark) : NULL, ",");
    struct fp_strings added = fp_split(arena, items, ",");
    size_t before = list.count;
    for (size_t i = 0; i < added.count; i++)
        fp_strings_add_once(arena, &list, added.items[i]);
    if (list.count > before)
        put(run, given.name, fp_format(arena, "%s%s", mark, fp_join(arena, &list, ",")));
}

static void set_for_rank(struct run *run, const char *name, const char *value)
{
    struct fp_settings *settings = &run->plan->ranks[run->view->rank].env;
    struct fp_given given = current(run, name);
    if ((is_free(run, &given) || given.giver == FP_BY_RULE) && !fp_settings_find(settings, name))
        fp_settings_put(run->view->arena, settings, setting_of(run, name, value));
}

static void act(struct run *run, const char *key,
                void (*action)(struct run *, const char *name, const char *value))
{
    struct json_object *values = fp_rule_member(run->rule, key);
    if (!values)
        return;
    json_object_object_foreach (values, name, template) {
        const char *value;
        if (value_of(run, template, &value))
            action(run, name, value);
    }
}

static bool job_gave_option(const struct fp_options *options, const char *name)
{
    if (fp_equal(name, "lnx") && fp_provider_option_is_lnx(options) &&
        fp_option_is_jobs(options, FP_OPTION_PROVIDER))
        return true;
    for (int option = 0; option < FP_OPTION_COUNT; option++)
        if (fp_equal(fp_option_name(option), name))
            return fp_option_is_jobs(options, option);
    return false;
}

static bool may_set_all(const struct run *run)
{
    struct json_object *values = fp_rule_member(run->rule, "set");
    if (!values)
        return true;
    json_object_object_foreach (values, name, template) {
        const char *value;
        if (value_of(run, template, &value) && !may_set(run, name, value))
            return false;
    }
    return true;
}

static const char *sentence(const struct run *run, const char *key)
{
    const char *text = fp_wording(run->view, key);
    return text ? fp_printable(run->view->arena, fp_expand(run->view, text).text) : NULL;
}

static enum fp_scope scope_of(const struct run *run)
{
    const char *notice = fp_wording(run->view, "notice");
    /* The rules of a launch judge the host's libraries, which are not a container's. */
    bool is_blind = run->view->facts->stack.kind == FP_PROGRAM_CONTAINER &&
                    fp_rule_stage(run->rule) == FP_STAGE_LAUNCH;
    if (fp_equal(notice, "request") || is_blind)
        return FP_ON_REQUEST;
    if (fp_equal(notice, "component"))
        return FP_ONCE_PER_COMPONENT;
    return fp_equal(notice, "node") ? FP_ONCE_PER_NODE : FP_ONCE_PER_STEP;
}

static struct fp_finding finding_of(const struct run *run)
{
    struct json_object *cite = fp_rule_member(run->rule, "cite");
    run->view->rule = run->rule;
    return (struct fp_finding){
        .id = fp_rule_text(run->rule, "id"),
        .severity = fp_severity_named(fp_wording(run->view, "severity")),
        .message = sentence(run, "message"),
        .fix = sentence(run, "fix"),
        .source = !cite || json_object_get_boolean(cite) ? fp_rule_text(run->rule, "source") : NULL,
        .scope = scope_of(run),
    };
}

/* What neighbouring rules find on one card stays together. */
static void add_by_card(const struct run *run, struct fp_finding finding)
{
    struct fp_plan *plan = run->plan;
    struct topics *topics = run->topics;
    const struct fp_device *card = run->view->subject.card;
    size_t at = plan->finding_count;
    fp_plan_add_finding(plan, finding);
    if (!card || at == plan->finding_count)
        return;
    while (topics->count <= at)
        *FP_APPEND(plan->arena, topics->cards, topics->count) = NULL;
    for (; at && topics->cards[at - 1] && topics->cards[at - 1] > card; at--) {
        plan->findings[at] = plan->findings[at - 1];
        topics->cards[at] = topics->cards[at - 1];
    }
    plan->findings[at] = finding;
    topics->cards[at] = card;
}

static void report_on_each(const struct run *run, const char *each)
{
    struct fp_subjects subjects = fp_subjects_of(run->view, each);
    for (size_t i = 0; i < subjects.count; i++) {
        run->view->subject = subjects.items[i];
        if (fp_conditions_hold(run->view, fp_rule_member(run->rule, "when")))
            add_by_card(run, finding_of(run));
    }
}

/* Adds to a finding what became of the rule's changes. Returns false if there is nothing to tell:
 * a fault that was prevented is no news, but a value of the user's that was replaced is. */
static bool add_outcome(const struct run *run, struct fp_finding *finding)
{
    struct fp_arena *arena = run->view->arena;
    const char *fix = finding->fix ? finding->fix : "";
    if (run->overruled)
        return true;
    if (!run->changes.count)
        return false;
    if (is_daemons(run->view)) {
        finding->fix = fp_format(arena,
                                 "Start the job with `fabprep exec -- mpirun ...`, since "
                                 "Slurm cannot change what mpirun passes on.%s%s",
                                 *fix ? " " : "", fix);
        return true;
    }
    finding->message = fp_format(arena, "%s %s %s.", finding->message,
                                 run->plan->options.observe ? "It needs" : "This step gets",
                                 fp_printable(arena, fp_join(arena, &run->changes, " and ")));
    if (finding->severity == FP_ERROR)
        finding->severity = FP_WARNING;
    return fp_rule_member(run->rule, "repair") != NULL;
}

static void run_rule(void *context, struct json_object *rule)
{
    struct run run = *(struct run *)context;
    struct fp_view *view = run.view;
    run.rule = rule;
    const char *each = fp_rule_text(rule, "each");
    if (each) {
        report_on_each(&run, each);
        return;
    }
    const char *option = fp_rule_text(rule, "option");
    run.asked = option && job_gave_option(&view->facts->options, option);
    bool together = option || json_object_get_boolean(fp_rule_member(rule, "together"));
    if ((together && !may_set_all(&run)) || (is_daemons(view) && !fp_rule_member(rule, "message")))
        return;

    /* Worded first, so that it quotes the values that were found. */
    struct fp_finding finding = finding_of(&run);
    act(&run, "repair", repair);
    act(&run, "set", set);
    act(&run, "exclude", exclude);
    if (fp_job_is_ranks(&view->facts->job) && fp_rule_member(rule, "set_per_rank"))
        for (view->rank = 0; view->rank < run.plan->rank_count; view->rank++)
            act(&run, "set_per_rank", set_for_rank);
    if (finding.message && (!fp_rule_acts(rule) || add_outcome(&run, &finding)))
        fp_plan_add_finding(run.plan, finding);
}

static bool glance_at_conditions(void *context, const char *when, bool must_agree, const char *each)
{
    struct fp_view *view = ((struct run *)context)->view;
    struct fp_subjects subjects = fp_subjects_of(view, each);
    view->must_agree = must_agree;
    for (size_t i = 0; i < subjects.count; i++) {
        view->subject = subjects.items[i];
        if (fp_conditions_may_hold(view, when))
            return true;
    }
    return false;
}

static bool test_conditions(void *context, struct json_object *when, bool must_agree,
                            const char *each)
{
    struct fp_view *view = ((struct run *)context)->view;
    view->must_agree = must_agree;
    return each || fp_conditions_hold(view, when); /* report_on_each tests every subject */
}

/* Returns the settings that the rules make. */
static struct fp_settings run_stage(const struct fp_facts *facts, enum fp_stage stage,
                                    struct fp_plan *plan)
{
    struct fp_view view = {.arena = plan->arena, .facts = facts, .plan = plan};
    struct run run = {.view = &view, .plan = plan, .topics = &(struct topics){0}};
    fp_rules_visit(
        facts->site.rules ? facts->site.rules : fp_rules_new(plan->arena), stage, plan->arena,
        &(struct fp_rule_visitor){glance_at_conditions, test_conditions, run_rule, &run});
    return view.made;
}

void fp_rules_report(const struct fp_facts *facts, enum fp_stage stage, struct fp_plan *plan)
{
    run_stage(facts, stage, plan);
}

void fp_rules_apply(const struct fp_facts *facts, struct fp_plan *plan)
{
    struct fp_settings made = run_stage(facts, FP_STAGE_LAUNCH, plan);
    /* The daemons run on only some of the job's nodes, and a change there alone would split it. */
    for (size_t i = 0; i < made.count && facts->job.kind != FP_STEP_DAEMONS; i++)
        fp_settings_put(plan->arena, &plan->env, made.items[i]);
}
