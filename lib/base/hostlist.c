#include "base/hostlist.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define WRITTEN_OUT 3
#define BRIEF_BYTES 60
#define DIGITS_MAX 9

struct host {
    const char *name;
    int stem, digits; /* their lengths */
    long number;
};

static struct host host_of(const char *name)
{
    struct host host = {name, (int)strlen(name), 0, 0};
    for (; host.stem && host.digits < DIGITS_MAX && isdigit((unsigned char)name[host.stem - 1]);
         host.stem--)
        host.digits++;
    host.number = strtol(name + host.stem, NULL, 10);
    return host;
}

static int compare_stems(const struct host *a, const struct host *b)
{
    int order = memcmp(a->name, b->name, (size_t)(a->stem < b->stem ? a->stem : b->stem));
    return order ? order : a->stem - b->stem;
}

static int compare(const void *one, const void *other)
{
    const struct host *a = one, *b = other;
    int order = compare_stems(a, b);
    return order                    ? order
           : a->digits != b->digits ? a->digits - b->digits
                                    : strcmp(a->name, b->name);
}

/* n10 follows n9, but n010 does not. */
static bool follows(const struct host *before, const struct host *host)
{
    return host->number == before->number + 1 &&
           (host->digits == before->digits || host->name[host->stem] != '0');
}

static const char *bracket(struct fp_arena *arena, const struct host *hosts, size_t count)
{
    struct fp_strings ranges = {0};
    for (size_t first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && follows(&hosts[last], &hosts[last + 1]);)
            last++;
        const char *from = hosts[first].name + hosts->stem, *to = hosts[last].name + hosts->stem;
        fp_strings_add(arena, &ranges, first == last ? from : fp_format(arena, "%s-%s", from, to));
    }
    return fp_format(arena, "%.*s[%s]", hosts->stem, hosts->name, fp_join(arena, &ranges, ","));
}

static size_t sort_hosts(const struct fp_strings *names, struct host *hosts)
{
    size_t count = 0;
    for (size_t i = 0; i < names->count; i++)
        hosts[i] = host_of(names->items[i]);
    qsort(hosts, names->count, sizeof *hosts, compare);
    for (size_t i = 0; i < names->count; i++)
        if (!count || compare(&hosts[count - 1], &hosts[i]) != 0)
            hosts[count++] = hosts[i];
    return count;
}

static const char *fold(struct fp_arena *arena, const struct fp_strings *names, size_t *count)
{
    struct host *hosts = fp_alloc(arena, names->count, sizeof *hosts);
    struct fp_strings parts = {0};
    *count = sort_hosts(names, hosts);
    for (size_t first = 0, end; first < *count; first = end) {
        for (end = first + 1; *count > WRITTEN_OUT && hosts[first].digits && end < *count &&
                              compare_stems(&hosts[first], &hosts[end]) == 0;)
            end++;
        fp_strings_add(arena, &parts,
                       end == first + 1 ? hosts[first].name
                                        : bracket(arena, hosts + first, end - first));
    }
    return fp_join(arena, &parts, ",");
}

const char *fp_hostlist(struct fp_arena *arena, const struct fp_strings *names)
{
    size_t count;
    return fold(arena, names, &count);
}

const char *fp_hostlist_brief(struct fp_arena *arena, const struct fp_strings *names)
{
    size_t count;
    const char *list = fold(arena, names, &count);
    const char *cut = strlen(list) > BRIEF_BYTES ? memrchr(list, ',', BRIEF_BYTES) : NULL;
    return cut ? fp_format(arena, "%.*s,... (%zu nodes)", (int)(cut - list), list, count) : list;
}
