#include "gather/stack/python_imports.h"

#include "base/text.h"
#include "base/words.h"
#include "gather/stack/libraries.h"
#include "gather/stack/library_files.h"
#include "gather/stack/python_source.h"
#include "gather/stack/script.h"

#include <string.h>

#define SOURCE_MAX (4 << 20)
#define ALL_SOURCES_MAX (16 << 20)
#define OWN_MODULES_MAX 512
#define INSTALLED_MODULES_MAX 512
#define PACKAGE_MODULES_MAX 48 /* of those, in one package; its MPI shows near its top */

/* They are large, and imported by nearly every program. */
static const char without_mpi[] = "numpy scipy pandas matplotlib sklearn sympy numba";

/* They run as well in one process, whatever they were built with. */
static const char can_do_without[] = "h5py netCDF4 tables adios2 vtk vtkmodules";

/* Their MPI is used only when a program asks for it by name, and NCCL is what matters. */
static const char for_gpus[] = "torch jax cupy";
static const char over_torch[] =
    "lightning pytorch_lightning accelerate deepspeed transformers torchvision torchrun vllm";

/* One import that is to be followed. */
struct visit {
    const char *name; /* with dots */
    struct fp_module module;
    const struct visit *importer;
    bool sure; /* every import on the way here runs, and is meant */
    bool is_main, installed;
    struct visit *next;
};

struct queue {
    struct visit *first, **end;
};

struct walk {
    const struct fp_reader *reader;
    struct fp_arena *arena;
    const struct fp_command *command;
    struct fp_python *python;
    struct fp_loader *loader;
    struct fp_stack *stack;
    struct queue own, installed;
    struct fp_table visits, package_counts;
    const struct visit *mpi; /* the surest that leads to it */
    const char *doubt;
    size_t own_count, installed_count, bytes;
    bool gave_up, starts_programs;
    bool has_workers; /* a pool takes the other ranks, and spawns none */
};

static const char *top_of(struct fp_arena *arena, const char *name)
{
    return fp_strndup(arena, name, strcspn(name, "."));
}

static void enqueue(struct walk *walk, struct visit visit)
{
    void **slot = fp_table_slot(walk->arena, &walk->visits, visit.name);
    const struct visit *earlier = *slot;
    if (earlier && (earlier->sure || !visit.sure))
        return;
    const char *path = visit.module.file ? visit.module.file : visit.module.folder;
    visit.installed = path && fp_python_is_installed(path);
    struct visit *copy = *slot = fp_alloc(walk->arena, 1, sizeof *copy);
    struct queue *queue = visit.installed ? &walk->installed : &walk->own;
    *copy = visit;
    *queue->end = copy;
    queue->end = &copy->next;
}

/* Without an MPI of its own, a program may still load NCCL. */
static void note_gpu_libraries(struct walk *walk, const struct fp_module *package, const char *name)
{
    const struct fp_loader *own = walk->loader;
    struct fp_loader loader = {.files = own->files, .env = own->env, .directory = own->directory};
    struct fp_module module;
    if (!package->folder || fp_table_get(&walk->visits, name))
        return;
    *fp_table_slot(walk->arena, &walk->visits, name) =
        fp_alloc(walk->arena, 1, sizeof(struct visit));
    fp_loader_start(&loader, own->first->file);
    bool is_torch = fp_equal(name, "torch");
    if (is_torch && fp_python_find(walk->python, package->folder, "_C", &module) &&
        module.is_extension)
        fp_loader_open(&loader, loader.first, module.file);
    else if (is_torch && fp_python_find(walk->python, package->folder, "lib", &module) &&
             module.folder)
        fp_loader_open(&loader, loader.first,
                       fp_path_from(walk->arena, module.folder, "libtorch_python.so"));
    if (!is_torch)
        fp_loader_open(
            &loader, loader.first,
            fp_path_beside(walk->arena, package->folder, "nvidia/nccl/lib/libnccl.so.2"));
    struct fp_reading reading = {walk->arena, &loader, NULL, walk->stack};
    fp_note_trait(&reading, "torch", is_torch);
    fp_note_trait(&reading, "cuda", fp_loader_has(&loader, "libcudart"));
    fp_note_trait(&reading, "hip", fp_loader_has(&loader, "libamdhip64"));
    bool is_within =
        fp_object_exports(fp_loader_find(&loader, "libtorch_cuda"), "ncclCommInitRank");
    if (fp_note_trait(&reading, "nccl",
                      is_within || fp_loader_has(&loader, "libnccl") ||
                          fp_loader_has(&loader, "librccl")))
        fp_read_nccl_files(&loader, walk->stack);
}

