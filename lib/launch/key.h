/* A step's 128-bit transport key, and its spellings. Nothing here allocates. */
#ifndef FABPREP_LAUNCH_KEY_H
#define FABPREP_LAUNCH_KEY_H

#include "launch/options.h"
#include "launch/undo_log.h"

#include <stdint.h>

/* Slurm's ids for steps that srun did not start. */
#define FP_STEP_FIRST_SPECIAL 0xfffffff0U
#define FP_STEP_ID_INTERACTIVE 0xfffffffaU
#define FP_STEP_ID_BATCH 0xfffffffbU
#define FP_STEP_ID_EXTERN 0xfffffffcU
#define FP_STEP_UNKNOWN 0xffffffffU

/* Reads a SLURM_STEP_ID, in which Slurm 26.05 gives those ids a sign. Returns false, leaving `step`
 * alone, for anything else and for NULL. */
bool fp_step_parse(const char *text, uint32_t *step);

#define FP_OPEN_MPI_KEY "OMPI_MCA_orte_precondition_transports"
#define FP_KEY_TEXT_SIZE 37
#define FP_KEY_SPELLINGS 4

struct fp_step_id {
    uint32_t uid;
    uint32_t job; /* of a heterogeneous job, the leader's */
    uint32_t restarts, step;
};

struct fp_key {
    uint64_t high, low;
};

/* For one `cluster`, which may be NULL, different ids never give the same key. */
struct fp_key fp_key_derive(const char *cluster, struct fp_step_id id, enum fp_key_mode mode);

/* Spelling 0 is Open MPI's. */
const char *fp_key_variable(int spelling);
int fp_key_spelling(const char *variable); /* or -1 */
char *fp_key_format(struct fp_key key, int spelling, char text[FP_KEY_TEXT_SIZE]);

/* Returns false, leaving `key` alone, unless `text` is what that transport accepts. */
bool fp_key_parse(const char *text, int spelling, struct fp_key *key);

/* What to do about each of the key's variables. */
struct fp_key_choice {
    enum { FP_KEY_SET, FP_KEY_KEEP, FP_KEY_REPAIR } action[FP_KEY_SPELLINGS];
    struct fp_key key;
    const char *from_user; /* the variable that supplied `key`, or NULL */
};

/* Keeps each valid key of the user's in `env`, and gives the other variables the first of those,
 * or a misspelt one that still has 32 digits, or else `derived`. The key that Slurm's PMIx plugin
 * made for step `id` is not the user's. */
struct fp_key_choice fp_key_choose(const struct fp_env_access *env, struct fp_step_id id,
                                   struct fp_key derived);

/* Whether `path` is a daemon of mpirun or mpiexec, whose step keeps the key that it inherits. */
bool fp_is_daemon_name(const char *path);

/* Whether a step's command is such a daemon, or Open MPI's behind the user's --launch-agent. */
bool fp_starts_daemon(const char *const *words, size_t count);

#endif
