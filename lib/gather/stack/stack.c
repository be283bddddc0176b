#include "gather/stack/stack.h"

#include "base/text.h"
#include "base/words.h"
#include "gather/stack/command.h"
#include "gather/stack/installation.h"
#include "gather/stack/later_scripts.h"
#include "gather/stack/libraries.h"
#include "gather/stack/library_files.h"
#include "gather/stack/mca.h"
#include "gather/stack/program.h"
#include "gather/stack/script.h"
#include "launch/key.h"

#include <string.h>

#define PROGRAMS_MAX 256 /* different ones in a step */

struct program {
    struct fp_command command;
    bool has_mpi; /* by itself, and not behind a script */
};

struct reader {
    struct fp_arena *arena;
    struct fp_files files;
    const struct fp_stack_query *query;
    int commands;
    struct {
        struct program *items;
        size_t count;
    } programs;              /* the step's different ones, behind their wrappers */
    struct fp_env settings;  /* what the files of any of them set */
    struct fp_strings lists; /* the lists that their command lines name */
};

/* Each program of a step may lead to as many commands as any other. */
static struct fp_reader for_program(struct reader *reader)
{
    reader->commands = 0;
    return (struct fp_reader){.arena = reader->arena,
                              .files = &reader->files,
                              .thorough = reader->query->thorough,
                              .as_written = reader->query->as_written,
                              .commands = &reader->commands};
}

/* The option stack= stands for all but a program that loads an MPI by itself. */
static void take_stand_in(struct reader *reader, const struct fp_command *command,
                          struct fp_stack *stack)
{
    const char *name = reader->query->stand_in;
    if (!fp_is_set(name) || (stack->mpi != FP_MPI_UNKNOWN && !stack->evidence.count))
        return;
    struct fp_reader plain = for_program(reader);
    struct fp_command other = {fp_split(reader->arena, name, ""), command->env, command->directory};
    struct fp_stack named = {.launcher_settings = stack->launcher_settings};
    fp_read_program(&plain, &other, &named);
    if (named.mpi == FP_MPI_UNKNOWN) {
        fp_strings_add_once(reader->arena, &stack->traits, "stand-in-unread");
        return;
    }
    struct fp_stack own = {.program = stack->program,
                           .launcher = stack->launcher,
                           .script_variables = stack->script_variables};
    stack->mpi = FP_MPI_UNKNOWN;
    fp_adopt_stack(reader->arena, &own, stack, NULL);
    named.doubt = NULL;
    named.evidence =
        fp_split(reader->arena, fp_format(reader->arena, "the option stack\nnames %s", name), "\n");
    fp_strings_add(reader->arena, &named.traits, "stand-in");
    if (stack->kind == FP_PROGRAM_CONTAINER || fp_strings_has(&stack->traits, "container"))
        fp_strings_add(reader->arena, &named.traits, "container");
    fp_adopt_stack(reader->arena, &own, &named, NULL);
    own.program = stack->program;
    *stack = own;
}

static void read_program(struct reader *reader, const struct fp_command *command,
                         struct fp_stack *stack)
{
    struct fp_reader one = for_program(reader);
    fp_read_program(&one, command, stack);
    take_stand_in(reader, command, stack);
}

static bool look_through_wrappers(struct reader *reader, struct fp_command *command,
                                  struct fp_stack *stack)
{
    struct fp_reader one = for_program(reader);
    return fp_look_through_wrappers(&one, command, stack);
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
        (struct program){*command, stack->mpi != FP_MPI_UNKNOWN && !stack->evidence.count};
}

static void add_settings(struct fp_arena *arena, struct fp_env *settings, const struct fp_env *more)
{
    for (size_t i = 0; i < more->count && settings->count < FP_SETTINGS_MAX; i++)
        fp_env_set(arena, settings, more->items[i].name, more->items[i].value);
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
        add_settings(arena, &settings, &one.launcher_settings);
        /* What a script starts may stand anywhere among its arguments. */
        const char *key = identity(arena, &command, &one);
        const char *line = fp_format(arena, "%s\n%s", key, fp_join(arena, &command.words, "\n"));
        if (fp_strings_has(&seen, key) || fp_strings_has(&seen, line))
            continue;
        if (seen.count < PROGRAMS_MAX)
            read_program(reader, &command, &one);
        fp_strings_add(arena, &seen, one.evidence.count ? line : key);
        add_settings(arena, &settings, &one.launcher_settings);
        add_program(reader, &command, &one);
        if (i == 0)
            *stack = one;
        else
            fp_merge_stacks(arena, stack, &one);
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
    struct fp_reader one = for_program(reader);
    fp_read_file_libraries(&one, program, installation.libmpi, stack);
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
    bool is_contained =
        stack->kind == FP_PROGRAM_CONTAINER || fp_strings_has(&stack->traits, "container");
    bool follows = !is_contained && (wary || stack->mpi == FP_MPI_OPEN_MPI);
    fp_settings_fill(reader->arena, &stack->user_settings, &reader->settings);
    for (size_t i = 0; i < reader->lists.count; i++)
        fp_strings_add_once(reader->arena, &stack->script_variables, reader->lists.items[i]);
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
        if (stack->launcher)
            return;
        struct fp_reader one = for_program(reader);
        fp_read_container_step(&one, command, stack);
        take_stand_in(reader, command, stack);
        return;
    }
    if (command->words.count)
        read_command(reader, command, stack);
    if (reader->query->thorough)
        read_path_launcher(reader, command, stack);
}

struct fp_stack_query fp_job_stack_query(const struct fp_facts *facts)
{
    const struct fp_job *job = &facts->job;
    bool is_script = job->kind == FP_STEP_BATCH || job->kind == FP_STEP_INTERACTIVE;
    return (struct fp_stack_query){
        .command = &job->command,
        .env = &job->env,
        .directory = job->directory,
        .as_written = is_script && job->can.act_in_launch,
        .stand_in = is_script && job->can.act_in_launch ? NULL : facts->options.stack};
}

void fp_stack_read(struct fp_arena *arena, const struct fp_stack_query *query,
                   struct fp_stack *stack)
{
    struct reader reader = {
        .arena = arena, .files = {.arena = arena, .for_type = query->for_type}, .query = query};
    read_stack(&reader, &(struct fp_command){*query->command, *query->env, query->directory},
               stack);
}

void fp_stack_read_with_choices(struct fp_arena *arena, const struct fp_stack_query *query,
                                const struct fp_launch *launch, bool wary, struct fp_stack *stack)
{
    struct reader reader = {.arena = arena, .files = {.arena = arena}, .query = query};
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
