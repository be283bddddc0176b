#include "facts/job_name.h"

#include "base/words.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Moves `at` past a number. Returns -1, and stays, if there is none. */
static long long take_number(const char **at)
{
    size_t digits = strspn(*at, "0123456789");
    long long number = digits ? strtoll(*at, NULL, 10) : -1;
    if (number < 0 || number > UINT32_MAX)
        return -1;
    *at += digits;
    return number;
}

static long long take_part(const char **at, char mark)
{
    const char *digits = *at + (**at == mark);
    long long number = **at == mark ? take_number(&digits) : -1;
    if (number >= 0)
        *at = digits;
    return number;
}

int fp_job_name_parse(const char *text, struct fp_job_name *name, struct fp_error *err)
{
    const char *at = text;
    *name = (struct fp_job_name){.job = take_number(&at)};
    name->array_task = take_part(&at, '_');
    name->component = name->array_task < 0 ? take_part(&at, '+') : -1;
    long long step = take_part(&at, '.');
    if (step >= 0) {
        (void)snprintf(name->step, sizeof name->step, "%u", (unsigned)step);
        take_part(&at, '+'); /* a step's components count as one */
    } else if (*at == '.' && fp_word_in(at + 1, "batch interactive extern")) {
        (void)snprintf(name->step, sizeof name->step, "%.15s", at + 1);
        at += strlen(at);
    }
    if (name->job > 0 && !*at)
        return 0;
    return fp_fail(err, 0,
                   "\"%.60s\" is no job id; write it as 17, 17.0 for a step, or 17_3 for a task of "
                   "an array",
                   text);
}
