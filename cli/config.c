#include "cli.h"

#include "base/text.h"
#include "gather/site/site.h"
#include "gather/slurm/job.h"
#include "gather/slurm/slurm_conf.h"
#include "launch/kill_switch.h"
#include "launch/opt_in.h"
#include "launch/paths.h"
#include "launch/resolve.h"
#include "json/json.h"

#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#define VALUE_COLUMN_MAX 40

struct row {
    const char *name, *value, *from;
};

struct listing {
    struct fp_arena *arena;
    const struct fp_site *site;
    struct row *rows;
    size_t count;
};

/* Returns NULL if the file does not give the setting. */
static const char *origin(const struct listing *listing, const char *section, const char *name)
{
    const struct fp_site *site = listing->site;
    for (size_t i = site->origin_count; i--;) {
        const struct fp_origin *at = &site->origins[i];
        if (fp_equal(at->name, name) && (section ? fp_equal(at->section, section) : !at->section))
            return fp_format(listing->arena, "%s:%d", site->path,
                             fp_json_line(site->file, at->object, at->key));
    }
    return NULL;
}

static void add_row(struct listing *listing, const char *name, const char *value, const char *from)
{
    *FP_APPEND(listing->arena, listing->rows, listing->count) =
        (struct row){name, value, from ? from : "built-in"};
}

/* A section's setting is listed only if the file gives it. */
static void add_setting(struct listing *listing, const char *section, const char *name,
                        const char *value)
{
    const char *from = origin(listing, section, name);
    if (from || !section)
        add_row(listing, section ? fp_format(listing->arena, "%s.%s", section, name) : name,
                fp_is_set(value) || fp_equal(section, "env") ? value : "none", from);
}

static int add_options(struct listing *listing, const struct fp_layers *layers, const char *path)
{
    struct fp_options options;
    struct fp_error err;
    if (fp_options_resolve(layers, &options, &err) < 0)
        return cli_fail("%s", err.text);
    for (enum fp_option option = 0; option < FP_OPTION_COUNT; option++) {
        const char *name = fp_option_name(option);
        char *value = fp_alloc(listing->arena, FP_OPTION_VALUE_MAX, 1);
        enum fp_layer layer = options.origin[option];
        const char *from = layer == FP_LAYER_KILL_SWITCH
                               ? fp_kill_switch_path(path, fp_alloc(listing->arena, PATH_MAX, 1))
                           : layer == FP_LAYER_SITE ? origin(listing, "defaults", name)
                                                    : layers->names[layer];
        if (option == FP_OPTION_ON && layer == FP_LAYER_SITE && !from)
            from = fp_opt_in_path(path, fp_alloc(listing->arena, PATH_MAX, 1));
        add_row(listing, name, fp_option_value(&options, option, value), from);
    }
    return CLI_OK;
}

static const char *number(struct fp_arena *arena, long long value)
{
    return value < 0 ? "unlimited" : value ? fp_format(arena, "%lld", value) : NULL;
}

static void add_node_settings(struct listing *listing)
{
    struct fp_arena *arena = listing->arena;
    const struct fp_correction *topology = &listing->site->topology;
    const struct fp_expectations *expect = &listing->site->expect;
    add_setting(listing, "topology", "xml", topology->xml);
    add_setting(listing, "topology", "l3_sizes", topology->l3_sizes);
    add_setting(listing, "topology", "reserved_cpus", topology->reserved_cpus);
    add_setting(listing, "topology", "reserved_per_numa",
                number(arena, topology->reserved_per_numa));
    add_setting(listing, "expect", "fabric", expect->fabric);
    add_setting(listing, "expect", "active_ports", number(arena, expect->active_ports));
    add_setting(listing, "expect", "gbps", fp_format(arena, "%g", expect->gbps));
    add_setting(listing, "expect", "provider", expect->provider);
    add_setting(listing, "expect", "memlock", number(arena, expect->memlock));
    add_setting(listing, "expect", "shm", number(arena, expect->shm));
    add_setting(listing, "expect", "drain", expect->drain ? "true" : "false");
}

static void add_site_settings(struct listing *listing)
{
    struct fp_arena *arena = listing->arena;
    const struct fp_site *site = listing->site;
    for (size_t i = 0; i < site->env.count; i++)
        add_setting(listing, "env", site->env.items[i].name, site->env.items[i].value);
    add_node_settings(listing);
    add_setting(listing, NULL, "mpi_types",
                site->mpi_types.count ? fp_join(arena, &site->mpi_types, ",") : "those installed");
    add_setting(listing, NULL, "traits", fp_join(arena, &site->traits, ","));
    add_setting(listing, NULL, "cards", site->cards ? site->cards : "those detected");
    add_setting(listing, NULL, "cache_dir", site->cache_dir);
    add_setting(listing, NULL, "log", site->log ? site->log : "syslog");
    if (site->scontrol)
        add_setting(listing, NULL, "scontrol", site->scontrol);
    for (size_t i = 0; i < site->rule_paths.count; i++)
        add_row(listing, "rules", "see `fabprep rules`", site->rule_paths.items[i]);
    char *target = fp_alloc(arena, PATH_MAX, 1);
    if (readlink(FP_SITE_TASK_PROLOG, target, PATH_MAX - 1) > 0 ||
        !access(FP_SITE_TASK_PROLOG, F_OK))
        add_row(listing, "site-task-prolog", *target ? target : FP_SITE_TASK_PROLOG,
                FP_SITE_TASK_PROLOG);
}

