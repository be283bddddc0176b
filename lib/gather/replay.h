/* Taking the facts from a saved file instead of from this machine. */
#ifndef FABPREP_GATHER_REPLAY_H
#define FABPREP_GATHER_REPLAY_H

#include "facts/facts.h"
#include "json/json.h"

/* Returns -1, giving file, line and cause, unless `file` holds facts that can be planned. */
int fp_facts_replay(struct fp_arena *arena, const struct fp_json_file *file, struct fp_facts *facts,
                    struct fp_error *err);

#endif
