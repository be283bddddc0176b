/* Where log lines go. Nothing here waits, allocates or reports a failure. */
#ifndef FABPREP_BASE_LOG_SINK_H
#define FABPREP_BASE_LOG_SINK_H

#include <stdbool.h>

#define FP_LOG_VERSION 1 /* of a line's members */

/* Below the 8 kB at which rsyslog cuts a message. */
#define FP_LOG_LINE_MAX 7000

/* `priority` is LOG_INFO, LOG_WARNING or LOG_ERR. The line is dropped if syslog's queue is full. */
void fp_log_to_syslog(int priority, const char *line);

/* Appends to the file `path`, or to a private UID.log within it if it is a folder. Returns false
 * unless that is a plain file of root's or the caller's, with room for the line. */
bool fp_log_to_file(const char *path, const char *line);

#endif
