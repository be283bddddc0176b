/* The installed programs of the prolog toolkit. */
#ifndef FABPREP_LAUNCH_PROGRAMS_H
#define FABPREP_LAUNCH_PROGRAMS_H

#include "launch/paths.h"

#define FP_TASK_PROLOG FP_LIBEXEC_DIR "/task-prolog"
#define FP_PROLOG FP_LIBEXEC_DIR "/prolog"
#define FP_EPILOG FP_LIBEXEC_DIR "/epilog"
#define FP_HEALTH_CHECK FP_LIBEXEC_DIR "/health-check"
#define FP_UPKEEP FP_LIBEXEC_DIR "/upkeep"

/* The site's own TaskProlog, or a link to it. It is no key of the configuration file, so that it
 * still runs when that file is broken. */
#define FP_SITE_TASK_PROLOG FP_CONFIG_DIR "/site-task-prolog"

#endif
