#include "facts/site.h"

const struct fp_field fp_site_fields[] = {
    FP_FIELD(fp_site, path, STRING),
    FP_FIELD(fp_site, disabled, BOOL),
    FP_FIELD(fp_site, options, STRING),
    FP_FIELD(fp_site, env, ENV),
    FP_STRUCT_FIELD(fp_site, topology, fp_correction_fields),
    FP_FIELD(fp_site, cache_dir, STRING),
    FP_FIELD(fp_site, mpi_types, STRINGS),
    FP_FIELD(fp_site, traits, STRINGS),
    FP_FIELD(fp_site, cards, STRING),
    FP_FIELD(fp_site, rule_texts, STRINGS),
    {0},
};
