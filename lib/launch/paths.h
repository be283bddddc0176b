/* Where an installation keeps things. The build defines the folders. */
#ifndef FABPREP_LAUNCH_PATHS_H
#define FABPREP_LAUNCH_PATHS_H

#define FP_CONFIG_FILE FP_CONFIG_DIR "/fabprep.json"
#define FP_PLANNER FP_LIBEXEC_DIR "/planner"
#define FP_PROBE FP_LIBEXEC_DIR "/probe"
#define FP_RANK_AGENT FP_LIBEXEC_DIR "/rank-agent"
#define FP_HYDRA_HOOK FP_LIBEXEC_DIR "/hydra-hook.so"
#define FP_PLUGIN FP_PLUGIN_DIR "/fabprep.so"
#define FP_TASK_PROLOG FP_LIBEXEC_DIR "/task-prolog"
#define FP_PROLOG FP_LIBEXEC_DIR "/prolog"
#define FP_EPILOG FP_LIBEXEC_DIR "/epilog"
#define FP_HEALTH_CHECK FP_LIBEXEC_DIR "/health-check"
#define FP_UPKEEP FP_LIBEXEC_DIR "/upkeep"

/* The site's own TaskProlog, or a link to it. It is no key of the configuration file, so that it
 * still runs when that file is broken. */
#define FP_SITE_TASK_PROLOG FP_CONFIG_DIR "/site-task-prolog"

#endif
