#include "gather/stack/later_scripts.h"

#include "base/text.h"
#include "base/words.h"
#include "facts/providers.h"
#include "gather/stack/libraries.h"
#include "gather/stack/library_files.h"
#include "gather/stack/mca.h"
#include "gather/stack/script.h"
#include "gather/stack/stack.h"

#include <fnmatch.h>
#include <string.h>

#define COMMANDS_MAX 64

struct trail {
    struct fp_arena *arena;
    struct fp_files *files;
    struct fp_stack *stack;
    bool is_prolog;
    struct fp_commands commands; /* those found so far, which are read in turn */
    const char *origin;          /* the first one's name */
};

/* Only Open MPI has settings that a later one clashes with. */
static void lose_sight(const struct trail *trail)
{
    if (trail->stack->mpi != FP_MPI_OPEN_MPI)
        return;
    if (!trail->stack->unseen)
        trail->stack->unseen = trail->origin;
    fp_strings_add_once(trail->arena, &trail->stack->traits, "unseen-script");
}

static void add_commands(struct trail *trail, const struct fp_commands *more)
{
    for (size_t i = 0; i < more->count; i++) {
        if (trail->commands.count < COMMANDS_MAX)
            *FP_APPEND(trail->arena, trail->commands.items, trail->commands.count) = more->items[i];
        else
            lose_sight(trail);
    }
}

void fp_note_interface_choice(struct fp_arena *arena, struct fp_stack *stack)
{
    static const char *const lists[] = {"OMPI_MCA_btl_tcp_if_include",
                                        "OMPI_MCA_btl_tcp_if_exclude"};
    for (size_t i = 0; i < FP_COUNT(lists); i++)
        if (fp_strings_has(&stack->script_variables, lists[i]) ||
            fp_env_get(&stack->launcher_settings, lists[i]))
            fp_strings_add_once(arena, &stack->traits, "picks-interfaces");
}

static void note_lists(const struct trail *trail, const char *text)
{
    fp_script_lists(trail->arena, text, &trail->stack->script_variables);
    fp_note_interface_choice(trail->arena, trail->stack);
}

static bool has_any(const char *text, size_t size, const char *const *pieces)
{
    for (; *pieces; pieces++)
        if (memmem(text, size, *pieces, strlen(*pieces)))
            return true;
    return false;
}

/* Returns the text without its comment lines. */
static const char *read_names(const struct trail *trail, const char *text)
{
    static const char *const parameter_files[] = {"param_file", "envar_file", "mca-params", NULL};
    struct fp_strings lines = fp_lines(trail->arena, text);
    text = fp_join(trail->arena, &lines, "\n");
    note_lists(trail, text);
    if (strstr(text, "FI_PROVIDER="))
        fp_strings_add_once(trail->arena, &trail->stack->script_variables, "FI_PROVIDER");
    if (strstr(text, FP_LNX_LINKS))
        fp_strings_add_once(trail->arena, &trail->stack->script_variables, FP_LNX_LINKS);
    if (has_any(text, strlen(text), parameter_files))
        lose_sight(trail);
    return text;
}

static void move_to(struct fp_arena *arena, struct fp_command *command, const struct fp_env *places)
{
    command->env = fp_env_copy(arena, &command->env);
    for (size_t i = 0; i < places->count; i++)
        fp_env_set(arena, &command->env, places->items[i].name, places->items[i].value);
    if (fp_env_get(places, "PWD"))
        command->directory = fp_path_from(arena, command->directory, fp_env_get(places, "PWD"));
}

/* The shell joins the quoted parts of a name. */
static const char *without_quotes(struct fp_arena *arena, const char *text)
{
    struct fp_strings pieces = fp_split(arena, text, "\"'");
    return fp_join(arena, &pieces, "");
}

