/* Finds the libraries of a program in the order of ld.so(8), without running anything. */
#ifndef FABPREP_GATHER_STACK_LOADER_H
#define FABPREP_GATHER_STACK_LOADER_H

#include "base/env.h"
#include "gather/stack/files.h"

/* A program or library in the process that would be. */
struct fp_object {
    const char *name; /* as it was asked for */
    struct fp_file *file;
    const struct fp_image *image;
    struct fp_object *requester; /* the first object to need it; NULL for the program */
    struct fp_object *next;      /* in load order, which is also the order of symbol lookup */
    bool by_environment;         /* LD_PRELOAD or LD_LIBRARY_PATH led to it */
    struct fp_strings run_path;  /* the folders of its RUNPATH or RPATH */
};

/* Start it with the first four members. */
struct fp_loader {
    struct fp_files *files;
    const struct fp_env *env;
    const char *directory;
    bool complete; /* also follow libc and the others that are known to lead nowhere of interest */

    struct fp_object *first, *last;
    struct fp_strings passed_over; /* the names of those others */
    struct fp_strings missing;

    struct fp_table by_name;
    struct fp_strings library_path;
    const char *root, *lib; /* the loader's own prefix, "" for the system's; and its $LIB */
    size_t attempts;
};

/* Loads `file`, which has an image, with what is preloaded and all that they need. */
struct fp_object *fp_loader_start(struct fp_loader *loader, struct fp_file *file);

/* What dlopen(name) from `requester` would do. Returns NULL, and changes nothing, if the library or
 * one that it needs is missing. */
struct fp_object *fp_loader_open(struct fp_loader *loader, struct fp_object *requester,
                                 const char *name);

/* Whether fp_loader_open would succeed. */
bool fp_loader_can_open(struct fp_loader *loader, struct fp_object *requester, const char *name);

/* Returns the usable file `name` in the first of `folders` that has one, or NULL. */
struct fp_file *fp_loader_search(struct fp_loader *loader, const struct fp_strings *folders,
                                 const char *name);

/* Whether the file name or path `name` is of the library `stem`: "libpmi" matches libpmi.so.0 and
 * the libpmi-1a2b3c4d.so.0 of a Python wheel, but not libpmix.so. A final * matches any rest. */
bool fp_is_library(const char *name, const char *stem);

/* Returns the first loaded object of that stem, or NULL. */
struct fp_object *fp_loader_find(const struct fp_loader *loader, const char *stem);

/* Whether such a library is loaded, counting those that were passed over. */
bool fp_loader_has(const struct fp_loader *loader, const char *stem);

/* Returns the name by which `object`, which may be NULL, directly needs that library; or NULL. */
const char *fp_object_needs(const struct fp_object *object, const char *stem);

/* Whether `object`, which may be NULL, exports the symbol. */
bool fp_object_exports(const struct fp_object *object, const char *symbol);

#endif
