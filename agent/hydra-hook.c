/* Hydra has no agent of its own. This library is preloaded into its proxies alone, and puts
 * fabprep's before each rank that they start. Where that fails, the rank starts as it would have.
 */
#include "program.h"

#include "base/text.h"
#include "launch/paths.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_process(const char *name)
{
    return fp_equal(program_invocation_short_name, name);
}

/* Intel MPI's first proxy becomes the one that starts the ranks, and so passes the library on. */
__attribute__((constructor)) static void leave_environment(void)
{
    char *list = getenv("LD_PRELOAD"), *own = list ? strstr(list, FP_HYDRA_HOOK) : NULL;
    if (!own || is_process("hydra_bstrap_proxy"))
        return;
    if (own == list)
        unsetenv("LD_PRELOAD");
    else
        own[-1] = '\0';
}

/* Hydra itself reports a program that is missing. */
__attribute__((visibility("default"))) int execvp(const char *file, char *const argv[])
{
    char path[PATH_MAX];
    if (is_process("hydra_pmi_proxy") && getenv("MPI_LOCALRANKID") && fp_equal(file, argv[0]) &&
        program_find(file, false, path))
        command_run_behind((char *[]){FP_RANK_AGENT, AGENT_FOR_HYDRA, NULL}, argv);
    return execvpe(file, argv, environ);
}
