/* Cutting a job's output into lines, in constant memory, and telling whose each line is. */
#ifndef FABPREP_DIAGNOSE_LINES_H
#define FABPREP_DIAGNOSE_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FP_LINE_MAX 65536 /* a longer line is passed on in parts */

struct fp_line {
    const char *text; /* without its labels, colour codes and NUL bytes; not terminated */
    size_t length;
    uint64_t number;
    uint32_t writer; /* a hash of the label that names its rank or process, or 0 */
    bool is_shared;  /* that label names only a host, which may run many processes */
    bool is_echo;    /* a traced command, a comment, a variable, or a notice of fabprep's */
};

/* Start it zeroed, but for the first two members. */
struct fp_lines {
    void (*take)(void *context, const struct fp_line *line); /* gets no blank line */
    void *context;
    uint64_t finished;
    enum { FP_PLAIN, FP_AFTER_ESCAPE, FP_IN_SEQUENCE } escape;
    bool continues; /* the buffer starts within a long line */
    struct fp_line line;
    size_t used;
    char buffer[FP_LINE_MAX];
};

/* Dropping the NUL bytes also reads the ASCII in UTF-16 and UTF-32 of either byte order. */
void fp_lines_feed(struct fp_lines *lines, const char *bytes, size_t count);

/* Passes on a last line that has no newline. */
void fp_lines_end(struct fp_lines *lines);

/* A hash that is equal for two processes' copies of a line, as it leaves out hosts and ids. */
uint32_t fp_line_likeness(const struct fp_line *line);

#endif
