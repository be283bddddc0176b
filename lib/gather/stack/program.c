#include "gather/stack/program.h"

#include "base/text.h"
#include "base/words.h"
#include "gather/stack/environments.h"
#include "gather/stack/libraries.h"
#include "gather/stack/library_files.h"
#include "gather/stack/shell_state.h"

#include <string.h>

#define WRAPPERS_MAX 32
#define FIRST_LINE_MAX 256 /* of a script, as far as the kernel reads it */

/* The traits of a command, which do not depend on its having an MPI. */
static const char lasting_traits[] =
    "binds-itself names-launcher nccl cuda hip torch torchrun torchrun-alone torchrun-c10d "
    "clean-env singularity own-users own-memory closes-descriptors";

void fp_read_file_libraries(const struct fp_reader *reader, const struct fp_command *command,
                            struct fp_file *file, struct fp_stack *stack)
{
    struct fp_loader loader = {.files = reader->files,
                               .env = &command->env,
                               .directory = command->directory,
                               .complete = reader->thorough};
    fp_loader_start(&loader, file);
    fp_read_libraries(&loader, stack);
}

static void add_all_once(struct fp_arena *arena, struct fp_strings *list,
                         const struct fp_strings *more, const char *only)
{
    for (size_t i = 0; i < more->count; i++)
        if (!only || fp_word_in(more->items[i], only))
            fp_strings_add_once(arena, list, more->items[i]);
}

static void lead_evidence(struct fp_arena *arena, struct fp_stack *stack, const char *starter)
{
    struct fp_strings inner = stack->evidence;
    stack->evidence = (struct fp_strings){0};
    fp_strings_add(arena, &stack->evidence, starter);
    fp_strings_add(
        arena, &stack->evidence,
        fp_format(arena, "runs %s", inner.count ? inner.items[0] : fp_base_name(stack->program)));
    for (size_t i = 1; i < inner.count; i++)
        fp_strings_add(arena, &stack->evidence, inner.items[i]);
}

void fp_adopt_stack(struct fp_arena *arena, struct fp_stack *stack, const struct fp_stack *inner,
                    const char *starter)
{
    const struct fp_stack outer = *stack;
    if (inner->mpi == FP_MPI_UNKNOWN) {
        add_all_once(arena, &stack->traits, &inner->traits, lasting_traits);
        if (fp_strings_has(&inner->traits, "nccl"))
            fp_settings_fill(arena, &stack->user_settings, &inner->user_settings);
        return;
    }
    *stack = *inner;
    stack->launcher = outer.launcher;
    add_all_once(arena, &stack->traits, &outer.traits, NULL);
    add_all_once(arena, &stack->script_variables, &outer.script_variables, NULL);
    if (starter)
        lead_evidence(arena, stack, starter);
}

/* Returns the command that the kernel makes of a script, or one without words. */
static struct fp_command interpreted(struct fp_arena *arena, const struct fp_command *command,
                                     const struct fp_file *script)
{
    struct fp_command result = {.env = command->env, .directory = command->directory};
    if (!script->bytes || script->size < strlen("#!") ||
        memcmp(script->bytes, "#!", strlen("#!")) != 0)
        return result;
    char *line = fp_strndup(arena, script->bytes,
                            script->size < FIRST_LINE_MAX ? script->size : FIRST_LINE_MAX);
    line[strcspn(line, "\n")] = '\0';
    /* All after the interpreter is one word, which `env -S` cuts. */
    line += strlen("#!") + strspn(line + strlen("#!"), " \t");
    const char *interpreter = strsep(&line, " \t");
    struct fp_strings rest = fp_split(arena, line, " \t");
    if (!*interpreter)
        return result;
    fp_strings_add(arena, &result.words, interpreter);
    if (rest.count)
        fp_strings_add(arena, &result.words, fp_join(arena, &rest, " "));
    fp_strings_add(arena, &result.words, script->path);
    for (size_t i = 1; i < command->words.count; i++)
        fp_strings_add(arena, &result.words, command->words.items[i]);
    return result;
}

static enum fp_sight read_started(const struct fp_reader *reader, struct fp_command command,
                                  const char *starter, struct fp_stack *stack)
{
    struct fp_stack inner;
    if (!command.words.count)
        return FP_UNSEEN;
    enum fp_sight sight = fp_read_inner(reader, &command, stack, &inner);
    fp_adopt_stack(reader->arena, stack, &inner, starter);
    return sight;
}

static enum fp_sight read_interpreter(const struct fp_reader *reader,
                                      const struct fp_command *command, const char *path,
                                      struct fp_stack *stack)
{
    const char *name = command->words.items[0];
    if (fp_is_python(name))
        return fp_read_python(reader, command, path, stack);
    return fp_word_in(fp_base_name(name), "sh bash dash") ? fp_read_shell(reader, command, stack)
                                                          : FP_UNSEEN;
}

void fp_doubt_if_tasks_differ(struct fp_arena *arena, const struct fp_command *command,
                              struct fp_stack *stack)
{
    const char *what = fp_may_differ(command->directory) ? "folder" : NULL;
    for (size_t i = 0; i < command->env.count; i++)
        if (fp_may_differ(command->env.items[i].value) &&
            !fp_only_tunes(command->env.items[i].name) &&
            !fp_names_device_or_rank(command->env.items[i].name))
            what = command->env.items[i].name;
    for (size_t i = 1; i < command->words.count; i++)
        what = fp_may_differ(command->words.items[i]) ? "arguments" : what;
    if (what && !stack->doubt && stack->mpi != FP_MPI_UNKNOWN)
        stack->doubt = fp_format(arena, "each task of %s may get its own %s",
                                 fp_base_name(stack->program), what);
}

