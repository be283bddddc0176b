#include "program.h"

#include <errno.h>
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

/* Leaves in `list` the folders that it has not tried, or NULL. */
static bool is_on(const char **list, const char *name, bool as_open_mpi, char path[PATH_MAX])
{
    while (*list) {
        const char *entry = *list;
        size_t length = strcspn(entry, ":");
        *list = entry[length] ? entry + length + 1 : NULL;
        if ((as_open_mpi ? is_in_for_open_mpi : is_in)(entry, length, name, path))
            return true;
    }
    return false;
}

static const char *folders_for(const char *name)
{
    const char *list = strchr(name, '/') ? "" : getenv("PATH");
    return list ? list : "/bin:/usr/bin";
}

bool program_find(const char *name, bool as_open_mpi, char path[PATH_MAX])
{
    const char *list = folders_for(name);
    if (!as_open_mpi || strchr(name, '/'))
        return is_on(&list, name, false, path);
    return is_on(&(const char *){getenv("OMPI_exec_path")}, name, true, path) ||
           is_on(&list, name, true, path) || is_on(&(const char *){"."}, name, true, path);
}

static size_t count_words(char *const words[])
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

char **command_join(char *const first[], char *const rest[])
{
    size_t lead = count_words(first), count = count_words(rest);
    char **words = calloc(lead + count + 1, sizeof *words);
    if (words) {
        memcpy(words, first, lead * sizeof *words);
        memcpy(words + lead, rest, count * sizeof *words);
    }
    return words;
}

void command_run_behind(char *const first[], char *const rest[])
{
    char **words = command_join(first, rest);
    if (words)
        execv(words[0], words);
    free(words);
}

static bool ends_search(int failure)
{
    return failure != ENOENT && failure != EACCES && failure != ENOTDIR && failure != ESTALE &&
           failure != ENODEV && failure != ETIMEDOUT;
}

int command_run_as_hydra(char *const command[])
{
    char path[PATH_MAX];
    int failure = ENOENT;
    for (const char *list = folders_for(command[0]); is_on(&list, command[0], false, path);) {
        execv(path, command);
        if (errno == ENOEXEC)
            command_run_behind((char *[]){"/bin/sh", path, NULL}, command + 1);
        if (ends_search(errno))
            return errno;
        if (failure != EACCES)
            failure = errno;
    }
    return failure;
}
