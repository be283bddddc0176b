/* The syntax of sh and bash, as a tree. Nothing here reads a file or expands a word. */
#ifndef FABPREP_GATHER_STACK_SHELL_SYNTAX_H
#define FABPREP_GATHER_STACK_SHELL_SYNTAX_H

#include "base/list.h"

#define FP_NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

enum fp_shell_kind {
    FP_SHELL_COMMAND,  /* `words`; also [[ ... ]] and (( ... )) */
    FP_SHELL_LIST,     /* its children in turn */
    FP_SHELL_AND,      /* two children */
    FP_SHELL_OR,       /* two children */
    FP_SHELL_NOT,      /* one child */
    FP_SHELL_PIPE,     /* two children */
    FP_SHELL_SUBSHELL, /* one child; also a command in the background */
    FP_SHELL_IF,       /* the test, what follows `then`, and perhaps what follows `else` */
    FP_SHELL_CASE,     /* words[0] is the subject; each child is an arm */
    FP_SHELL_ARM,      /* `words` are its patterns; one child */
    FP_SHELL_LOOP, /* for `for`, words[0] is the variable; else the test comes before the body */
    FP_SHELL_FUNCTION, /* words[0] is its name; one child */
};

struct fp_shell_node {
    enum fp_shell_kind kind;
    struct fp_strings words;            /* as they are written, with their quotes */
    const char *input;                  /* the word or here-document from which it reads, or NULL */
    struct fp_strings files;            /* of its redirections, with $(...) for <(...) and >(...) */
    struct fp_shell_node *first, *next; /* child, sibling */
};

/* Returns NULL if `text` is not a script that is understood. */
const struct fp_shell_node *fp_shell_parse(struct fp_arena *arena, const char *text);

/* Returns what follows the quotes, backquotes, $(...), ${...} or (...) that begin at `at`, or NULL
 * if they do not end. For anything else it is the next letter. */
const char *fp_shell_skip(const char *at);

/* The length of NAME=, NAME+= or NAME[INDEX]= at the start of `word`, or 0. */
size_t fp_shell_assignment(const char *word);

#endif
