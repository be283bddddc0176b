#include "facts/saved.h"

#include "base/text.h"
#include "facts/rails.h"

#define FORMAT "fabprep facts"

static const struct fp_field facts_fields[] = {
    FP_STRUCT_FIELD(fp_facts, job, fp_job_fields),
    FP_STRUCT_FIELD(fp_facts, site, fp_site_fields),
    FP_STRUCT_FIELD(fp_facts, node, fp_node_fields),
    FP_STRUCT_FIELD(fp_facts, stack, fp_stack_fields),
    FP_STRUCT_FIELD(fp_facts, layout, fp_layout_fields),
    FP_STRUCT_FIELD(fp_facts, submission, fp_submission_fields),
    {0},
};

struct json_object *fp_facts_to_json(const struct fp_facts *facts)
{
    struct json_object *saved = json_object_new_object();
    json_object_object_add(saved, "format", fp_json_string(FORMAT));
    json_object_object_add(saved, "version", json_object_new_int(FP_SAVED_VERSION));
    json_object_object_add(saved, "written_by", fp_json_string(PACKAGE_STRING));
    json_object_object_add(saved, "facts", fp_fields_to_json(facts_fields, facts));
    return saved;
}

static int check_format(const struct fp_json_file *file, struct fp_error *err)
{
    struct json_object *format = NULL, *version = NULL;
    if (fp_json_get(file, file->root, "format", json_type_string, &format, err) != 1 ||
        !fp_equal(json_object_get_string(format), FORMAT))
        return fp_json_fail(file, file->root, "format", err,
                            "these are not facts saved by `fabprep plan --save`");
    if (fp_json_get(file, file->root, "version", json_type_int, &version, err) < 0)
        return -1;
    if (json_object_get_int(version) < 1 || json_object_get_int(version) > FP_SAVED_VERSION)
        return fp_json_fail(file, file->root, "version", err,
                            "the facts are of version %d, and this fabprep reads version %d",
                            json_object_get_int(version), FP_SAVED_VERSION);
    return 0;
}

static int check_counts(const struct fp_json_file *file, struct json_object *object,
                        const struct fp_job *job, struct fp_error *err)
{
    if (job->ranks < 1 || job->ranks > FP_RANKS_MAX || job->most_ranks < 1 ||
        job->most_ranks > FP_RANKS_MAX)
        return fp_json_fail(file, object, "job", err,
                            "the ranks on a node must be from 1 to the limit of %d", FP_RANKS_MAX);
    if (job->nodes < 1 || job->total_ranks < 1 || job->local_rank >= job->ranks)
        return fp_json_fail(file, object, "job", err, "the counts of nodes and ranks cannot be");
    return 0;
}

/* For files that only name their front end. */
static struct fp_abilities abilities_by_name(enum fp_front_end name)
{
    bool sees_task = name != FP_FROM_TASK_PROLOG, is_plugin = name == FP_FROM_PLUGIN;
    return (struct fp_abilities){.see_program = sees_task,
                                 .see_bind_options = is_plugin,
                                 .bind = true,
                                 .set_memory_policy = sees_task,
                                 .act_in_launch = name != FP_FROM_COMMAND,
                                 .share_plan = is_plugin};
}

int fp_facts_from_json(struct fp_arena *arena, const struct fp_json_file *file,
                       struct fp_facts *facts, struct fp_error *err)
{
    struct json_object *object;
    *facts = (struct fp_facts){.job = {.local_rank = -1, .directory = "/"}};
    if (check_format(file, err) < 0)
        return -1;
    if (fp_json_get(file, file->root, "facts", json_type_object, &object, err) != 1)
        return fp_json_fail(file, file->root, "facts", err, "\"facts\" must be an object");
    if (fp_fields_from_json(arena, facts_fields, file, object, facts, err) < 0 ||
        check_counts(file, object, &facts->job, err) < 0)
        return -1;
    if (!json_object_object_get(json_object_object_get(object, "job"), "can"))
        facts->job.can = abilities_by_name(facts->job.front_end);
    fp_node_settle(&facts->node, facts->site.cards);
    return fp_facts_settle_options(facts, err);
}
