#include "gather/stack/packed_file.h"

#include <string.h>
#include <sys/mman.h>

#define UNPACKED_MAX (20 << 20) /* for all files of an image */
#define WHOLE_FILE_MAX (2 << 20)
#define FILE_MAX (16ULL << 30)

struct unpacking {
    struct fp_elf_source source; /* first, since the reader hands it back */
    struct fp_files *files;
    const struct fp_packed *packed;
    char *bytes;
    bool *has_block;
};

static void fetch(struct fp_elf_source *source, size_t offset, size_t length)
{
    struct unpacking *state = (struct unpacking *)source;
    size_t block = fp_squashfs_block(state->packed), size = state->packed->size;
    size_t end = offset < size && length < size - offset ? offset + length : size;
    for (size_t at = offset / block * block; offset < end && at < end; at += block) {
        size_t part = size - at < block ? size - at : block;
        if (state->has_block[at / block] || state->files->incomplete)
            continue;
        state->has_block[at / block] = true;
        state->files->unpacked += part;
        state->files->incomplete = state->files->unpacked > UNPACKED_MAX ||
                                   !fp_squashfs_read(state->packed, at, state->bytes + at, part);
    }
}

static void unmap(void *object)
{
    const struct unpacking *state = object;
    munmap(state->bytes, state->packed->size);
}

void fp_packed_file_map(struct fp_files *files, const struct fp_packed *packed,
                        struct fp_file *file)
{
    if (!packed->size || packed->size > FILE_MAX)
        return;
    char *bytes = mmap(NULL, packed->size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return;
    /* One block that is touched must not bring a huge page with it. */
    madvise(bytes, packed->size, MADV_NOHUGEPAGE);
    struct unpacking *state = fp_alloc(files->arena, 1, sizeof *state);
    *state = (struct unpacking){
        {fetch},
        files,
        packed,
        bytes,
        fp_alloc(files->arena, packed->size / fp_squashfs_block(packed) + 1, sizeof(bool))};
    fp_arena_defer(files->arena, unmap, state);
    fetch(&state->source, 0, 1);
    bool is_elf = packed->size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0;
    if (!is_elf && packed->size > WHOLE_FILE_MAX)
        return;
    if (!is_elf)
        fetch(&state->source, 0, packed->size);
    file->bytes = bytes;
    file->size = packed->size;
    file->inode = packed->number;
    file->elf = fp_elf_parse_from(files->arena, bytes, packed->size, &state->source);
}
