/* A Python's command line: what it is told to run, and how. */
#include "gather/stack/python_imports.h"

#include "base/text.h"
#include "base/words.h"

#include <string.h>

struct line {
    struct fp_python_flags flags;
    struct fp_python_main main;
    const char *script;
    struct fp_strings arguments;
};

static void note_flag(struct fp_python_flags *flags, char letter)
{
    flags->ignores_env |= letter == 'E' || letter == 'I';
    flags->no_user_site |= letter == 's' || letter == 'I';
    flags->safe_path |= letter == 'P' || letter == 'I';
    flags->no_site |= letter == 'S';
}

/* Reads up to the program. The modules that run another take -m and -c as Python does. */
static void read_line(struct line *line, struct fp_strings words, const char *valued)
{
    line->main.module = NULL;
    while (words.count && words.items[0][0] == '-' && words.items[0][1]) {
        const char *letter = words.items[0] + 1;
        words = fp_words_from(&words, 1);
        for (; *letter && *letter != '-' && !strchr(valued, *letter) && !strchr("cm", *letter);
             letter++)
            note_flag(&line->flags, *letter);
        if (!*letter || *letter == '-')
            continue;
        const char *value = letter[1] ? letter + 1 : words.count ? words.items[0] : "";
        words = fp_words_from(&words, !letter[1]);
        if (*letter == 'c' || *letter == 'm') {
            *(*letter == 'c' ? &line->main.text : &line->main.module) = value;
            line->arguments = words;
            return;
        }
    }
    line->script = words.count && words.items[0][0] != '-' ? words.items[0] : NULL;
    line->arguments = fp_words_from(&words, 1);
}

static void look_through_runners(struct line *line)
{
    enum { RUNNERS_MAX = 4 };
    for (int i = 0; i < RUNNERS_MAX && line->main.module; i++) {
        bool is_mpi4py = fp_word_in(line->main.module, "mpi4py mpi4py.run mpi4py.futures");
        struct fp_python_flags flags = line->flags;
        if (!is_mpi4py && !fp_word_in(line->main.module, "cProfile profile"))
            return;
        line->main.under_mpi4py |= is_mpi4py;
        line->main.under_futures |= fp_equal(line->main.module, "mpi4py.futures");
        read_line(line, line->arguments, is_mpi4py ? "" : "os");
        line->flags = flags;
    }
}

/* torchrun's options may have "_" for "-", lack their last letters, and have their value in the
 * next word. Those behind the script are the script's. */
static const char *torchrun_option(struct fp_arena *arena, const struct fp_strings *words,
                                   const char *name)
{
    enum { LETTERS_LEAST = 4 };
    for (size_t i = 0; i < words->count && !fp_equal(strrchr(words->items[i], '.'), ".py"); i++) {
        char *value = fp_strdup(arena, words->items[i]), *option = strsep(&value, "=");
        for (char *letter = option; (letter = strchr(letter, '_'));)
            *letter = '-';
        if (strlen(option) >= LETTERS_LEAST && fp_starts_with(name, option))
            return value ? value : i + 1 < words->count ? words->items[i + 1] : "";
    }
    return NULL;
}

/* Its workers are no tasks of Slurm's, so it matters only that they load PyTorch. */
static void note_torchrun(struct fp_arena *arena, struct line *line, struct fp_stack *stack)
{
    const struct fp_strings *words = &line->arguments;
    const char *backend = torchrun_option(arena, words, "--rdzv-backend");
    const char *host = torchrun_option(arena, words, "--rdzv-endpoint");
    if (!host)
        host = torchrun_option(arena, words, "--master-addr");
    fp_strings_add_once(arena, &stack->traits, "torchrun");
    if (torchrun_option(arena, words, "--standalone") ||
        ((fp_starts_with(host, "localhost") || fp_starts_with(host, "127.")) &&
         !torchrun_option(arena, words, "--nnodes")) ||
        fp_word_in(torchrun_option(arena, words, "--nnodes"), "1 1:1"))
        fp_strings_add_once(arena, &stack->traits, "torchrun-alone");
    if (fp_equal(backend, "c10d"))
        fp_strings_add_once(arena, &stack->traits, "torchrun-c10d");
    *line = (struct line){.flags = line->flags, .main.text = "import torch"};
}

/* Python takes a folder for the __main__.py in it. Returns the folder that comes first on its path.
 */
static const char *settle_main(struct fp_files *files, const struct fp_command *command,
                               struct line *line)
{
    struct fp_arena *arena = files->arena;
    struct fp_python_main *start = &line->main;
    if (!line->script) {
        const char *python = fp_base_name(command->words.items[0]);
        start->name = start->module ? fp_format(arena, "%s -m %s", python, start->module)
                                    : fp_format(arena, "%s -c", python);
        return command->directory;
    }
    start->name = fp_base_name(line->script);
    start->file = fp_path_from(arena, command->directory, line->script);
    if (!fp_file_open(files, start->file)->bytes)
        start->file = fp_path_from(arena, start->file, "__main__.py");
    return fp_folder_of(arena, fp_file_real_path(files, fp_file_open(files, start->file)));
}

enum fp_sight fp_read_python(const struct fp_reader *reader, const struct fp_command *command,
                             const char *interpreter, struct fp_stack *stack)
{
    struct fp_arena *arena = reader->arena;
    struct line line = {0};
    if (command->words.count == 2 && fp_word_in(command->words.items[1], "-V --version"))
        return FP_SEEN;
    read_line(&line, fp_words_from(&command->words, 1), "WX");
    look_through_runners(&line);
    if (fp_word_in(line.main.module, "torch.distributed.run torch.distributed.launch") ||
        (line.script && fp_equal(fp_base_name(line.script), "torchrun")))
        note_torchrun(arena, &line, stack);
    struct fp_file *program = line.script || line.main.module || line.main.text
                                  ? fp_file_open(reader->files, interpreter)
                                  : NULL;
    struct fp_python *python = fp_alloc(arena, 1, sizeof *python);
    python->files = reader->files;
    if (!program || !program->elf ||
        !fp_python_start(python, command, interpreter, &line.flags,
                         settle_main(reader->files, command, &line)))
        return FP_UNSEEN;
    struct fp_loader loader = {
        .files = reader->files, .env = &command->env, .directory = command->directory};
    struct fp_stack inner = {.program = line.main.file ? line.main.file : interpreter,
                             .launcher_settings = stack->launcher_settings};
    fp_loader_start(&loader, program);
    enum fp_sight sight = fp_follow_imports(reader, command, python, &loader, &line.main, &inner);
    fp_doubt_if_tasks_differ(arena, command, &inner);
    fp_adopt_stack(arena, stack, &inner, NULL);
    return sight;
}
