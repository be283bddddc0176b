/* A point in time, as people type it. */
#ifndef FABPREP_BASE_MOMENT_H
#define FABPREP_BASE_MOMENT_H

#include <stdbool.h>
#include <time.h>

/* Reads "2026-12-24", "2026-12-24 18:00[:00]" with T for the space or not and with a zone or not,
 * "18:00", "today", "yesterday", "now", an age ("90m", "2 days ago", "now-1week"), or seconds since
 * 1970 with or without "@". */
bool fp_parse_moment(const char *text, time_t now, time_t *moment);

#endif
