/* How a node's facts travel through srun's output.
 *
 * Slurm keeps the tasks' lines apart only up to 1024 bytes, and prologs print there too. So the
 * JSON goes in short lines, each with a mark and the node's name. */
#ifndef FABPREP_GATHER_RUNNING_ANSWERS_H
#define FABPREP_GATHER_RUNNING_ANSWERS_H

#include "base/table.h"
#include "facts/running.h"

#include <stdio.h>

void fp_answer_write(FILE *out, const struct fp_running_node *node);

struct fp_answers {
    struct fp_arena *arena;
    struct fp_table by_node;
    size_t awaited;
};

/* Each node of `job` has its name, and is silent until it has answered. */
struct fp_answers *fp_answers_await(struct fp_arena *arena, struct fp_running_job *job);

/* Takes one line from the srun numbered `source`. Returns false if it is no part of an answer. */
bool fp_answers_take(struct fp_answers *answers, size_t source, char *line);

#endif
