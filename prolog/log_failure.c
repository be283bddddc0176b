#include "log_failure.h"

#include "base/log_sink.h"
#include "base/text.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>
#include <time.h>

/* Keeps only what needs no escape within a JSON string. */
static const char *plain(char *copy, size_t size, const char *text)
{
    (void)snprintf(copy, size, "%s", text ? text : "");
    for (unsigned char *at = (unsigned char *)copy; *at; at++)
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
            *at = '?';
    return copy;
}

void complain(const char *program, const char *cause)
{
    char line[1024], node[80], text[400];
    long long job = 0;
    fp_parse_number(getenv("SLURM_JOB_ID"), 0, UINT32_MAX, &job);
    (void)snprintf(line, sizeof line,
                   "{\"version\":%d,\"time\":%lld,\"event\":\"failure\",\"node\":\"%s\","
                   "\"job\":%lld,\"by\":\"%s\",\"cause\":\"%s\"}",
                   FP_LOG_VERSION, (long long)time(NULL),
                   plain(node, sizeof node, getenv("SLURMD_NODENAME")), job, program,
                   plain(text, sizeof text, cause));
    fp_log_to_syslog(LOG_WARNING, line);
}
