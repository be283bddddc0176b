#include "launch/resolve.h"

#include "launch/job_options.h"

static int add_layer(struct fp_options *options, enum fp_layer layer, const char *words,
                     struct fp_error *err)
{
    if (!words || !*words)
        return 0;
    unsigned before = options->given;
    options->given = 0;
    int result = fp_options_parse(options, words, err);
    for (enum fp_option option = 0; option < FP_OPTION_COUNT; option++)
        if (fp_option_given(options, option))
            options->origin[option] = layer;
    options->given |= before;
    return result;
}

int fp_options_resolve(const struct fp_layers *layers, struct fp_options *options,
                       struct fp_error *err)
{
    static const char *const names[] = {[FP_LAYER_SITE] = "the site's configuration",
                                        [FP_LAYER_PLUGSTACK] = "plugstack.conf",
                                        [FP_LAYER_JOB] = "the options",
                                        [FP_LAYER_FLAG] = "--options"};
    int result = 0;
    *options = (struct fp_options){0};
    for (enum fp_layer layer = FP_LAYER_SITE; layer < FP_LAYER_KILL_SWITCH; layer++) {
        struct fp_error cause;
        if (add_layer(options, layer, layers->words[layer], &cause) < 0 && result == 0)
            result =
                fp_fail(err, 0, "in %s: %s",
                        layers->names[layer] ? layers->names[layer] : names[layer], cause.text);
    }
    if (layers->kill_switch)
        add_layer(options, FP_LAYER_KILL_SWITCH, "off", NULL);
    return result;
}

struct fp_options fp_options_over_site(const struct fp_env_access *env, const char *site,
                                       const char *plugstack, bool kill_switch)
{
    struct fp_options_text job;
    fp_job_options_read(env, true, &job);
    struct fp_layers layers = {
        .words =
            {[FP_LAYER_SITE] = site, [FP_LAYER_PLUGSTACK] = plugstack, [FP_LAYER_JOB] = job.text},
        .kill_switch = kill_switch};
    struct fp_options options;
    fp_options_resolve(&layers, &options, NULL);
    return options;
}

struct fp_options fp_options_at_hand(const struct fp_env_access *env, const char *plugstack,
                                     bool kill_switch)
{
    return fp_options_over_site(env, env->get(env->context, FP_VAR_SITE_OPTIONS), plugstack,
                                kill_switch);
}

bool fp_option_is_jobs(const struct fp_options *options, enum fp_option option)
{
    return options->origin[option] == FP_LAYER_JOB || options->origin[option] == FP_LAYER_FLAG;
}

bool fp_options_need_cpus(const struct fp_options *options, bool site_counts)
{
    const bool is_on[FP_OPTION_COUNT] = {[FP_OPTION_MEM] = options->mem != FP_MEM_OFF,
                                         [FP_OPTION_NIC] = options->nic_near,
                                         [FP_OPTION_GPU] = options->gpu_near,
                                         [FP_OPTION_OMP] = options->omp};
    for (enum fp_option option = 0; option < FP_OPTION_COUNT; option++)
        if (is_on[option] && (site_counts || fp_option_is_jobs(options, option)))
            return true;
    return false;
}

bool fp_is_surely_off(const struct fp_options *options)
{
    enum fp_layer origin = options->origin[FP_OPTION_ON];
    return origin == FP_LAYER_KILL_SWITCH ||
           (options->off && !options->show && origin > FP_LAYER_SITE);
}
