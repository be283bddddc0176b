/* The text of an hwloc XML file, before and after hwloc has tried it. */
#ifndef FABPREP_GATHER_TOPOLOGY_XML_H
#define FABPREP_GATHER_TOPOLOGY_XML_H

#include "base/arena.h"

#include <stdbool.h>

/* hwloc's own parser reads only what hwloc writes. This drops what editors add: a byte-order mark,
 * leading blank lines, carriage returns and comments. */
char *fp_xml_tidy(struct fp_arena *arena, const char *text);

/* Returns false, changing nothing, unless `xml` is of format 3. */
bool fp_xml_relabel_as_format_2(char *xml);

/* The likely cause, for a file that hwloc cannot load. */
const char *fp_xml_why_unreadable(const char *xml);

#endif
