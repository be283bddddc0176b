/* What a Python module's text shows of what it will import and start. Nothing here reads a file. */
#ifndef FABPREP_GATHER_STACK_PYTHON_SOURCE_H
#define FABPREP_GATHER_STACK_PYTHON_SOURCE_H

#include "base/list.h"

/* When a statement runs, from surest to least sure. The test for "__main__" counts as a call. */
enum fp_python_when { FP_ALWAYS, FP_TRIED, FP_WHEN_CALLED, FP_ON_CONDITION };

struct fp_python_import {
    const char *module; /* with its leading dots; `from a import b` gives a and a.b */
    enum fp_python_when when;
};

struct fp_python_path {
    const char *text;
    bool from_file; /* it starts at the module's folder */
};

struct fp_python_source {
    bool sound; /* false if a string or a bracket does not end */
    struct fp_python_import *imports;
    size_t import_count;

    /* Only if asked for. */
    const char *task_variable; /* by which it tells its task from the others, or NULL */
    struct fp_strings started; /* the programs that it may start; "" for one that does not show */
    struct fp_python_path *paths; /* that it adds to sys.path */
    size_t path_count;
    bool names_launcher;
    bool spawns, has_pool; /* through MPI itself; through mpi4py's MPIPoolExecutor */
};

/* `text` need not end in a NUL. With `deeds` it looks at more than the imports. */
struct fp_python_source fp_python_scan(struct fp_arena *arena, const char *text, size_t size,
                                       bool deeds);

#endif
