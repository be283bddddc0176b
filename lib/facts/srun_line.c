#include "facts/srun_line.h"

#include "base/text.h"
#include "base/words.h"
#include "launch/command_line.h"

#include <string.h>

static struct fp_srun parse(struct fp_arena *arena, const struct fp_strings *arguments,
                            bool of_allocator)
{
    struct fp_strings words = fp_words_from(arguments, 1);
    struct fp_line_reader reader = {
        .words = words.items, .count = words.count, .of_allocator = of_allocator};
    struct fp_srun srun = {0};
    struct fp_srun_component next = {0};
    for (struct fp_line_item item; fp_line_next(&reader, &item);) {
        if (item.is_option) {
            *FP_APPEND(arena, next.options, next.option_count) =
                (struct fp_srun_option){fp_strdup(arena, item.name), item.value};
            continue;
        }
        next.command = (struct fp_strings){(const char **)item.command, item.command_count};
        *FP_APPEND(arena, srun.components, srun.component_count) = next;
        next = (struct fp_srun_component){0};
    }
    srun.doubtful = reader.doubtful;
    for (size_t i = srun.component_count; i-- > 1;)
        if (!srun.components[i - 1].command.count)
            srun.components[i - 1].command = srun.components[i].command;
    return srun;
}

struct fp_srun fp_srun_parse(struct fp_arena *arena, const struct fp_strings *arguments)
{
    return parse(arena, arguments, false);
}

struct fp_srun fp_allocator_parse(struct fp_arena *arena, const struct fp_strings *arguments)
{
    return parse(arena, arguments, true);
}

const struct fp_srun_option *fp_srun_component_option(const struct fp_srun_component *component,
                                                      const char *name)
{
    for (size_t i = component->option_count; i-- > 0;)
        if (fp_equal(component->options[i].name, name))
            return &component->options[i];
    return NULL;
}

const struct fp_srun_option *fp_srun_option(const struct fp_srun *srun, const char *name)
{
    const struct fp_srun_option *option = NULL;
    for (size_t i = srun->component_count; !option && i-- > 0;)
        option = fp_srun_component_option(&srun->components[i], name);
    return option;
}

const char *fp_srun_value(const struct fp_srun *srun, const char *name)
{
    const struct fp_srun_option *option = fp_srun_option(srun, name);
    return option ? option->value : NULL;
}

const char *fp_srun_pyxis_options(struct fp_arena *arena, const struct fp_srun_component *component)
{
    static const char prefix[] = "container-";
    struct fp_strings lines = {0};
    for (size_t i = 0; i < component->option_count; i++) {
        const struct fp_srun_option *option = &component->options[i];
        bool denies = fp_starts_with(option->name, "no-");
        const char *name = option->name + (denies ? strlen("no-") : 0);
        const char *value = denies ? "0" : option->value ? option->value : "1";
        if (!fp_starts_with(name, prefix) || strchr(value, '\n'))
            continue;
        char *line = fp_format(arena, "%s=%s", name + strlen(prefix), value);
        for (char *letter = line; *(letter += strcspn(letter, "-=")) == '-';)
            *letter = '_';
        fp_strings_add(arena, &lines, line);
    }
    return lines.count ? fp_join(arena, &lines, "\n") : NULL;
}
