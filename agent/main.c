/* The agent stands before each rank of a plain mpirun: it applies the node's plan, or fails open,
 * and becomes the program.
 *
 * Like the TaskProlog it runs with the user's variables, so it needs libc alone and is linked
 * statically where that is possible. */
#include "program.h"
#include "share.h"

#include "base/text.h"
#include "launch/kill_switch.h"
#include "launch/protocol.h"
#include "launch/resolve.h"
#include "launch/start.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As a shell reports them. */
enum { BAD_USAGE = 2, CANNOT_RUN = 126, NOT_FOUND = 127 };

static bool is_spared(const void *spared_keys, const char *name)
{
    int spelling = fp_key_spelling(name);
    return spelling >= 0 && *(const unsigned *)spared_keys >> spelling & 1U;
}

static const char *get_variable(void *spared_keys, const char *name)
{
    return is_spared(spared_keys, name) ? NULL : getenv(name);
}

static void set_variable(void *spared_keys, const char *name, const char *value)
{
    if (!is_spared(spared_keys, name))
        fp_own_env.set(NULL, name, value);
}

static void tell(const struct fp_start *start, enum fp_news news, const char *lines, bool stops)
{
    (void)stops;
    if (start->rank == 0 || news == FP_NEWS_OF_BINDING)
        (void)fputs(lines, stderr);
}

/* Returns the agent that the user's own files name, which then starts the program; or NULL. */
static const char *prepare(const struct rank *rank, const struct fp_plugstack *line,
                           const struct fp_options *options)
{
    char node[HOST_NAME_MAX + 1] = "";
    gethostname(node, sizeof node - 1);
    struct share share = {
        .rank = rank,
        .line = line,
        .spared_keys = rank->of_open_mpi_4 ? fp_keys_left_to_open_mpi_4(&fp_own_env) : 0,
        .needs_cpus = fp_options_need_cpus(options, false),
    };
    struct fp_start start = {.env = {get_variable, set_variable, &share.spared_keys},
                             .options = *options,
                             .id = fp_step_id_in(&fp_own_env, rank->step),
                             .rank = rank->local_index,
                             .node = node,
                             .tell = tell,
                             .bind = fp_reply_bind};
    struct fp_error err;
    const char *reply = share_plan(&share, &err);
    if (!(reply ? fp_start_planned(&start, reply) : fp_start_unplanned(&start, err.text)))
        fp_start_refuse();
    if (!reply)
        return NULL;
    fp_start_raise_memlock(&start, reply, NULL);
    return fp_reply_find(reply, -1, FP_REPLY_AGENT);
}

static int run(const struct rank *rank, char **command)
{
    char path[PATH_MAX];
    int failure = rank->of_hydra ? command_run_as_hydra(command) : 0;
    bool found = program_find(command[0], !rank->of_hydra, path);
    if (!rank->of_hydra) {
        execv(found ? path : command[0], command);
        failure = errno;
    }
    bool lacks_interpreter = failure == ENOENT && found;
    (void)fprintf(stderr, "fabprep: cannot run %s: %s\n", fp_make_printable(command[0]),
                  lacks_interpreter ? "it has a bad interpreter on its first line"
                                    : strerror(failure));
    return failure == ENOENT ? NOT_FOUND : CANNOT_RUN;
}

/* As Open MPI does, it cuts `agent` at spaces. */
static int run_behind(const struct rank *rank, const char *agent)
{
    char *text = strdup(agent), **first = calloc(strlen(agent) + 1, sizeof *first);
    if (!text || !first)
        abort();
    size_t used = 0;
    for (char *word, *rest = text; (word = strsep(&rest, " "));)
        if (*word)
            first[used++] = word;
    char **words = command_join(first, rank->command);
    if (!words)
        abort();
    int status = words[0] ? run(rank, words) : NOT_FOUND;
    free(words);
    free(first);
    free(text);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        (void)fputs("This program stands before the ranks of mpirun. See spank-fabprep(8).\n",
                    stderr);
        return BAD_USAGE;
    }
    struct rank rank = {
        .of_hydra = fp_equal(argv[1], AGENT_FOR_HYDRA), .command = argv + 2, .parent = getppid()};
    if (!rank.of_hydra)
        rank_restore_variables(&rank);
    struct fp_plugstack line = fp_plugstack_passed_on(&fp_own_env);
    struct fp_options options =
        fp_mpirun_options(&fp_own_env, line.options.text, fp_kill_switch_is_on(line.config));
    const char *own_agent = NULL;
    if (rank_read(&rank, &options)) {
        own_agent = prepare(&rank, &line, &options);
        /* srun has added to it, so it no longer counts as fabprep's own. */
        unsetenv(FP_VAR_AGENT);
    }
    unsetenv(FP_VAR_LAUNCHER);
    return own_agent ? run_behind(&rank, own_agent) : run(&rank, rank.command);
}
