/* The sections of the configuration file that an override can hold too. */
#ifndef FABPREP_GATHER_SITE_SECTIONS_H
#define FABPREP_GATHER_SITE_SECTIONS_H

#include "facts/site.h"
#include "json/json.h"

#define FP_SITE_SECTION_KEYS "defaults", "env", "topology", "mpi_types", "traits", "cards", "expect"

/* Every task carries the site's variables, and execve fails if they grow too large. */
#define FP_SITE_VARIABLES_MAX 1000
#define FP_SITE_ENV_BYTES_MAX 65536

/* A site being put together from one file. */
struct fp_site_reader {
    struct fp_arena *arena;
    const struct fp_json_file *file;
    struct fp_error *err;
    struct fp_site *site;
    struct fp_options options;
};

/* Lays the sections of `object` over the reader's site and options. */
int fp_site_read_sections(struct fp_site_reader *reader, struct json_object *object);

/* Like fp_json_get_string, for an absolute path. */
int fp_site_read_path(struct fp_site_reader *reader, struct json_object *object, const char *key,
                      const char **path);

/* Records that the member `key` of `object` gave the setting of that name. */
void fp_site_note(struct fp_site_reader *reader, const char *section, struct json_object *object,
                  const char *key);

/* Reads the object of the section "expect". */
int fp_site_read_expectations(struct fp_site_reader *reader, struct json_object *object);

#endif
