/* srun's command line, read as srun will read it. Nothing here touches a file. */
#ifndef FABPREP_FACTS_SRUN_LINE_H
#define FABPREP_FACTS_SRUN_LINE_H

#include "base/list.h"

struct fp_srun_option {
    const char *name;  /* the full long name */
    const char *value; /* or NULL */
};

/* A heterogeneous step has several of these, with ":" between them. */
struct fp_srun_component {
    struct fp_srun_option *options;
    size_t option_count;
    struct fp_strings command; /* its own, or else a later component's; may be empty */
};

struct fp_srun {
    struct fp_srun_component *components; /* at least one */
    size_t component_count;
    bool doubtful; /* an unknown option may or may not have taken the word behind it */
};

/* `arguments` begins with the command's name. */
struct fp_srun fp_srun_parse(struct fp_arena *arena, const struct fp_strings *arguments);

/* The same for sbatch and salloc. */
struct fp_srun fp_allocator_parse(struct fp_arena *arena, const struct fp_strings *arguments);

/* The last use of an option, or NULL. */
const struct fp_srun_option *fp_srun_component_option(const struct fp_srun_component *component,
                                                      const char *name);
const struct fp_srun_option *fp_srun_option(const struct fp_srun *srun, const char *name);

/* The value of that use in any component, or NULL. */
const char *fp_srun_value(const struct fp_srun *srun, const char *name);

/* The component's options for pyxis, as lines such as "image=./a.sqsh" and "mount_home=0"; or NULL.
 */
const char *fp_srun_pyxis_options(struct fp_arena *arena,
                                  const struct fp_srun_component *component);

#endif
