#include "cli.h"

#include "show/describe.h"
#include "json/json.h"

static struct json_object *library_json(const char *name, const struct fp_library *library)
{
    if (!library->path)
        return NULL;
    struct json_object *object = json_object_new_object();
    json_object_object_add(object, "name", fp_json_string(name));
    json_object_object_add(object, "version", fp_json_string(library->version));
    json_object_object_add(object, "path", fp_json_string(library->path));
    return object;
}

static struct json_object *stack_json(const struct fp_stack *stack)
{
    struct json_object *object = json_object_new_object();
    json_object_object_add(object, "program", fp_json_string(stack->program));
    json_object_object_add(object, "mpi", library_json(fp_mpi_names[stack->mpi], &stack->libmpi));
    json_object_object_add(object, "libfabric", library_json("libfabric", &stack->libfabric));
    json_object_object_add(object, "ucx", library_json("ucx", &stack->libucx));
    json_object_object_add(object, "pmix", library_json("pmix", &stack->libpmix));
    json_object_object_add(object, "traits", fp_json_strings(&stack->traits));
    return object;
}

static void print_json(const struct fp_facts *facts, const struct fp_plan *plan)
{
    struct json_object *object = json_object_new_object();
    json_object_object_add(object, "fabric", fp_json_string(fp_fabric_names[facts->node.fabric]));
    json_object_object_add(object, "stack", stack_json(&facts->stack));
    json_object_object_add(object, "env", fp_settings_json(&plan->env));
    json_object_object_add(object, "binding", fp_json_string(plan->placement));
    json_object_object_add(object, "ranks", fp_ranks_json(plan));
    json_object_object_add(object, "findings", fp_findings_json(plan));
    fp_json_print(stdout, object);
}

static int run(struct fp_arena *arena, int argc, char **argv)
{
    const char *json = NULL;
    const struct cli_flag flags[] = {{"json", NULL, "print one JSON object", &json}, {0}};
    struct cli_request request = {0};
    struct fp_facts facts;
    cli_parse_request(arena, &cli_plan, flags, argc, argv, &request);
    const struct fp_plan *plan = cli_make_plan(arena, &request, &facts);
    if (!plan)
        return CLI_BAD_INPUT;
    if (json)
        print_json(&facts, plan);
    else
        fp_describe_plan(stdout, &facts, plan);
    return fp_plan_has_error(plan) ? CLI_FAULT : CLI_OK;
}

const struct cli_command cli_plan = {"plan", "[-- PROGRAM ARG...]",
                                     "Show what a step would get, and why", run};
