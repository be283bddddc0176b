/* A file of a squashfs image in memory, of which only the blocks that are looked at are unpacked.
 */
#ifndef FABPREP_GATHER_STACK_PACKED_FILE_H
#define FABPREP_GATHER_STACK_PACKED_FILE_H

#include "gather/stack/files.h"
#include "gather/stack/squashfs.h"

/* Fills in `file`. Any but a program or a library is unpacked whole, or left unread if it is large.
 */
void fp_packed_file_map(struct fp_files *files, const struct fp_packed *packed,
                        struct fp_file *file);

#endif
