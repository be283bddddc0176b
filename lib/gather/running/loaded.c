/* The MPI and transport libraries that a process has mapped. */
#include "gather/running/readers.h"

#include "base/text.h"
#include "decide/pmi.h"
#include "gather/stack/loader.h"
#include "gather/stack/stack.h"
#include "gather/stack/versions.h"

#include <stdlib.h>
#include <string.h>

typedef const char *version_reader(struct fp_files *files, struct fp_file *file);

static const struct known {
    const char *name;
    version_reader *version;
} known[] = {
    {"libmpi", fp_mpi_version},
    {"libucp", fp_libucx_version},
    {"libuct_ib", NULL},
    {"libfabric", fp_libfabric_version},
    {"libibverbs", NULL},
    {"libefa", NULL},
    {"libpsm2", NULL},
    {"libcxi", NULL},
    {"libxpmem", NULL},
    {"libnccl-net*", NULL},
    {"libnccl", fp_file_numbers},
    {"librccl", fp_file_numbers},
    {"libpmix", fp_libpmix_version},
    {"libpmi", NULL},
    {"libpmi2", NULL},
    {"libpals", NULL},
};

static const struct known *known_as(const char *path)
{
    if (fp_is_mpi_library(path))
        return known;
    for (size_t i = 1; i < FP_COUNT(known); i++)
        if (fp_is_library(path, known[i].name))
            return &known[i];
    return NULL;
}

/* A file that was replaced is named "PATH (deleted)". */
static const struct known *known_mapping(const char *path)
{
    char name[256];
    (void)snprintf(name, sizeof name, "%.255s", fp_base_name(path));
    name[strcspn(name, " ")] = '\0';
    return fp_starts_with(name, "lib") ? known_as(name) : NULL;
}

void fp_process_read_maps(struct fp_arena *arena, struct fp_job_process *process)
{
    FILE *maps = fp_process_open(process->pid, "maps");
    char *line = NULL;
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        if (fp_starts_with(path, "/dev/shm/") || fp_starts_with(path, "/SYSV"))
            process->maps_shared_memory = true;
        const struct known *library = path ? known_mapping(path) : NULL;
        if (library && !fp_strings_has(&process->libraries, path))
            fp_strings_add(arena, &process->libraries, fp_strdup(arena, path));
        process->has_mpi = process->has_mpi || library == known;
    }
    free(line);
    if (maps)
        (void)fclose(maps);
}

/* An MPICH that has loaded PMIx may be built for nothing else. */
static bool speaks_pmi(struct fp_arena *arena, const struct fp_job_process *process,
                       const struct fp_loaded_set *set, const char *libmpi)
{
    if (set->mpi == FP_MPI_OPEN_MPI)
        return fp_loaded_find(set, "libpmi2") || fp_loaded_find(set, "libpmi");
    if (!libmpi || !fp_loaded_find(set, "libpmix"))
        return true;
    struct fp_stack stack = {0};
    struct fp_strings command = {&libmpi, 1};
    fp_stack_read(
        arena,
        &(struct fp_stack_query){.command = &command, .env = &process->env, .directory = "/"},
        &stack);
    return fp_pmi_spoken(&(struct fp_pmi_client){.mpi = stack.mpi, .traits = stack.traits}) !=
           FP_PMI_PMIX;
}

/* Through the process's own root, which is another in a container. */
static struct fp_file *open_as_seen(struct fp_files *files, pid_t pid, const char *path)
{
    struct fp_file *file =
        fp_file_open(files, fp_format(files->arena, "/proc/%d/root%s", (int)pid, path));
    return file->elf ? file : fp_file_open(files, path);
}

static struct fp_loaded_set read_set(struct fp_files *files, const struct fp_job_process *process)
{
    struct fp_loaded_set set = {.mpi = process->has_mpi ? FP_MPI_OTHER : FP_MPI_UNKNOWN};
    const char *libmpi = NULL;
    for (const struct known *kind = known; kind < known + FP_COUNT(known); kind++) {
        for (size_t i = 0; i < process->libraries.count; i++) {
            const char *path = process->libraries.items[i];
            if (known_mapping(path) != kind)
                continue;
            struct fp_file *file = open_as_seen(files, process->pid, path);
            const char *version = file->elf && kind->version ? kind->version(files, file) : NULL;
            if (kind == known && file->elf && !libmpi) {
                set.mpi = fp_identify_mpi(files, file, &version);
                libmpi = file->path;
            }
            *FP_APPEND(files->arena, set.items, set.count) = (struct fp_loaded){
                fp_strndup(files->arena, kind->name, strcspn(kind->name, "*")), path,
                fp_is_set(version) ? version : NULL, (long long)file->size};
        }
    }
    set.speaks_pmi = speaks_pmi(files->arena, process, &set, libmpi);
    return set;
}

static bool is_set_of(const struct fp_loaded_set *set, const struct fp_job_process *process)
{
    for (size_t i = 0; i < set->count; i++)
        if (!fp_strings_has(&process->libraries, set->items[i].path))
            return false;
    return set->count == process->libraries.count;
}

int fp_loaded_set_of(struct fp_files *files, const struct fp_job_process *process,
                     struct fp_running_node *node)
{
    for (size_t i = 0; i < node->set_count; i++)
        if (is_set_of(&node->sets[i], process))
            return (int)i;
    struct fp_loaded_set set = read_set(files, process);
    *FP_APPEND(files->arena, node->sets, node->set_count) = set;
    return (int)node->set_count - 1;
}
