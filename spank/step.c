#include "step.h"

#include "base/child.h"
#include "launch/key.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define REPLY_BYTES (1 << 20)
#define REPLY_BYTES_PER_RANK 8192
#define WAIT_MARGIN_MS 2000
#define RETRY_NS 200000000
#define CANCEL_GRACE_NS 500000000

/* Shared by the tasks. slurmstepd writes it once, before they exist, and never reads it. */
struct shared {
    pthread_mutex_t lock;
    atomic_int outcome;
    atomic_bool has_deputy;
    atomic_bool claimed[STEP_MESSAGE_COUNT];
    struct fp_error failure;
    char reply[];
};

enum { UNPLANNED, PLANNED, FAILED };

static struct shared *shared;
static size_t reply_size;
static struct stat host_root;
/* Before the tasks start, Slurm overwrites these variables with its own default binding. */
static char asked_cpu_bind[64], asked_mem_bind[64];

static void note_binding(spank_t spank, const char *name, char *text, size_t size)
{
    if (spank_getenv(spank, name, text, (int)size) == ESPANK_ERROR)
        text[0] = '\0';
    text[size - 1] = '\0';
}

static struct shared *map_shared(size_t size)
{
    /* Pages that the reply does not reach cost nothing. */
    struct shared *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    pthread_mutexattr_t kind;
    if (memory == MAP_FAILED || pthread_mutexattr_init(&kind) != 0)
        return NULL;
    bool failed = pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED) ||
                  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST) ||
                  pthread_mutex_init(&memory->lock, &kind);
    pthread_mutexattr_destroy(&kind);
    return failed ? NULL : memory;
}

void step_prepare(const struct settings *settings, spank_t spank)
{
    uint32_t step = 0, ranks = 1;
    spank_get_item(spank, S_JOB_STEPID, &step);
    if (settings->disabled || step == FP_STEP_ID_EXTERN)
        return;
    note_binding(spank, "SLURM_CPU_BIND_TYPE", asked_cpu_bind, sizeof asked_cpu_bind);
    note_binding(spank, "SLURM_MEM_BIND_TYPE", asked_mem_bind, sizeof asked_mem_bind);
    stat("/", &host_root);
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &ranks);
    reply_size =
        REPLY_BYTES + (size_t)REPLY_BYTES_PER_RANK * (ranks < FP_RANKS_MAX ? ranks : FP_RANKS_MAX);
    shared = map_shared(sizeof *shared + reply_size);
}

const char *step_asked_cpu_bind(void)
{
    return asked_cpu_bind;
}

bool step_left_host(void)
{
    struct stat root;
    return host_root.st_ino && stat("/", &root) == 0 &&
           (root.st_dev != host_root.st_dev || root.st_ino != host_root.st_ino);
}

bool step_claim(enum step_message message)
{
    return !shared || !atomic_exchange(&shared->claimed[message], true);
}

static void add_number(struct fp_request *request, spank_t spank, const char *name,
                       spank_item_t item)
{
    uint32_t number;
    if (spank_get_item(spank, item, &number) == ESPANK_SUCCESS)
        fp_request_number(request, name, number);
}

static void add_text(struct fp_request *request, spank_t spank, const char *name, spank_item_t item)
{
    char *text;
    if (spank_get_item(spank, item, &text) == ESPANK_SUCCESS)
        fp_request_fact(request, name, text);
}

/* Inlined, its request would cost page faults to the tasks that only wait. */
__attribute__((noinline)) static int run_planner(const struct settings *settings, spank_t spank,
                                                 struct fp_error *err)
{
    struct fp_request request;
    char **arguments = NULL, **entries = NULL;
    int count = 0;
    uint16_t cpu_count;
    settings_begin_request(settings, spank, &request);
    add_number(&request, spank, "step", S_JOB_STEPID);
    add_number(&request, spank, "ranks", S_JOB_LOCAL_TASK_COUNT);
    add_number(&request, spank, "local_rank", S_TASK_ID);
    add_number(&request, spank, "component_node", S_JOB_NODEID);
    add_number(&request, spank, "cpus_per_task", S_STEP_CPUS_PER_TASK);
    add_text(&request, spank, "step_cores", S_STEP_ALLOC_CORES);
    add_text(&request, spank, "job_cores", S_JOB_ALLOC_CORES);
    if (spank_get_item(spank, S_JOB_NCPUS, &cpu_count) == ESPANK_SUCCESS)
        fp_request_number(&request, "cpu_count", cpu_count);
    fp_request_fact(&request, "asked_cpu_bind", asked_cpu_bind);
    fp_request_fact(&request, "asked_mem_bind", asked_mem_bind);
    spank_get_item(spank, S_JOB_ARGV, &count, &arguments);
    for (int i = 0; i < count; i++)
        fp_request_add(&request, FP_REQUEST_ARGUMENT, arguments[i]);
    spank_get_item(spank, S_JOB_ENV, &entries);
    for (; entries && *entries; entries++)
        fp_request_add(&request, FP_REQUEST_VARIABLE, *entries);
    return fp_request_send(&request, settings->line.planner, settings->line.deadline_ms,
                           shared->reply, reply_size, err);
}

