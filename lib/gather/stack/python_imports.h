/* Following a Python program's imports to an MPI, or to NCCL. */
#ifndef FABPREP_GATHER_STACK_PYTHON_IMPORTS_H
#define FABPREP_GATHER_STACK_PYTHON_IMPORTS_H

#include "gather/stack/loader.h"
#include "gather/stack/program.h"
#include "gather/stack/python_paths.h"

/* What Python is told to run: one of `file`, `module` and `text`. */
struct fp_python_main {
    const char *name; /* for the evidence */
    const char *file, *module, *text;
    bool under_mpi4py;  /* python -m mpi4py */
    bool under_futures; /* of those, mpi4py.futures */
};

/* Loads the extensions that the program imports into `loader`, which has the interpreter, and fills
 * in `stack`. */
enum fp_sight fp_follow_imports(const struct fp_reader *reader, const struct fp_command *command,
                                struct fp_python *python, struct fp_loader *loader,
                                const struct fp_python_main *main, struct fp_stack *stack);

/* Loads the MPI module of the mpi4py in `folder`, and the MPI that it would choose. */
void fp_load_mpi4py(struct fp_python *python, struct fp_loader *loader, const char *folder);

/* The same for the PETSc module of petsc4py, or the SLEPc module of slepc4py. */
void fp_load_petsc4py(struct fp_python *python, struct fp_loader *loader, const char *folder,
                      const char *name);

#endif
