#include "gather/stack/elf.h"

#include "base/table.h"

#include <limits.h>
#include <link.h>
#include <string.h>

#define SHORT_TEXT_MAX 256
#define TEXT_MAX 65536
#define CONSTANTS_MAX (2 << 20)
#define HASH_CHAIN_MAX 4096

/* The header of the running program, which the linker provides. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

/* Returns `bytes`, once `length` of them are there. */
static const char *fetched(const struct fp_elf *elf, const char *bytes, size_t length)
{
    if (elf->source && bytes)
        elf->source->fetch(elf->source, (size_t)(bytes - elf->bytes), length);
    return bytes;
}

static const GElf_Phdr *segment_at(const struct fp_elf *elf, GElf_Addr address)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const GElf_Phdr *segment = &elf->segments[i];
        if (address >= segment->p_vaddr && address - segment->p_vaddr < segment->p_filesz)
            return segment;
    }
    return NULL;
}

/* Returns the file's bytes for `address`, and stores how many follow in the same segment. */
static const char *bytes_at(const struct fp_elf *elf, GElf_Addr address, size_t *room)
{
    const GElf_Phdr *segment = address ? segment_at(elf, address) : NULL;
    *room = segment ? segment->p_filesz - (address - segment->p_vaddr) : 0;
    return segment ? elf->bytes + segment->p_offset + (address - segment->p_vaddr) : NULL;
}

static bool copy_from(const struct fp_elf *elf, GElf_Addr address, void *value, size_t size)
{
    size_t room;
    const char *bytes = bytes_at(elf, address, &room);
    if (!bytes || room < size)
        return false;
    memcpy(value, fetched(elf, bytes, size), size);
    return true;
}

static uint32_t word_at(const struct fp_elf *elf, GElf_Addr table, uint64_t index)
{
    uint32_t word;
    return copy_from(elf, table + index * sizeof word, &word, sizeof word) ? word : 0;
}

static const char *text_at(const struct fp_elf *elf, GElf_Addr address)
{
    size_t room;
    const char *text = bytes_at(elf, address, &room);
    for (size_t most = SHORT_TEXT_MAX; text && most <= TEXT_MAX;
         most *= TEXT_MAX / SHORT_TEXT_MAX) {
        size_t length = room < most ? room : most;
        if (memchr(fetched(elf, text, length), '\0', length))
            return text;
    }
    return NULL;
}

