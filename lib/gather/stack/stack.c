#include "gather/stack/stack.h"

#include "base/text.h"
#include "base/words.h"
#include "gather/stack/command.h"
#include "gather/stack/installation.h"
#include "gather/stack/later_scripts.h"
#include "gather/stack/libraries.h"
#include "gather/stack/library_files.h"
#include "gather/stack/mca.h"
#include "gather/stack/script.h"
#include "launch/key.h"

#include <string.h>

#define WRAPPERS_MAX 32
#define PROGRAMS_MAX 256 /* different ones in a step */

struct program {
    struct fp_command command;
    bool has_mpi;
};

struct reader {
    struct fp_arena *arena;
    struct fp_files files;
    bool thorough;
    struct {
        struct program *items;
        size_t count;
    } programs;              /* the step's different ones, behind their wrappers */
    struct fp_env settings;  /* what the files of any of them set */
    struct fp_strings lists; /* the lists that their command lines name */
};

static void read_libraries(struct reader *reader, const struct fp_command *command,
                           struct fp_file *file, struct fp_stack *stack)
{
    struct fp_loader loader = {.files = &reader->files,
                               .env = &command->env,
                               .directory = command->directory,
                               .complete = reader->thorough};
    fp_loader_start(&loader, file);
    fp_read_libraries(&loader, stack);
}

/* Reads the file that the command's first word names, whatever it would start in turn. */
static void read_program(struct reader *reader, const struct fp_command *command,
                         struct fp_stack *stack)
{
    const char *name = command->words.items[0];
    const char *path = fp_command_find(reader->arena, command, name);
    stack->program = path ? path : name;
    if (fp_is_container_runtime(name)) {
        stack->kind = FP_PROGRAM_CONTAINER;
        return;
    }
    stack->kind = path ? FP_PROGRAM_OPAQUE : FP_PROGRAM_MISSING;
    if (!path || fp_is_interpreter(name))
        return;
    struct fp_file *file = fp_file_open(&reader->files, path);
    if (!file->elf || (!file->elf->interpreter && !file->elf->needed.count))
        return;
    stack->kind = FP_PROGRAM_DYNAMIC;
    read_libraries(reader, command, file, stack);
    if (fp_equal(fp_base_name(name), "fabprep") && command->words.count > 1 &&
        fp_equal(command->words.items[1], "where"))
        fp_strings_add(reader->arena, &stack->traits, "where");
}

/* A user's own MPI program may well be called ./perf or ./time. */
static bool is_mpi_program(struct reader *reader, const struct fp_command *command)
{
    const char *name = command->words.items[0];
    if (!strchr(name, '/') || fp_starts_with(name, "/usr/bin/") || fp_starts_with(name, "/bin/"))
        return false;
    struct fp_stack stack = {0};
    read_program(reader, command, &stack);
    return stack.mpi != FP_MPI_UNKNOWN;
}

/* Returns whether one of them is `fabprep exec`. */
static bool look_through_wrappers(struct reader *reader, struct fp_command *command,
                                  struct fp_stack *stack)
{
    bool plans_again = false;
    for (int depth = 0; depth < WRAPPERS_MAX; depth++) {
        struct fp_command inner = *command;
        bool binds = false;
        if (!fp_unwrap(reader->arena, &inner, &stack->launcher_settings, &binds) ||
            is_mpi_program(reader, command))
            break;
        plans_again |= fp_equal(fp_base_name(command->words.items[0]), "fabprep");
        *command = inner;
        if (binds)
            fp_strings_add_once(reader->arena, &stack->traits, "binds-itself");
    }
    return plans_again;
}

static bool same_traits(const struct fp_stack *stack, const struct fp_stack *other,
                        const char *list)
{
    for (int side = 0; side < 2; side++) {
        const struct fp_strings *has = side ? &stack->traits : &other->traits;
        const struct fp_strings *lacks = side ? &other->traits : &stack->traits;
        for (size_t i = 0; i < has->count; i++)
            if (fp_word_in(has->items[i], list) && !fp_strings_has(lacks, has->items[i]))
                return false;
    }
    return true;
}

static bool same_file(const struct fp_library *library, const struct fp_library *other)
{
    return library->path ? fp_equal(library->path, other->path) : !other->path;
}

