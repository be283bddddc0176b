/* How a failure travels to the code that can show it. */
#ifndef FABPREP_BASE_ERROR_H
#define FABPREP_BASE_ERROR_H

#define FP_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define FP_COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct fp_error {
    int number; /* an errno value, or 0 */
    char text[768];
};

/* Describes a failure in `err`, which may be NULL, and returns -1. A non-zero `number` appends
 * strerror's text. The arguments may include err->text, to add context to it. */
int fp_fail(struct fp_error *err, int number, const char *format, ...) FP_PRINTF(3, 4);

#endif
