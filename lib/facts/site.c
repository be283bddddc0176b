#include "facts/site.h"

#include "launch/resolve.h"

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

const char *fp_site_deciding_options(struct fp_arena *arena, const struct fp_site *site)
{
    static const enum fp_option deciding[] = {FP_OPTION_ON, FP_OPTION_OBSERVE, FP_OPTION_STRICT,
                                              FP_OPTION_KEY};
    struct fp_options options;
    struct fp_strings words = {0};
    fp_options_resolve(&(struct fp_layers){.words[FP_LAYER_SITE] = site->options}, &options, NULL);
    for (size_t i = 0; i < FP_COUNT(deciding); i++) {
        char value[FP_OPTION_VALUE_MAX];
        if (fp_option_given(&options, deciding[i]))
            fp_strings_add(arena, &words,
                           fp_format(arena, "%s=%s", fp_option_name(deciding[i]),
                                     fp_option_value(&options, deciding[i], value)));
    }
    return words.count ? fp_join(arena, &words, ",") : NULL;
}
