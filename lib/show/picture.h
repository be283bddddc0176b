/* Drawing a node and its ranks, and writing a placement for other launchers. */
#ifndef FABPREP_SHOW_PICTURE_H
#define FABPREP_SHOW_PICTURE_H

#include "facts/facts.h"
#include "plan/plan.h"

#include <stdio.h>

/* Draws within 100 columns. Draws nothing if the layout is not known. */
void fp_picture_text(FILE *out, const struct fp_facts *facts, const struct fp_plan *plan,
                     bool colour);

/* The same picture as an SVG document. */
void fp_picture_svg(FILE *out, const struct fp_facts *facts, const struct fp_plan *plan);

/* srun's option, --cpu-bind=mask_cpu:... */
void fp_picture_slurm(FILE *out, const struct fp_plan *plan);

/* The rest need a plan that is bound. */

/* A line for each rank: its CPUs, NUMA nodes, cards and variables. */
void fp_picture_table(FILE *out, const struct fp_plan *plan);

/* An Open MPI rankfile that repeats the placement on the first `nodes` hosts of an allocation. */
void fp_picture_rankfile(FILE *out, const struct fp_layout *layout, const struct fp_plan *plan,
                         int nodes);

#endif
