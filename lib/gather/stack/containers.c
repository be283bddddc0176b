/* The command lines of Apptainer, Singularity and Enroot, and the options of pyxis: which image,
 * which mounts and which variables the program within will have. */
#include "gather/stack/program.h"

#include "base/text.h"
#include "base/words.h"
#include "gather/stack/image.h"
#include "gather/stack/mca.h"
#include "gather/stack/shell_state.h"
#include "launch/variables.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define IMAGE_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

struct container {
    const struct fp_reader *reader;
    const struct fp_command *outer;
    const char *image_name;
    struct fp_files *files;
    struct fp_env options;     /* under their long names; of several, the last */
    struct fp_strings binds;   /* SOURCE[:TARGET[:FLAGS]] */
    struct fp_env settings;    /* the variables that its line gives */
    struct fp_command command; /* within */
};

struct runtime {
    const char *valued;      /* the long options that take a value */
    const char *short_names; /* pairs of a letter and its long name */
};

static const struct runtime apptainer = {
    "add-caps app apply-cgroups authfile bind blkio-weight cdi-dirs cpu-shares cpus cpuset-cpus "
    "cpuset-mems cwd device "
    "dns docker-host drop-caps env env-file fusemount home hostname memory memory-reservation "
    "memory-swap mount "
    "netns-path network network-args no-mount overlay pem-path pids-limit pwd runscript-timeout "
    "scratch security "
    "workdir config",
    "B bind H home o overlay S scratch W workdir e cleanenv c contain C containall f fakeroot u "
    "userns i ipc p pid"};
static const struct runtime enroot = {"conf env mount rc", "c conf e env m mount"};

static bool has_option(const struct container *container, const char *names)
{
    for (size_t i = 0; i < container->options.count; i++)
        if (fp_word_in(container->options.items[i].name, names))
            return true;
    return false;
}

static void add_all(struct fp_arena *arena, struct fp_strings *list, struct fp_strings more)
{
    for (size_t i = 0; i < more.count; i++)
        fp_strings_add(arena, list, more.items[i]);
}

static void assign_all(struct fp_arena *arena, struct fp_env *env, struct fp_strings assignments)
{
    for (size_t i = 0; i < assignments.count && env->count < FP_SETTINGS_MAX; i++) {
        char *value = fp_strdup(arena, assignments.items[i]);
        const char *name = strsep(&value, "=");
        if (value && fp_is_variable_name(name))
            fp_env_set(arena, env, name, value);
    }
}

/* --mount type=bind,source=A,destination=B */
static const char *bind_of_mount(struct fp_arena *arena, const char *text)
{
    struct fp_env fields = {0};
    assign_all(arena, &fields, fp_split(arena, text, ","));
    const char *source = fp_env_get(&fields, "source"),
               *target = fp_env_get(&fields, "destination");
    source = source ? source : fp_env_get(&fields, "src");
    target = target ? target : fp_env_get(&fields, "dst");
    return source && target ? fp_format(arena, "%s:%s", source, target) : text;
}

static void note_option(struct container *container, const char *name, const char *value)
{
    struct fp_arena *arena = container->reader->arena;
    fp_env_set(arena, &container->options, name, value);
    if (fp_equal(name, "bind"))
        add_all(arena, &container->binds, fp_split(arena, value, ","));
    else if (fp_equal(name, "mount"))
        fp_strings_add(arena, &container->binds, bind_of_mount(arena, value));
    else if (fp_equal(name, "env"))
        assign_all(arena, &container->settings, fp_split(arena, value, ","));
    if (!fp_equal(name, "env-file"))
        return;
    const char *path = fp_path_from(arena, container->outer->directory, value);
    struct fp_strings lines =
        fp_lines(arena, fp_file_text(container->reader->files, path, FP_SETTINGS_FILE_MAX));
    for (size_t i = 0; i < lines.count; i++)
        assign_all(arena, &container->settings, fp_words(arena, lines.items[i]));
}

