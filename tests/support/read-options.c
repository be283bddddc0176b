/* Adds to each line "COMMAND OPTION" whether fabprep gives the option the next word. */
#include "launch/command_line.h"

#include <stdio.h>
#include <string.h>

int main(void)
{
    char command[16], option[64];
    while (scanf("%15s %63s", command, option) == 2) {
        struct fp_line_reader reader = {.words = (const char *[]){option, "next", "last"},
                                        .count = 3,
                                        .of_allocator = strcmp(command, "srun") != 0};
        struct fp_line_item item;
        fp_line_next(&reader, &item);
        const char *verdict = item.value ? "value" : "none";
        printf("%s %s %s\n", command, option, reader.doubtful ? "unknown" : verdict);
    }
    return 0;
}
