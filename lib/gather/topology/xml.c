#include "gather/topology/xml.h"

#include <string.h>

char *fp_xml_tidy(struct fp_arena *arena, const char *text)
{
    char *clean = fp_alloc(arena, strlen(text) + 1, 1), *end = clean;
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    while (*text) {
        if (end == clean || end[-1] == '\n')
            text += strspn(text, " \t\r\n");
        size_t plain = strcspn(text, "\r\n<");
        end = mempcpy(end, text, plain);
        text += plain;
        if (strncmp(text, "<!--", 4) == 0) {
            const char *close = strstr(text, "-->");
            text = close ? close + 3 : "";
        } else if (*text) {
            *end++ = (char)(*text == '\r' ? '\n' : *text);
            text++;
        }
    }
    return clean;
}

/* `to` is as long as `from`. Returns whether anything changed. */
static bool replace_all(char *text, const char *from, const char *to)
{
    size_t length = strlen(from);
    bool found = false;
    for (; (text = strstr(text, from)); text += length) {
        memcpy(text, to, length); // NOLINT(bugprone-not-null-terminated-result)
        found = true;
    }
    return found;
}

/* Older releases refuse format 3 by its number. Of what a layout holds, only the types of OS
 * devices changed in it: they became bits, with 16 for a network and 32 for OpenFabrics. */
bool fp_xml_relabel_as_format_2(char *xml)
{
    if (!replace_all(xml, "<topology version=\"3.", "<topology version=\"2."))
        return false;
    replace_all(xml, "osdev_type=\"2\"", "osdev_type=\"0\"");
    replace_all(xml, "osdev_type=\"3\"", "osdev_type=\"0\"");
    replace_all(xml, "osdev_type=\"16\"", "osdev_type=\"02\"");
    replace_all(xml, "osdev_type=\"48\"", "osdev_type=\"03\"");
    return true;
}

const char *fp_xml_why_unreadable(const char *xml)
{
    if (!*xml)
        return "it is empty";
    if (!strstr(xml, "<topology"))
        return "it is not hwloc XML; make one with: lstopo --whole-io FILE.xml";
    if (!strstr(xml, "</topology>"))
        return "it is cut short: </topology> is missing";
    if (strstr(xml, "allowed_cpuset=\"0x0\"") || !strstr(xml, "\"PU\""))
        return "it has no allowed CPU";
    return "it is malformed: hwloc cannot load it";
}
