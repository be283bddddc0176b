/* What fabprep itself reads of a topology: the XML text before hwloc, and a cached layout. */
#include "fuzz.h"

#include "gather/topology/serialize.h"
#include "gather/topology/xml.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fp_arena *arena = fp_arena_new();
    const char *text = fp_strndup(arena, size ? (const char *)data : "", size);
    char *xml = fp_xml_tidy(arena, text);
    size_t length = strlen(xml);
    REQUIRE(length <= strlen(text) && !strchr(xml, '\r'));
    if (fp_xml_relabel_as_format_2(xml))
        REQUIRE(strlen(xml) == length && !strstr(xml, "<topology version=\"3."));
    REQUIRE(*fp_xml_why_unreadable(xml));

    struct fp_layout layout = {0};
    if (size && fp_layout_deserialize(arena, (const char *)data, size, "", &layout))
        REQUIRE(fp_layout_is_sound(&layout));
    fp_arena_free(arena);
    return 0;
}
