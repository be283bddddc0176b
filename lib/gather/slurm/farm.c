#include "gather/slurm/farm.h"

#include "base/text.h"
#include "base/words.h"

#include <string.h>
#include <sys/stat.h>

#define WRAPPERS_MAX 32

/* The tasks of one component, or of one line of a --multi-prog file. */
struct tasks {
    struct fp_command command;
    struct fp_env variables; /* those that srun's command line gives to these tasks alone */
    const char *input;       /* the file of --input, or "" */
    bool numbered;           /* Slurm fills in %t and %o */
    bool several;
};

static const char *input_file(const struct fp_srun_component *component, const struct fp_env *env)
{
    const struct fp_srun_option *option = fp_srun_component_option(component, "input");
    const char *input = option ? option->value : fp_env_get(env, "SRUN_INPUT");
    long long task;
    if (!input)
        input = fp_env_get(env, "SLURM_STDINMODE");
    bool is_mode = !input || strcasecmp(input, "all") == 0 || strcasecmp(input, "none") == 0 ||
                   fp_parse_number(input, 0, INT32_MAX, &task);
    return is_mode ? "" : input;
}

/* Whether a pattern such as %t or %3t for one of `letters` is in `text`. */
static bool has_pattern(const char *text, const char *letters)
{
    for (const char *at = strchr(text, '%'); at; at = strchr(at + 1, '%')) {
        at += 1 + strspn(at + 1, "0123456789");
        if (!*at)
            return false;
        if (strchr(letters, *at))
            return true;
    }
    return false;
}

static struct fp_env exported_variables(struct fp_arena *arena,
                                        const struct fp_srun_component *component)
{
    const struct fp_srun_option *option = fp_srun_component_option(component, "export");
    struct fp_strings items = fp_split(arena, option ? option->value : NULL, ",");
    fp_strings_add(arena, &items, NULL);
    return fp_env_from_entries(arena, (char *const *)items.items);
}

/* All that tells these tasks what to work on, as one text. */
static const char *work_of(struct fp_arena *arena, const struct tasks *tasks)
{
    struct fp_strings parts = {0};
    fp_strings_add(arena, &parts, tasks->command.directory);
    fp_strings_add(arena, &parts, tasks->input);
    for (size_t i = 0; i < tasks->variables.count; i++) {
        const struct fp_variable *variable = &tasks->variables.items[i];
        if (!fp_only_tunes(variable->name))
            fp_strings_add(arena, &parts,
                           fp_format(arena, "%s=%s", variable->name, variable->value));
    }
    for (size_t i = 1; i < tasks->command.words.count; i++)
        fp_strings_add(arena, &parts, tasks->command.words.items[i]);
    return fp_join(arena, &parts, "\n");
}

/* The same for all names of one file. A file of many like lines costs one search. */
static const char *file_of(struct fp_farm_search *search, const struct fp_command *command)
{
    struct fp_arena *arena = search->arena;
    const char *name = command->words.items[0];
    char *key = fp_format(arena, "%s/%s", command->directory, name);
    void **file = fp_table_slot(arena, &search->file_by_name, key);
    if (!*file) {
        const char *path = fp_command_find(arena, command, name);
        struct stat status;
        *file =
            path && stat(path, &status) == 0
                ? fp_format(arena, "/%ju/%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino)
                : key;
    }
    return *file;
}

static bool has_other_work(struct fp_farm_search *search, const char *program, const char *work)
{
    void **first = fp_table_slot(search->arena, &search->work_by_program, program);
    if (!*first)
        *first = fp_strdup(search->arena, work);
    return !fp_equal(*first, work);
}

static void add_tasks(struct fp_farm_search *search, struct tasks tasks)
{
    struct fp_arena *arena = search->arena;
    bool binds = false;
    tasks.variables = fp_env_copy(arena, &tasks.variables);
    for (int i = 0; i < WRAPPERS_MAX; i++)
        if (!fp_unwrap(arena, &tasks.command, &tasks.variables, &binds))
            break;
    const char *program = tasks.command.words.items[0], *work = work_of(arena, &tasks);
    bool varies = has_pattern(tasks.input, "tnN") ||
                  (tasks.numbered && (has_pattern(work, "to") || has_pattern(program, "to")));
    if (varies)
        work = fp_format(arena, "%p", (const void *)work); /* like no other task's */
    /* A farm may have a copy of its program in the folder of each case. */
    bool differs = has_other_work(search, fp_base_name(program), work);
    if (differs || (varies && tasks.several) ||
        has_other_work(search, file_of(search, &tasks.command), work))
        search->program = fp_base_name(program);
}

void fp_farm_add(struct fp_farm_search *search, const struct fp_srun_component *component,
                 const struct fp_command *command, const char *multi_prog)
{
    struct fp_arena *arena = search->arena;
    const struct fp_srun_option *count = fp_srun_component_option(component, "ntasks");
    struct tasks tasks = {.command = *command,
                          .variables = exported_variables(arena, component),
                          .input = input_file(component, &command->env),
                          .numbered = multi_prog != NULL,
                          .several = !count || !fp_equal(count->value, "1")};
    if (!multi_prog && !search->program)
        add_tasks(search, tasks);
    struct fp_strings lines = fp_lines(arena, multi_prog);
    for (size_t i = 0; i < lines.count; i++) {
        struct fp_strings words = fp_words(arena, lines.items[i]);
        if (words.count < 2)
            continue;
        search->lists_several_tasks |= strpbrk(words.items[0], "123456789") != NULL;
        tasks.command.words = fp_words_from(&words, 1);
        tasks.several = strpbrk(words.items[0], ",-*") != NULL;
        if (!search->program)
            add_tasks(search, tasks);
    }
}
