/* Facts in a file, to replay a user's fault on another machine. */
#ifndef FABPREP_FACTS_SAVED_H
#define FABPREP_FACTS_SAVED_H

#include "facts/facts.h"
#include "json/json.h"

#define FP_SAVED_VERSION 1

/* Returns a new object. Of the user's variables it holds only those that planning reads, and it
 * holds none of the program's arguments. */
struct json_object *fp_facts_to_json(struct fp_arena *arena, const struct fp_facts *facts);

/* Returns -1, giving file, line and cause, unless `file` holds saved facts that can be planned. */
int fp_facts_from_json(struct fp_arena *arena, const struct fp_json_file *file,
                       struct fp_facts *facts, struct fp_error *err);

#endif