/* A cancelled task must not go on to start its program. But it still has slurmstepd's handlers, and
 * its name, which proctrack/linuxproc spares. Starting the program would reset both anyway. */
static void let_signals_end_task(void)
{
    static const int ending[] = {SIGTERM, SIGINT, SIGQUIT, SIGHUP};
    prctl(PR_SET_NAME, "fabprep");
    for (size_t i = 0; i < FP_COUNT(ending); i++) {
        struct sigaction action;
        if (sigaction(ending[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            (void)signal(ending[i], SIG_DFL);
    }
}

static int plan_once(const struct settings *settings, spank_t spank)
{
    if (run_planner(settings, spank, &shared->failure) == 0)
        return PLANNED;
    /* A cancellation may reach the planner a moment before it reaches the tasks. */
    if (shared->failure.number == ECANCELED)
        nanosleep(&(struct timespec){.tv_nsec = CANCEL_GRACE_NS}, NULL);
    return FAILED;
}

/* One waiting task sleeps on the lock itself, to take over at once if its holder is killed. Slurm
 * 22.05 can lose the output of tasks that start much later than that. */
static int take_lock(void)
{
    int failure = pthread_mutex_trylock(&shared->lock);
    if (failure == EBUSY && !atomic_exchange(&shared->has_deputy, true)) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec++;
        failure = pthread_mutex_timedlock(&shared->lock, &until);
        shared->has_deputy = false;
    }
    return failure == EOWNERDEAD ? pthread_mutex_consistent(&shared->lock) : failure;
}

/* The lock only elects the task that plans, and shows if it was killed. The others sleep on the
 * outcome and wake together: passing the lock from one to the next would leave CPUs idle. */
static void plan_or_wait(const struct settings *settings, spank_t spank)
{
    int failure = take_lock();
    if (failure == ETIMEDOUT)
        return;
    if (failure) {
        syscall(SYS_futex, &shared->outcome, FUTEX_WAIT, UNPLANNED,
                &(struct timespec){.tv_nsec = RETRY_NS});
        return;
    }
    if (shared->outcome == UNPLANNED)
        shared->outcome = plan_once(settings, spank);
    pthread_mutex_unlock(&shared->lock);
    syscall(SYS_futex, &shared->outcome, FUTEX_WAKE, INT_MAX);
}

static void await_outcome(const struct settings *settings, spank_t spank)
{
    let_signals_end_task();
    /* One turn is nearly always enough, and spares the task the clock's two page faults. */
    plan_or_wait(settings, spank);
    if (shared->outcome != UNPLANNED)
        return;
    /* Twice the deadline leaves time to plan again if the task that plans is killed. */
    double end = fp_now_ms() + 2.0 * settings->line.deadline_ms + WAIT_MARGIN_MS;
    while (shared->outcome == UNPLANNED && fp_now_ms() < end)
        plan_or_wait(settings, spank);
}

const char *step_plan(const struct settings *settings, spank_t spank, struct fp_error *err)
{
    if (!shared) {
        fp_fail(err, 0, "there is no memory to share a plan in");
        return NULL;
    }
    if (shared->outcome == UNPLANNED)
        await_outcome(settings, spank);
    int outcome = shared->outcome;
    if (outcome == FAILED)
        *err = shared->failure;
    else if (outcome != PLANNED)
        fp_fail(err, 0, "the task that plans for this node does not answer");
    return outcome == PLANNED ? shared->reply : NULL;
}