/* Importing a.b.c imports a and a.b first. */
static void import(struct walk *walk, const struct visit *importer, const char *name, bool sure)
{
    struct fp_strings parts = fp_split(walk->arena, name, ".");
    struct fp_module module = {0};
    const char *path = NULL;
    for (size_t i = 0; i < parts.count && (i == 0 || module.folder); i++) {
        const char *folder = module.folder, *part = parts.items[i];
        bool chooses_itself = i == 1 && fp_word_in(fp_format(walk->arena, "%s.%s", path, part),
                                                   "mpi4py.MPI petsc4py.PETSc slepc4py.SLEPc");
        path = path ? fp_format(walk->arena, "%s.%s", path, part) : part;
        if (chooses_itself)
            module = (struct fp_module){.folder = folder, .is_extension = true};
        else if (!fp_python_find(walk->python, folder, part, &module))
            return;
        bool is_known = i == 0 && fp_python_is_installed(module.file ? module.file : module.folder);
        if (is_known && fp_word_in(part, over_torch) &&
            fp_python_find(walk->python, NULL, "torch", &module))
            part = "torch";
        if (is_known && fp_word_in(part, for_gpus))
            note_gpu_libraries(walk, &module, part);
        if (is_known && (fp_word_in(part, for_gpus) || fp_word_in(part, over_torch) ||
                         fp_word_in(part, without_mpi)))
            return;
        sure &= !(is_known && fp_word_in(part, can_do_without));
        enqueue(walk,
                (struct visit){.name = path, .module = module, .importer = importer, .sure = sure});
    }
}

/* Returns NULL if the dots lead out of the importer's package. */
static const char *absolute_name(struct fp_arena *arena, const struct visit *importer,
                                 const char *name)
{
    size_t dots = strspn(name, ".");
    if (!dots)
        return name;
    struct fp_strings parts = fp_split(arena, importer->name, ".");
    size_t up = dots - (importer->module.folder != NULL);
    if (up >= parts.count)
        return NULL;
    parts.count -= up;
    return fp_format(arena, "%s.%s", fp_join(arena, &parts, "."), name + dots);
}

/* What the user has written is meant, where it runs. A package that only tries mpi4py can do
 * without it, and what else it may import is not followed. */
static void import_all(struct walk *walk, const struct visit *visit,
                       const struct fp_python_source *source)
{
    enum fp_python_when surely = visit->is_main     ? FP_WHEN_CALLED
                                 : visit->installed ? FP_ALWAYS
                                                    : FP_TRIED;
    for (size_t i = 0; i < source->import_count; i++) {
        const struct fp_python_import *entry = &source->imports[i];
        const char *name = absolute_name(walk->arena, visit, entry->module);
        bool is_tried = entry->when == FP_TRIED && fp_starts_with(name, "mpi4py");
        if (name && (entry->when <= surely || !visit->installed || is_tried))
            import(walk, visit, name, visit->sure && entry->when <= surely);
    }
}

static void doubt(struct walk *walk, const struct visit *visit, const char *deed)
{
    if (!walk->doubt)
        walk->doubt = fp_format(walk->arena, "%s %s", visit->name, deed);
}

/* An MPI program that a rank starts would take that rank's connection to Slurm for its own. The
 * arguments do not show, so neither does what a wrapper such as numactl would start. */
