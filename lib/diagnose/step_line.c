#include "diagnose/step_line.h"

#include "base/log_sink.h"
#include "base/text.h"
#include "json/cursor.h"

#include <stdint.h>
#include <string.h>

#define TEXT_MAX 400            /* as the log cuts it */
#define TIME_MAX 253402300799LL /* the end of 9999 */

static const char *text_of(struct fp_cursor *in)
{
    char *text = fp_cursor_string(in);
    if (strnlen(text, TEXT_MAX + 1) > TEXT_MAX)
        text[TEXT_MAX] = '\0';
    return text;
}

static bool has_room(struct fp_cursor *in, size_t count)
{
    if (count == FP_STEP_LINE_ITEMS_MAX)
        fp_cursor_fail(in);
    return !in->failed;
}

static void add_rule(struct fp_step_line *line, const char *id)
{
    for (size_t i = 0; i < line->rule_count; i++)
        if (strcmp(line->rules[i], id) == 0)
            return;
    line->rules[line->rule_count++] = id;
}

static void read_rules(struct fp_cursor *in, struct fp_step_line *line)
{
    for (bool more = fp_cursor_enter(in, '['); more; more = fp_cursor_next(in, '['))
        if (has_room(in, line->rule_count))
            add_rule(line, text_of(in));
}

static void read_variables(struct fp_cursor *in, struct fp_step_line *line)
{
    for (bool more = fp_cursor_enter(in, '{'); more; more = fp_cursor_next(in, '{')) {
        const char *name = fp_cursor_key(in), *value = fp_cursor_null(in) ? NULL : text_of(in);
        if (has_room(in, line->variable_count))
            line->variables[line->variable_count++] = (struct fp_variable){name, value};
    }
}

static bool is_key(const char *key, const char *name)
{
    return *key == *name && strcmp(key, name) == 0;
}

/* These two read the value if `key` is `name`. */
static bool text(struct fp_cursor *in, const char *key, const char *name, const char **value)
{
    if (!is_key(key, name))
        return false;
    *value = text_of(in);
    return true;
}

static bool number(struct fp_cursor *in, const char *key, const char *name, long long *value)
{
    if (!is_key(key, name))
        return false;
    *value = fp_cursor_number(in, UINT32_MAX);
    return true;
}

static void read_findings(struct fp_cursor *in, struct fp_step_line *line)
{
    for (bool items = fp_cursor_enter(in, '['); items; items = fp_cursor_next(in, '[')) {
        struct fp_logged_finding finding = {0};
        for (bool more = fp_cursor_enter(in, '{'); more; more = fp_cursor_next(in, '{')) {
            const char *key = fp_cursor_key(in);
            if (!fp_cursor_null(in) && !text(in, key, "id", &finding.id) &&
                !text(in, key, "severity", &finding.severity) &&
                !text(in, key, "message", &finding.message))
                fp_cursor_skip(in);
        }
        if (!finding.id)
            fp_cursor_fail(in);
        if (has_room(in, line->finding_count))
            line->findings[line->finding_count++] = finding;
    }
}

static void read_stack(struct fp_cursor *in, struct fp_step_line *line)
{
    for (bool more = fp_cursor_enter(in, '{'); more; more = fp_cursor_next(in, '{')) {
        const char *key = fp_cursor_key(in);
        if (!fp_cursor_null(in) && !text(in, key, "program", &line->program) &&
            !text(in, key, "mpi", &line->mpi) &&
            !text(in, key, "mpi_version", &line->mpi_version) &&
            !text(in, key, "libfabric", &line->libfabric))
            fp_cursor_skip(in);
    }
}

static bool read_plain_member(struct fp_cursor *in, const char *key, struct fp_step_line *line)
{
    return number(in, key, "version", &line->version) || number(in, key, "job", &line->job) ||
           number(in, key, "array_job", &line->array_job) ||
           number(in, key, "array_task", &line->array_task) ||
           number(in, key, "restarts", &line->restarts) || number(in, key, "uid", &line->uid) ||
           number(in, key, "nodes", &line->nodes) || number(in, key, "ranks", &line->ranks) ||
           text(in, key, "event", &line->event_name) || text(in, key, "step", &line->step) ||
           text(in, key, "node", &line->node) || text(in, key, "partition", &line->partition) ||
           text(in, key, "by", &line->by) || text(in, key, "fabric", &line->fabric) ||
           text(in, key, "mpi_type", &line->mpi_type) ||
           text(in, key, "placement", &line->placement) || text(in, key, "cause", &line->cause);
}

/* Returns the text within a record of the journal, or NULL. */
static char *read_members(struct fp_cursor *in, struct fp_step_line *line)
{
    char *message = NULL;
    for (bool more = fp_cursor_enter(in, '{'); more; more = fp_cursor_next(in, '{')) {
        const char *key = fp_cursor_key(in);
        if (fp_cursor_null(in) || read_plain_member(in, key, line))
            continue;
        if (is_key(key, "time"))
            line->time = fp_cursor_number(in, TIME_MAX);
        else if (is_key(key, "observe"))
            line->observe = fp_cursor_bool(in);
        else if (is_key(key, "bound"))
            line->bound = fp_cursor_bool(in);
        else if (is_key(key, "stack"))
            read_stack(in, line);
        else if (is_key(key, "rules"))
            read_rules(in, line);
        else if (is_key(key, "env"))
            read_variables(in, line);
        else if (is_key(key, "findings"))
            read_findings(in, line);
        else if (is_key(key, "MESSAGE"))
            message = fp_cursor_string(in);
        else
            fp_cursor_skip(in);
    }
    return message;
}

static bool settle_event(struct fp_step_line *line)
{
    static const char *const names[] = {"step",   "node",   "failure", "refusal",
                                        "prolog", "epilog", "health"};
    for (line->event = 0; line->event < FP_COUNT(names); line->event++)
        if (fp_equal(line->event_name, names[line->event]))
            return line->event > FP_EVENT_NODE || line->job >= 0;
    return false;
}

static bool parse(char *text, struct fp_step_line *line, bool may_be_wrapped)
{
    /* JSON that starts otherwise is no line with a prefix. */
    char *start = strchr(text, '{');
    if (!start || memchr(text, '"', (size_t)(start - text)) || (start > text && start[-1] == '['))
        return false;
    struct fp_cursor in = {start, false};
    memset(line, 0, offsetof(struct fp_step_line, rules));
    line->time = line->job = line->array_job = line->array_task = line->uid = -1;
    line->nodes = line->ranks = -1;
    char *message = read_members(&in, line);
    if (!fp_cursor_ends(&in))
        return false;
    if (message && !line->version)
        return may_be_wrapped && parse(message, line, false);
    if (line->mpi_type)
        add_rule(line, "mpi-type");
    return line->version >= 1 && line->version <= FP_LOG_VERSION && line->time >= 0 &&
           settle_event(line);
}

bool fp_step_line_parse(char *text, struct fp_step_line *line)
{
    return parse(text, line, true);
}
