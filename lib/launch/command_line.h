/* The command line of srun, sbatch or salloc, read as that command will. Nothing here allocates. */
#ifndef FABPREP_LAUNCH_COMMAND_LINE_H
#define FABPREP_LAUNCH_COMMAND_LINE_H

#include <stdbool.h>
#include <stddef.h>

struct fp_line_reader {
    const char *const *words; /* those that are left, at first all but the command's name */
    size_t count;
    bool of_allocator; /* sbatch or salloc */
    bool doubtful;     /* an unknown option may or may not have taken the word behind it */
    bool ended;
    const char *letters; /* what is left of a word such as "-lOn2" */
};

/* An option, or else the end of a component of a heterogeneous job or step. */
struct fp_line_item {
    bool is_option;
    char name[48];              /* the full long name; as typed, for an unknown one */
    const char *value;          /* or NULL */
    const char *const *command; /* the component's program and that program's own arguments */
    size_t command_count;       /* may be 0 */
};

/* Returns false once the last component has ended. There is at least one. */
bool fp_line_next(struct fp_line_reader *reader, struct fp_line_item *item);

#endif
