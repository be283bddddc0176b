/* The parts of the SPANK plugin. It links libc alone, and leaves every decision to the planner. */
#ifndef FABPREP_PLUGIN_H
#define FABPREP_PLUGIN_H

#include "launch/plugstack.h"
#include "launch/protocol.h"

#include <stdint.h>

#include <slurm/spank.h>

/* The plugin's line in plugstack.conf. */
struct settings {
    struct fp_plugstack line;
    bool disabled; /* the kill switch is on */
    bool opt_in;   /* a job must ask for fabprep */
    bool broken;   /* the line has a bad word, which `fault` names */
    struct fp_error fault;
};

/* Slurm keeps `argv` for as long as the plugin is loaded. */
void settings_read(struct settings *settings, int argc, char **argv);

/* Starts a request to the planner with what it needs of the settings. */
void settings_begin_request(const struct settings *settings, spank_t spank,
                            struct fp_request *request);

/* Adds what this process has read in slurm.conf. */
void loaded_conf_tell(struct fp_request *request);

/* Writes to standard error, which is the user's both in a command and in a task. */
void say(const char *text);
void say_line(const char *format, ...) FP_PRINTF(1, 2);

/* In srun, sbatch and salloc. */
int command_take_flag(int id, const char *words, int remote);
void command_start(const struct settings *settings, spank_t spank);
void command_after_options(const struct settings *settings, spank_t spank);

/* In the srun of a launcher's daemons. Returns whether the agent will plan for their ranks. */
bool daemons_announce(const struct settings *settings);

/* There too: passes notices on, if the launcher would discard them. */
void relay_notices(void);

/* For an srun that is about to end: the same, with no process in between. */
void relay_last_words(void);

/* In slurmstepd, as root, before the tasks are forked. */
void step_prepare(const struct settings *settings, spank_t spank);

/* In each task, as the user. */
void task_start(const struct settings *settings, spank_t spank);

/* `env` is a task's. Does nothing unless srun has asked for it. */
void container_pass_pmi(const struct fp_env_access *env);

#endif