static const char *long_name(struct fp_arena *arena, const struct runtime *runtime, char letter)
{
    struct fp_strings pairs = fp_split(arena, runtime->short_names, " ");
    for (size_t i = 0; i + 1 < pairs.count; i += 2)
        if (pairs.items[i][0] == letter)
            return pairs.items[i + 1];
    return "other";
}

/* Returns the words behind the options. */
static struct fp_strings read_options(struct container *container, const struct runtime *runtime,
                                      struct fp_strings words)
{
    struct fp_arena *arena = container->reader->arena;
    while (words.count && words.items[0][0] == '-') {
        char *value = fp_strdup(arena, words.items[0] + 1);
        const char *name = "other";
        words = fp_words_from(&words, 1);
        if (*value == '-') {
            name = strsep(&value, "=") + 1;
        } else {
            while (*value &&
                   !fp_word_in(name = long_name(arena, runtime, *value++), runtime->valued))
                note_option(container, name, "");
            value = *value ? value + (*value == '=') : NULL;
        }
        bool takes_next = !value && words.count && fp_word_in(name, runtime->valued);
        if (*name)
            note_option(container, name, takes_next ? words.items[0] : value ? value : "");
        words = fp_words_from(&words, takes_next);
    }
    return words;
}

/* A name with a scheme is one of a registry or of a running instance. */
static bool open_image(struct container *container, const char *name)
{
    struct fp_arena *arena = container->reader->arena;
    const char *directory = container->outer->directory;
    struct fp_image *image = container->reader->files->image || strstr(name, "://")
                                 ? NULL
                                 : fp_image_open(arena, fp_path_from(arena, directory, name));
    for (size_t i = 0; image && i < container->binds.count; i++) {
        struct fp_strings parts = fp_split(arena, container->binds.items[i], ": ");
        if (parts.count)
            fp_image_bind(image, fp_path_from(arena, directory, parts.items[0]),
                          fp_path_from(arena, directory, parts.items[parts.count > 1]));
    }
    container->image_name = fp_base_name(name);
    container->files = fp_alloc(arena, 1, sizeof *container->files);
    *container->files = (struct fp_files){.arena = arena, .image = image};
    return image != NULL;
}

/* What the image and the line set beats what fabprep would. */
static void set_within(struct container *container, const struct fp_env *settings,
                       struct fp_stack *stack)
{
    struct fp_arena *arena = container->reader->arena;
    for (size_t i = 0; i < settings->count; i++) {
        const struct fp_variable *setting = &settings->items[i];
        fp_env_set(arena, &container->command.env, setting->name, setting->value);
        if (setting->value && fp_is_known(setting->value))
            fp_env_set(arena, &stack->launcher_settings, setting->name, setting->value);
    }
}

static enum fp_sight read_within(struct container *container, const struct fp_stack *given,
                                 struct fp_stack *stack)
{
    struct fp_reader reader = *container->reader;
    struct fp_stack inner;
    const struct fp_env *env = &container->command.env;
    reader.files = container->files;
    if (!container->command.words.count || !fp_is_known(fp_env_get(env, "LD_LIBRARY_PATH")))
        return FP_UNSEEN;
    enum fp_sight sight = fp_read_inner(&reader, &container->command, given, &inner);
    if (container->files->incomplete)
        return FP_UNSEEN;
    if (inner.mpi != FP_MPI_UNKNOWN) {
        fp_strings_add_once(reader.arena, &inner.traits, "container");
        if (!inner.doubt && fp_may_differ(fp_join(reader.arena, &container->binds, ",")))
            inner.doubt = fp_format(reader.arena, "each task of %s may get its own mounts",
                                    container->image_name);
        inner.missing = (struct fp_strings){0}; /* the runtime may bring them, as it does a GPU's */
    }
    fp_adopt_stack(reader.arena, stack, &inner, container->image_name);
    return sight;
}

/* The value of APPTAINER_NAME, or else of SINGULARITY_NAME. */
static const char *apptainer_variable(const struct container *container, const char *name)
{
    struct fp_arena *arena = container->reader->arena;
    const char *value = fp_env_get(&container->outer->env, fp_format(arena, "APPTAINER%s", name));
    return value ? value
                 : fp_env_get(&container->outer->env, fp_format(arena, "SINGULARITY%s", name));
}