static bool is_for_this_machine(Elf *handle)
{
    GElf_Ehdr header;
    return gelf_getehdr(handle, &header) && header.e_machine == own_header.e_machine &&
           (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

static bool read_segments(struct fp_arena *arena, Elf *handle, size_t size, struct fp_elf *elf,
                          GElf_Phdr *dynamic)
{
    size_t count;
    GElf_Addr interpreter = 0;
    if (elf_getphdrnum(handle, &count) < 0 || count > 256)
        return false;
    for (int i = 0; i < (int)count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(handle, i, &segment))
            return false;
        if (segment.p_type == PT_LOAD) {
            if (segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
                return false;
            *FP_APPEND(arena, elf->segments, elf->segment_count) = segment;
        } else if (segment.p_type == PT_DYNAMIC) {
            *dynamic = segment;
        } else if (segment.p_type == PT_INTERP) {
            interpreter = segment.p_vaddr;
        } else if (segment.p_type == PT_GNU_EH_FRAME) {
            elf->unwind_table = segment.p_vaddr;
        }
    }
    elf->interpreter = fp_strdup(arena, text_at(elf, interpreter));
    return dynamic->p_type == PT_DYNAMIC;
}

static void note_table(struct fp_elf *elf, const GElf_Dyn *entry)
{
    if (entry->d_tag == DT_STRTAB)
        elf->strings = entry->d_un.d_ptr;
    else if (entry->d_tag == DT_STRSZ)
        elf->strings_size = entry->d_un.d_val;
    else if (entry->d_tag == DT_SYMTAB)
        elf->symbols = entry->d_un.d_ptr;
    else if (entry->d_tag == DT_GNU_HASH)
        elf->gnu_hash = entry->d_un.d_ptr;
    else if (entry->d_tag == DT_HASH)
        elf->hash = entry->d_un.d_ptr;
    else if (entry->d_tag == DT_RELA)
        elf->relocations = entry->d_un.d_ptr;
    else if (entry->d_tag == DT_RELASZ)
        elf->relocations_size = entry->d_un.d_val;
    else if (entry->d_tag == DT_FLAGS_1)
        elf->no_default_folders = entry->d_un.d_val & DF_1_NODEFLIB;
}

static void note_name(struct fp_arena *arena, struct fp_elf *elf, const GElf_Dyn *entry)
{
    GElf_Sxword tag = entry->d_tag;
    if (tag != DT_NEEDED && tag != DT_SONAME && tag != DT_RPATH && tag != DT_RUNPATH)
        return;
    const char *text = text_at(elf, elf->strings + entry->d_un.d_val);
    if (!text)
        return;
    if (tag == DT_RPATH)
        elf->rpath = text;
    else if (tag == DT_RUNPATH)
        elf->runpath = text;
    else if (tag == DT_SONAME)
        elf->soname = text;
    else if (*text && strlen(text) < PATH_MAX && elf->needed.count < FP_NEEDED_MAX)
        fp_strings_add(arena, &elf->needed, fp_strdup(arena, text));
}

static bool read_dynamic(struct fp_arena *arena, Elf *handle, const GElf_Phdr *dynamic,
                         struct fp_elf *elf)
{
    if (elf->source)
        elf->source->fetch(elf->source, dynamic->p_offset, dynamic->p_filesz);
    Elf_Data *data =
        elf_getdata_rawchunk(handle, (int64_t)dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    int count = 0;
    for (; data && gelf_getdyn(data, count, &entry) && entry.d_tag != DT_NULL; count++)
        note_table(elf, &entry);
    for (int i = 0; i < count && gelf_getdyn(data, i, &entry); i++)
        note_name(arena, elf, &entry);
    elf->soname = fp_strdup(arena, elf->soname);
    elf->runpath = fp_strdup(arena, elf->runpath);
    elf->rpath = elf->runpath ? NULL : fp_strdup(arena, elf->rpath);
    return count > 0;
}

struct fp_elf *fp_elf_parse(struct fp_arena *arena, char *bytes, size_t size)
{
    return fp_elf_parse_from(arena, bytes, size, NULL);
}

struct fp_elf *fp_elf_parse_from(struct fp_arena *arena, char *bytes, size_t size,
                                 struct fp_elf_source *source)
{
    /* The magic number, class and byte order. libelf would also take archives and convert. */
    if (size < sizeof own_header || memcmp(bytes, own_header.e_ident, EI_DATA + 1) != 0)
        return NULL;
    ElfW(Ehdr) header;
    memcpy(&header, bytes, sizeof header);
    if (source)
        source->fetch(source, header.e_phoff, header.e_phnum * sizeof(ElfW(Phdr)));
    elf_version(EV_CURRENT);
    Elf *handle = elf_memory(bytes, size);
    struct fp_elf *elf = fp_alloc(arena, 1, sizeof *elf);
    GElf_Phdr dynamic = {0};
    elf->bytes = bytes;
    elf->source = source;
    bool usable = handle && is_for_this_machine(handle) &&
                  read_segments(arena, handle, size, elf, &dynamic) &&
                  read_dynamic(arena, handle, &dynamic, elf);
    elf_end(handle);
    return usable ? elf : NULL;
}

static bool is_symbol(const struct fp_elf *elf, uint32_t index, const char *name, GElf_Sym *found)
{
    ElfW(Sym) symbol;
    if (!copy_from(elf, elf->symbols + index * sizeof symbol, &symbol, sizeof symbol))
        return false;
    const char *text = text_at(elf, elf->strings + symbol.st_name);
    if (symbol.st_shndx == SHN_UNDEF || !text || strcmp(text, name) != 0)
        return false;
    if (found)
        *found = (GElf_Sym){.st_value = symbol.st_value, .st_size = symbol.st_size};
    return true;
}

static bool find_by_gnu_hash(const struct fp_elf *elf, const char *name, GElf_Sym *symbol)
{
    GElf_Addr table = elf->gnu_hash;
    uint32_t bucket_count = word_at(elf, table, 0), first = word_at(elf, table, 1);
    GElf_Addr buckets = table + 16 + word_at(elf, table, 2) * sizeof(ElfW(Addr));
    uint32_t hash = fp_name_hash(name);
    uint32_t index = bucket_count ? word_at(elf, buckets, hash % bucket_count) : 0;
    for (int step = 0; index && index >= first && step < HASH_CHAIN_MAX; step++, index++) {
        uint32_t link = word_at(elf, buckets, (uint64_t)bucket_count + index - first);
        if ((link | 1) == (hash | 1) && is_symbol(elf, index, name, symbol))
            return true;
        if (link & 1)
            break;
    }
    return false;
}

static bool find_by_hash(const struct fp_elf *elf, const char *name, GElf_Sym *symbol)
{
    uint32_t bucket_count = word_at(elf, elf->hash, 0);
    uint32_t index = bucket_count ? word_at(elf, elf->hash, 2 + elf_hash(name) % bucket_count) : 0;
    for (int step = 0; index && step < HASH_CHAIN_MAX; step++) {
        if (is_symbol(elf, index, name, symbol))
            return true;
        index = word_at(elf, elf->hash, 2 + (uint64_t)bucket_count + index);
    }
    return false;
}

bool fp_elf_has_name(const struct fp_elf *elf, const char *text)
{
    size_t room;
    const char *names = bytes_at(elf, elf->strings, &room);
    size_t size = elf->strings_size < room ? elf->strings_size : room;
    return names && memmem(fetched(elf, names, size), size, text, strlen(text));
}

bool fp_elf_symbol(const struct fp_elf *elf, const char *name, GElf_Sym *symbol)
{
    if (elf->gnu_hash)
        return find_by_gnu_hash(elf, name, symbol);
    return elf->hash && find_by_hash(elf, name, symbol);
}

const char *fp_elf_array_text(const struct fp_elf *elf, const char *name)
{
    GElf_Sym symbol;
    return fp_elf_symbol(elf, name, &symbol) ? text_at(elf, symbol.st_value) : NULL;
}

const char *fp_elf_pointed_text(const struct fp_elf *elf, GElf_Addr address)
{
    ElfW(Addr) target;
    if (!copy_from(elf, address, &target, sizeof target))
        return NULL;
    /* GNU ld stores the target in place; lld leaves it to the relocation alone. */
    ElfW(Rela) relocation;
    for (GElf_Xword at = 0; !target && at < elf->relocations_size; at += sizeof relocation) {
        if (!copy_from(elf, elf->relocations + at, &relocation, sizeof relocation))
            break;
        if (relocation.r_offset == address)
            target = (ElfW(Addr))relocation.r_addend;
    }
    return text_at(elf, target);
}

/* Matches a function that is one instruction with a 32-bit operand, and then `ret`. Stores the
 * operand and the address behind it. */
static bool read_getter(const struct fp_elf *elf, const char *name, const char *opcode,
                        int32_t *operand, GElf_Addr *end)
{
    static const char endbr64[] = "\xf3\x0f\x1e\xfa", ret = '\xc3';
    GElf_Sym symbol;
    char code[12];
    if (own_header.e_machine != EM_X86_64 || !fp_elf_symbol(elf, name, &symbol) ||
        !copy_from(elf, symbol.st_value, code, sizeof code))
        return false;
    size_t start = memcmp(code, endbr64, strlen(endbr64)) == 0 ? strlen(endbr64) : 0;
    size_t at = start + strlen(opcode);
    if (memcmp(code + start, opcode, strlen(opcode)) != 0 || code[at + sizeof *operand] != ret)
        return false;
    memcpy(operand, code + at, sizeof *operand);
    *end = symbol.st_value + at + sizeof *operand;
    return true;
}

const char *fp_elf_returned_text(const struct fp_elf *elf, const char *name)
{
    static const char lea_rax[] = "\x48\x8d\x05";
    int32_t distance;
    GElf_Addr end;
    if (!read_getter(elf, name, lea_rax, &distance, &end))
        return NULL;
    return text_at(elf, end + (GElf_Addr)(int64_t)distance);
}

uint32_t fp_elf_returned_number(const struct fp_elf *elf, const char *name)
{
    static const char mov_eax[] = "\xb8";
    int32_t number;
    GElf_Addr end;
    return read_getter(elf, name, mov_eax, &number, &end) ? (uint32_t)number : 0;
}

/* Linkers put constants just before the unwind table. Without one, take the last read-only part. */
static const char *constants(const struct fp_elf *elf, size_t *size)
{
    const GElf_Phdr *segment = elf->unwind_table ? segment_at(elf, elf->unwind_table) : NULL;
    size_t end = segment ? elf->unwind_table - segment->p_vaddr : 0;
    for (size_t i = elf->segment_count; !segment && i-- > 0;) {
        if (!(elf->segments[i].p_flags & PF_W)) {
            segment = &elf->segments[i];
            end = segment->p_filesz;
        }
    }
    *size = end < CONSTANTS_MAX ? end : CONSTANTS_MAX;
    return fetched(elf, segment ? elf->bytes + segment->p_offset + end - *size : elf->bytes, *size);
}

const char *fp_elf_find_text(const struct fp_elf *elf, const char *start, const char *after)
{
    size_t size;
    const char *from = constants(elf, &size), *end = from + size;
    if (after && after >= from)
        from = after < end ? after + 1 : end;
    const char *text = memmem(from, (size_t)(end - from), start, strlen(start));
    return text && memchr(text, '\0', (size_t)(end - text)) ? text : NULL;
}
