/* In srun, sbatch and salloc: refuse bad options, pass good ones on, and let the planner mend what
 * Slurm reads before any task exists. */
#include "plugin.h"

#include "base/child.h"
#include "base/text.h"
#include "launch/command_line.h"
#include "launch/key.h"
#include "launch/resolve.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REPLY_BYTES 65536
#define BAD_USAGE 2

/* Where Slurm keeps a job's last --fabprep and --spank for its steps. */
#define SLURMS_COPY "SLURM_SPANK__SLURM_SPANK_OPTION_fabprep_"

static struct fp_options_text flags;
static char **arguments;
static bool owns_kill_option;
static pid_t ending_planner;

/* SPANK shows the command line only after the --mpi type is fixed; glibc gives it to constructors.
 */
__attribute__((constructor)) static void note_arguments(int argc, char **argv)
{
    arguments = argc > 0 ? argv : NULL;
}

static const char *command_name(void)
{
    if (spank_context() == S_CTX_LOCAL)
        return "srun";
    return strstr(program_invocation_short_name, "salloc") ? "salloc" : "sbatch";
}

static struct fp_line_reader read_own_line(void)
{
    struct fp_line_reader reader = {.of_allocator = spank_context() == S_CTX_ALLOCATOR};
    if (arguments)
        reader.words = (const char *const *)arguments + 1;
    while (reader.words && reader.words[reader.count])
        reader.count++;
    return reader;
}

static bool starts_daemons(void)
{
    struct fp_line_reader reader = read_own_line();
    for (struct fp_line_item item; !reader.of_allocator && fp_line_next(&reader, &item);) {
        if (item.command_count)
            return fp_starts_daemon(item.command, item.command_count);
        if (reader.doubtful && item.value && fp_is_daemon_name(item.value))
            return true;
    }
    return false;
}

