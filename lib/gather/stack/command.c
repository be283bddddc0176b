#include "gather/stack/command.h"

#include "base/text.h"
#include "base/words.h"
#include "facts/stack.h"
#include "gather/stack/files.h"
#include "launch/variables.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#define DIGITS "0123456789"

static bool is_file(struct fp_files *files, const char *path, mode_t permission)
{
    mode_t mode = fp_path_mode(files, path);
    return S_ISREG(mode) && (mode & permission);
}

const char *fp_command_find(struct fp_arena *arena, const struct fp_command *command,
                            const char *name)
{
    return fp_command_find_in(&(struct fp_files){.arena = arena}, command, name);
}

const char *fp_command_find_in(struct fp_files *files, const struct fp_command *command,
                               const char *name)
{
    struct fp_arena *arena = files->arena;
    const mode_t runnable = S_IXUSR | S_IXGRP | S_IXOTH;
    const char *here = fp_path_from(arena, command->directory, name);
    bool is_path = strchr(name, '/');
    if (is_path && is_file(files, here, ACCESSPERMS))
        return here;
    if (!*name || *name == '/' || (*name == '.' && is_path))
        return NULL;
    const char *list = fp_env_get(&command->env, "PATH");
    for (char *rest = fp_strdup(arena, list ? list : "/bin:/usr/bin"); rest;) {
        const char *folder = strsep(&rest, ":");
        const char *path =
            fp_path_from(arena, command->directory, fp_path_from(arena, folder, name));
        if (is_file(files, path, runnable))
            return path;
    }
    return !is_path && is_file(files, here, ACCESSPERMS) ? here : NULL;
}

/* Whether the program's name is in `list` once a version such as that of python3.11 is cut off. */
static bool is_named(const char *program, const char *list)
{
    char name[32];
    program = fp_base_name(program);
    size_t length = strlen(program);
    while (length && strchr(DIGITS ".", program[length - 1]))
        length--;
    if (length >= sizeof name)
        return false;
    *(char *)mempcpy(name, program, length) = '\0';
    return fp_word_in(name, list);
}

bool fp_is_interpreter(const char *program)
{
    return is_named(program, "sh bash dash zsh ksh csh tcsh fish python pypy ipython perl ruby R "
                             "Rscript julia java node lua tclsh octave matlab");
}

bool fp_is_python(const char *program)
{
    return is_named(program, "python");
}

bool fp_only_tunes(const char *variable)
{
    static const char tuning[] =
        "@(FABPREP_OPTIONS|PATH|LD_*|OMP_*|GOMP_*|KMP_*|*_NUM_THREADS|*_VISIBLE_DEVICES|ZE_*|"
        "OMPI_*|PMIX_*|FI_*|UCX_*|I_MPI_*|MPICH_*|MPIR_*|MV2_*|MVP_*|NCCL_*|PSM2_*|PSM3_*|HFI_*)";
    return fnmatch(tuning, variable, FNM_EXTMATCH) == 0;
}

bool fp_names_device_or_rank(const char *variable)
{
    static const char names[] =
        "@(*@(GPU|DEVICE|NUMA|CPU|HCA|CACHE|CUDA_MPS|AFFINITY|IFNAME)*|?(*_)@(NIC|CORE)?(S|_*)|"
        "*LOCAL?(?(_)@(RANK|ID|SIZE|TASK|PROC)*)|?(*_)?([LG])RANK|@(HSA|NVSHMEM|MASTER)_*|"
        "HOST?(NAME)|?(*_)TMP?(DIR))";
    return fnmatch(names, variable, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

bool fp_is_container_runtime(const char *program)
{
    const char *suffix = strrchr(fp_base_name(program), '.');
    return (suffix && fp_word_in(suffix, ".sif .simg")) ||
           fp_word_in(fp_base_name(program),
                      "apptainer singularity run-singularity podman podman-hpc docker udocker "
                      "shifter enroot ch-run sarus bwrap chroot proot");
}

bool fp_is_launcher(const char *program)
{
    return is_named(program, "mpirun mpiexec orterun prterun oshrun mpirun.openmpi mpiexec.openmpi "
                             "mpirun.mpich mpiexec.mpich mpiexec.hydra mpiexec.gforker");
}

bool fp_is_container_step(const struct fp_env *env)
{
    for (size_t i = 0; i < env->count; i++) {
        const char *name = env->items[i].name;
        /* A plugin's option travels under several prefixes, which all end like this. */
        const char *option = strstr(name, "_SPANK_OPTION_");
        if (!fp_is_set(env->items[i].value))
            continue;
        if (option ? fp_word_in(option + strlen("_SPANK_OPTION_"),
                                "pyxis_container_image pyxis_container_name pyxis_environment")
                   : strstr(name, "CONTAINER") &&
                         fp_word_in(name,
                                    FP_VAR_CONTAINER " SLURM_CONTAINER SLURM_CONTAINER_ID "
                                                     "PYXIS_CONTAINER_IMAGE PYXIS_CONTAINER_NAME"))
            return true;
    }
    return false;
}

const char *fp_pyxis_option(struct fp_arena *arena, const struct fp_env *env, const char *name)
{
    static const char of_option[] = "_SPANK_OPTION_pyxis_container_",
                      of_user[] = "PYXIS_CONTAINER_";
    const char *value = NULL;
    struct fp_strings lines = fp_split(arena, fp_env_get(env, FP_VAR_PYXIS), "\n");
    for (size_t i = lines.count; i--;)
        if (fp_starts_with(lines.items[i], name) && lines.items[i][strlen(name)] == '=')
            return lines.items[i] + strlen(name) + 1;
    for (size_t i = 0; i < env->count; i++) {
        const char *variable = env->items[i].name, *option = strstr(variable, of_option);
        if (option && fp_equal(option + strlen(of_option), name))
            return env->items[i].value;
        if (fp_starts_with(variable, of_user) && strcasecmp(variable + strlen(of_user), name) == 0)
            value = env->items[i].value;
    }
    return value;
}

/* Slurm fills in the rank for %t and its place in the line's range for %o. Take the first rank. */
static const char *for_first_rank(struct fp_arena *arena, const char *word, const char *ranks)
{
    enum { RANK_DIGITS_MAX = 10 };
    if (!strchr(word, '%'))
        return word;
    size_t digits = strspn(ranks, DIGITS);
    char *text = fp_alloc(arena, strlen(word) + 1, RANK_DIGITS_MAX), *end = text;
    for (; *word; word++) {
        if (*word != '%' || (word[1] != 't' && word[1] != 'o'))
            *end++ = *word;
        else if (*++word == 't' && digits && digits <= RANK_DIGITS_MAX)
            end = mempcpy(end, ranks, digits);
        else
            *end++ = '0';
    }
    return text;
}

struct fp_commands fp_multi_prog_commands(struct fp_arena *arena, const struct fp_command *outer,
                                          const char *text)
{
    struct fp_commands commands = {0};
    struct fp_strings lines = fp_lines(arena, text);
    for (size_t i = 0; i < lines.count; i++) {
        struct fp_strings words = fp_words(arena, lines.items[i]);
        if (words.count < 2 || !*words.items[0] ||
            words.items[0][strspn(words.items[0], DIGITS ",-*")])
            return (struct fp_commands){0};
        for (size_t n = 1; n < words.count; n++)
            words.items[n] = for_first_rank(arena, words.items[n], words.items[0]);
        *FP_APPEND(arena, commands.items, commands.count) =
            (struct fp_command){fp_words_from(&words, 1), outer->env, outer->directory};
    }
    return commands;
}
