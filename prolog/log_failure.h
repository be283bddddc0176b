/* The log line of a program whose helper failed. Needs libc alone. */
#ifndef FABPREP_PROLOG_LOG_FAILURE_H
#define FABPREP_PROLOG_LOG_FAILURE_H

/* It goes to syslog, since only the helper reads the configuration. */
void complain(const char *program, const char *cause);

#endif
