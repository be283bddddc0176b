/* Telling a task farm, whose tasks each solve a case of their own, from one MPI world. */
#ifndef FABPREP_GATHER_SLURM_FARM_H
#define FABPREP_GATHER_SLURM_FARM_H

#include "base/table.h"
#include "facts/srun_line.h"
#include "gather/stack/command.h"

/* Start it as {.arena = ...}. */
struct fp_farm_search {
    struct fp_arena *arena;
    struct fp_table work_by_program, file_by_name;
    bool lists_several_tasks; /* a --multi-prog file names a task beside the first */
    const char *program;      /* one that tasks run with different arguments or input, or NULL */
};

/* Adds the tasks of one component. `command` has their environment and folder. `multi_prog` is the
 * text of that file, or NULL. */
void fp_farm_add(struct fp_farm_search *search, const struct fp_srun_component *component,
                 const struct fp_command *command, const char *multi_prog);

#endif
