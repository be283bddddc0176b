#include "gather/stack/system.h"

#include "base/text.h"

#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>

#ifdef __x86_64__
#include <cpuid.h>

/* __builtin_cpu_is would question the CPU at every start, which is slow in a virtual machine. */
const char *fp_system_cpu_vendor(void)
{
    unsigned vendor = 0;
    __get_cpuid_max(0, &vendor);
    return vendor == signature_INTEL_ebx ? "Intel" : vendor == signature_AMD_ebx ? "AMD" : NULL;
}
#else
const char *fp_system_cpu_vendor(void)
{
    return NULL;
}
#endif

#if defined __x86_64__ && __GLIBC_PREREQ(2, 34)
#include <sys/platform/x86.h>

const char *const *fp_system_levels(void)
{
    static const char *const levels[] = {"x86-64-v4", "x86-64-v3", "x86-64-v2", NULL};
    if (!CPU_FEATURE_ACTIVE(SSE4_2) || !CPU_FEATURE_ACTIVE(POPCNT))
        return levels + 3;
    if (!CPU_FEATURE_ACTIVE(AVX2) || !CPU_FEATURE_ACTIVE(BMI2) || !CPU_FEATURE_ACTIVE(FMA))
        return levels + 2;
    return CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512DQ) ? levels : levels + 1;
}

/* glibc overrules the kernel's name for these. */
static bool is_haswell(void)
{
    return fp_equal(fp_system_cpu_vendor(), "Intel") && CPU_FEATURE_ACTIVE(AVX2);
}
#else
const char *const *fp_system_levels(void)
{
    static const char *const none[] = {NULL};
    return none;
}

static bool is_haswell(void)
{
    return false;
}
#endif

const char *fp_system_platform(void)
{
    const char *name = (const char *)getauxval(AT_PLATFORM); // NOLINT(performance-no-int-to-ptr)
    if (is_haswell())
        return "haswell";
    return name ? name : "";
}

static int note_libc(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;
    if (!fp_starts_with(fp_base_name(object->dlpi_name), "libc.so"))
        return 0;
    *(const char **)path = object->dlpi_name;
    return 1;
}

/* The loader's own folder is the one in which it found libc for this process. */
const char *fp_system_lib(struct fp_arena *arena)
{
    const char *libc = "";
    dl_iterate_phdr(note_libc, (void *)&libc);
    if (fp_starts_with(libc, "/usr/"))
        libc += strlen("/usr");
    if (!fp_starts_with(libc, "/lib") || !strchr(libc + 1, '/'))
        return "lib64";
    const char *end = strstr(libc, "/glibc-hwcaps/");
    return fp_strndup(arena, libc + 1, (size_t)((end ? end : strrchr(libc, '/')) - libc - 1));
}

#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define OLD_CACHE_MAGIC "ld.so-1.7.0"

struct cache_header {
    char magic[sizeof CACHE_MAGIC - 1];
    uint32_t count;
    uint32_t unused[6];
};

struct cache_entry {
    uint32_t flags, name, path, unused;
    uint64_t capabilities;
};

/* Up to glibc 2.31 a table in an older format comes first. */
static size_t old_table_size(const char *bytes, size_t size)
{
    enum { HEADER_SIZE = 16, ENTRY_SIZE = 12, ALIGNMENT = _Alignof(struct cache_entry) };
    uint32_t count;
    if (size < HEADER_SIZE || memcmp(bytes, OLD_CACHE_MAGIC, strlen(OLD_CACHE_MAGIC)) != 0)
        return 0;
    memcpy(&count, bytes + HEADER_SIZE - sizeof count, sizeof count);
    return (HEADER_SIZE + (size_t)count * ENTRY_SIZE + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* Puts the builds for this CPU, best first, ahead of the plain ones. */
static struct fp_strings rank_paths(struct fp_arena *arena, const struct fp_strings *tuned,
                                    const struct fp_strings *plain)
{
    struct fp_strings paths = {0};
    for (const char *const *level = fp_system_levels(); *level; level++)
        for (size_t i = 0; i < tuned->count; i++)
            if (strstr(tuned->items[i], fp_format(arena, "/glibc-hwcaps/%s/", *level)))
                fp_strings_add(arena, &paths, tuned->items[i]);
    for (size_t i = 0; i < plain->count; i++)
        fp_strings_add(arena, &paths, plain->items[i]);
    return paths;
}

struct fp_strings fp_system_cache_lookup(struct fp_arena *arena, const char *bytes, size_t size,
                                         const char *name)
{
    struct fp_strings tuned = {0}, plain = {0};
    struct cache_header header;
    struct cache_entry entry;
    size_t skipped = bytes ? old_table_size(bytes, size) : 0, name_size = strlen(name) + 1;
    if (!bytes || skipped > size || size - skipped < sizeof header)
        return plain;
    bytes += skipped;
    size -= skipped;
    memcpy(&header, bytes, sizeof header);
    if (memcmp(header.magic, CACHE_MAGIC, sizeof header.magic) != 0 ||
        header.count > (size - sizeof header) / sizeof entry)
        return plain;
    for (size_t i = 0; i < header.count; i++) {
        memcpy(&entry, bytes + sizeof header + i * sizeof entry, sizeof entry);
        if (entry.name < size && size - entry.name >= name_size && entry.path < size &&
            !bytes[entry.name + name_size - 1] &&
            memcmp(bytes + entry.name, name, name_size) == 0 &&
            memchr(bytes + entry.path, '\0', size - entry.path))
            fp_strings_add(arena, entry.capabilities ? &tuned : &plain, bytes + entry.path);
    }
    return rank_paths(arena, &tuned, &plain);
}
