#include "check/ucx.h"

#include "base/text.h"

#include <dirent.h>

bool fp_ucx_lacks_verbs(struct fp_arena *arena, const char *libucp)
{
    if (!libucp)
        return false;
    DIR *folder =
        opendir(fp_format(arena, "%.*sucx", (int)(fp_base_name(libucp) - libucp), libucp));
    if (!folder)
        return false;
    bool has_modules = false, has_verbs = false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        has_modules |= fp_starts_with(entry->d_name, "libuct_");
        has_verbs |= fp_starts_with(entry->d_name, "libuct_ib");
    }
    closedir(folder);
    return has_modules && !has_verbs;
}
