/* A job or a step, as squeue prints it and users type it. */
#ifndef FABPREP_FACTS_JOB_NAME_H
#define FABPREP_FACTS_JOB_NAME_H

#include "base/error.h"

/* -1 and "" stand for the parts that are not given. */
struct fp_job_name {
    long long job, array_task, component;
    char step[16];
};

/* Reads JOB, JOB_TASK or JOB+COMPONENT, each with or without .STEP. */
int fp_job_name_parse(const char *text, struct fp_job_name *name, struct fp_error *err);

#endif
