/* A plan as text for people and as JSON. */
#ifndef FABPREP_SHOW_DESCRIBE_H
#define FABPREP_SHOW_DESCRIBE_H

#include "facts/facts.h"
#include "plan/plan.h"

#include <stdio.h>

struct json_object;

/* The facts in brief, each setting with its reason, the CPU map and the findings. */
void fp_describe_plan(FILE *out, const struct fp_facts *facts, const struct fp_plan *plan);

/* Each finding with its fix and source. */
void fp_describe_findings(FILE *out, const struct fp_plan *plan);

/* The one-line notices that this node prints at launch, each starting with "fabprep: ". */
struct fp_strings fp_plan_notices(const struct fp_job *job, const struct fp_plan *plan);

/* Whether `strict` fails this step. */
bool fp_plan_refuses(const struct fp_plan *plan);

/* New arrays for the members "env", "ranks" and "findings". */
struct json_object *fp_settings_json(const struct fp_settings *settings);
struct json_object *fp_ranks_json(const struct fp_plan *plan);
struct json_object *fp_findings_json(const struct fp_plan *plan);

#endif