/* Keeps in `stack` only what also holds for `other`, since one plan serves both programs. */
static void merge(struct fp_arena *arena, struct fp_stack *stack, const struct fp_stack *other)
{
    bool binds = fp_strings_has(&stack->traits, "binds-itself") ||
                 fp_strings_has(&other->traits, "binds-itself");
    bool mixed = true;
    if (stack->mpi != other->mpi || !same_traits(stack, other, "pmix pmi1 pmi2 where")) {
        *stack = (struct fp_stack){.kind = FP_PROGRAM_OPAQUE,
                                   .program = stack->program,
                                   .launcher = stack->launcher,
                                   .launcher_settings = stack->launcher_settings};
    } else if (!same_file(&stack->libmpi, &other->libmpi) ||
               !same_file(&stack->libfabric, &other->libfabric)) {
        stack->libmpi.version = stack->libfabric.version = NULL;
    } else {
        mixed = false;
    }
    if (other->kind == FP_PROGRAM_CONTAINER)
        stack->kind = FP_PROGRAM_CONTAINER;
    for (size_t i = 0; i < other->missing.count; i++)
        fp_strings_add_once(arena, &stack->missing, other->missing.items[i]);
    if (mixed)
        fp_strings_add_once(arena, &stack->traits, "mixed");
    if (binds)
        fp_strings_add_once(arena, &stack->traits, "binds-itself");
    for (size_t i = 0; i < other->traits.count; i++)
        if (fp_word_in(other->traits.items[i], "mpi-cancel mpi-spawn"))
            fp_strings_add_once(arena, &stack->traits, other->traits.items[i]);
}

/* What decides a command's stack, so that a file of a thousand like lines costs as much as one. */
static const char *identity(struct fp_arena *arena, const struct fp_command *command,
                            const struct fp_stack *stack)
{
    static const char *const deciding[] = {"LD_LIBRARY_PATH", "LD_PRELOAD", "HOME",
                                           "UCX_CONFIG_DIR", "NCCL_CONF_FILE"};
    const char *name = command->words.items[0];
    const char *script =
        fp_is_interpreter(name) && command->words.count > 1
            ? command->words
                  .items[1 + (command->words.count > 2 && command->words.items[1][0] == '-')]
            : "";
    const char *key = fp_format(arena, "%s\n%x\n%s\n%zu", name, fp_name_hash(script),
                                command->directory ? command->directory : "", stack->traits.count);
    for (size_t i = 0; i < FP_COUNT(deciding); i++) {
        const char *value = fp_env_get(&command->env, deciding[i]);
        key = fp_format(arena, "%s\n%x", key, fp_name_hash(value ? value : ""));
    }
    return key;
}

static void add_program(struct reader *reader, const struct fp_command *command,
                        const struct fp_stack *stack)
{
    fp_settings_fill(reader->arena, &reader->settings, &stack->user_settings);
    *FP_APPEND(reader->arena, reader->programs.items, reader->programs.count) =
        (struct program){*command, stack->mpi != FP_MPI_UNKNOWN};
}

static void read_programs(struct reader *reader, const struct fp_commands *commands,
                          struct fp_stack *stack)
{
    struct fp_arena *arena = reader->arena;
    const struct fp_stack outer = *stack;
    struct fp_strings seen = {0};
    struct fp_env settings = {0};
    for (size_t i = 0; i < commands->count; i++) {
        struct fp_command command = commands->items[i];
        struct fp_stack one = {.launcher = outer.launcher,
                               .launcher_settings = fp_env_copy(arena, &outer.launcher_settings)};
        fp_script_lists(arena, fp_join(arena, &command.words, " "), &reader->lists);
        look_through_wrappers(reader, &command, &one);
        for (size_t n = 0; n < one.launcher_settings.count && settings.count < FP_SETTINGS_MAX; n++)
            fp_env_set(arena, &settings, one.launcher_settings.items[n].name,
                       one.launcher_settings.items[n].value);
        const char *key = identity(arena, &command, &one);
        if (fp_strings_has(&seen, key))
            continue;
        fp_strings_add(arena, &seen, key);
        if (seen.count <= PROGRAMS_MAX)
            read_program(reader, &command, &one);
        add_program(reader, &command, &one);
        if (i == 0)
            *stack = one;
        else
            merge(arena, stack, &one);
        if (seen.count > PROGRAMS_MAX)
            break;
    }
    stack->launcher_settings = settings;
    for (size_t i = 0; i < outer.traits.count; i++)
        fp_strings_add_once(arena, &stack->traits, outer.traits.items[i]);
}

