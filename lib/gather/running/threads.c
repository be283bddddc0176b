/* Which of a rank's threads want a CPU. Helper threads, which mostly sleep, do not. */
#include "gather/running/readers.h"

#include "base/proc.h"
#include "base/text.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define BUSY_SHARE 0.4 /* of the time between the two looks */

static struct fp_thread read_thread(pid_t pid, pid_t id)
{
    char name[64], text[256], *rest;
    (void)snprintf(name, sizeof name, "task/%d/schedstat", (int)id);
    fp_proc_read(pid, name, text, sizeof text);
    long long ran = strtoll(text, &rest, 10), waited = strtoll(rest, NULL, 10);
    (void)snprintf(name, sizeof name, "task/%d/stat", (int)id);
    fp_proc_read(pid, name, text, sizeof text);
    return (struct fp_thread){id, ran ? ran + waited : -1,
                              fp_starts_with(strrchr(text, ')'), ") R")};
}

void fp_threads_begin(struct fp_arena *arena, struct fp_job_process *process)
{
    struct fp_strings ids =
        fp_folder_list(arena, fp_format(arena, "/proc/%d/task", (int)process->pid), "", "");
    for (size_t i = 0; i < ids.count; i++) {
        long long id;
        if (fp_parse_number(ids.items[i], 1, INT_MAX, &id))
            *FP_APPEND(arena, process->threads, process->thread_count) =
                read_thread(process->pid, (pid_t)id);
    }
}

/* Time spent waiting counts, so that the answer is the same however crowded the CPU is. */
static bool is_busy(struct fp_thread before, struct fp_thread after, double elapsed_ms)
{
    if (before.wanted_ns < 0 || after.wanted_ns < 0)
        return before.runnable && after.runnable;
    return (double)(after.wanted_ns - before.wanted_ns) >= BUSY_SHARE * elapsed_ms * 1e6;
}

void fp_threads_end(struct fp_arena *arena, const struct fp_job_process *process, double elapsed_ms,
                    struct fp_running_rank *rank)
{
    struct fp_idset all = {0}, cpus;
    char list[FP_IDSET_TEXT_MAX];
    rank->threads = (int)process->thread_count;
    for (size_t i = 0; i < process->thread_count; i++) {
        struct fp_thread before = process->threads[i];
        bool busy = is_busy(before, read_thread(process->pid, before.id), elapsed_ms);
        rank->busy_threads += busy;
        if ((busy || before.id == process->pid) &&
            sched_getaffinity(before.id, sizeof cpus.words, (cpu_set_t *)cpus.words) == 0)
            for (size_t word = 0; word < FP_COUNT(all.words); word++)
                all.words[word] |= cpus.words[word];
    }
    rank->cpus = fp_strdup(arena, fp_idset_format(&all, list, sizeof list));
}
