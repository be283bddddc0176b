/* Finding many phrases in one pass over a text, with an Aho-Corasick automaton.
 *
 * Only letters and digits are compared, in any case, so a phrase is found however its words are
 * spaced, quoted or wrapped. Numbers must agree as wholes: "0 of 1" is not in "0 of 16".
 * A colon within a phrase must be in the text too. A phrase that starts with "^" must start the
 * text, and one that ends with "$" must end it, punctuation aside. */
#ifndef FABPREP_RULES_PHRASES_H
#define FABPREP_RULES_PHRASES_H

#include "base/list.h"

#include <stdint.h>

struct fp_phrases;

/* The number of letters and digits in `text`. */
size_t fp_count_letters(const char *text, size_t length);

/* Keeps the list's pointers. It takes about 150 bytes for each letter. */
const struct fp_phrases *fp_phrases_new(struct fp_arena *arena, const struct fp_strings *list);

/* Receives a phrase's index in the list, and the offset in the text just past it. */
typedef void fp_phrase_found(void *context, size_t index, size_t end);

/* `state` is 0, or the result for the text that this one continues. */
uint32_t fp_phrases_scan(const struct fp_phrases *phrases, uint32_t state, const char *text,
                         size_t length, fp_phrase_found *found, void *context);

#endif