/* A program that shows no MPI is taken to load that of the launcher at `path`. */
static void read_installation(struct reader *reader, const struct fp_command *launcher,
                              const char *path, const struct fp_command *program,
                              struct fp_stack *stack)
{
    struct fp_installation installation = fp_installation_of(&reader->files, launcher, path);
    stack->launcher_mpi = installation.mpi;
    stack->launcher_version = installation.version;
    if (stack->mpi != FP_MPI_UNKNOWN || stack->kind == FP_PROGRAM_CONTAINER || !installation.libmpi)
        return;
    const struct fp_strings missing = stack->missing;
    read_libraries(reader, program, installation.libmpi, stack);
    if (missing.count)
        stack->missing = missing;
    fp_strings_add(reader->arena, &stack->traits, "from-launcher");
}

static void read_launcher(struct reader *reader, const struct fp_command *command,
                          struct fp_stack *stack)
{
    struct fp_arena *arena = reader->arena;
    const char *name = command->words.items[0], *path = fp_command_find(arena, command, name);
    stack->launcher = path ? path : name;
    struct fp_commands commands = fp_launcher_commands(arena, command, &stack->launcher_settings);
    if (fp_is_daemon_name(name) || !commands.count) {
        stack->is_daemon = fp_is_daemon_name(name);
        stack->kind = path ? FP_PROGRAM_DYNAMIC : FP_PROGRAM_MISSING;
        stack->program = stack->launcher;
    } else {
        read_programs(reader, &commands, stack);
        stack->launcher = path ? path : name;
    }
    if (path)
        read_installation(reader, command, path, commands.count ? &commands.items[0] : command,
                          stack);
}

/* A node may run only some programs of a launch, and must plan as the others do. So it goes by
 * mpirun's own line, or by none of them. */
static void read_ranks(struct reader *reader, struct fp_command *rank,
                       const struct fp_launch *launch, struct fp_stack *stack)
{
    struct fp_commands commands = {0};
    *stack = (struct fp_stack){
        .kind = FP_PROGRAM_OPAQUE, .program = rank->words.items[0], .launcher = launch->program};
    if (launch->line.count)
        commands = fp_launcher_commands(
            reader->arena, &(struct fp_command){launch->line, rank->env, launch->directory},
            &stack->launcher_settings);
    if (launch->spawned || commands.count < 2)
        commands = (struct fp_commands){rank, launch->several_programs ? 0 : 1};
    if (commands.count)
        read_programs(reader, &commands, stack);
    read_installation(reader, rank, launch->program, rank, stack);
}

static bool can_be_run(const struct fp_file *file)
{
    return file->bytes && file->size >= SELFMAG &&
           (memcmp(file->bytes, ELFMAG, SELFMAG) == 0 || memcmp(file->bytes, "#!", 2) == 0);
}

/* Slurm passes a --multi-prog file as its name and its text; a real program is no such file. */
static struct fp_commands multi_prog(struct reader *reader, const struct fp_command *command)
{
    struct fp_arena *arena = reader->arena;
    struct fp_commands commands = {0};
    if (command->words.count > 1)
        commands = fp_multi_prog_commands(arena, command, command->words.items[1]);
    if (!commands.count)
        return commands;
    const char *name = command->words.items[0], *path;
    const struct fp_file *file =
        fp_file_open(&reader->files, fp_path_from(arena, command->directory, name));
    if (!file->bytes && (path = fp_command_find(arena, command, name)))
        file = fp_file_open(&reader->files, path);
    return can_be_run(file) ? (struct fp_commands){0} : commands;
}

static void read_path_launcher(struct reader *reader, const struct fp_command *command,
                               struct fp_stack *stack)
{
    stack->path_launcher = fp_command_find(reader->arena, command, "mpirun");
    if (!stack->path_launcher)
        stack->path_launcher = fp_command_find(reader->arena, command, "mpiexec");
    if (stack->path_launcher)
        stack->path_launcher_mpi =
            fp_installation_of(&reader->files, command, stack->path_launcher).mpi;
}

