/* Shell scripts, Python, and the command lines that they lead to. The input is a script, a Python
 * program and its module, then an MPI program and its library, with NEXT between. */
#include "scratch.h"

#include "base/text.h"
#include "gather/stack/python_source.h"
#include "gather/stack/stack.h"

#include <string.h>

#define NEXT "\n--next--\n"

/* On the heap, unlike in a mapped file, ASan sees a read of even one byte too many. */
static void scan_copy(struct fp_arena *arena, const char *data, size_t size)
{
    char *copy = malloc(size ? size : 1);
    REQUIRE(copy);
    memcpy(copy, data, size);
    struct fp_python_source source = fp_python_scan(arena, copy, size, true);
    REQUIRE(source.import_count <= size);
    free(copy);
}

static void read_command(struct fp_arena *arena, const char *line)
{
    char *entries[] = {"PATH=.", "LD_LIBRARY_PATH=.", "HOME=/absent", NULL};
    struct fp_env env = fp_env_from_entries(arena, entries);
    struct fp_strings command = fp_split(arena, line, " ");
    struct fp_stack stack;
    fp_stack_read(arena,
                  &(struct fp_stack_query){.command = &command, .env = &env, .directory = scratch},
                  &stack);
    REQUIRE(stack.mpi != FP_MPI_UNKNOWN || (!stack.doubt && !stack.evidence.count));
    REQUIRE(stack.mpi == FP_MPI_UNKNOWN || fp_stack_evidence(arena, &stack));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"wrapper", "main.py", "model.py", "app", "libmpi.so.12"};
    static const char *const copies[] = {"bash",      "python3.12", "ext.so",
                                         "apptainer", "uv",         "conda"};
    struct fp_arena *arena = fp_arena_new();
    const char *at = (const char *)data, *end = at + size;
    for (size_t i = 0; i < FP_COUNT(names); i++) {
        const char *next = memmem(at, (size_t)(end - at), NEXT, strlen(NEXT));
        size_t length = (size_t)((next ? next : end) - at);
        write_scratch_file(names[i], at, length);
        for (size_t n = 0; strcmp(names[i], "app") == 0 && n < FP_COUNT(copies); n++)
            write_scratch_file(copies[n], at, length);
        if (strstr(names[i], ".py"))
            scan_copy(arena, at, length);
        at = next ? next + strlen(NEXT) : end;
    }
    read_command(arena, "bash wrapper ./app in");
    read_command(arena, "python3.12 main.py");
    fp_arena_free(arena);
    return 0;
}