static void read_apptainer_variables(struct container *container)
{
    static const char *const switches[][2] = {
        {"_CLEANENV", "cleanenv"}, {"_CONTAIN", "contain"}, {"_CONTAINALL", "containall"},
        {"_COMPAT", "compat"},     {"_NO_HOME", "no-home"}, {"_USERNS", "userns"}};
    static const char *const lists[][2] = {
        {"_BINDPATH", "bind"}, {"_BIND", "bind"}, {"_OVERLAY", "overlay"}};
    for (size_t i = 0; i < FP_COUNT(switches); i++)
        if (fp_word_in(apptainer_variable(container, switches[i][0]), "1 true True TRUE"))
            note_option(container, switches[i][1], "");
    for (size_t i = 0; i < FP_COUNT(lists); i++)
        if (fp_is_set(apptainer_variable(container, lists[i][0])))
            note_option(container, lists[i][1], apptainer_variable(container, lists[i][0]));
    const struct fp_env *env = &container->outer->env;
    for (size_t i = 0; i < env->count; i++) {
        const char *name = env->items[i].name;
        if (fp_starts_with(name, FP_APPTAINER_PREFIX) ||
            fp_starts_with(name, FP_SINGULARITY_PREFIX))
            fp_env_set(container->reader->arena, &container->settings, strchr(name, '_') + 1,
                       apptainer_variable(container, strstr(name, "ENV_")));
    }
}

/* Those of the site's configuration, and the user's folders. They lie below the line's. */
static void add_usual_binds(struct container *container, const char *prefix, const char *product)
{
    struct fp_arena *arena = container->reader->arena;
    struct fp_strings binds = {0};
    const char *path = fp_format(arena, "%s/etc/%s/%s.conf", fp_equal(prefix, "/usr") ? "" : prefix,
                                 product, product);
    const char *home = fp_env_get(&container->outer->env, "HOME"),
               *own_home = fp_env_get(&container->options, "home");
    bool contained = has_option(container, "contain containall compat");
    struct fp_strings lines = fp_lines(
        arena,
        contained ? NULL : fp_file_text(container->reader->files, path, FP_SETTINGS_FILE_MAX));
    for (size_t i = 0; i < lines.count; i++)
        if (fp_starts_with(lines.items[i], "bind path") && strchr(lines.items[i], '='))
            fp_strings_add(arena, &binds, strchr(lines.items[i], '=') + 1);
    if (own_home || (home && !contained && !has_option(container, "no-home")))
        fp_strings_add(arena, &binds, own_home ? own_home : home);
    if (!contained) {
        add_all(arena, &binds, fp_split(arena, "/tmp /var/tmp", " "));
        fp_strings_add(arena, &binds, container->outer->directory);
    }
    add_all(arena, &binds, container->binds);
    container->binds = binds;
}

