#include "base/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATH_BYTES 64

size_t fp_proc_read(pid_t pid, const char *name, char *text, size_t size)
{
    char path[PATH_BYTES];
    size_t length = 0;
    (void)snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        for (ssize_t got; (got = read(fd, text + length, size - 1 - length)) > 0;)
            length += (size_t)got;
        close(fd);
    }
    text[length] = '\0';
    return length;
}

char *fp_proc_link(pid_t pid, const char *name, char *target, size_t size)
{
    char path[PATH_BYTES];
    (void)snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    ssize_t length = readlink(path, target, size - 1);
    target[length > 0 ? length : 0] = '\0';
    return target;
}

/* The line is "PID (NAME) STATE PARENT ...", and NAME may hold anything. */
pid_t fp_proc_parent(pid_t pid)
{
    char text[128];
    fp_proc_read(pid, "stat", text, sizeof text);
    const char *end = strrchr(text, ')');
    return end && strlen(end) > strlen(") S ") ? (pid_t)strtol(end + strlen(") S "), NULL, 10) : 0;
}

const char *fp_proc_variable(const char *entries, size_t length, const char *name)
{
    size_t letters = strlen(name);
    for (const char *entry = entries; entry < entries + length; entry += strlen(entry) + 1)
        if (strncmp(entry, name, letters) == 0 && entry[letters] == '=')
            return entry + letters + 1;
    return NULL;
}