static bool is_plain_program(const struct walk *walk, const char *name)
{
    struct fp_command command = {fp_split(walk->arena, fp_format(walk->arena, "%s ? ?", name), " "),
                                 walk->command->env, walk->command->directory};
    struct fp_reader plain = *walk->reader;
    struct fp_stack stack;
    plain.as_written = true;
    return fp_read_inner(&plain, &command, &(struct fp_stack){0}, &stack) == FP_SEEN &&
           stack.mpi == FP_MPI_UNKNOWN;
}

static void note_deeds(struct walk *walk, const struct visit *visit,
                       const struct fp_python_source *source)
{
    if (source->spawns || (source->has_pool && !walk->has_workers))
        doubt(walk, visit, "spawns its own MPI processes");
    for (size_t i = 0; i < source->started.count && !walk->starts_programs; i++) {
        walk->starts_programs = !is_plain_program(walk, source->started.items[i]);
        if (walk->starts_programs)
            doubt(walk, visit, "starts other programs, which may use MPI");
    }
    if (source->names_launcher)
        fp_strings_add_once(walk->arena, &walk->stack->traits, "names-launcher");
    for (size_t i = 0; i < source->path_count; i++) {
        const char *start = source->paths[i].from_file && visit->module.file
                                ? fp_folder_of(walk->arena, visit->module.file)
                                : walk->command->directory;
        fp_strings_add_once(walk->arena, &walk->python->path,
                            fp_path_from(walk->arena, start, source->paths[i].text));
    }
}

static void read_text(struct walk *walk, const struct visit *visit, const char *text, size_t size)
{
    walk->bytes += size;
    bool fits = size <= SOURCE_MAX && walk->bytes <= ALL_SOURCES_MAX;
    /* The user's farm may be an installed package too. */
    bool deeds =
        !visit->installed || (fits && memmem(text, size, "SLURM_PROCID", strlen("SLURM_PROCID")));
    struct fp_python_source source = fp_python_scan(walk->arena, text, fits ? size : 0, deeds);
    if (source.task_variable)
        doubt(walk, visit,
              fp_format(walk->arena, "reads %s, as a task farm does", source.task_variable));
    /* One of the user's own modules that cannot be read may be what makes the tasks a farm. */
    walk->gave_up |= !visit->installed && (!fits || !source.sound);
    if (!visit->installed && fits) {
        note_deeds(walk, visit, &source);
        if (memmem(text, size, "clude", strlen("clude")))
            fp_script_lists(walk->arena, fp_strndup(walk->arena, text, size),
                            &walk->stack->script_variables);
    }
    import_all(walk, visit, &source);
}

/* Another's extension that links MPI needs it only if it starts MPI itself. */
static void load_extension(struct walk *walk, struct visit *visit)
{
    const struct fp_object *before = fp_find_mpi(walk->loader);
    const struct fp_object *object = NULL;
    if (fp_equal(visit->name, "mpi4py.MPI"))
        fp_load_mpi4py(walk->python, walk->loader, visit->module.folder);
    else if (!visit->module.file)
        fp_load_petsc4py(walk->python, walk->loader, visit->module.folder,
                         strchr(visit->name, '.') + 1);
    else if (!(object = fp_loader_open(walk->loader, walk->loader->first, visit->module.file)))
        return;
    bool starts_mpi = object && fp_elf_has_name(object->elf, "MPI_Init");
    if (!fp_find_mpi(walk->loader) ||
        (object && before && !starts_mpi && !fp_object_needs(object, "libmpi*")))
        return;
    visit->sure &= !object || starts_mpi || !visit->installed;
    if (!walk->mpi || (visit->sure && !walk->mpi->sure))
        walk->mpi = visit;
}

static bool is_within_limits(struct walk *walk, const struct visit *visit)
{
    if (!visit->installed) {
        walk->gave_up |= ++walk->own_count > OWN_MODULES_MAX;
        return !walk->gave_up;
    }
    void **slot =
        fp_table_slot(walk->arena, &walk->package_counts, top_of(walk->arena, visit->name));
    if (!*slot)
        *slot = fp_alloc(walk->arena, 1, sizeof(int));
    return ++*(int *)*slot <= PACKAGE_MODULES_MAX &&
           ++walk->installed_count <= INSTALLED_MODULES_MAX;
}

