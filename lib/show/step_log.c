#include "show/step_log.h"

#include "base/log_sink.h"
#include "base/table.h"
#include "base/text.h"
#include "launch/variables.h"
#include "json/json.h"

#include <string.h>
#include <syslog.h>
#include <time.h>

#define TEXT_MAX 400

/* A user's text is cut short and loses its control characters, since people read logs on terminals.
 */
static void add_text(struct json_object *object, const char *key, const char *text)
{
    char copy[TEXT_MAX];
    (void)snprintf(copy, sizeof copy, "%s", text ? text : "");
    fp_json_add_string(object, key, text ? fp_make_printable(copy) : NULL);
}

static void add_known(struct json_object *object, const char *key, const char *text)
{
    if (text)
        add_text(object, key, text);
}

static void add_number(struct json_object *object, const char *key, long long number)
{
    json_object_object_add(object, key, json_object_new_int64(number));
}

static struct json_object *start_line(const char *event, const char *node)
{
    struct json_object *line = json_object_new_object();
    add_number(line, "version", FP_LOG_VERSION);
    add_number(line, "time", time(NULL));
    add_text(line, "event", event);
    add_known(line, "node", node);
    return line;
}

static void add_job(struct json_object *line, const struct fp_job *job)
{
    long long array = fp_env_number(&job->env, "SLURM_ARRAY_JOB_ID", UINT32_MAX, 0);
    long long task = fp_env_number(&job->env, "SLURM_ARRAY_TASK_ID", UINT32_MAX, -1);
    bool inherited = fp_env_number(&job->env, FP_VAR_NO_ARRAY, UINT32_MAX, -1) == job->id.job;
    add_number(line, "job", job->id.job);
    if (array && task >= 0 && !inherited) {
        add_number(line, "array_job", array);
        add_number(line, "array_task", task);
    }
    if (job->id.restarts)
        add_number(line, "restarts", job->id.restarts);
}

static struct json_object *start_job_line(const char *event, const struct fp_job *job)
{
    struct json_object *line = start_line(event, job->node_name);
    char number[16];
    (void)snprintf(number, sizeof number, "%u", job->id.step);
    add_job(line, job);
    add_text(line, "step",
             job->id.step == FP_STEP_ID_BATCH         ? "batch"
             : job->id.step == FP_STEP_ID_INTERACTIVE ? "interactive"
                                                      : number);
    add_number(line, "uid", job->id.uid);
    add_known(line, "partition", job->partition);
    add_known(line, "account", job->account);
    add_number(line, "nodes", job->nodes);
    add_number(line, "ranks", job->total_ranks);
    add_text(line, "by", fp_front_end_names[job->front_end]);
    return line;
}

static struct json_object *stack_json(const struct fp_stack *stack)
{
    struct json_object *object = json_object_new_object();
    add_known(object, "program", stack->program);
    add_text(object, "mpi", fp_mpi_names[stack->mpi]);
    add_known(object, "mpi_version", stack->libmpi.version);
    add_known(object, "libfabric", stack->libfabric.version);
    return object;
}

struct rule_ids {
    struct fp_strings list;
    struct fp_table seen;
};

static void add_settings(struct json_object *env, struct rule_ids *rules,
                         const struct fp_plan *plan, const struct fp_settings *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        const struct fp_setting *setting = &settings->items[i];
        if (fp_equal(setting->rule, FP_AGENT_RULE))
            continue;
        add_text(env, setting->name, setting->value);
        void **seen =
            setting->rule ? fp_table_slot(plan->arena, &rules->seen, setting->rule) : NULL;
        if (seen && !*seen) {
            *seen = rules;
            fp_strings_add(plan->arena, &rules->list, setting->rule);
        }
    }
}

/* The first local rank stands for them all. */
static void add_changes(struct json_object *line, const struct fp_plan *plan)
{
    struct json_object *env = json_object_new_object();
    struct rule_ids rules = {0};
    add_settings(env, &rules, plan, &plan->env);
    if (plan->rank_count)
        add_settings(env, &rules, plan, &plan->ranks[0].env);
    json_object_object_add(line, "rules", fp_json_strings(&rules.list));
    json_object_object_add(line, "env", env);
    json_object_object_add(line, "bound", json_object_new_boolean(fp_plan_is_bound(plan)));
    if (fp_plan_is_bound(plan))
        add_known(line, "placement", plan->placement);
}

static bool is_fault_of_node(const struct fp_finding *finding)
{
    return finding->scope == FP_ONCE_PER_NODE && finding->severity > FP_INFO;
}

