#include "gather/running/answers.h"

#include "base/text.h"
#include "json/json.h"

#include <stdlib.h>
#include <string.h>

#define MARK "fabprep-inspector-1 "
#define PIECE_BYTES 800

enum { BEGIN = '^', PIECE = '+', END = '.' };

struct answer {
    struct fp_running_node *node;
    size_t source; /* a node that was asked twice may answer twice */
    char *text;
    size_t length;
};

void fp_answer_write(FILE *out, const struct fp_running_node *node)
{
    struct json_object *object = fp_fields_to_json(fp_running_node_fields, node);
    const char *text = json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);
    (void)fprintf(out, "\n" MARK "%s %c\n", node->name, BEGIN);
    for (size_t at = 0, length = strlen(text); at < length; at += PIECE_BYTES)
        (void)fprintf(out, MARK "%s %c%.*s\n", node->name, PIECE, PIECE_BYTES, text + at);
    (void)fprintf(out, MARK "%s %c\n", node->name, END);
    json_object_put(object);
}

static void forget(void *object)
{
    struct answer *answer = object;
    free(answer->text);
    answer->text = NULL;
    answer->length = 0;
}

struct fp_answers *fp_answers_await(struct fp_arena *arena, struct fp_running_job *job)
{
    struct fp_answers *answers = fp_alloc(arena, 1, sizeof *answers);
    struct answer *items = fp_alloc(arena, job->node_count, sizeof *items);
    answers->arena = arena;
    answers->awaited = job->node_count;
    for (size_t i = 0; i < job->node_count; i++) {
        items[i].node = &job->nodes[i];
        job->nodes[i].silence = "";
        *fp_table_slot(arena, &answers->by_node, job->nodes[i].name) = &items[i];
        fp_arena_defer(arena, forget, &items[i]);
    }
    return answers;
}

/* The tree of a node's JSON is many times its facts' size, and is not kept for a thousand nodes. */
static void copy_texts(struct fp_arena *arena, const struct fp_field *field, char *owner)
{
    for (; field->name; field++) {
        void *at = owner + field->offset;
        struct fp_strings *list = at;
        if (field->type == FP_FIELD_STRING || field->type == FP_FIELD_NAME)
            *(const char **)at = fp_strdup(arena, *(const char **)at);
        if (field->type == FP_FIELD_STRUCT)
            copy_texts(arena, field->fields, at);
        for (size_t i = 0; field->type == FP_FIELD_STRINGS && i < list->count; i++)
            list->items[i] = fp_strdup(arena, list->items[i]);
        const size_t *count = (void *)(owner + field->count_offset);
        for (size_t i = 0; field->type == FP_FIELD_ARRAY && i < *count; i++)
            copy_texts(arena, field->fields, *(char **)at + i * field->item_size);
    }
}

static void finish(struct fp_answers *answers, struct answer *answer)
{
    struct fp_arena *scratch = fp_arena_new();
    struct fp_running_node node = {.name = answer->node->name};
    struct fp_json_file file;
    struct fp_error err = {.text = "its answer contradicts itself"};
    if (fp_json_parse(scratch, "its answer", answer->text, answer->length, &file, &err) == 0 &&
        fp_fields_from_json(answers->arena, fp_running_node_fields, &file, file.root, &node,
                            &err) == 0 &&
        fp_running_node_is_sound(&node)) {
        copy_texts(answers->arena, fp_running_node_fields, (char *)&node);
        *answer->node = node;
        answers->awaited--;
    } else {
        answer->node->silence = fp_strdup(answers->arena, err.text);
    }
    fp_arena_free(scratch);
    forget(answer);
}

static void append(struct answer *answer, const char *piece)
{
    size_t length = strlen(piece);
    char *longer = realloc(answer->text, answer->length + length + 1);
    if (!longer)
        abort();
    memcpy(longer + answer->length, piece, length + 1);
    answer->text = longer;
    answer->length += length;
}

bool fp_answers_take(struct fp_answers *answers, size_t source, char *line)
{
    if (!fp_starts_with(line, MARK))
        return false;
    char *rest = line + strlen(MARK);
    struct answer *answer = fp_table_get(&answers->by_node, strsep(&rest, " "));
    if (!answer || !rest || !answer->node->silence)
        return true;
    if (*rest == BEGIN) {
        forget(answer);
        answer->source = source;
        append(answer, "");
    }
    if (!answer->text || answer->source != source)
        return true;
    if (*rest == PIECE && answer->length <= FP_JSON_BYTES_MAX)
        append(answer, rest + 1);
    if (*rest == END)
        finish(answers, answer);
    return true;
}
