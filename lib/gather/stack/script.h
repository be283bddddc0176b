/* What a script's text shows of its effect on a program's variables. Nothing here reads a file. */
#ifndef FABPREP_GATHER_STACK_SCRIPT_H
#define FABPREP_GATHER_STACK_SCRIPT_H

#include "gather/stack/command.h"

struct fp_script {
    struct fp_commands others; /* its commands, but those that are known to hide nothing */
    struct fp_env places;      /* variables that it points at a library's files, and PWD for cd */
    struct fp_env selections;  /* Open MPI's pml, mtl and btl, which depend on each other */
    bool obscure;              /* it computes a variable's name, or is no plain list of commands */
};

/* Reads the shell script `text`, which `call` runs with its words as $0, $1 and so on. What a task
 * prolog prints becomes variables. A word that cannot be worked out keeps its "$". */
struct fp_script fp_script_parse(struct fp_arena *arena, const char *text,
                                 const struct fp_command *call, bool is_prolog);

/* Adds to `names` the include and exclude lists of Open MPI that `text`, in any language, names. */
void fp_script_lists(struct fp_arena *arena, const char *text, struct fp_strings *names);

#endif
