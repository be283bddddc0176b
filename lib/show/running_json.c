#include "show/running.h"

#include "show/describe.h"
#include "json/build.h"

static void add_libraries(struct json_object *object, const struct fp_loaded_set *loaded)
{
    const struct fp_loaded *libmpi = fp_loaded_find(loaded, "libmpi");
    fp_json_add_string(object, "mpi", loaded->mpi ? fp_mpi_names[loaded->mpi] : NULL);
    fp_json_add_string(object, "mpi_version", libmpi ? libmpi->version : NULL);
    struct json_object *libraries = fp_json_add_array(object, "libraries");
    for (size_t i = 0; i < loaded->count; i++) {
        struct json_object *item = fp_json_add_item(libraries);
        fp_json_add_string(item, "name", loaded->items[i].name);
        fp_json_add_string(item, "version", loaded->items[i].version);
        fp_json_add_string(item, "path", loaded->items[i].path);
    }
}

static struct json_object *rank_json(const struct fp_running_node *node,
                                     const struct fp_running_rank *rank)
{
    struct json_object *object = json_object_new_object();
    fp_json_add_string(object, "node", node->name);
    fp_json_add_count(object, "pid", rank->pid);
    fp_json_add_string(object, "step", rank->step);
    fp_json_add_count(object, "rank", rank->number);
    fp_json_add_string(object, "program", rank->program);
    fp_json_add_string(object, "cpus", rank->cpus);
    fp_json_add_count(object, "threads", rank->threads);
    fp_json_add_count(object, "busy_threads", rank->busy_threads);
    add_libraries(object, &node->sets[rank->libraries]);
    json_object_object_add(object, "devices", fp_json_strings(&rank->devices));
    struct json_object *memory = fp_json_add_array(object, "memory");
    for (size_t i = 0; i < rank->memory_count; i++) {
        struct json_object *item = fp_json_add_item(memory);
        fp_json_add_count(item, "numa", rank->memory[i].numa);
        fp_json_add_count(item, "bytes", rank->memory[i].bytes);
    }
    struct json_object *flows = fp_json_add_array(object, "tcp");
    for (size_t i = 0; i < rank->flow_count; i++) {
        struct json_object *item = fp_json_add_item(flows);
        fp_json_add_string(item, "peer", rank->flows[i].address);
        fp_json_add_count(item, "bytes", rank->flows[i].bytes);
        fp_json_add_count(item, "per_second", rank->flows[i].per_second);
    }
    return object;
}

static struct json_object *node_json(const struct fp_running_node *node)
{
    struct json_object *object = json_object_new_object();
    fp_json_add_string(object, "node", node->name);
    fp_json_add_bool(object, "answered", !node->silence);
    fp_json_add_string(object, "fault", node->silence);
    fp_json_add_string(object, "fabric", node->silence ? NULL : fp_fabric_names[node->node.fabric]);
    return object;
}

static void put(FILE *out, const char *before, struct json_object *value)
{
    int style = JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    (void)fprintf(out, "%s%s", before, json_object_to_json_string_ext(value, style));
    json_object_put(value);
}

void fp_running_json(FILE *out, const struct fp_running_job *job, const struct fp_plan *findings)
{
    size_t ranks = 0;
    put(out, "{\n  \"job\": ", fp_json_string(job->name));
    (void)fputs(",\n  \"nodes\": [", out);
    for (size_t i = 0; i < job->node_count; i++)
        put(out, i ? ",\n    " : "\n    ", node_json(&job->nodes[i]));
    (void)fputs("\n  ],\n  \"ranks\": [", out);
    for (size_t i = 0; i < job->node_count; i++)
        for (size_t n = 0; n < job->nodes[i].rank_count; n++)
            if (job->nodes[i].ranks[n].asked_for)
                put(out, ranks++ ? ",\n    " : "\n    ",
                    rank_json(&job->nodes[i], &job->nodes[i].ranks[n]));
    put(out, "\n  ],\n  \"findings\": ", fp_findings_json(findings));
    (void)fputs("\n}\n", out);
}