/* bash runs this file before any script. Module systems name one, so it is not followed further. */
static void read_bash_env(const struct trail *trail, const struct fp_command *call)
{
    const char *name = fp_env_get(&call->env, "BASH_ENV");
    if (!fp_is_set(name))
        return;
    const struct fp_file *file =
        fp_file_open(trail->files, fp_path_from(trail->arena, call->directory, name));
    if (file->bytes && file->size <= FP_SETTINGS_FILE_MAX)
        read_names(trail, fp_strndup(trail->arena, file->bytes, file->size));
}

static void read_shell(struct trail *trail, const char *text, struct fp_command call)
{
    read_bash_env(trail, &call);
    note_lists(trail, without_quotes(trail->arena, read_names(trail, text)));
    struct fp_script script = fp_script_parse(trail->arena, text, &call, trail->is_prolog);
    if (script.obscure)
        lose_sight(trail);
    if (trail->stack->mpi == FP_MPI_OPEN_MPI)
        fp_settings_fill(trail->arena, &trail->stack->script_settings, &script.selections);
    if (script.places.count) {
        struct fp_stack there = {0};
        move_to(trail->arena, &call, &script.places);
        fp_guess_own_files(trail->files, &call, &there);
        fp_settings_fill(trail->arena, &trail->stack->user_settings, &there.user_settings);
    }
    for (size_t i = 0; i < script.others.count; i++) {
        script.others.items[i].env = call.env;
        script.others.items[i].directory = call.directory;
    }
    add_commands(trail, &script.others);
}

/* In Python and the like, a script that starts nothing is the program itself. */
static void read_other_language(const struct trail *trail, const char *text)
{
    static const char starters[] = "@(exec?([lv]*)|system|subprocess|*spawn*|[pP]open)";
    struct fp_strings words =
        fp_split(trail->arena, read_names(trail, text), " \t\n()[]{}.,;:=\"'@$");
    bool starts = trail->is_prolog;
    for (size_t i = 0; i < words.count && !starts; i++)
        starts = fnmatch(starters, words.items[i], FNM_EXTMATCH) == 0;
    if (starts)
        lose_sight(trail);
}

static bool is_shell(const char *program)
{
    return fp_word_in(fp_base_name(program), "sh bash dash ksh zsh . source");
}

/* Returns NULL, and loses sight, unless the file is a text of a sane size. */
static const char *text_of(const struct trail *trail, const struct fp_file *file)
{
    if (file->bytes && file->size <= FP_SETTINGS_FILE_MAX && !memchr(file->bytes, 0, file->size))
        return fp_strndup(trail->arena, file->bytes, file->size);
    lose_sight(trail);
    return NULL;
}

static void read_script(struct trail *trail, const struct fp_file *file,
                        const struct fp_command *command)
{
    const char *text = text_of(trail, file);
    if (!text)
        return;
    struct fp_strings first = {0};
    if (fp_starts_with(text, "#!"))
        first = fp_split(trail->arena,
                         fp_strndup(trail->arena, text + 2, strcspn(text + 2, "\r\n")), " \t");
    if (first.count > 1 && fp_equal(fp_base_name(first.items[0]), "env"))
        first = fp_words_from(&first, 1);
    if (first.count && !is_shell(first.items[0])) {
        read_other_language(trail, text);
        return;
    }
    if (first.count > 1 && strchr(first.items[1], 'l'))
        lose_sight(trail); /* a login shell reads profiles */
    read_shell(trail, text, *command);
}

/* `bash FILE`, `sh -c TEXT`, `python FILE` and `. FILE`. */
static void read_interpreted(struct trail *trail, struct fp_command command)
{
    bool shell = is_shell(command.words.items[0]), is_inline = false, is_module = false;
    for (command.words = fp_words_from(&command.words, 1);
         command.words.count && command.words.items[0][0] == '-';
         command.words = fp_words_from(&command.words, 1)) {
        const char *option = command.words.items[0];
        is_inline |= shell ? option[1] != '-' && strchr(option, 'c') : fp_word_in(option, "-c -e");
        is_module |= !shell && fp_equal(option, "-m");
        if (shell && strpbrk(option, "li"))
            lose_sight(trail);
    }
    if (is_module && !trail->is_prolog)
        return;
    const char *text = command.words.count ? command.words.items[0] : "";
    if (is_inline)
        command.words = fp_words_from(&command.words, 1);
    else
        text = text_of(
            trail, fp_file_open(trail->files, fp_path_from(trail->arena, command.directory, text)));
    if (text && shell)
        read_shell(trail, text, command);
    else if (text)
        read_other_language(trail, text);
}

