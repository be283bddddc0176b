/* Everything that a plan depends on. */
#ifndef FABPREP_FACTS_FACTS_H
#define FABPREP_FACTS_FACTS_H

#include "facts/job.h"
#include "facts/layout.h"
#include "facts/node.h"
#include "facts/site.h"
#include "facts/stack.h"
#include "facts/submission.h"

/* Set once `fabprep doctor` has its plan, and not saved. */
struct fp_doctor {
    bool checking;
    bool found_off; /* fabprep is off, and the plan is the one that it would make otherwise */
};

struct fp_facts {
    struct fp_job job;
    struct fp_site site;
    struct fp_node node;
    struct fp_stack stack;
    struct fp_layout layout;
    struct fp_submission submission;
    struct fp_doctor doctor;
    struct fp_options options; /* the site's, the plugin's and the job's, laid over each other */
};

/* Works out facts->options again from the layers in facts->site and facts->job. */
int fp_facts_settle_options(struct fp_facts *facts, struct fp_error *err);

#endif
