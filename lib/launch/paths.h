/* Where an installation keeps things. The build defines the folders. */
#ifndef FABPREP_LAUNCH_PATHS_H
#define FABPREP_LAUNCH_PATHS_H

#define FP_CONFIG_FILE FP_CONFIG_DIR "/fabprep.json"
#define FP_PLANNER FP_LIBEXEC_DIR "/planner"
#define FP_PROBE FP_LIBEXEC_DIR "/probe"
#define FP_PLUGIN FP_PLUGIN_DIR "/fabprep.so"

/* A file of this name beside the configuration file switches fabprep off. */
#define FP_KILL_SWITCH_NAME "disabled"

#endif
