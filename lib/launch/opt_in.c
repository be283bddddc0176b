#include "launch/opt_in.h"

#include "base/text.h"
#include "launch/paths.h"

#include <stdio.h>
#include <sys/stat.h>

char *fp_opt_in_path(const char *config, char path[PATH_MAX])
{
    config = config ? config : FP_CONFIG_FILE;
    (void)snprintf(path, PATH_MAX, "%.*sopt-in", (int)(fp_base_name(config) - config), config);
    return path;
}

bool fp_opt_in_is_needed(const char *config)
{
    char path[PATH_MAX];
    struct stat status;
    return lstat(fp_opt_in_path(config, path), &status) == 0;
}

void fp_options_default_to_off(struct fp_options *options)
{
    if (options->origin[FP_OPTION_ON] != FP_LAYER_BUILT_IN)
        return;
    options->off = true;
    options->origin[FP_OPTION_ON] = FP_LAYER_SITE;
}
