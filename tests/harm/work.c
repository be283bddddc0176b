/* The program of every generated launch. Each task does what its arguments say, and prints one line
 * with its place, its CPUs and its results. With -DNO_MPI it is a program without MPI.
 *
 *   work STEP [ACTION]...
 *
 *   world        checks the order of messages and the results of collectives
 *   case NAME    rank 0 solves that case, as in real codes
 *   read         the same, with the name on standard input
 *   run COMMAND  runs a helper through the shell
 *   spawn        starts one child with MPI_Comm_spawn
 *   serve, call  a server and its client, which meet at the FIFOs "up" and "down"
 *   env NAME     reports a variable
 *   exit STATUS  ends with that status
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef NO_MPI
#include <mpi.h>
#endif

/* Builds with different names are different programs, down to their bytes. */
#ifndef NAME
#define NAME "work"
#endif

struct task {
    const char *program;
    int id, rank, size, status;
    FILE *line;
};

#ifndef NO_MPI
enum { MESSAGES = 32, WORDS = 2000, MAX_RANKS = 16 };

/* MPI's own waiting spins, and ranks share their CPUs with those of other clusters. */
static void await(int count, MPI_Request *requests)
{
    static MPI_Status statuses[2 * MESSAGES];
    for (int done = 0, polls = 0; !done; polls++) {
        MPI_Testall(count, requests, &done, statuses);
        if (polls > 100)
            usleep(500);
    }
}

/* Numbered messages of mixed sizes go round the ring under one tag. */
static int misplaced_messages(const struct task *task)
{
    static int out[MESSAGES][WORDS], in[MESSAGES][WORDS];
    static MPI_Request requests[2 * MESSAGES];
    int next = (task->rank + 1) % task->size, previous = (task->rank + task->size - 1) % task->size;
    int misplaced = 0;
    for (int i = 0; i < MESSAGES; i++) {
        out[i][0] = out[i][WORDS - 1] = task->rank * MESSAGES + i;
        MPI_Irecv(in[i], WORDS, MPI_INT, previous, 0, MPI_COMM_WORLD, &requests[i]);
    }
    for (int i = 0; i < MESSAGES; i++)
        MPI_Isend(out[i], i % 2 ? 1 : WORDS, MPI_INT, next, 0, MPI_COMM_WORLD,
                  &requests[MESSAGES + i]);
    await(2 * MESSAGES, requests);
    for (int i = 0; i < MESSAGES; i++)
        misplaced += in[i][i % 2 ? 0 : WORDS - 1] != previous * MESSAGES + i;
    return misplaced;
}

static bool collectives_hold(const struct task *task)
{
    static MPI_Request requests[2];
    int out[MAX_RANKS], in[MAX_RANKS], sum = -1;
    if (task->size > MAX_RANKS)
        return false;
    for (int i = 0; i < task->size; i++)
        out[i] = task->rank * MAX_RANKS + i;
    MPI_Iallreduce(&task->rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[0]);
    MPI_Ialltoall(out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD, &requests[1]);
    await(2, requests);
    for (int i = 0; i < task->size; i++)
        if (in[i] != i * MAX_RANKS + task->rank)
            return false;
    return sum == task->size * (task->size - 1) / 2;
}

static void world(const struct task *task)
{
    int misplaced = misplaced_messages(task);
    if (misplaced)
        fprintf(task->line, " misplaced=%d", misplaced);
    fputs(collectives_hold(task) ? " right" : " wrong", task->line);
}

static void spawn(const struct task *task)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(task->program, (char *[]){"child", "spawn", NULL}, 1, MPI_INFO_NULL, 0,
                       MPI_COMM_SELF, &other, MPI_ERRCODES_IGNORE);
    else
        rewind(task->line); /* where a child's output goes is up to the MPI, so it has none */
    MPI_Comm_disconnect(&other);
    if (ftell(task->line) > 0)
        fputs(" spawned", task->line);
}
#endif

static void pass(const char *fifo, bool writes)
{
    FILE *file = fopen(fifo, writes ? "w" : "r");
    if (!file || (writes ? fputc('\n', file) : fgetc(file)) == EOF || fclose(file) != 0) {
        perror(fifo);
        exit(1);
    }
}

static void solve(const struct task *task, const char *name)
{
    char typed[64] = "nothing";
    if (task->rank > 0) {
        fputs(" helped", task->line);
        return;
    }
    if (!name && fgets(typed, sizeof typed, stdin))
        typed[strcspn(typed, "\n")] = '\0';
    fprintf(task->line, " solved=%s", name ? name : typed);
}

static void meet(const struct task *task, bool serves)
{
    if (task->id == 0 && serves)
        pass("up", true);
    if (task->id == 0)
        pass("down", !serves);
    fputs(" met", task->line);
}

/* Returns the number of words that the action took. */
static int act(struct task *task, const char *action, const char *value)
{
    if (value && strcmp(action, "case") == 0) {
        solve(task, value);
    } else if (value && strcmp(action, "run") == 0) {
        /* NOLINTNEXTLINE(cert-env33-c): real programs do */
        fprintf(task->line, " helper=%d", system(value));
    } else if (value && strcmp(action, "env") == 0) {
        const char *found = getenv(value);
        fprintf(task->line, " %s=%s", value, found ? found : "unset");
    } else if (value && strcmp(action, "exit") == 0) {
        task->status = (int)strtol(value, NULL, 10);
    } else {
        if (strcmp(action, "read") == 0)
            solve(task, NULL);
        else if (strcmp(action, "serve") == 0 || strcmp(action, "call") == 0)
            meet(task, action[0] == 's');
#ifndef NO_MPI
        else if (strcmp(action, "world") == 0)
            world(task);
        else if (strcmp(action, "spawn") == 0)
            spawn(task);
#endif
        else
            fprintf(task->line, " unknown=%s", action);
        return 1;
    }
    return 2;
}

static void describe(const struct task *task, const char *step)
{
    char node[64] = "";
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    gethostname(node, sizeof node - 1);
    sched_getaffinity(0, sizeof cpus, &cpus);
    fprintf(task->line, "task %s %s id=%d node=%s key=%d cpus=", NAME, step, task->id, node,
            getenv("FI_OPX_UUID") != NULL);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus))
            fprintf(task->line, "%d,", cpu);
    fprintf(task->line, " size=%d", task->size);
}

int main(int argc, char **argv)
{
    static char text[8192];
    struct task task = {.program = argv[0], .size = 1, .line = fmemopen(text, sizeof text, "w")};
    if (argc < 2 || !task.line)
        return 2;
#ifndef NO_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &task.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &task.size);
#endif
    const char *number = getenv("SLURM_PROCID");
    task.id = task.size > 1 || !number ? task.rank : (int)strtol(number, NULL, 10);
    describe(&task, argv[1]);
    for (int i = 2; i < argc;)
        i += act(&task, argv[i], argv[i + 1]);
    bool speaks = ftell(task.line) > 0;
    fputc('\n', task.line);
    fclose(task.line);
    if (speaks && (fputs(text, stdout) == EOF || fflush(stdout) != 0))
        task.status = 1;
#ifndef NO_MPI
    MPI_Finalize();
#endif
    return task.status;
}
