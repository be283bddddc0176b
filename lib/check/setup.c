#include "check/setup.h"

#include "base/child.h"
#include "base/text.h"
#include "gather/site/site.h"
#include "launch/kill_switch.h"
#include "launch/paths.h"
#include "rules/rules.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define VERSION_DEADLINE_MS 5000

/* Takes the message as printf does. */
static void FP_PRINTF(5, 6)
    report_fault(struct fp_plan *report, const char *id, enum fp_severity severity, const char *fix,
                 const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *message = fp_vformat(report->arena, format, args);
    va_end(args);
    fp_plan_report(report, (struct fp_finding){id, severity, message, fix, NULL, FP_ONCE_PER_NODE});
}

static const char *command_on(struct fp_plan *report, const char *command, const char *path)
{
    return fp_format(report->arena, "%s %s", command, fp_shell_word(report->arena, path));
}

static void check_permissions(struct fp_plan *report, const char *path, mode_t needed)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return;
    if ((status.st_mode & needed) != needed)
        report_fault(report, "setup-unreadable", FP_ERROR,
                     command_on(report, needed & S_IXOTH ? "chmod a+rx" : "chmod a+r", path),
                     "%s is closed to the jobs' users", path);
    bool is_sticky_folder = S_ISDIR(status.st_mode) && status.st_mode & S_ISVTX;
    bool group_writes = status.st_mode & S_IWGRP && status.st_gid != 0;
    if (!is_sticky_folder && (status.st_mode & S_IWOTH || group_writes))
        report_fault(report, "setup-writable", status.st_mode & S_IWOTH ? FP_ERROR : FP_WARNING,
                     command_on(report, "chmod go-w", path),
                     "others than root can change %s, and so steer every job", path);
    if (status.st_uid != 0)
        report_fault(report, "setup-owner", FP_WARNING, command_on(report, "chown root", path),
                     "%s belongs to user %u, who can so steer every job", path,
                     (unsigned)status.st_uid);
}

/* Under its real name, so that a folder which is reached in two ways has one finding. */
static void check_folder(struct fp_plan *report, const char *path, mode_t needed)
{
    char real[PATH_MAX];
    if (realpath(path, real))
        check_permissions(report, real, needed);
}

/* Checks a file and the folders above it. `if_missing` says what its absence does. */
static bool check_file(struct fp_plan *report, const char *path, mode_t needed,
                       const char *if_missing)
{
    char real[PATH_MAX];
    if (!realpath(path, real)) {
        report_fault(report, "setup-missing", FP_ERROR, "install it, or correct the path",
                     "%s: %s; %s", path, strerror(errno), if_missing);
        return false;
    }
    check_permissions(report, real, needed);
    for (char *slash; (slash = strrchr(real, '/')) && slash > real;) {
        *slash = '\0';
        check_permissions(report, real, S_IXOTH);
    }
    return true;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static uint32_t symbol_value(Elf *elf, const GElf_Sym *symbol)
{
    uint32_t value = 0;
    GElf_Shdr header;
    Elf_Scn *section = elf_getscn(elf, symbol->st_shndx);
    const Elf_Data *data = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    if (data && data->d_buf && data->d_size >= sizeof value &&
        symbol->st_value - header.sh_addr <= data->d_size - sizeof value)
        memcpy(&value, (const char *)data->d_buf + (symbol->st_value - header.sh_addr),
               sizeof value);
    return value;
}

/* Reads the number that Slurm itself compares, without loading the plugin. 0 if there is none. */
static uint32_t plugin_version(const char *path)
{
    uint32_t version = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return 0;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
            if (fp_equal(elf_strptr(elf, header.sh_link, symbol.st_name), "plugin_version"))
                version = symbol_value(elf, &symbol);
    }
    elf_end(elf);
    close(fd);
    return version;
}

static void check_plugin_file(struct fp_plan *report, const char *path, const char *slurm_version)
{
    if (!check_file(report, path, S_IROTH, "every Slurm command will print an error"))
        return;
    uint32_t version = plugin_version(path);
    const char *release = fp_format(report->arena, "%u.%02u", version >> 16, version >> 8 & 255U);
    if (!version)
        report_fault(report, "setup-not-a-plugin", FP_ERROR, "install fabprep again",
                     "%s is not a Slurm plugin", path);
    else if (slurm_version && !fp_starts_with(slurm_version, release))
        report_fault(report, "setup-slurm-release", FP_ERROR,
                     "build fabprep against this Slurm's headers: ./configure --with-slurm=DIR",
                     "%s was built for Slurm %s, and Slurm %s will not load it", path, release,
                     slurm_version);
}