static void refuse_if_bad(const char *words, const char *origin)
{
    struct fp_error err;
    struct fp_options options = {0};
    if (fp_options_parse(&options, words, &err) < 0) {
        if (starts_daemons())
            relay_last_words();
        say_line("in %s: %s", origin, err.text);
        /* Under `optional`, Slurm would ignore an error returned from a hook. */
        exit(BAD_USAGE);
    }
    if (options.help)
        exit(fputs(fp_options_help, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}

int command_take_flag(int id, const char *words, int remote)
{
    if (!remote) {
        refuse_if_bad(words, id ? "--spank" : "--fabprep");
        fp_options_append(&flags, words);
    }
    return 0;
}

/* Finds --export=ALL,FABPREP_OPTIONS=..., by which a component takes options of its own. */
static bool check_exported_options(void)
{
    struct fp_line_reader reader = read_own_line();
    bool found = false;
    for (struct fp_line_item item; fp_line_next(&reader, &item);) {
        const char *list = fp_equal(item.name, "export") ? item.value : NULL;
        for (; list; list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL) {
            if (!fp_starts_with(list, FP_OPTIONS_VARIABLE "="))
                continue;
            struct fp_options_text words = {""};
            fp_options_append(&words, list + strlen(FP_OPTIONS_VARIABLE "="));
            words.text[strcspn(words.text, ",")] = '\0';
            if (!reader.doubtful) /* or else it may be the program's */
                refuse_if_bad(words.text, FP_OPTIONS_VARIABLE);
            found = true;
        }
    }
    return found;
}

static bool ask_planner(const struct settings *settings, spank_t spank, char *reply, size_t size)
{
    struct fp_request request;
    struct fp_error err;
    settings_begin_request(settings, spank, &request);
    /* srun can parse its options while the planner exits. */
    request.ending = spank_context() == S_CTX_LOCAL ? &ending_planner : NULL;
    fp_request_fact(&request, "command", command_name());
    for (char **argument = arguments; argument && *argument; argument++)
        fp_request_add(&request, FP_REQUEST_ARGUMENT, *argument);
    for (char **entry = environ; entry && *entry; entry++)
        fp_request_add(&request, FP_REQUEST_VARIABLE, *entry);
    return fp_request_send(&request, settings->line.planner, settings->line.deadline_ms, reply,
                           size, &err) == 0;
}

/* The nodes take back what fabprep set for the job or an outer step, but srun acts on some of it
 * first. That includes the --mpi type, which Slurm leaves in a step's tasks. */
static void take_back_from_command(void)
{
    if (!starts_daemons())
        fp_undo(&fp_own_env);
    const char *note = getenv(FP_VAR_MPI_ORIGIN);
    if (fp_starts_with(note, FP_MPI_CHOSEN) &&
        fp_starts_with(getenv(FP_MPI_TYPE_VARIABLE), note + strlen(FP_MPI_CHOSEN)))
        unsetenv(FP_MPI_TYPE_VARIABLE);
    unsetenv(FP_VAR_MPI_ORIGIN);
}

/* srun's flags are not parsed yet, so any mention of one leaves the matter to the planner. */
static bool surely_off(const struct settings *settings)
{
    for (char **argument = arguments; argument && *argument; argument++)
        if (strstr(*argument, "--fab") || strstr(*argument, "--spa") ||
            strstr(*argument, FP_OPTIONS_VARIABLE))
            return false;
    return fp_options_at_hand(&fp_own_env, settings->line.options.text, false).off;
}

/* A failure is silent here: the command goes on as without fabprep, and the nodes will warn. */
static void plan_command(const struct settings *settings, spank_t spank)
{
    static char reply[REPLY_BYTES];
    bool answered = !settings->disabled && !settings->broken && !surely_off(settings) &&
                    ask_planner(settings, spank, reply, sizeof reply);
    if (answered && fp_reply_find(reply, -1, FP_REPLY_KEEP)) {
        if (starts_daemons())
            relay_notices();
    } else {
        take_back_from_command();
    }
    if (!answered)
        return;
    say(fp_reply_find(reply, -1, FP_REPLY_PRINT));
    if (fp_reply_find(reply, -1, FP_REPLY_REFUSE))
        exit(EXIT_FAILURE);
    bool had_kill_option = getenv(FP_KILL_VARIABLE);
    fp_reply_variables(reply, -1, fp_own_env.set, NULL);
    owns_kill_option = !had_kill_option;
}

void command_start(const struct settings *settings, spank_t spank)
{
    /* The ranks beside mpirun have the flags of the step around it, so its daemons keep them. */
    if (!starts_daemons() || !daemons_announce(settings))
        fp_forget_variables(&fp_own_env, FP_FOR_ONE_COMMAND);
    if (getenv(FP_VAR_JOB_OPTIONS)) {
        /* Slurm would present the job's flags again, as if they were this command's. */
        unsetenv(SLURMS_COPY "fabprep");
        unsetenv(SLURMS_COPY "spank");
    }
    if (spank_context() == S_CTX_ALLOCATOR) {
        /* A new job starts afresh. */
        fp_forget_variables(&fp_own_env, FP_FOR_ONE_JOB);
        fp_undo(&fp_own_env);
        return;
    }
    plan_command(settings, spank);
}

void command_after_options(const struct settings *settings, spank_t spank)
{
    if (ending_planner)
        fp_child_reap(ending_planner, settings->line.deadline_ms);
    ending_planner = 0;
    /* srun has read it by now, and an inner srun must not. */
    if (owns_kill_option)
        unsetenv(FP_KILL_VARIABLE);
    if (*flags.text)
        setenv(FP_VAR_FLAG_OPTIONS, flags.text, 1);
    /* sbatch's flags are added in the batch step, after any --export=FABPREP_OPTIONS=... */
    fp_job_options_pass_on(&fp_own_env, fp_equal(command_name(), "salloc"));
    /* salloc's shell is no task, yet the programs there must learn of the plugin's line. */
    if (fp_equal(command_name(), "salloc"))
        fp_plugstack_pass_on(&settings->line, &fp_own_env);
    if (!settings->disabled) {
        refuse_if_bad(getenv(FP_OPTIONS_VARIABLE), FP_OPTIONS_VARIABLE);
        refuse_if_bad(fp_job_options(&fp_own_env).text, "the options");
        /* Slurm would let the variable, which is among the job's options by now, hide the exported
         * one. */
        if (check_exported_options()) {
            unsetenv(FP_OPTIONS_VARIABLE);
            unsetenv(FP_VAR_SEEN_OPTIONS);
        }
    }
    if (spank_context() == S_CTX_ALLOCATOR)
        plan_command(settings, spank);
}