/* Such a program may start an MPI program, of which its own libraries show nothing. */
static bool starts_others(const struct fp_command *command)
{
    return fp_word_in(fp_base_name(command->words.items[0]),
                      "srun sbatch salloc ssh sudo xargs flock watch script gdb make gmake ninja "
                      "cmake ctest") ||
           fp_strings_has(&command->words, "-exec");
}

static enum fp_sight read_binary(const struct fp_reader *reader, const struct fp_command *command,
                                 struct fp_file *file, struct fp_stack *stack)
{
    if (!file->elf->interpreter && !file->elf->needed.count && !file->elf->soname)
        return FP_UNSEEN;
    stack->kind = FP_PROGRAM_DYNAMIC;
    fp_read_file_libraries(reader, command, file, stack);
    if (fp_equal(fp_base_name(command->words.items[0]), "fabprep") && command->words.count > 1 &&
        fp_equal(command->words.items[1], "where"))
        fp_strings_add(reader->arena, &stack->traits, "where");
    fp_doubt_if_tasks_differ(reader->arena, command, stack);
    return stack->mpi == FP_MPI_UNKNOWN && (stack->missing.count || starts_others(command))
               ? FP_UNSEEN
               : FP_SEEN;
}

enum fp_sight fp_read_program(const struct fp_reader *reader, const struct fp_command *command,
                              struct fp_stack *stack)
{
    const char *name = command->words.items[0];
    const char *path = fp_command_find_in(reader->files, command, name);
    bool looks_in = !reader->as_written && reader->depth < FP_NESTING_MAX;
    stack->program = path ? path : name;
    if (fp_is_container_runtime(name)) {
        stack->kind = FP_PROGRAM_CONTAINER;
        return looks_in && path ? fp_read_container(reader, command, stack) : FP_UNSEEN;
    }
    stack->kind = path ? FP_PROGRAM_OPAQUE : FP_PROGRAM_MISSING;
    if (!path)
        return FP_UNSEEN;
    /* A site's `python` may be a script that starts the real one. */
    if (fp_is_interpreter(name) &&
        !(looks_in && fp_is_python(name) && !fp_file_open(reader->files, path)->elf))
        return looks_in ? read_interpreter(reader, command, path, stack) : FP_UNSEEN;
    if (looks_in && fp_runs_in_environment(command))
        return read_started(reader, fp_environment_command(reader->files, command, path, stack),
                            fp_base_name(name), stack);
    struct fp_file *file = fp_file_open(reader->files, path);
    if (file->elf)
        return read_binary(reader, command, file, stack);
    return looks_in ? read_started(reader, interpreted(reader->arena, command, file), NULL, stack)
                    : FP_UNSEEN;
}

/* A user's own MPI program may well be called ./perf or ./time. */
static bool is_mpi_program(const struct fp_reader *reader, const struct fp_command *command)
{
    const char *name = command->words.items[0];
    if (!strchr(name, '/') || fp_starts_with(name, "/usr/bin/") || fp_starts_with(name, "/bin/"))
        return false;
    struct fp_reader plain = *reader;
    struct fp_stack stack = {0};
    plain.as_written = true;
    fp_read_program(&plain, command, &stack);
    return stack.mpi != FP_MPI_UNKNOWN;
}

bool fp_look_through_wrappers(const struct fp_reader *reader, struct fp_command *command,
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

enum fp_sight fp_read_inner(const struct fp_reader *reader, struct fp_command *command,
                            const struct fp_stack *outer, struct fp_stack *stack)
{
    struct fp_reader deeper = *reader;
    deeper.depth++;
    *stack = (struct fp_stack){.kind = FP_PROGRAM_OPAQUE,
                               .program = command->words.items[0],
                               .launcher_settings =
                                   fp_env_copy(reader->arena, &outer->launcher_settings)};
    if (++*reader->commands > FP_COMMANDS_MAX)
        return FP_UNSEEN;
    fp_look_through_wrappers(&deeper, command, stack);
    if (!fp_is_launcher(command->words.items[0]))
        return fp_read_program(&deeper, command, stack);
    fp_strings_add_once(reader->arena, &stack->traits, "names-launcher");
    return FP_UNSEEN;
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

void fp_merge_stacks(struct fp_arena *arena, struct fp_stack *stack, const struct fp_stack *other)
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
    if (stack->mpi != FP_MPI_UNKNOWN && !stack->doubt)
        stack->doubt = other->doubt;
    add_all_once(arena, &stack->script_variables, &other->script_variables, NULL);
    if (other->kind == FP_PROGRAM_CONTAINER)
        stack->kind = FP_PROGRAM_CONTAINER;
    add_all_once(arena, &stack->missing, &other->missing, NULL);
    if (mixed)
        fp_strings_add_once(arena, &stack->traits, "mixed");
    if (binds)
        fp_strings_add_once(arena, &stack->traits, "binds-itself");
    add_all_once(arena, &stack->traits, &other->traits, "mpi-cancel mpi-spawn names-launcher");
}

void fp_merge_branches(struct fp_arena *arena, struct fp_stack *stack, const struct fp_stack *other)
{
    fp_settings_fill(arena, &stack->launcher_settings, &other->launcher_settings);
    fp_merge_stacks(arena, stack, other);
}
