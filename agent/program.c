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

/* Open MPI skips an empty entry, which means the current folder to execvp. It also expands a
 * variable at an entry's start, and makes the current folder absolute. */
static bool is_in_for_open_mpi(const char *entry, size_t length, const char *name,
                               char path[PATH_MAX])
{
    char folder[PATH_MAX];
    if (length == 1 && *entry == '.' && getcwd(folder, sizeof folder))
        return is_in(folder, strlen(folder), name, path);
    if (*entry != '$')
        return length && is_in(entry, length, name, path);
    int head = (int)strcspn(entry, "/:");
    (void)snprintf(folder, sizeof folder, "%.*s", head - 1, entry + 1);
    const char *value = getenv(folder);
    return value &&
           snprintf(folder, sizeof folder, "%s%.*s", value, (int)length - head, entry + head) <
               PATH_MAX &&
           is_in(folder, strlen(folder), name, path);
}

static bool is_on(const char *list, const char *name, bool as_open_mpi, char path[PATH_MAX])
{
    while (list && *list) {
        size_t length = strcspn(list, ":");
        if ((as_open_mpi ? is_in_for_open_mpi : is_in)(list, length, name, path))
            return true;
        list += length + (list[length] != '\0');
    }
    return false;
}

bool program_find(const char *name, bool as_open_mpi, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return is_in("", 0, name, path);
    const char *list = getenv("PATH");
    return (as_open_mpi && is_on(getenv("OMPI_exec_path"), name, true, path)) ||
           is_on(list ? list : "/bin:/usr/bin", name, as_open_mpi, path) ||
           (as_open_mpi && is_on(".", name, true, path));
}