static void check_log(struct fp_plan *report, const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0 || !(status.st_mode & S_IWOTH) || status.st_uid != 0 ||
        !(S_ISREG(status.st_mode) || (S_ISDIR(status.st_mode) && status.st_mode & S_ISVTX)))
        report_fault(report, "setup-log", FP_WARNING,
                     command_on(report, "install -d -m 1733", path),
                     "the log %s is no sticky folder or file of root's that users can write to, so "
                     "their lines go to syslog",
                     path);
}

static void check_configuration(struct fp_plan *report, const char *path)
{
    struct fp_arena *arena = report->arena;
    struct fp_site site;
    struct fp_error err;
    if (fp_site_inspect(arena, path, (struct fp_site_query){.uid = -1}, &site, &err) < 0)
        report_fault(report, "setup-configuration", FP_ERROR,
                     "mend it; until then jobs run with their keys alone", "%s", err.text);
    fp_rules_mute(site.rules, report);
    const char *files[] = {site.path, site.topology.xml};
    for (size_t i = 0; i < FP_COUNT(files) + site.rule_paths.count; i++) {
        const char *file =
            i < FP_COUNT(files) ? files[i] : site.rule_paths.items[i - FP_COUNT(files)];
        if (file)
            check_file(report, file, S_IROTH, "the configuration names it");
    }
    check_folder(report, fp_site_beside(arena, path, "."), S_IXOTH);
    check_folder(report, fp_site_beside(arena, path, FP_SITE_RULES_DIR_NAME), S_IROTH | S_IXOTH);
    check_folder(report, site.cache_dir, S_IXOTH);
    if (fp_starts_with(site.log, "/"))
        check_log(report, site.log);
}

/* With config=, the plugin has a switch of its own, and all else still has the installed one. */
static void check_kill_switches(struct fp_plan *report, const struct fp_slurm_setup *setup)
{
    const char *config = setup->plugin_count ? setup->plugins->arguments.config : NULL;
    const char *plugins = fp_kill_switch_path(config, (char[PATH_MAX]){""});
    const char *installed = fp_kill_switch_path(NULL, (char[PATH_MAX]){""});
    if (fp_kill_switch_is_on(config))
        report_fault(report, "setup-disabled", FP_WARNING, command_on(report, "rm", plugins),
                     "fabprep is switched off by %s", plugins);
    else if (fp_kill_switch_is_on(NULL))
        report_fault(report, "setup-disabled", FP_WARNING,
                     fp_format(report->arena, "%s, or %s", command_on(report, "touch", plugins),
                               command_on(report, "rm", installed)),
                     "%s does not switch the plugin off, since its line has config=", installed);
}

/* Slurm looks for a bare name in each folder of PluginDir. Returns NULL if that is not set. */
static const char *find_plugin(struct fp_arena *arena, const struct fp_slurm_setup *setup,
                               const char *name)
{
    if (*name == '/')
        return name;
    struct fp_strings values = fp_slurm_setting(arena, setup, "PluginDir");
    struct fp_strings folders = fp_split(arena, fp_join(arena, &values, ":"), ":");
    const char *path = NULL;
    for (size_t i = 0; i < folders.count && !(path && exists(path)); i++)
        path = fp_format(arena, "%s/%s", folders.items[i], name);
    return path;
}

static void check_plugin_arguments(struct fp_plan *report, const struct fp_plugin_line *line)
{
    const struct fp_plugstack *arguments = &line->arguments;
    if (line->fault)
        report_fault(report, "setup-options", FP_ERROR, "correct the word", "%s: %s", line->where,
                     line->fault);
    if (!fp_equal(arguments->planner, FP_PLANNER))
        check_file(report, arguments->planner, S_IXOTH, "jobs will get their keys alone");
    if (arguments->config)
        check_configuration(report, arguments->config);
}

static void check_plugin_line(struct fp_plan *report, const struct fp_slurm_setup *setup,
                              const struct fp_plugin_line *line, const char *slurm_version)
{
    const char *path = find_plugin(report->arena, setup, line->path);
    if (line != setup->plugins)
        report_fault(report, "setup-twice", FP_ERROR, "keep one of the lines",
                     "%s loads the plugin, and %s does so again", setup->plugins->where,
                     line->where);
    if (line->required)
        report_fault(report, "setup-required", FP_WARNING, "write \"optional\"",
                     "%s says \"required\", so after an upgrade of Slurm no slurmd would start",
                     line->where);
    if (!path || (exists(path) && !is_same_file(path, FP_PLUGIN)))
        report_fault(report, "setup-other-plugin", FP_WARNING, "name " FP_PLUGIN,
                     "%s loads %s, which may not be this installation's plugin", line->where,
                     line->path);
    if (path)
        check_plugin_file(report, path, slurm_version);
    check_plugin_arguments(report, line);
}

