/* Reading what an srun, sbatch or salloc will start, before any task exists. */
#ifndef FABPREP_GATHER_SLURM_SUBMISSION_H
#define FABPREP_GATHER_SLURM_SUBMISSION_H

#include "facts/facts.h"

/* Parses facts->job.command, which is the whole command line, and adds srun's options to the job's.
 */
void fp_submission_parse(struct fp_arena *arena, struct fp_facts *facts);

/* Reads the programs on srun's line, and the types that could join their tasks. */
void fp_submission_read(struct fp_arena *arena, struct fp_facts *facts);

/* The same for a plain srun of the program whose stack has been read. */
void fp_submission_suppose(struct fp_arena *arena, struct fp_facts *facts);

#endif
