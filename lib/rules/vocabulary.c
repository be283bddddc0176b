#include "rules/vocabulary.h"

#include <string.h>

static const struct fp_fact *const tables[] = {fp_job_facts, fp_node_facts, fp_plan_facts,
                                               fp_subject_facts};

bool fp_fact_is_family(const struct fp_fact *fact)
{
    return fact->name[strlen(fact->name) - 1] == '.';
}

const struct fp_fact *fp_fact_find(const char *name)
{
    for (size_t i = 0; i < FP_COUNT(tables); i++)
        for (const struct fp_fact *fact = tables[i]; fact->name; fact++) {
            if (fact->name[0] != name[0])
                continue;
            size_t length = strlen(fact->name);
            if (strncmp(fact->name, name, length + !fp_fact_is_family(fact)) == 0)
                return fact;
        }
    return NULL;
}

const struct fp_fact **fp_fact_list(struct fp_arena *arena)
{
    const struct fp_fact **list = NULL;
    size_t count = 0;
    for (size_t i = 0; i < FP_COUNT(tables); i++)
        for (const struct fp_fact *fact = tables[i]; fact->name; fact++)
            *FP_APPEND(arena, list, count) = fact;
    *FP_APPEND(arena, list, count) = NULL;
    return list;
}

struct fp_strings fp_fact_read(const struct fp_view *view, const struct fp_fact *fact,
                               const char *name)
{
    struct fp_reading reading = {.view = view, .argument = name + strlen(fact->name)};
    fact->read(&reading);
    return reading.values;
}

void fp_give(struct fp_reading *reading, const char *text)
{
    if (text)
        fp_strings_add(reading->view->arena, &reading->values, text);
}

void fp_give_number(struct fp_reading *reading, unsigned long long number)
{
    fp_give(reading, fp_format(reading->view->arena, "%llu", number));
}

void fp_give_known(struct fp_reading *reading, long long number)
{
    if (number >= 0)
        fp_give_number(reading, (unsigned long long)number);
}

void fp_give_flag(struct fp_reading *reading, bool flag)
{
    fp_give(reading, flag ? "true" : NULL);
}