static int alphabetical(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

/* The image's scripts run in the order of their names. Those from 94 on are the runtime's own. */
static struct fp_env apptainer_image_variables(const struct container *container)
{
    static const char folder[] = "/.singularity.d/env";
    struct fp_reader reader = *container->reader;
    struct fp_strings names = fp_files_list(container->files, folder, "", ".sh"), paths = {0};
    reader.files = container->files;
    if (names.count)
        qsort((void *)names.items, names.count, sizeof *names.items, alphabetical);
    for (size_t i = 0; i < names.count && strcmp(names.items[i], "94") < 0; i++)
        fp_strings_add(reader.arena, &paths, fp_path_from(reader.arena, folder, names.items[i]));
    return fp_shell_source_all(&reader, &container->command, &paths);
}

static void set_apptainer_variables(struct container *container, struct fp_stack *given)
{
    struct fp_arena *arena = container->reader->arena;
    struct fp_env *env = &container->command.env;
    if (!has_option(container, "cleanenv containall compat"))
        *env = fp_env_copy(arena, &container->outer->env);
    fp_env_set(arena, env, "HOME", fp_env_get(&container->outer->env, "HOME"));
    fp_env_set(arena, env, "PATH", IMAGE_PATH);
    fp_env_set(arena, env, "LD_LIBRARY_PATH", NULL);
    struct fp_env of_image = apptainer_image_variables(container);
    set_within(container, &of_image, given);
    set_within(container, &container->settings, given);
    const char *before = fp_env_get(env, "PREPEND_PATH"), *after = fp_env_get(env, "APPEND_PATH"),
               *path = fp_env_get(env, "PATH");
    fp_env_set(arena, env, "PATH",
               fp_format(arena, "%s%s%s%s%s", before ? before : "", before ? ":" : "",
                         path ? path : "", after ? ":" : "", after ? after : ""));
}

static bool binds_shared_memory(const struct container *container)
{
    for (size_t i = 0; i < container->binds.count; i++)
        if (fp_word_in(container->binds.items[i], "/dev /dev:/dev /dev/shm /dev/shm:/dev/shm"))
            return true;
    return false;
}

/* How the runtime keeps ranks apart holds for any image, also one that cannot be read. */
static void note_apptainer_borders(const struct container *container, const char *prefix,
                                   const char *product, struct fp_stack *stack)
{
    struct fp_arena *arena = container->reader->arena;
    mode_t starter =
        fp_path_mode(container->reader->files,
                     fp_format(arena, "%s/libexec/%s/bin/starter-suid", prefix, product));
    if (!(starter & S_ISUID) || has_option(container, "userns fakeroot ipc pid containall compat"))
        fp_strings_add_once(arena, &stack->traits, "own-users");
    if (has_option(container, "contain containall compat") && !binds_shared_memory(container))
        fp_strings_add_once(arena, &stack->traits, "own-memory");
    if (has_option(container, "cleanenv containall compat"))
        fp_strings_add_once(arena, &stack->traits, "clean-env");
    if (fp_equal(product, "singularity"))
        fp_strings_add_once(arena, &stack->traits, "singularity");
}

static enum fp_sight read_apptainer(struct container *container, const char *tool,
                                    struct fp_strings words, struct fp_stack *stack)
{
    struct fp_arena *arena = container->reader->arena;
    struct fp_files *host = container->reader->files;
    const char *program = fp_file_real_path(host, fp_file_open(host, tool));
    const char *prefix = fp_folder_of(arena, fp_folder_of(arena, program));
    const char *product =
        fp_equal(fp_base_name(program), "singularity") ? "singularity" : "apptainer";
    while (words.count && words.items[0][0] == '-')
        words = fp_words_from(&words, fp_word_in(words.items[0], "-c --config") ? 2 : 1);
    if (!words.count || !fp_word_in(words.items[0], "exec run"))
        return FP_UNSEEN;
    if (fp_equal(words.items[0], "run"))
        fp_strings_add(arena, &container->command.words, "/.singularity.d/runscript");
    read_apptainer_variables(container);
    words = read_options(container, &apptainer, fp_words_from(&words, 1));
    note_apptainer_borders(container, prefix, product, stack);
    add_usual_binds(container, prefix, product);
    if (!words.count || has_option(container, "overlay app fusemount oci") ||
        !open_image(container, words.items[0]))
        return FP_UNSEEN;
    add_all(arena, &container->command.words, fp_words_from(&words, 1));
    const char *directory =
        fp_env_get(&container->options, has_option(container, "cwd") ? "cwd" : "pwd");
    if (directory)
        container->command.directory = directory;
    struct fp_stack given = {.launcher_settings = fp_env_copy(arena, &stack->launcher_settings)};
    set_apptainer_variables(container, &given);
    return read_within(container, &given, stack);
}

/* Enroot keeps an image's variables in /etc/environment, and its folder in a line of /etc/rc. */
static enum fp_sight read_enroot_image(struct container *container, const char *kept,
                                       struct fp_stack *stack)
{
    struct fp_arena *arena = container->reader->arena;
    struct fp_env of_image = {0};
    struct fp_stack given = {.launcher_settings = fp_env_copy(arena, &stack->launcher_settings)};
    struct fp_strings names = fp_split(arena, kept, ",");
    struct fp_strings lines =
        fp_lines(arena, fp_file_text(container->files, "/etc/rc", FP_SETTINGS_FILE_MAX));
    for (size_t i = 0; i < lines.count && !container->command.directory; i++)
        if (fp_starts_with(lines.items[i], "cd \"/"))
            container->command.directory = fp_words(arena, lines.items[i]).items[1];
    if (!container->command.directory)
        container->command.directory = "/";
    fp_env_set(arena, &of_image, "PATH", IMAGE_PATH);
    assign_all(
        arena, &of_image,
        fp_lines(arena, fp_file_text(container->files, "/etc/environment", FP_SETTINGS_FILE_MAX)));
    for (size_t i = 0; i < names.count; i++)
        fp_env_set(arena, &of_image, names.items[i], NULL);
    set_within(container, &of_image, &given);
    set_within(container, &container->settings, &given);
    return read_within(container, &given, stack);
}

/* It passes on no variable of the job's, so its tasks cannot find Slurm's PMI unless a hook helps.
 */
static enum fp_sight read_enroot(struct container *container, struct fp_strings words,
                                 struct fp_stack *stack)
{
    if (!words.count || !fp_equal(words.items[0], "start"))
        return FP_UNSEEN;
    words = read_options(container, &enroot, fp_words_from(&words, 1));
    if (!words.count || has_option(container, "conf rc") || !open_image(container, words.items[0]))
        return FP_UNSEEN;
    container->command = (struct fp_command){.words = fp_words_from(&words, 1)};
    return read_enroot_image(container, NULL, stack);
}

enum fp_sight fp_read_container(const struct fp_reader *reader, const struct fp_command *command,
                                struct fp_stack *stack)
{
    struct container container = {
        .reader = reader, .outer = command, .command.directory = command->directory};
    const char *name = fp_base_name(command->words.items[0]), *ending = strrchr(name, '.');
    struct fp_strings words = fp_words_from(&command->words, 1);
    if (fp_equal(name, "enroot"))
        return read_enroot(&container, words, stack);
    if (fp_word_in(name, "apptainer singularity"))
        return read_apptainer(&container, stack->program, words, stack);
    /* An image that is run as a program starts `singularity run`. */
    const char *tool = fp_word_in(ending, ".sif .simg")
                           ? fp_command_find_in(reader->files, command, "singularity")
                           : NULL;
    struct fp_strings line = fp_split(reader->arena, "run", " ");
    fp_strings_add(reader->arena, &line, stack->program);
    add_all(reader->arena, &line, words);
    return tool ? read_apptainer(&container, tool, line, stack) : FP_UNSEEN;
}

enum fp_sight fp_read_container_step(const struct fp_reader *reader,
                                     const struct fp_command *command, struct fp_stack *stack)
{
    struct fp_arena *arena = reader->arena;
    const struct fp_env *env = &command->env;
    struct container container = {.reader = reader, .outer = command};
    const char *image = fp_pyxis_option(arena, env, "image"), *home = fp_env_get(env, "HOME");
    container.command = (struct fp_command){command->words, fp_env_copy(arena, env),
                                            fp_pyxis_option(arena, env, "workdir")};
    if (home && !fp_word_in(fp_pyxis_option(arena, env, "mount_home"), "0 false no n"))
        fp_strings_add(arena, &container.binds, home);
    add_all(arena, &container.binds, fp_split(arena, fp_pyxis_option(arena, env, "mounts"), ","));
    /* pyxis takes any other image from a registry, and a named container may have been changed. */
    if (reader->as_written || !image || !strspn(image, "./") ||
        fp_pyxis_option(arena, env, "name") || !open_image(&container, image))
        return FP_UNSEEN;
    return read_enroot_image(&container, fp_pyxis_option(arena, env, "env"), stack);
}
