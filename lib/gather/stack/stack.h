/* Reading which libraries a command will load, from its files and never by running it. */
#ifndef FABPREP_GATHER_STACK_STACK_H
#define FABPREP_GATHER_STACK_STACK_H

#include "facts/facts.h"

struct fp_stack_query {
    const struct fp_strings *command; /* with --multi-prog, the file's name and then its text */
    const struct fp_env *env;
    const char *directory;
    bool thorough;   /* also look for what only `doctor` reports */
    bool as_written; /* the command is a job's own script, and stands for no program within it */
    bool for_type;   /* only for srun's --mpi type, on which no setting or transport bears */
    const char *stand_in; /* the file of the option stack=, or NULL */
};

/* For the job's own command. */
struct fp_stack_query fp_job_stack_query(const struct fp_facts *facts);

/* Never fails: what cannot be read is unknown. For a launcher's daemon, `mpi` and the libraries
 * are those of the daemon's installation. */
void fp_stack_read(struct fp_arena *arena, const struct fp_stack_query *query,
                   struct fp_stack *stack);

/* The same, and follows the scripts before the program. If `wary`, since the plan may set variables
 * for libraries that the program does not show, it reads the files of those too. `launch` is the
 * mpirun of which the command is a rank, or NULL. */
void fp_stack_read_with_choices(struct fp_arena *arena, const struct fp_stack_query *query,
                                const struct fp_launch *launch, bool wary, struct fp_stack *stack);

/* Finds out only whether the program exists. */
void fp_stack_find_program(struct fp_arena *arena, const struct fp_stack_query *query,
                           struct fp_stack *stack);

/* Adds what the task prologs at these paths may set. */
void fp_stack_read_prologs(struct fp_arena *arena, const struct fp_stack_query *query,
                           const struct fp_strings *prologs, struct fp_stack *stack);

/* Adds the lists that a dynamic program names, since it may set them before MPI_Init. */
void fp_stack_read_own_lists(struct fp_arena *arena, struct fp_stack *stack);

#endif
