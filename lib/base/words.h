/* Lines and words, as the files that describe a launch have them. */
#ifndef FABPREP_BASE_WORDS_H
#define FABPREP_BASE_WORDS_H

#include "base/list.h"

/* The lines of `text`, which may be NULL, that are neither blank nor # comments, without their
 * indentation. A final backslash joins two lines. CRLF and a byte-order mark are accepted. */
struct fp_strings fp_lines(struct fp_arena *arena, const char *text);

/* Cuts at blanks. Quotes and backslashes protect them, and a word that starts with # ends it. */
struct fp_strings fp_words(struct fp_arena *arena, const char *line);

/* Whether `word` is in the space-separated `list`. Either may be NULL. */
bool fp_word_in(const char *word, const char *list);

/* The words from `first` on. The result shares them and must not be added to. */
struct fp_strings fp_words_from(const struct fp_strings *words, size_t first);

#endif
