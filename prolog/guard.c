#include "guard.h"

#include "log_failure.h"

#include "base/child.h"
#include "base/text.h"
#include "launch/programs.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DEADLINE_MS 10000

static void leave(int number)
{
    (void)number;
    _exit(EXIT_SUCCESS);
}

static char *variable(const char *name)
{
    char *value = getenv(name);
    return value ? value : "";
}

int run_guarded(char *role)
{
    /* Slurm sends SIGTERM to the prolog of a job that is cancelled. */
    static const int endings[] = {SIGTERM, SIGINT, SIGHUP,  SIGPIPE, SIGALRM,
                                  SIGSEGV, SIGBUS, SIGABRT, SIGXFSZ};
    for (size_t i = 0; i < FP_COUNT(endings); i++)
        (void)signal(endings[i], leave);
    alarm(2 * DEADLINE_MS / 1000);
    char output[8192], upkeep[] = FP_UPKEEP;
    struct fp_error err;
    /* The SPANK_ variables here are the user's, so the child gets no variable at all. */
    struct fp_child child = {
        .argv =
            (char *[]){upkeep, role, variable("SLURMD_NODENAME"), variable("SLURM_JOB_ID"), NULL},
        .envp = (char *[]){NULL},
        .input_fd = -1,
        .deadline_ms = DEADLINE_MS,
        .output = output,
        .output_size = sizeof output,
    };
    if (fp_child_run(&child, &err) < 0) {
        complain(role, err.text);
        printf("fabprep: %s\n", err.text);
    }
    (void)fputs(output, stdout);
    return EXIT_SUCCESS;
}
