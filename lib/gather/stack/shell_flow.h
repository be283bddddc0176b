/* Following every way through a shell script's branches, loops and calls. */
#ifndef FABPREP_GATHER_STACK_SHELL_FLOW_H
#define FABPREP_GATHER_STACK_SHELL_FLOW_H

#include "gather/stack/program.h"
#include "gather/stack/shell_builtins.h"
#include "gather/stack/shell_syntax.h"

#define FP_SHELL_CALLS_MAX 16 /* functions, sourced files and substitutions within each other */

struct fp_shell {
    const struct fp_reader *reader;
    const char *name; /* for the evidence */
    struct fp_stack *outer, found;
    const char *first_call; /* of the MPI program, as work_of has it */
    const char *doubt;      /* the first reason */
    const char *unseen;     /* a command that may be a second MPI program */
    struct fp_table functions;
    struct fp_shell_state *ended, *returned;   /* where `exit` and `return` lead */
    struct fp_shell_state *broken, *continued; /* the same for a loop, if its rounds are known */
    const char *input;  /* of the commands being followed, as it is written */
    const char *output; /* of the last command */
    int steps, calls, loops, own_inputs;
    int rank_tests, rank_branches; /* commands so far that got the rank; open branches on those */
    bool gave_up;
};

enum fp_outcome fp_shell_follow(struct fp_shell *shell, struct fp_shell_state *state,
                                const struct fp_shell_node *node);

/* Follows `node` as a function or a sourced file, from which `return` leads back here. */
enum fp_outcome fp_shell_call(struct fp_shell *shell, struct fp_shell_state *state,
                              const struct fp_shell_node *node);

/* Follows it as a subshell, of which only the programs that it runs matter outside. */
enum fp_outcome fp_shell_follow_apart(struct fp_shell *shell, struct fp_shell_state *state,
                                      const struct fp_shell_node *node);

/* Ends the way that `state` has come, which goes on at `place`. */
void fp_shell_leave_to(struct fp_shell_state *state, struct fp_shell_state *place);

/* Notes why the tasks may not be one world. `deed` follows the script's name. */
void fp_shell_doubt(struct fp_shell *shell, const char *deed);

/* In shell.c: what one simple command does. */
enum fp_outcome fp_shell_follow_command(struct fp_shell *shell, struct fp_shell_state *state,
                                        const struct fp_shell_node *node);

#endif
