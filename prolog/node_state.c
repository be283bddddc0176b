#include "node_state.h"

#include "base/child.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCONTROL_DEADLINE_MS 15000
#define REASON_MAX 240
#define PROC_FILE_MAX (1 << 20)

static const char *find_scontrol(const struct fp_site *site)
{
    static const char in_prefix[] = FP_SLURM_PREFIX "/bin/scontrol";
    static const char *const places[] = {in_prefix, "/usr/bin/scontrol", "/usr/local/bin/scontrol"};
    for (size_t i = 0; !site->scontrol && i < FP_COUNT(places); i++)
        if (access(places[i], X_OK) == 0)
            return places[i];
    return site->scontrol ? site->scontrol : "/usr/bin/scontrol";
}

/* Returns the NUL-separated words of a file in the parent's /proc folder. */
static struct fp_strings parent_words(struct fp_arena *arena, const char *name)
{
    const char *path = fp_format(arena, "/proc/%d/%s", (int)getppid(), name);
    struct fp_strings words = {0};
    struct stat status;
    size_t length = 0;
    /* A user's process, such as a shell that calls sudo, has no say in what root runs. */
    if (stat(path, &status) < 0 || status.st_uid != geteuid())
        return words;
    const char *text = fp_read_file(arena, AT_FDCWD, path, PROC_FILE_MAX, &length, NULL);
    for (size_t at = 0; text && at < length; at += strlen(text + at) + 1)
        fp_strings_add(arena, &words, text + at);
    return words;
}

/* slurmd does not tell a health check which slurm.conf it was started with. NULL is the default. */
static const char *find_slurm_conf(struct fp_arena *arena)
{
    const char *path = getenv("SLURM_CONF");
    struct fp_strings arguments = parent_words(arena, "cmdline");
    if (path || !arguments.count || !fp_equal(fp_base_name(arguments.items[0]), "slurmd"))
        return path;
    for (size_t i = 1; i + 1 < arguments.count; i++)
        if (fp_equal(arguments.items[i], "-f"))
            return arguments.items[i + 1];
    struct fp_strings variables = parent_words(arena, "environ");
    for (size_t i = 0; i < variables.count; i++)
        if (fp_starts_with(variables.items[i], "SLURM_CONF="))
            return strchr(variables.items[i], '=') + 1;
    return NULL;
}

/* Returns what it printed, or NULL. */
static const char *ask_slurm(struct fp_arena *arena, const char *const *argv, struct fp_env env,
                             struct fp_error *err)
{
    enum { OUTPUT_MAX = 65536 };
    fp_env_set(arena, &env, "SLURM_CONF", find_slurm_conf(arena));
    struct fp_child child = {.argv = (char *const *)argv,
                             .envp = fp_env_entries(arena, &env),
                             .input_fd = -1,
                             .deadline_ms = SCONTROL_DEADLINE_MS,
                             .output = fp_alloc(arena, OUTPUT_MAX, 1),
                             .output_size = OUTPUT_MAX};
    return fp_child_run(&child, err) < 0 ? NULL : child.output;
}

static const char *show_node(struct fp_arena *arena, const struct fp_site *site, const char *node,
                             struct fp_error *err)
{
    return ask_slurm(arena, (const char *[]){find_scontrol(site), "show", "node", node, NULL},
                     (struct fp_env){0}, err);
}

/* As NHC asks before it resumes a node: with its sinfo, its variables and its name for the node. */
static const char *reason_as_nhc_sees_it(struct fp_arena *arena, const char *node)
{
    static const char line[] = "exec ${SLURM_SINFO:-sinfo} -o %E -hn \"$0\"";
    const char *host = getenv("HOSTNAME");
    return ask_slurm(arena, (const char *[]){"/bin/sh", "-c", line, host ? host : node, NULL},
                     fp_env_from_entries(arena, environ), NULL);
}

bool node_is_held_by_nhc(struct fp_arena *arena, const struct fp_site *site, const char *node)
{
    const char *shown = show_node(arena, site, node, NULL);
    if (shown)
        return strstr(shown, " Reason=NHC:");
    /* A broken configuration no longer says where scontrol is. */
    return fp_starts_with(reason_as_nhc_sees_it(arena, node), "NHC:");
}

int node_drain(struct fp_arena *arena, const struct fp_site *site, const char *node,
               const char *faults, struct fp_error *err)
{
    const char *shown = show_node(arena, site, node, err);
    if (!shown)
        return -1;
    /* A node that is drained already keeps its reason, which may be an administrator's. */
    const char *state = strstr(shown, " State=");
    if (state && strstr(fp_strndup(arena, state, 1 + strcspn(state + 1, " \n")), "DRAIN"))
        return 0;
    const char *update[] = {find_scontrol(site),
                            "update",
                            fp_format(arena, "NodeName=%s", node),
                            "State=DRAIN",
                            fp_format(arena, "Reason=fabprep: %.*s", REASON_MAX, faults),
                            NULL};
    return ask_slurm(arena, update, (struct fp_env){0}, err) ? 0 : -1;
}
