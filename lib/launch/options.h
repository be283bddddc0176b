/* The words of --fabprep=, FABPREP_OPTIONS and plugstack.conf. Nothing here allocates. */
#ifndef FABPREP_LAUNCH_OPTIONS_H
#define FABPREP_LAUNCH_OPTIONS_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

#define FP_OPTIONS_VARIABLE "FABPREP_OPTIONS"
#define FP_OPTIONS_MAX 4096      /* bytes in one text of options */
#define FP_OPTION_VALUE_MAX 1024 /* bytes in one value, with its end */
#define FP_RANKS_MAX 65536       /* ranks on one node */

/* In each of these the first value is the default. */
enum fp_key_mode { FP_KEY_STEP, FP_KEY_JOB, FP_KEY_OFF };
enum fp_lnx_mode { FP_LNX_AUTO, FP_LNX_ON, FP_LNX_OFF };
enum fp_mpi_mode { FP_MPI_AUTO, FP_MPI_PATH, FP_MPI_OFF };
enum fp_bind_mode { FP_BIND_AUTO, FP_BIND_OFF, FP_BIND_SPREAD, FP_BIND_PACK, FP_BIND_PPR };
enum fp_level { FP_LEVEL_NODE, FP_LEVEL_PACKAGE, FP_LEVEL_NUMA, FP_LEVEL_L3, FP_LEVEL_CORE };
enum fp_mem_mode { FP_MEM_OFF, FP_MEM_LOCAL, FP_MEM_PREFER, FP_MEM_INTERLEAVE };
enum fp_mpirun_mode { FP_MPIRUN_AUTO, FP_MPIRUN_OFF };

enum fp_option {
    FP_OPTION_ON,
    FP_OPTION_OBSERVE,
    FP_OPTION_SHOW,
    FP_OPTION_STRICT,
    FP_OPTION_VERIFY,
    FP_OPTION_KEY,
    FP_OPTION_PROVIDER,
    FP_OPTION_LNX,
    FP_OPTION_MPI,
    FP_OPTION_BIND,
    FP_OPTION_MEM,
    FP_OPTION_NIC,
    FP_OPTION_GPU,
    FP_OPTION_OMP,
    FP_OPTION_MPIRUN,
    FP_OPTION_STACK,
    FP_OPTION_TORCH,
    FP_OPTION_COUNT
};

/* bind=ppr:RANKS:LEVEL[:pe=CORES] */
struct fp_map {
    int ranks;
    enum fp_level level;
    int cores; /* 0 without pe */
};

/* Where an option's value comes from. A later layer overrides an earlier one, word by word. */
enum fp_layer {
    FP_LAYER_BUILT_IN,
    FP_LAYER_SITE,
    FP_LAYER_PLUGSTACK,
    FP_LAYER_JOB,  /* the job's and the step's */
    FP_LAYER_FLAG, /* --options, where it is to be told from those */
    FP_LAYER_KILL_SWITCH,
    FP_LAYER_COUNT
};

/* A zeroed struct holds the defaults. */
struct fp_options {
    unsigned given; /* 1 << enum fp_option, for each option that a text named */
    bool off, observe, show, strict, verify;
    enum fp_key_mode key;
    char provider[64]; /* empty for auto */
    enum fp_lnx_mode lnx;
    enum fp_mpi_mode mpi;
    enum fp_bind_mode bind;
    struct fp_map map;
    enum fp_mem_mode mem;
    bool nic_near, gpu_near, omp;
    enum fp_mpirun_mode mpirun;
    char stack[FP_OPTION_VALUE_MAX]; /* empty for auto */
    bool torch;
    bool help;                             /* no setting: it asks for fp_options_help */
    enum fp_layer origin[FP_OPTION_COUNT]; /* filled by fp_options_resolve */
};

/* Lays the words of `text`, which may be NULL, over `options`. On a bad word returns -1, names it
 * and the nearest right one, and leaves `options` alone. */
int fp_options_parse(struct fp_options *options, const char *text, struct fp_error *err);

bool fp_option_given(const struct fp_options *options, enum fp_option option);

/* "on", "observe", and so on. */
const char *fp_option_name(enum fp_option option);

/* Writes an option's value, such as "off" or "ppr:2:numa", and returns `text`. NAME=VALUE parses
 * back to the same setting. */
char *fp_option_value(const struct fp_options *options, enum fp_option option,
                      char text[FP_OPTION_VALUE_MAX]);

/* Lines that list the options. */
extern const char fp_options_help[];

const char *fp_level_name(enum fp_level level);

#endif
