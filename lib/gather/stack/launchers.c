#include "gather/stack/command.h"

#include "base/file.h"
#include "base/text.h"
#include "base/words.h"
#include "gather/stack/files.h"
#include "gather/stack/mca.h"

#include <fcntl.h>
#include <string.h>

/* The options of Open MPI's mpirun and of Hydra that take one value. Both accept one dash or two.
 */
static const char valued[] =
    "n np c N H host hosts hostfile machinefile f default-hostfile add-host add-hostfile ppn "
    "perhost grr npernode npersocket map-by rank-by bind-to binding membind cpu-set cpu-list "
    "cpus-per-proc cpus-per-rank slot-list rankfile rf ppr display output output-filename "
    "output-directory report-pid report-uri report-events stdin s timeout xterm xml-file prefix "
    "path preload-files launch-agent ompi-server max-restarts max-vm-size personality "
    "runtime-options rtos with-ft stream-buffering initial-errhandler pset arch soft tmpdir "
    "genvlist envlist genvexcl envexcl launcher launcher-exec bootstrap bootstrap-exec "
    "bootstrap-exec-args rmk demux topolib iface localhost nameserver usize prepend-pattern "
    "outfile-pattern errfile-pattern outfile errfile order-nodes gpus-per-proc gtool gtoolfile "
    "hosts-group branch-count wdir wd app configfile tune am";

struct launch {
    struct fp_arena *arena;
    const struct fp_command *launcher;
    struct fp_env *settings;
    struct fp_commands commands;
    const char *directory; /* of the command being read */
    const char *list_file; /* names more commands, one a line */
};

static void apply_option(struct launch *launch, const char *name, const char *value)
{
    struct fp_arena *arena = launch->arena;
    if (fp_word_in(name, "wdir wd"))
        launch->directory = fp_path_from(arena, launch->launcher->directory, value);
    else if (fp_word_in(name, "app configfile"))
        launch->list_file = value;
    else if (fp_equal(name, "tune"))
        fp_mca_read(arena, value, launch->launcher->directory, "OMPI_MCA_", launch->settings);
    else if (fp_equal(name, "am"))
        fp_env_set(arena, launch->settings, "OMPI_MCA_mca_base_param_file_prefix", value);
    else if (fp_equal(name, "hetero-nodes"))
        fp_env_set(arena, launch->settings, "PRTE_MCA_prte_hetero_nodes", "1");
}

/* Returns the number of words that the option at words[0] takes. */
static size_t read_option(struct launch *launch, const struct fp_strings *words)
{
    size_t taken = fp_mca_option(launch->arena, words->items, words->count, launch->settings);
    if (taken)
        return taken;
    char *value = fp_strdup(launch->arena, words->items[0] + strspn(words->items[0], "-"));
    const char *name = strsep(&value, "=");
    const char *next = words->count > 1 ? words->items[1] : NULL;
    if (!value && next && fp_word_in(name, valued)) {
        apply_option(launch, name, next);
        return 2;
    }
    apply_option(launch, name, value ? value : "");
    if (value || !next || *next == '-' || !*name || words->count < 3)
        return 1;
    /* A flag, unless a later release gave it a value: then the next word is no program. */
    struct fp_command here = {.env = launch->launcher->env, .directory = launch->directory};
    return strchr(next, '/') || fp_command_find(launch->arena, &here, next) ? 1 : 2;
}

static void read_command(struct launch *launch, struct fp_strings words)
{
    launch->directory = launch->launcher->directory;
    while (words.count && words.items[0][0] == '-')
        words = fp_words_from(&words, read_option(launch, &words));
    if (words.count)
        *FP_APPEND(launch->arena, launch->commands.items, launch->commands.count) =
            (struct fp_command){.words = words, .directory = launch->directory};
}

/* A lone colon separates the commands of an MPMD launch. */
static void read_commands(struct launch *launch, const struct fp_strings *words)
{
    for (size_t start = 0, end = 0; start < words->count; start = ++end) {
        while (end < words->count && !fp_equal(words->items[end], ":"))
            end++;
        read_command(launch, (struct fp_strings){words->items + start, end - start});
    }
}

struct fp_commands fp_launcher_commands(struct fp_arena *arena, const struct fp_command *launcher,
                                        struct fp_env *settings)
{
    struct launch launch = {.arena = arena, .launcher = launcher, .settings = settings};
    struct fp_strings words = fp_words_from(&launcher->words, 1);
    read_commands(&launch, &words);
    if (launch.list_file) {
        const char *path = fp_path_from(arena, launcher->directory, launch.list_file);
        struct fp_strings lines =
            fp_lines(arena, fp_read_file(arena, AT_FDCWD, path, FP_SETTINGS_FILE_MAX, NULL, NULL));
        for (size_t i = 0; i < lines.count; i++) {
            words = fp_words(arena, lines.items[i]);
            read_commands(&launch, &words);
        }
    }
    struct fp_env env = fp_env_copy(arena, &launcher->env);
    for (size_t i = 0; i < settings->count; i++)
        fp_env_set(arena, &env, settings->items[i].name, settings->items[i].value);
    for (size_t i = 0; i < launch.commands.count; i++)
        launch.commands.items[i].env = env;
    return launch.commands;
}