static bool may_start_another(const struct fp_elf *elf)
{
    static const char *const starters[] = {"execv", "execl", "system", "posix_spawn", "popen"};
    for (size_t i = 0; i < FP_COUNT(starters); i++)
        if (fp_elf_has_name(elf, starters[i]))
            return true;
    return !elf->needed.count;
}

static void read_binary(const struct trail *trail, struct fp_file *file,
                        const struct fp_command *command)
{
    struct fp_loader loader = {
        .files = trail->files, .env = &command->env, .directory = command->directory};
    struct fp_stack stack = {0};
    fp_loader_start(&loader, file);
    fp_read_libraries(&loader, &stack);
    fp_settings_fill(trail->arena, &trail->stack->user_settings, &stack.user_settings);
    if (stack.mpi == FP_MPI_UNKNOWN && !fp_equal(fp_base_name(file->path), "env") &&
        may_start_another(file->elf))
        lose_sight(trail);
}

static void read_one(struct trail *trail, struct fp_command command)
{
    struct fp_arena *arena = trail->arena;
    struct fp_env settings = {0};
    bool binds = false;
    note_lists(trail, fp_join(arena, &command.words, " "));
    const char *name = command.words.items[0];
    if (fp_unwrap(arena, &command, &settings, &binds)) {
        add_commands(trail, &(struct fp_commands){&command, 1});
        return;
    }
    if (is_shell(name) || fp_is_interpreter(name)) {
        read_interpreted(trail, command);
        return;
    }
    const char *path = fp_command_find(arena, &command, name);
    struct fp_file *file = path ? fp_file_open(trail->files, path) : NULL;
    if (!file || (file->elf && trail->is_prolog)) {
        lose_sight(trail);
    } else if (!file->elf) {
        read_script(trail, file, &command);
    } else if (fp_is_launcher(name)) {
        struct fp_commands started = fp_launcher_commands(arena, &command, &settings);
        add_commands(trail, &started);
    } else {
        read_binary(trail, file, &command);
    }
}

static void follow(struct trail *trail, struct fp_command command)
{
    trail->origin = command.words.items[0];
    add_commands(trail, &(struct fp_commands){&command, 1});
    for (size_t i = 0; i < trail->commands.count; i++)
        read_one(trail, trail->commands.items[i]);
}

void fp_follow_command(struct fp_files *files, const struct fp_command *command,
                       struct fp_stack *stack)
{
    follow(&(struct trail){.arena = files->arena, .files = files, .stack = stack}, *command);
}

void fp_stack_read_prologs(struct fp_arena *arena, const struct fp_stack_query *query,
                           const struct fp_strings *prologs, struct fp_stack *stack)
{
    struct fp_files files = {.arena = arena};
    for (size_t i = 0; i < prologs->count; i++)
        follow(&(struct trail){.arena = arena, .files = &files, .stack = stack, .is_prolog = true},
               (struct fp_command){{&prologs->items[i], 1}, *query->env, query->directory});
}

void fp_stack_read_own_lists(struct fp_arena *arena, struct fp_stack *stack)
{
    struct fp_files files = {.arena = arena};
    const struct trail trail = {.arena = arena, .stack = stack};
    const struct fp_elf *elf = fp_file_open(&files, stack->program)->elf;
    for (const char *text = NULL; elf && (text = fp_elf_find_text(elf, "OMPI_MCA_", text));
         text += strlen(text))
        note_lists(&trail, text);
}
