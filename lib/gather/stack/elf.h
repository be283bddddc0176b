/* One ELF file as the loader sees it: through its program headers, since sections may be stripped.
 * The file is the user's, so no offset or count in it is trusted. */
#ifndef FABPREP_GATHER_STACK_ELF_H
#define FABPREP_GATHER_STACK_ELF_H

#include "base/list.h"

#include <gelf.h>

#define FP_NEEDED_MAX 4096 /* libraries that one file may name */

/* For a file whose bytes are brought into memory only as they are needed. */
struct fp_elf_source {
    void (*fetch)(struct fp_elf_source *source, size_t offset, size_t length);
};

struct fp_elf {
    const char *interpreter, *soname; /* or NULL */
    const char *rpath, *runpath;      /* or NULL; a RUNPATH cancels the RPATH */
    bool no_default_folders;          /* linked with -z nodefaultlib */
    struct fp_strings needed;

    const char *bytes;
    struct fp_elf_source *source; /* or NULL */
    GElf_Phdr *segments;
    size_t segment_count;
    GElf_Addr strings, symbols, gnu_hash, hash, relocations, unwind_table;
    GElf_Xword relocations_size, strings_size;
};

/* Returns NULL unless `bytes` is a whole, dynamically linked file for this machine. The result
 * refers to `bytes`, which is not written to. */
struct fp_elf *fp_elf_parse(struct fp_arena *arena, char *bytes, size_t size);
struct fp_elf *fp_elf_parse_from(struct fp_arena *arena, char *bytes, size_t size,
                                 struct fp_elf_source *source);

/* Whether the file exports `name`. Fills `symbol` unless that is NULL. */
bool fp_elf_symbol(const struct fp_elf *elf, const char *name, GElf_Sym *symbol);

/* Whether a name that the file imports or exports holds `text`. */
bool fp_elf_has_name(const struct fp_elf *elf, const char *text);

/* These return a string within the file, or NULL if it does not show. */

/* The contents of the exported array `name`. */
const char *fp_elf_array_text(const struct fp_elf *elf, const char *name);

/* What the pointer at `address` points to. */
const char *fp_elf_pointed_text(const struct fp_elf *elf, GElf_Addr address);

/* What the exported function `name` returns, if it does nothing else. Only on x86-64. */
const char *fp_elf_returned_text(const struct fp_elf *elf, const char *name);

/* The same for a number, with 0 for failure. */
uint32_t fp_elf_returned_number(const struct fp_elf *elf, const char *name);

/* The first constant text that begins with `start`, behind `after` unless that is NULL. This reads
 * up to 2 MiB of the file, so it is the last resort. */
const char *fp_elf_find_text(const struct fp_elf *elf, const char *start, const char *after);

#endif
