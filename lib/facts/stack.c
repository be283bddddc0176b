#include "facts/stack.h"

const char *const fp_mpi_names[] = {"unknown",    "openmpi", "mpich", "intel-mpi",
                                    "cray-mpich", "mvapich", "other", NULL};

static const char *const kind_names[] = {"none", "missing", "opaque", "container", "dynamic", NULL};

static const struct fp_field library_fields[] = {
    FP_FIELD(fp_library, path, STRING),
    FP_FIELD(fp_library, version, STRING),
    {0},
};

static const struct fp_field shadow_fields[] = {
    FP_FIELD(fp_shadow, name, NAME),
    FP_STRUCT_FIELD(fp_shadow, loaded, library_fields),
    FP_STRUCT_FIELD(fp_shadow, meant, library_fields),
    FP_FIELD(fp_shadow, older, BOOL),
    {0},
};

const struct fp_field fp_stack_fields[] = {
    FP_ENUM_FIELD(fp_stack, kind, kind_names),
    FP_FIELD(fp_stack, program, STRING),
    FP_ENUM_FIELD(fp_stack, mpi, fp_mpi_names),
    FP_STRUCT_FIELD(fp_stack, libmpi, library_fields),
    FP_STRUCT_FIELD(fp_stack, libfabric, library_fields),
    FP_STRUCT_FIELD(fp_stack, libpmix, library_fields),
    FP_STRUCT_FIELD(fp_stack, libucx, library_fields),
    FP_FIELD(fp_stack, slurm_pmi2, STRING),
    FP_FIELD(fp_stack, traits, STRINGS),
    FP_FIELD(fp_stack, evidence, STRINGS),
    FP_FIELD(fp_stack, doubt, STRING),
    FP_FIELD(fp_stack, launcher, STRING),
    FP_FIELD(fp_stack, is_daemon, BOOL),
    FP_ENUM_FIELD(fp_stack, launcher_mpi, fp_mpi_names),
    FP_FIELD(fp_stack, launcher_version, STRING),
    FP_FIELD(fp_stack, path_launcher, STRING),
    FP_ENUM_FIELD(fp_stack, path_launcher_mpi, fp_mpi_names),
    FP_FIELD(fp_stack, launcher_settings, ENV),
    FP_FIELD(fp_stack, user_settings, ENV),
    FP_FIELD(fp_stack, system_settings, ENV),
    FP_FIELD(fp_stack, batch_exports, ENV),
    FP_FIELD(fp_stack, script_variables, STRINGS),
    FP_FIELD(fp_stack, script_settings, ENV),
    FP_FIELD(fp_stack, unseen, STRING),
    FP_FIELD(fp_stack, missing, STRINGS),
    FP_ARRAY_FIELD(fp_stack, shadows, shadow_count, fp_shadow, shadow_fields),
    {0},
};

const char *fp_mpi_title(struct fp_arena *arena, enum fp_mpi mpi, const char *version)
{
    static const char *const names[] = {
        [FP_MPI_UNKNOWN] = "an MPI",  [FP_MPI_OPEN_MPI] = "Open MPI", [FP_MPI_MPICH] = "MPICH",
        [FP_MPI_INTEL] = "Intel MPI", [FP_MPI_CRAY] = "Cray MPICH",   [FP_MPI_MVAPICH] = "MVAPICH",
        [FP_MPI_OTHER] = "an MPI"};
    return version ? fp_format(arena, "%s %s", names[mpi], version) : names[mpi];
}

const char *fp_stack_evidence(struct fp_arena *arena, const struct fp_stack *stack)
{
    struct fp_strings links = {0};
    if (!stack->evidence.count)
        return NULL;
    for (size_t i = 1; i < stack->evidence.count; i++)
        fp_strings_add(arena, &links, stack->evidence.items[i]);
    fp_strings_add(
        arena, &links,
        fp_format(arena, "loads %s", fp_mpi_title(arena, stack->mpi, stack->libmpi.version)));
    return fp_format(arena, "%s %s", stack->evidence.items[0], fp_join(arena, &links, ", which "));
}