static void print_text(const struct listing *listing, const struct fp_site_query *query)
{
    struct fp_arena *arena = listing->arena;
    const char *path = listing->site->path;
    const char *names[] = {query->partition, query->account, query->user, query->node};
    for (size_t i = 0; i < FP_COUNT(names); i++)
        names[i] = names[i] ? fp_printable(arena, names[i]) : "(none)";
    if (path)
        printf("%s is valid.\n", fp_printable(arena, path));
    else
        printf("There is no %s, and none is needed.\n", FP_CONFIG_FILE);
    if (listing->site->disabled)
        printf("The kill switch is on: fabprep does nothing on this node.\n");
    printf("For partition %s, account %s, user %s and node %s:\n\n", names[0], names[1], names[2],
           names[3]);
    int name_width = 0, value_width = 0;
    for (size_t i = 0; i < listing->count; i++) {
        int name = (int)strlen(listing->rows[i].name), value = (int)strlen(listing->rows[i].value);
        name_width = name > name_width ? name : name_width;
        value_width = value > value_width && value <= VALUE_COLUMN_MAX ? value : value_width;
    }
    printf("%-*s  %-*s  FROM\n", name_width, "SETTING", value_width, "VALUE");
    for (const struct row *row = listing->rows; row < listing->rows + listing->count; row++)
        printf("%-*s  %-*s  %s\n", name_width, row->name, value_width,
               fp_printable(arena, row->value), fp_printable(arena, row->from));
}

static void print_json(const struct listing *listing, const struct fp_site_query *query)
{
    struct json_object *object = json_object_new_object(), *settings = json_object_new_array();
    fp_json_add_string(object, "file", listing->site->path);
    json_object_object_add(object, "disabled", json_object_new_boolean(listing->site->disabled));
    fp_json_add_string(object, "partition", query->partition);
    fp_json_add_string(object, "account", query->account);
    fp_json_add_string(object, "user", query->user);
    fp_json_add_string(object, "node", query->node);
    for (size_t i = 0; i < listing->count; i++) {
        struct json_object *item = json_object_new_object();
        fp_json_add_string(item, "name", listing->rows[i].name);
        fp_json_add_string(item, "value", listing->rows[i].value);
        fp_json_add_string(item, "from", listing->rows[i].from);
        json_object_array_add(settings, item);
    }
    json_object_object_add(object, "settings", settings);
    fp_json_print(stdout, object);
}

/* What the flags leave open comes from the job, or else from this user and machine. */
static void complete_query(struct fp_arena *arena, const struct fp_job *job,
                           struct fp_site_query *query)
{
    query->partition = query->partition ? query->partition : job->partition;
    query->account = query->account ? query->account : job->account;
    query->node = query->node ? query->node : fp_site_node_name(arena, job->node_name);
    query->uid = query->user ? -1 : (long long)job->id.uid;
    bool by_number = !query->user || fp_parse_number(query->user, 0, UINT32_MAX, &query->uid);
    const struct passwd *entry = by_number ? getpwuid((uid_t)query->uid) : getpwnam(query->user);
    if (entry) {
        query->uid = entry->pw_uid;
        query->user = fp_strdup(arena, entry->pw_name);
    }
}

static struct fp_plugin_line find_plugin_line(struct fp_arena *arena, const struct fp_env *env)
{
    struct fp_slurm_setup setup;
    if (fp_slurm_setup_read(arena, NULL, env, &setup, NULL) < 0 || !setup.plugin_count)
        return (struct fp_plugin_line){0};
    return setup.plugins[0];
}

static int run(struct fp_arena *arena, int argc, char **argv)
{
    struct fp_site_query query = {0};
    const char *path = NULL, *options = NULL, *json = NULL;
    const struct cli_flag flags[] = {
        {"config", "FILE", "read FILE instead of the site's configuration", &path},
        {"partition", "NAME", "show what holds in this partition", &query.partition},
        {"account", "NAME", "show what holds for this account", &query.account},
        {"user", "NAME", "show what holds for this user, by name or number", &query.user},
        {"node", "NAME", "show what holds on this node", &query.node},
        {"options", "TEXT", "lay a job's options over the site's", &options},
        {"json", NULL, "print one JSON object", &json},
        {0},
    };
    struct fp_strings files = cli_parse(arena, &cli_config, flags, argc, argv);
    if (files.count + (path != NULL) > 1)
        return cli_fail("config checks one file at a time");
    struct fp_job job;
    fp_job_from_environment(arena, environ, FP_STEP_UNKNOWN, &job);
    complete_query(arena, &job, &query);
    struct fp_plugin_line plugin = find_plugin_line(arena, &job.env);
    path = files.count ? files.items[0] : path ? path : plugin.arguments.config;
    struct fp_site site;
    struct fp_error err;
    if (fp_site_inspect(arena, path, query, &site, &err) < 0)
        return cli_fail("%s", err.text);
    if (plugin.fault)
        return cli_fail("in %s: %s", plugin.where, plugin.fault);
    const struct fp_layers layers = {
        .words = {NULL, site.options, plugin.arguments.options.text, job.options, options},
        .names = {NULL, NULL, plugin.where, "the job's options", "--options"},
        .kill_switch = site.disabled,
    };
    struct listing listing = {.arena = arena, .site = &site};
    if (add_options(&listing, &layers, path) != CLI_OK)
        return CLI_BAD_INPUT;
    add_site_settings(&listing);
    (json ? print_json : print_text)(&listing, &query);
    return CLI_OK;
}

const struct cli_command cli_config = {
    .name = "config",
    .operands = "[FILE]",
    .summary = "Check the site's configuration, and show each setting with where it came from",
    .run = run,
};