static void read_command(struct reader *reader, struct fp_command *command, struct fp_stack *stack)
{
    struct fp_commands commands = multi_prog(reader, command);
    if (commands.count) {
        read_programs(reader, &commands, stack);
        return;
    }
    fp_script_lists(reader->arena, fp_join(reader->arena, &command->words, " "), &reader->lists);
    bool plans_again = look_through_wrappers(reader, command, stack);
    const char *name = command->words.items[0];
    if (fp_is_launcher(name) || fp_is_daemon_name(name)) {
        read_launcher(reader, command, stack);
    } else {
        read_program(reader, command, stack);
        add_program(reader, command, stack);
    }
    if (plans_again && !stack->launcher)
        fp_strings_add(reader->arena, &stack->traits, "plans-again");
}

/* A site may have put a script in the place of mpirun. */
static bool launcher_is_script(struct reader *reader, const struct fp_stack *stack)
{
    if (!stack->launcher || stack->is_daemon)
        return false;
    const struct fp_file *file = fp_file_open(&reader->files, stack->launcher);
    return !file->elf && can_be_run(file) && *file->bytes == '#';
}

/* Adds the choices that the user may have made where the programs' libraries do not show them. */
static void read_choices(struct reader *reader, const struct fp_command *outer, bool wary,
                         struct fp_stack *stack)
{
    bool follows = stack->kind != FP_PROGRAM_CONTAINER && (wary || stack->mpi == FP_MPI_OPEN_MPI);
    fp_settings_fill(reader->arena, &stack->user_settings, &reader->settings);
    stack->script_variables = reader->lists;
    const char *passed_on = fp_env_get(&outer->env, "OMPI_MCA_mca_base_env_list");
    if (passed_on)
        fp_script_lists(reader->arena, passed_on, &stack->script_variables);
    fp_note_interface_choice(reader->arena, stack);
    if (follows && launcher_is_script(reader, stack))
        fp_follow_command(&reader->files, outer, stack);
    for (size_t i = 0; i < reader->programs.count; i++) {
        const struct program *program = &reader->programs.items[i];
        if (follows && !program->has_mpi)
            fp_follow_command(&reader->files, &program->command, stack);
        if (wary)
            fp_guess_own_files(&reader->files, &program->command, stack);
    }
    if (wary && !reader->programs.count)
        fp_guess_own_files(&reader->files, outer, stack);
}

static void read_stack(struct reader *reader, struct fp_command *command, struct fp_stack *stack)
{
    *stack = (struct fp_stack){0};
    if (command->words.count && fp_is_container_step(&command->env)) {
        stack->kind = FP_PROGRAM_CONTAINER;
        stack->program = command->words.items[0];
        stack->is_daemon = fp_is_daemon_name(stack->program);
        if (stack->is_daemon || fp_is_launcher(stack->program))
            stack->launcher = stack->program;
        return;
    }
    if (command->words.count)
        read_command(reader, command, stack);
    if (reader->thorough)
        read_path_launcher(reader, command, stack);
}

void fp_stack_read(struct fp_arena *arena, const struct fp_stack_query *query,
                   struct fp_stack *stack)
{
    struct reader reader = {.arena = arena, .files = {.arena = arena}, .thorough = query->thorough};
    read_stack(&reader, &(struct fp_command){*query->command, *query->env, query->directory},
               stack);
}

void fp_stack_read_with_choices(struct fp_arena *arena, const struct fp_stack_query *query,
                                const struct fp_launch *launch, bool wary, struct fp_stack *stack)
{
    struct reader reader = {.arena = arena, .files = {.arena = arena}, .thorough = query->thorough};
    struct fp_command command = {*query->command, *query->env, query->directory};
    if (launch && command.words.count)
        read_ranks(&reader, &command, launch, stack);
    else
        read_stack(&reader, &command, stack);
    read_choices(&reader, &command, wary, stack);
}

void fp_stack_find_program(struct fp_arena *arena, const struct fp_stack_query *query,
                           struct fp_stack *stack)
{
    struct fp_command command = {*query->command, *query->env, query->directory};
    *stack = (struct fp_stack){0};
    if (!command.words.count)
        return;
    const char *path = fp_command_find(arena, &command, command.words.items[0]);
    stack->kind = path ? FP_PROGRAM_OPAQUE : FP_PROGRAM_MISSING;
    stack->program = path ? path : command.words.items[0];
}
