#include "launch/kill_switch.h"

#include "base/text.h"
#include "launch/paths.h"

#include <stdio.h>
#include <sys/stat.h>

char *fp_kill_switch_path(const char *config, char path[PATH_MAX])
{
    config = config ? config : FP_CONFIG_FILE;
    (void)snprintf(path, PATH_MAX, "%.*sdisabled", (int)(fp_base_name(config) - config), config);
    return path;
}

bool fp_kill_switch_is_on(const char *config)
{
    char path[PATH_MAX];
    struct stat status;
    return lstat(fp_kill_switch_path(config, path), &status) == 0;
}
