#include "plugin.h"

#include "launch/kill_switch.h"
#include "launch/opt_in.h"

void settings_read(struct settings *settings, int argc, char **argv)
{
    struct fp_error err;
    settings->broken =
        fp_plugstack_parse((const char *const *)argv, (size_t)argc, &settings->line, &err) < 0;
    if (settings->broken)
        fp_fail(&settings->fault, 0, "in plugstack.conf: %s", err.text);
    settings->disabled = fp_kill_switch_is_on(settings->line.config);
    settings->opt_in = fp_opt_in_is_needed(settings->line.config);
}

void settings_begin_request(const struct settings *settings, spank_t spank,
                            struct fp_request *request)
{
    char *version = NULL;
    spank_get_item(spank, S_SLURM_VERSION, &version);
    fp_plugstack_begin_request(&settings->line, request);
    fp_request_fact(request, "slurm_version", version);
    fp_request_number(request, "reaches_mpirun", 1);
    loaded_conf_tell(request);
}
