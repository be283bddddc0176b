#include "cli.h"

#include "base/text.h"
#include "launch/variables.h"
#include "show/describe.h"
#include "show/reply.h"
#include "json/json.h"

#include <string.h>
#include <unistd.h>

static void quote_for_sh(const char *text)
{
    putchar('\'');
    for (; *text; text++)
        printf(*text == '\'' ? "'\\%c'" : "%c", *text);
    putchar('\'');
}

/* csh reads "!" and a newline even within quotes, and tcsh may read a backslash there. */
static void quote_for_csh(const char *text)
{
    putchar('\'');
    for (; *text; text++)
        printf(strchr("'!\\", *text) ? "'\\%c'" : *text == '\n' ? "\\%c" : "%c", *text);
    putchar('\'');
}

static void quote_for_lua(const char *text)
{
    putchar('"');
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        printf(*at < ' ' ? "\\%03d" : strchr("\"\\", *at) ? "\\%c" : "%c", *at);
    putchar('"');
}

static void quote_for_tcl(const char *text)
{
    putchar('"');
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        printf(*at < ' ' ? "\\%03o" : strchr("\"\\$[]{}", *at) ? "\\%c" : "%c", *at);
    putchar('"');
}

static const struct form {
    const char *names[6];
    const char *set[3];   /* what stands before the name, after it, and after the value */
    const char *unset[2]; /* before and after the name */
    void (*quote)(const char *text);
} forms[] = {
    {{"sh", "bash", "zsh", "ksh", "dash"}, {"export ", "=", ""}, {"unset ", ""}, quote_for_sh},
    /* Backquotes join the lines, hence the semicolons. */
    {{"csh", "tcsh"}, {"setenv ", " ", ";"}, {"unsetenv ", ";"}, quote_for_csh},
    {{"lmod", "lua"}, {"setenv(\"", "\", ", ")"}, {"unsetenv(\"", "\")"}, quote_for_lua},
    {{"tcl"}, {"setenv ", " ", ""}, {"unsetenv ", ""}, quote_for_tcl},
};

static const struct form *find_form(const char *name)
{
    for (size_t i = 0; i < FP_COUNT(forms); i++)
        for (const char *const *known = forms[i].names; *known; known++)
            if (strcasecmp(fp_base_name(name), *known) == 0)
                return &forms[i];
    return NULL;
}

static void print_change(const struct form *form, const struct fp_setting *change)
{
    if (!change->value) {
        printf("%s%s%s\n", form->unset[0], change->name, form->unset[1]);
        return;
    }
    printf("%s%s%s", form->set[0], change->name, form->set[1]);
    form->quote(change->value);
    printf("%s\n", form->set[2]);
}

static void add_change(const struct fp_plan *plan, struct fp_settings *changes, const char *name,
                       const char *value)
{
    const struct fp_setting *planned = fp_settings_find(&plan->env, name);
    struct fp_setting change = {name, value, "bookkeeping",
                                "fabprep tells its own values from the user's", NULL};
    if (planned)
        change = *planned;
    change.value = value;
    if (fp_is_variable_name(name))
        fp_settings_put(plan->arena, changes, change);
}

/* What turns `before` into `after`. Planned values that it has already are listed too, since a
 * module file is run once more to learn what to unload. */
static struct fp_settings find_changes(const struct fp_plan *plan, const struct fp_env *before,
                                       const struct fp_env *after)
{
    struct fp_settings changes = {0};
    struct fp_env_index had = fp_env_index(plan->arena, before);
    struct fp_env_index has = fp_env_index(plan->arena, after);
    for (size_t i = 0; i < before->count; i++)
        if (!fp_env_index_get(&has, before->items[i].name))
            add_change(plan, &changes, before->items[i].name, NULL);
    for (size_t i = 0; i < after->count; i++) {
        const struct fp_variable *item = &after->items[i];
        const struct fp_setting *planned = fp_settings_find(&plan->env, item->name);
        if (!fp_equal(fp_env_index_get(&had, item->name), item->value) ||
            (planned && !fp_equal(planned->rule, FP_AGENT_RULE)) ||
            fp_equal(item->name, FP_VAR_UNDO_LOG))
            add_change(plan, &changes, item->name, item->value);
    }
    return changes;
}

static void print_changes(const struct cli_request *request, const struct fp_plan *plan,
                          const struct fp_settings *changes)
{
    if (!request->json) {
        for (size_t i = 0; i < changes->count; i++)
            print_change(find_form(request->shell), &changes->items[i]);
        return;
    }
    struct json_object *object = json_object_new_object();
    json_object_object_add(object, "env", fp_settings_json(changes));
    json_object_object_add(object, "findings", fp_findings_json(plan));
    fp_json_print(stdout, object);
}

static int write_plan(const struct cli_request *request, const struct fp_facts *facts,
                      const struct fp_plan *plan)
{
    struct fp_settings changes = {0};
    if (plan->options.off || (!plan->options.observe && !fp_plan_refuses(plan))) {
        struct fp_env after =
            fp_env_after(plan->arena, &facts->job.env, fp_reply_of(plan), facts->job.local_rank);
        changes =
            find_changes(plan, request->replay ? &facts->job.env : &facts->job.inherited, &after);
    }
    print_changes(request, plan, &changes);
    struct fp_strings notices = fp_plan_notices(&facts->job, plan);
    if (plan->options.show)
        fp_describe_plan(stderr, facts, plan);
    for (size_t i = 0; !request->json && i < notices.count; i++)
        (void)fprintf(stderr, "%s\n", notices.items[i]);
    return fp_plan_has_error(plan) ? CLI_FAULT : CLI_OK;
}

static int run(struct fp_arena *arena, int argc, char **argv)
{
    struct cli_request request = {.for_shell = true, .for_use = true, .shell = "sh"};
    const struct cli_flag flags[] = {
        {"shell", "FORM", "write for sh (the default), csh, lmod or tcl", &request.shell},
        {"json", NULL, "print one JSON object", &request.json},
        {0},
    };
    cli_parse_request(arena, &cli_env, flags, argc, argv, &request);
    if (!find_form(request.shell))
        return cli_fail("--shell takes sh, csh, lmod or tcl, not \"%.60s\"", request.shell);
    struct cli_planned planned = cli_plan_or_fail_open(arena, &request, write_plan);
    if (planned.output) {
        (void)fputs(planned.output, stdout);
    } else if (planned.status == CLI_OK) {
        const struct fp_plan *none = fp_plan_new(arena, &(struct fp_options){0}, 0);
        struct fp_env before = fp_env_from_entries(arena, environ);
        struct fp_settings key = find_changes(none, &before, planned.env);
        print_changes(&request, none, &key);
    }
    return planned.status;
}

const struct cli_command cli_env = {
    .name = "env",
    .operands = "[-- PROGRAM ARG...]",
    .summary = "Print the plan's variables for a shell or a module file",
    .run = run,
};
