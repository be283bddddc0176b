/* What Slurm's own files say about fabprep and the scripts around it. */
#ifndef FABPREP_GATHER_SLURM_SLURM_CONF_H
#define FABPREP_GATHER_SLURM_SLURM_CONF_H

#include "base/env.h"
#include "base/list.h"
#include "launch/plugstack.h"

struct fp_conf_line {
    const char *path;
    int number;
    struct fp_strings words; /* at least one; a key and its value are one word, KEY=VALUE */
};

struct fp_conf {
    struct fp_conf_line *lines;
    size_t count;
};

/* Cuts the text of a slurm.conf or a plugstack.conf into lines of words, without comments. Only the
 * first `has_escapes`: there a backslash continues a line, or protects the next character. */
struct fp_conf fp_conf_parse(struct fp_arena *arena, const char *path, const char *text,
                             bool has_escapes);

/* A line of plugstack.conf that loads fabprep. */
struct fp_plugin_line {
    const char *where; /* FILE:LINE */
    bool required;
    const char *path;
    struct fp_plugstack arguments;
    const char *fault; /* why the plugin refuses them, or NULL */
};

struct fp_slurm_setup {
    const char *path; /* of slurm.conf; NULL if there is none */
    struct fp_conf conf;
    const char *plugstack;     /* its path, whether it exists or not */
    const char *plugstack_dir; /* a folder whose *.conf it includes, or NULL */
    struct fp_plugin_line *plugins;
    size_t plugin_count;
};

/* Reads `path` and the plugstack.conf that goes with it, following includes. With a NULL `path` it
 * looks where Slurm would, and finding nothing is no failure. */
int fp_slurm_setup_read(struct fp_arena *arena, const char *path, const struct fp_env *env,
                        struct fp_slurm_setup *setup, struct fp_error *err);

/* The same without plugstack.conf. */
int fp_slurm_conf_read(struct fp_arena *arena, const char *path, const struct fp_env *env,
                       struct fp_slurm_setup *setup, struct fp_error *err);

/* Every value that slurm.conf gives for `key`. */
struct fp_strings fp_slurm_setting(struct fp_arena *arena, const struct fp_slurm_setup *setup,
                                   const char *key);

/* Returns NULL if slurm.conf names none. */
const char *fp_slurm_default_partition(const struct fp_slurm_setup *setup);

#endif
