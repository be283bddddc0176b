/* Where a Python finds its modules, worked out from its files as it would. */
#ifndef FABPREP_GATHER_STACK_PYTHON_PATHS_H
#define FABPREP_GATHER_STACK_PYTHON_PATHS_H

#include "gather/stack/command.h"
#include "gather/stack/files.h"

/* What its command line says. */
struct fp_python_flags {
    bool ignores_env, no_site, no_user_site, safe_path;
};

struct fp_python {
    struct fp_files *files;
    const struct fp_env *env;
    const char *tag;            /* as in the names of its extensions: "cpython-312" */
    struct fp_strings path;     /* sys.path, without the standard library */
    struct fp_strings prefixes; /* of the virtual environment, the user and the installation */
    struct fp_table editable;   /* from a package's name to the folder that holds it */
    struct fp_table listings;
};

struct fp_module {
    const char *file;   /* its source or extension; NULL for a package without one */
    const char *folder; /* NULL unless it is a package */
    bool is_extension;
};

/* `first` is the script's folder, or NULL. Returns false if the interpreter's version does not
 * show. */
bool fp_python_start(struct fp_python *python, const struct fp_command *command,
                     const char *interpreter, const struct fp_python_flags *flags,
                     const char *first);

/* Looks for `name`, which has no dots, in `folder`, or on the path if that is NULL. */
bool fp_python_find(struct fp_python *python, const char *folder, const char *name,
                    struct fp_module *module);

/* Whether the file is of an installed package, and not one of the user's own. */
bool fp_python_is_installed(const char *path);

#endif
