/* Turns the libraries that were found into facts. Each part adds to the same stack. */
#ifndef FABPREP_GATHER_STACK_LIBRARIES_H
#define FABPREP_GATHER_STACK_LIBRARIES_H

#include "facts/stack.h"
#include "gather/stack/loader.h"

struct fp_reading {
    struct fp_arena *arena;
    struct fp_loader *loader;
    struct fp_object *libmpi; /* or NULL */
    struct fp_stack *stack;
};

/* Fills in the libraries, traits, shadows and parameter files for a started `loader`. The stack's
 * launcher_settings are already known, since they may name more files. */
void fp_read_libraries(struct fp_loader *loader, struct fp_stack *stack);

/* Returns the first MPI library that is loaded, or NULL. */
struct fp_object *fp_find_mpi(const struct fp_loader *loader);

/* Adds `trait` if `holds`, and returns `holds`. */
bool fp_note_trait(const struct fp_reading *reading, const char *trait, bool holds);

/* Loads the components that Open MPI opens at run time, and reads its parameter files. */
void fp_read_open_mpi(const struct fp_reading *reading);

/* For MPICH and the products made from it. Loads what Intel MPI opens at run time. */
void fp_read_mpich(const struct fp_reading *reading);

/* Notes whose libpmi or libpmi2 is loaded, if any: slurm-pmi or cray-pmi. */
void fp_note_pmi_maker(const struct fp_reading *reading);

void fp_read_shadows(const struct fp_reading *reading);

#endif
