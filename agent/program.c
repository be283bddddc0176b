#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_in(const char *folder, size_t length, const char *name, char path[PATH_MAX])
{
    struct stat status;
    return snprintf(path, PATH_MAX, "%.*s%s%s", (int)length, folder, length ? "/" : "", name) <
               PATH_MAX &&
           stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool program_find(const char *name, bool here_too, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return is_in("", 0, name, path);
    const char *folder = getenv("PATH");
    for (folder = folder ? folder : "/bin:/usr/bin"; *folder;) {
        size_t length = strcspn(folder, ":");
        /* Open MPI skips an empty entry, which means the current folder to execvp. */
        if ((length || !here_too) && is_in(folder, length, name, path))
            return true;
        folder += length + (folder[length] != '\0');
    }
    return here_too && is_in(".", 1, name, path);
}