/* All the user's modules are read, and of the installed ones only as many as lead to a sure MPI. */
static struct visit *dequeue(struct walk *walk)
{
    struct queue *queue = walk->own.first ? &walk->own : &walk->installed;
    struct visit *visit = queue->first;
    if (!visit || walk->gave_up || (visit->installed && walk->mpi && walk->mpi->sure))
        return NULL;
    queue->first = visit->next;
    if (!queue->first)
        queue->end = &queue->first;
    return visit;
}

static void visit_all(struct walk *walk)
{
    for (struct visit *visit; (visit = dequeue(walk));) {
        if (!is_within_limits(walk, visit))
            continue;
        if (visit->module.is_extension) {
            load_extension(walk, visit);
        } else if (visit->module.file) {
            const struct fp_file *file = fp_file_open(walk->python->files, visit->module.file);
            read_text(walk, visit, file->bytes ? file->bytes : "", file->bytes ? file->size : 0);
        }
    }
}

/* Names an installed package once, and not each of its modules. */
static void add_evidence(struct walk *walk, const struct visit *visit)
{
    if (visit->importer)
        add_evidence(walk, visit->importer);
    const char *name = visit->installed ? top_of(walk->arena, visit->name) : visit->name;
    fp_strings_add_once(walk->arena, &walk->stack->evidence,
                        visit->importer ? fp_format(walk->arena, "imports %s", name) : visit->name);
}

static void start_module(struct walk *walk, const struct visit *command, const char *name)
{
    import(walk, command, fp_format(walk->arena, "%s.__main__", name), true);
    struct visit *first = fp_table_get(&walk->visits, fp_format(walk->arena, "%s.__main__", name));
    if (!first)
        first = fp_table_get(&walk->visits, name);
    if (first)
        first->is_main = true;
    walk->gave_up |= !first;
}

enum fp_sight fp_follow_imports(const struct fp_reader *reader, const struct fp_command *command,
                                struct fp_python *python, struct fp_loader *loader,
                                const struct fp_python_main *main, struct fp_stack *stack)
{
    struct walk *walk = fp_alloc(reader->arena, 1, sizeof *walk);
    *walk = (struct walk){.reader = reader,
                          .arena = reader->arena,
                          .command = command,
                          .python = python,
                          .loader = loader,
                          .stack = stack,
                          .has_workers = main->under_futures,
                          .own.end = &walk->own.first,
                          .installed.end = &walk->installed.first};
    struct visit *root = fp_alloc(reader->arena, 1, sizeof *root);
    *root = (struct visit){
        .name = main->name, .module.file = main->file, .sure = true, .is_main = true};
    const struct fp_file *file = main->file ? fp_file_open(reader->files, main->file) : NULL;
    if (main->module)
        start_module(walk, root, main->module);
    else if (main->text)
        read_text(walk, root, main->text, strlen(main->text));
    else if (file && file->bytes)
        read_text(walk, root, file->bytes, file->size);
    else
        return FP_UNSEEN;
    if (main->under_mpi4py)
        import(walk, root, "mpi4py.MPI", true);
    visit_all(walk);
    if (walk->gave_up || !walk->mpi)
        return walk->gave_up || walk->starts_programs ? FP_UNSEEN : FP_SEEN;
    stack->kind = FP_PROGRAM_DYNAMIC;
    fp_read_libraries(loader, stack);
    add_evidence(walk, walk->mpi);
    stack->doubt = walk->doubt;
    if (!walk->doubt && !walk->mpi->sure) {
        fp_strings_add(walk->arena, &stack->traits, "may-use-mpi");
        stack->doubt = fp_format(walk->arena, "%s may load MPI, but nothing shows that it uses it",
                                 main->name);
    }
    return FP_SEEN;
}
