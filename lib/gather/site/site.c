#include "gather/site/site.h"

#include "base/text.h"
#include "facts/srun_line.h"
#include "gather/site/config.h"
#include "launch/kill_switch.h"
#include "launch/opt_in.h"
#include "launch/paths.h"
#include "rules/rules.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define RULES_FILES_MAX 1000

char *fp_site_beside(struct fp_arena *arena, const char *path, const char *name)
{
    return fp_path_beside(arena, path ? path : FP_CONFIG_FILE, name);
}

const char *fp_site_node_name(struct fp_arena *arena, const char *slurm_name)
{
    struct utsname machine;
    if (fp_is_set(slurm_name) || uname(&machine) < 0)
        return slurm_name;
    return fp_strndup(arena, machine.nodename, strcspn(machine.nodename, "."));
}

static struct fp_site built_in(struct fp_arena *arena, bool disabled)
{
    return (struct fp_site){
        .disabled = disabled, .cache_dir = FP_SITE_CACHE_DIR, .rules = fp_rules_new(arena)};
}

/* Editors and package managers leave files such as .x.json.swp, x.json~ and x.json.rpmsave. */
static int is_rules_file(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && suffix && strcasecmp(suffix, ".json") == 0;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static int read_rules_file(struct fp_arena *arena, const char *path, struct fp_site *site,
                           struct fp_error *err)
{
    struct fp_json_file *file = fp_alloc(arena, 1, sizeof *file);
    int found = fp_json_read_settings(arena, path, file, err);
    if (found <= 0)
        return found;
    fp_strings_add(arena, &site->rule_paths, path);
    fp_strings_add(arena, &site->rule_texts, file->text);
    return fp_rules_add(site->rules, file, err);
}

static int read_rules_folder(struct fp_arena *arena, const char *folder, struct fp_site *site,
                             struct fp_error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_rules_file, by_name), result = 0;
    if (count < 0)
        return errno == ENOENT ? 0 : fp_fail(err, errno, "cannot read %s", folder);
    if (count > RULES_FILES_MAX)
        result = fp_fail(err, 0, "%s has more files than the limit of %d", folder, RULES_FILES_MAX);
    for (int i = 0; i < count; i++) {
        if (result == 0)
            result = read_rules_file(arena, fp_format(arena, "%s/%s", folder, entries[i]->d_name),
                                     site, err);
        free(entries[i]);
    }
    free((void *)entries);
    return result;
}

static int read_files(struct fp_arena *arena, const char *path, struct fp_site_query query,
                      struct fp_site *site, struct fp_error *err)
{
    struct fp_json_file *file = fp_alloc(arena, 1, sizeof *file);
    struct fp_error cause;
    int result = fp_json_read_settings(arena, path ? path : FP_CONFIG_FILE, file, &cause);
    if (result >= 0)
        result = fp_site_configure(arena, file, query, site, &cause);
    else if (!path && cause.number == ENOENT)
        result = 0;
    if (result == 0)
        result = read_rules_folder(arena, fp_site_beside(arena, path, FP_SITE_RULES_DIR_NAME), site,
                                   &cause);
    if (result == 0 && fp_opt_in_is_needed(path))
        site->options = site->options ? fp_format(arena, "off,%s", site->options) : "off";
    if (result == 0)
        return 0;
    *site = built_in(arena, site->disabled);
    if (err)
        *err = cause;
    return -1;
}

int fp_site_inspect(struct fp_arena *arena, const char *path, struct fp_site_query query,
                    struct fp_site *site, struct fp_error *err)
{
    *site = built_in(arena, fp_kill_switch_is_on(path));
    return read_files(arena, path, query, site, err);
}

/* Of a list of partitions, the first. */
static const char *asked_for(struct fp_arena *arena, const struct fp_srun *srun, const char *flag,
                             const char *variable_value)
{
    const char *value = fp_srun_value(srun, flag);
    struct fp_strings names = fp_split(arena, value ? value : variable_value, ",");
    return names.count ? names.items[0] : NULL;
}

/* Outside a job, srun plans before Slurm has placed the job, so what it asks for must do. */
static void aim_at_new_job(struct fp_arena *arena, const struct fp_job *job,
                           const struct fp_srun *srun, struct fp_site_query *query)
{
    query->partition =
        asked_for(arena, srun, "partition", fp_env_get(&job->env, "SLURM_PARTITION"));
    query->account = asked_for(arena, srun, "account", fp_env_get(&job->env, "SLURM_ACCOUNT"));
    query->submitter = job;
}

int fp_site_read(struct fp_arena *arena, const char *path, const struct fp_job *job,
                 const struct fp_srun *srun, struct fp_site *site, struct fp_error *err)
{
    struct fp_site_query query = {job->partition, job->account, job->node_name, .uid = job->id.uid};
    if (!path)
        path = job->config;
    if (srun && !job->in_slurm)
        aim_at_new_job(arena, job, srun, &query);
    *site = built_in(arena, fp_kill_switch_is_on(path));
    return site->disabled ? 0 : read_files(arena, path, query, site, err);
}
