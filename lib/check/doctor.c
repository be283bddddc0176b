#include "check/doctor.h"

#include "base/text.h"
#include "check/finding.h"
#include "decide/mpi_type.h"

#include <unistd.h>

#define SHARED_MEMORY "/dev/shm"
#define MIB (1LL << 20)
/* Open MPI maps 4 MiB for each rank, and the others more. */
#define BYTES_PER_RANK (4 * MIB)
#define NEARLY_FULL_PERCENT 5
#define AMPLE_BYTES (1024 * MIB)

static void report(struct fp_plan *plan, const char *id, enum fp_severity severity,
                   const char *message, const char *fix)
{
    fp_doctor_report(plan, (struct fp_finding){id, severity, message, fix, NULL, FP_ON_REQUEST});
}

void fp_check_space(const char *folder, const struct fp_space *space, int ranks,
                    struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    bool is_shm = fp_equal(folder, SHARED_MEMORY);
    const char *name =
        is_shm ? folder : fp_format(arena, "the temporary folder %s (TMPDIR)", folder);
    const char *fix =
        is_shm ? "find what fills it with `du -sh /dev/shm/*` and remove leftover files; in a "
                 "container, enlarge it (--shm-size)"
               : "remove leftover files, or name a local folder with room: `export TMPDIR=FOLDER`";
    const char *id = is_shm ? "shared-memory-full" : "tmpdir-full";
    long long needed = BYTES_PER_RANK * (is_shm && ranks > 1 ? ranks : 1);
    const char *room = fp_format(arena, "%s free of %s", fp_size_text(arena, space->free_bytes),
                                 fp_size_text(arena, space->total_bytes));
    if (!space->writable)
        report(plan, is_shm ? "shared-memory-unusable" : "tmpdir-unusable", FP_ERROR,
               fp_format(arena, "you cannot write to %s, where MPI keeps its shared files", name),
               is_shm ? "ask the administrator to mount it writable, with mode 1777"
                      : "use `export TMPDIR=/tmp`");
    else if (space->out_of_inodes)
        report(plan, id, FP_ERROR, fp_format(arena, "%s is full: it has no inode left", name), fix);
    else if (space->free_bytes < needed)
        report(plan, id, FP_ERROR,
               fp_format(arena,
                         "%s is full: it has %s, and the ranks' shared memory needs at least %s",
                         name, room, fp_size_text(arena, needed)),
               fix);
    else if (space->free_bytes < AMPLE_BYTES &&
             space->free_bytes < space->total_bytes / 100 * NEARLY_FULL_PERCENT)
        report(plan, id, FP_WARNING,
               fp_format(arena,
                         "%s is nearly full, with %s; ranks die of a bus error when their shared "
                         "memory outgrows it",
                         name, room),
               fix);
}

static void check_folder(const struct fp_facts *facts, const char *folder, struct fp_plan *plan)
{
    struct fp_space space;
    struct fp_error err;
    if (fp_space_read(folder, &space, &err) == 0)
        fp_check_space(folder, &space, facts->job.ranks, plan);
    else if (fp_equal(folder, SHARED_MEMORY))
        report(plan, "shared-memory-unusable", FP_ERROR, err.text,
               "ask the administrator to mount a tmpfs there");
    else
        report(plan, "tmpdir-unusable", FP_WARNING,
               fp_format(plan->arena, "MPI keeps its shared files in TMPDIR, and %s", err.text),
               "create that folder, or use `export TMPDIR=/tmp`");
}

void fp_check_machine(const struct fp_facts *facts, struct fp_plan *plan)
{
    const char *temporary = fp_env_get(&facts->job.env, "TMPDIR");
    check_folder(facts, SHARED_MEMORY, plan);
    if (!fp_equal(temporary, SHARED_MEMORY))
        check_folder(facts, fp_is_set(temporary) ? temporary : "/tmp", plan);
    fp_report_on_mpi_type(facts, fp_env_get(&facts->job.env, "SLURM_MPI_TYPE"), false, plan);
    const char *program = facts->stack.program;
    if (facts->stack.kind == FP_PROGRAM_OPAQUE && program && access(program, X_OK) < 0)
        report(plan, "program-not-executable", FP_ERROR,
               fp_format(plan->arena, "%s is not executable", program),
               fp_format(plan->arena,
                         "if it is a job's output, use `fabprep doctor --log %s`; if it is a "
                         "script, `chmod +x` it",
                         fp_shell_word(plan->arena, program)));
}