/* Returns whether the setting names `ours`. */
static bool check_script(struct fp_plan *report, const struct fp_slurm_setup *setup,
                         const char *key, const char *ours, const char *if_missing)
{
    struct fp_strings paths = fp_slurm_setting(report->arena, setup, key);
    bool named = false;
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        named = named || is_same_file(path, ours);
        if (is_same_file(path, ours) || (strstr(path, "fabprep") && !strpbrk(path, "*?[")))
            check_file(report, path, S_IXOTH, if_missing);
    }
    return named;
}

static void check_task_prolog(struct fp_plan *report)
{
    report_fault(report, "setup-containers", FP_WARNING,
                 "mount " FP_TASK_PROLOG " into every container, or use the plugin alone",
                 "Slurm runs the TaskProlog inside a task's container, and fails every task whose "
                 "image lacks it");
    if (is_same_file(FP_SITE_TASK_PROLOG, FP_TASK_PROLOG))
        report_fault(report, "setup-task-prolog-loop", FP_WARNING, "rm " FP_SITE_TASK_PROLOG,
                     FP_SITE_TASK_PROLOG " is fabprep's own TaskProlog, not the site's");
    else if (exists(FP_SITE_TASK_PROLOG))
        check_file(report, FP_SITE_TASK_PROLOG, S_IXOTH, "every task will fail");
}

static void check_scripts(struct fp_plan *report, const struct fp_slurm_setup *setup)
{
    bool task_prolog =
        check_script(report, setup, "TaskProlog", FP_TASK_PROLOG, "every task will fail");
    check_script(report, setup, "Epilog", FP_EPILOG, "every job will drain its nodes");
    if (check_script(report, setup, "Prolog", FP_PROLOG, "every job will drain its nodes"))
        check_file(report, FP_UPKEEP, S_IXUSR, "the prolog can do nothing");
    if (check_script(report, setup, "HealthCheckProgram", FP_HEALTH_CHECK, "no check will run") &&
        !fp_slurm_setting(report->arena, setup, "HealthCheckInterval").count)
        report_fault(report, "setup-health-interval", FP_WARNING, "add HealthCheckInterval=300",
                     "%s has no HealthCheckInterval, so the health check never runs", setup->path);
    if (task_prolog)
        check_task_prolog(report);
    else if (setup->path && !setup->plugin_count)
        report_fault(report, "setup-not-enabled", FP_INFO,
                     "add the plugin's line, or the TaskProlog's",
                     "Slurm does not use fabprep yet");
}

void fp_check_setup(const struct fp_slurm_setup *setup, const char *slurm_version,
                    struct fp_plan *report)
{
    if (!setup->path)
        report_fault(report, "setup-no-slurm", FP_INFO, "name it with --slurm-conf FILE",
                     "no slurm.conf was found, so only fabprep's own files were checked");
    if (!setup->plugin_count && fp_is_set(FP_SLURM_VERSION))
        check_plugin_file(report, FP_PLUGIN, slurm_version);
    check_file(report, FP_PLANNER, S_IXOTH, "jobs will get their keys alone");
    check_configuration(report, NULL);
    for (size_t i = 0; i < setup->plugin_count; i++)
        check_plugin_line(report, setup, &setup->plugins[i], slurm_version);
    check_kill_switches(report, setup);
    check_scripts(report, setup);
}

static char *find_sinfo(struct fp_arena *arena, const struct fp_env *env)
{
    struct fp_strings folders = fp_split(arena, fp_env_get(env, "PATH"), ":");
    fp_strings_add(arena, &folders, FP_SLURM_PREFIX "/bin");
    for (size_t i = 0; i < folders.count; i++) {
        char *path = fp_format(arena, "%s/sinfo", folders.items[i]);
        if (*path == '/' && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

const char *fp_installed_slurm_version(struct fp_arena *arena, const struct fp_env *env)
{
    char output[256];
    struct fp_child child = {.argv = (char *[]){find_sinfo(arena, env), "--version", NULL},
                             .envp = fp_env_entries(arena, env),
                             .input_fd = -1,
                             .deadline_ms = VERSION_DEADLINE_MS,
                             .output = output,
                             .output_size = sizeof output};
    if (!child.argv[0] || fp_child_run(&child, NULL) < 0)
        return NULL;
    const char *version = output + strcspn(output, "0123456789");
    return *version ? fp_strndup(arena, version, strspn(version, "0123456789.")) : NULL;
}
