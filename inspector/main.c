/* The inspector: what `fabprep inspect` runs once on each node of a job, as the job's user. */
#include "gather/running/answers.h"
#include "gather/running/watch.h"

#include <stdlib.h>
#include <unistd.h>

#define LIFETIME_SECONDS 60 /* should a file system hang, the step ends by itself */

int main(int argc, char **argv)
{
    if (argc != 2 || !getenv("SLURM_JOB_ID")) {
        (void)fputs("This program serves `fabprep inspect JOB`.\n", stderr);
        return 2;
    }
    alarm(LIFETIME_SECONDS);
    struct fp_arena *arena = fp_arena_new();
    struct fp_strings jobs = fp_split(arena, argv[1], ",");
    struct fp_running_node node = {0};
    fp_watch_node(arena, &jobs, &node);
    fp_answer_write(stdout, &node);
    fp_arena_free(arena);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