/* Returns the syslog priority that they call for. */
static int add_findings(struct json_object *line, const struct fp_plan *plan, bool of_node_only)
{
    struct json_object *list = json_object_new_array();
    int priority = LOG_INFO;
    for (size_t i = 0; i < plan->finding_count; i++) {
        const struct fp_finding *finding = &plan->findings[i];
        if (of_node_only && !is_fault_of_node(finding))
            continue;
        struct json_object *item = json_object_new_object();
        add_text(item, "id", finding->id);
        add_text(item, "severity", fp_severity_name(finding->severity));
        add_text(item, "message", finding->message);
        json_object_array_add(list, item);
        if (finding->severity > FP_INFO && finding->scope != FP_ON_REQUEST)
            priority = LOG_WARNING;
    }
    json_object_object_add(line, "findings", list);
    return priority;
}

/* Drops the bulkiest parts until the line fits, so that it stays whole JSON. */
static const char *fitting_text(struct json_object *line)
{
    static const char *const bulky[] = {"env", "findings", "rules", "stack", "placement"};
    for (size_t i = 0;; i++) {
        const char *text = json_object_to_json_string_ext(line, JSON_C_TO_STRING_NOSLASHESCAPE);
        if (strlen(text) <= FP_LOG_LINE_MAX || i == FP_COUNT(bulky))
            return text;
        json_object_object_del(line, bulky[i]);
        json_object_object_add(line, "shortened", json_object_new_boolean(true));
    }
}

static void finish_line(const char *destination, int priority, struct json_object *line)
{
    const char *text = fitting_text(line);
    if (!fp_starts_with(destination, "/") || !fp_log_to_file(destination, text))
        fp_log_to_syslog(priority, text);
    json_object_put(line);
}

static bool is_silent(const struct fp_site *site)
{
    return site->disabled || fp_equal(site->log, "off");
}

static bool has_fault_of_node(const struct fp_plan *plan)
{
    for (size_t i = 0; i < plan->finding_count; i++)
        if (is_fault_of_node(&plan->findings[i]))
            return true;
    return false;
}

static bool speaks_for_node(const struct fp_job *job)
{
    return job->can.share_plan || job->local_rank <= 0;
}

/* A launch has one line, which its daemons add to only if they have something to say. */
static bool is_logged_elsewhere(const struct fp_job *job, const struct fp_plan *plan)
{
    for (size_t i = 0; i < plan->finding_count; i++)
        if (fp_finding_is_notice(&plan->findings[i]))
            return false;
    return job->launch.served || job->launch.was_planned;
}

void fp_log_step(const struct fp_facts *facts, const struct fp_plan *plan, double elapsed_ms)
{
    const struct fp_job *job = &facts->job;
    if (is_silent(&facts->site) || plan->options.off || !speaks_for_node(job) ||
        is_logged_elsewhere(job, plan) || (!job->first_node && !has_fault_of_node(plan)))
        return;
    struct json_object *line = start_job_line(job->first_node ? "step" : "node", job);
    add_text(line, "fabric", fp_fabric_names[facts->node.fabric]);
    if (job->first_node) {
        json_object_object_add(line, "observe", json_object_new_boolean(plan->options.observe));
        json_object_object_add(line, "stack", stack_json(&facts->stack));
        add_known(line, "mpi_type", plan->mpi.type);
        add_changes(line, plan);
    }
    int priority = add_findings(line, plan, !job->first_node);
    const char *elapsed = fp_format(plan->arena, "%.2f", elapsed_ms);
    json_object_object_add(line, "ms", json_object_new_double_s(elapsed_ms, elapsed));
    finish_line(facts->site.log, priority, line);
}

void fp_log_failure(const struct fp_facts *facts, const char *cause)
{
    if (is_silent(&facts->site) || !speaks_for_node(&facts->job))
        return;
    struct json_object *line = start_job_line("failure", &facts->job);
    add_text(line, "cause", cause);
    finish_line(facts->site.log, LOG_WARNING, line);
}

void fp_log_refusal(const struct fp_facts *facts, const struct fp_plan *plan)
{
    if (is_silent(&facts->site))
        return;
    struct json_object *line = start_line("refusal", facts->job.node_name);
    if (facts->job.in_slurm)
        add_job(line, &facts->job);
    add_number(line, "uid", facts->job.id.uid);
    finish_line(facts->site.log, add_findings(line, plan, false), line);
}

void fp_log_node(const struct fp_site *site, const char *event, const char *node, const char *job,
                 const struct fp_plan *findings)
{
    if (is_silent(site))
        return;
    struct json_object *line = start_line(event, node);
    long long job_id;
    if (fp_parse_number(job, 0, UINT32_MAX, &job_id))
        add_number(line, "job", job_id);
    finish_line(NULL, add_findings(line, findings, false), line);
}
