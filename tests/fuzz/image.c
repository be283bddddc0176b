/* A SIF or squashfs file, and the files within it. */
#include "scratch.h"

#include "base/text.h"
#include "gather/stack/stack.h"

/* libsquashfs asks for as much memory as a broken inode claims, and copes with a refusal. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=256";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fp_arena *arena = fp_arena_new();
    write_scratch_file("image", data, size);
    write_scratch_file("apptainer", "", 0);
    char *entries[] = {"PATH=.", NULL};
    struct fp_env env = fp_env_from_entries(arena, entries);
    struct fp_strings command = fp_split(arena, "apptainer exec --contain image app", " ");
    struct fp_stack stack;
    fp_stack_read(arena,
                  &(struct fp_stack_query){.command = &command, .env = &env, .directory = scratch},
                  &stack);
    REQUIRE(stack.mpi == FP_MPI_UNKNOWN ? stack.kind == FP_PROGRAM_CONTAINER
                                        : fp_strings_has(&stack.traits, "container"));
    fp_arena_free(arena);
    return 0;
}
