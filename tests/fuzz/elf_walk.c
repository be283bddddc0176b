/* The walk over ELF dependencies. The input is a program and its libraries, with NEXT between. */
#include "scratch.h"

#include "facts/stack.h"
#include "gather/stack/elf.h"
#include "gather/stack/stack.h"
#include "gather/stack/system.h"

#include <string.h>

#define NEXT "\n--next--\n"

static const char *const names[] = {
    "app",          "libmpi.so.40", "libopen-pal.so.80", "libfabric.so.1",
    "libpmix.so.2", "libmpi.so.12", "libpmi.so.0",       "mca_mtl_ofi.so",
};

/* On the heap, unlike in a mapped file, ASan sees a read of even one byte too many. */
static void read_copy(struct fp_arena *arena, const char *data, size_t size)
{
    char *copy = malloc(size ? size : 1);
    REQUIRE(copy);
    memcpy(copy, data, size);
    const struct fp_elf *elf = fp_elf_parse(arena, copy, size);
    if (elf) {
        const char *const texts[] = {
            fp_elf_array_text(elf, "ompi_version_string"),
            fp_elf_returned_text(elf, "PMIx_Get_version"),
            fp_elf_pointed_text(elf, elf->symbols),
            fp_elf_find_text(elf, "lib", fp_elf_find_text(elf, "lib", NULL)),
        };
        for (size_t i = 0; i < FP_COUNT(texts); i++)
            REQUIRE(!texts[i] || (texts[i] >= copy && texts[i] + strlen(texts[i]) < copy + size));
    }
    struct fp_strings paths = fp_system_cache_lookup(arena, copy, size, "libmpi.so.40");
    for (size_t i = 0; i < paths.count; i++)
        REQUIRE(strlen(paths.items[i]) < size);
    free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fp_arena *arena = fp_arena_new();
    const char *at = (const char *)data, *end = at + size;
    for (size_t i = 0; i < FP_COUNT(names); i++) {
        const char *next = memmem(at, (size_t)(end - at), NEXT, strlen(NEXT));
        size_t length = (size_t)((next ? next : end) - at);
        write_scratch_file(names[i], at, length);
        read_copy(arena, at, length);
        at = next ? next + strlen(NEXT) : end;
    }
    char *entries[] = {"LD_LIBRARY_PATH=absent:", "OMPI_MCA_mca_base_component_path=.:SYS_DEFAULT",
                       NULL};
    struct fp_env env = fp_env_from_entries(arena, entries);
    struct fp_strings command = fp_split(arena, "./app", " ");
    struct fp_stack stack;
    fp_stack_read(arena,
                  &(struct fp_stack_query){
                      .command = &command, .env = &env, .directory = scratch, .thorough = size % 2},
                  &stack);
    REQUIRE(stack.kind == FP_PROGRAM_DYNAMIC ||
            (stack.kind == FP_PROGRAM_OPAQUE && stack.mpi == FP_MPI_UNKNOWN));
    REQUIRE((stack.mpi == FP_MPI_UNKNOWN) == !stack.libmpi.path);
    fp_arena_free(arena);
    return 0;
}
