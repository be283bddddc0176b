#include "cli.h"

#include "base/text.h"
#include "check/setup.h"
#include "launch/kill_switch.h"
#include "launch/paths.h"
#include "show/describe.h"
#include "json/json.h"

#include <string.h>
#include <unistd.h>

#define PLUGSTACK_LINE "optional " FP_PLUGIN
#define INTERVAL_LINE "HealthCheckInterval=300"

static const struct script {
    const char *key, *path;
    const char *purpose;
    const char *if_taken; /* what to do if slurm.conf names another program */
} scripts[] = {
    {"Prolog", FP_PROLOG, "Optional: caches the node's topology and logs fabric faults.",
     "call the path below from it; from Slurm 24.05 on, a second line works too"},
    {"Epilog", FP_EPILOG, "Goes with the Prolog.",
     "call the path below from it; from Slurm 24.05 on, a second line works too"},
    {"HealthCheckProgram", FP_HEALTH_CHECK,
     "Optional: compares the node with \"expect\" in fabprep.json.",
     "keep it, and have it call the path below"},
    {"TaskProlog", FP_TASK_PROLOG,
     "In place of the plugin. Warning: Slurm runs a TaskProlog inside a task's container,\n"
     "# and fails every task whose image lacks it.",
     "first link to it from " FP_SITE_TASK_PROLOG ", and it still runs"},
};

static void print_script(struct fp_arena *arena, const struct fp_slurm_setup *setup,
                         const struct script *script)
{
    struct fp_strings present = fp_slurm_setting(arena, setup, script->key);
    printf("# %s\n", script->purpose);
    if (fp_strings_has(&present, script->path))
        printf("# In place.\n");
    else if (present.count)
        printf("# Now %s: %s.\n", fp_printable(arena, present.items[0]), script->if_taken);
    printf("%s=%s\n", script->key, script->path);
    if (fp_equal(script->path, FP_HEALTH_CHECK))
        printf(INTERVAL_LINE "\n");
}

static const char *plugstack_file(struct fp_arena *arena, const struct fp_slurm_setup *setup)
{
    if (setup->plugstack_dir)
        return fp_format(arena, "%sfabprep.conf", setup->plugstack_dir);
    return setup->plugstack ? setup->plugstack : "plugstack.conf";
}

static const char *plugins_config(const struct fp_slurm_setup *setup)
{
    return setup->plugin_count ? setup->plugins->arguments.config : NULL;
}

static const char *plugstack_line(struct fp_arena *arena, const struct fp_slurm_setup *setup)
{
    const char *config = plugins_config(setup);
    return config ? fp_format(arena, PLUGSTACK_LINE " config=%s", config) : PLUGSTACK_LINE;
}

/* The prologs do not see the plugin's config=, so they have the installed switch. */
static const char *kill_switches(struct fp_arena *arena, const struct fp_slurm_setup *setup)
{
    char *plugins = fp_kill_switch_path(plugins_config(setup), fp_alloc(arena, PATH_MAX, 1));
    const char *installed = fp_kill_switch_path(NULL, (char[PATH_MAX]){""});
    for (size_t i = 0; i < FP_COUNT(scripts) && !fp_equal(plugins, installed); i++) {
        struct fp_strings present = fp_slurm_setting(arena, setup, scripts[i].key);
        if (fp_strings_has(&present, scripts[i].path))
            return fp_format(arena, "%s %s", plugins, installed);
    }
    return plugins;
}

static void print_lines(struct fp_arena *arena, const struct fp_slurm_setup *setup)
{
    if (*FP_SLURM_VERSION) {
        printf("\n# In %s, on compute and login nodes. It needs no restart.\n",
               fp_printable(arena, plugstack_file(arena, setup)));
        if (setup->plugin_count)
            printf("# In place, at %s.\n", fp_printable(arena, setup->plugins->where));
        printf("%s\n", fp_printable(arena, plugstack_line(arena, setup)));
    }
    printf("\n# In %s; then run `scontrol reconfigure`.\n",
           setup->path ? fp_printable(arena, setup->path) : "slurm.conf");
    for (size_t i = 0; i < FP_COUNT(scripts); i++)
        print_script(arena, setup, &scripts[i]);
}

static void print_text(const struct fp_slurm_setup *setup, const char *slurm_version,
                       const struct fp_plan *report)
{
    if (*FP_SLURM_VERSION)
        printf("The plugin was built for Slurm %s. ", FP_SLURM_VERSION);
    else
        printf("This installation has no plugin. ");
    if (slurm_version)
        printf("This machine has Slurm %s.\n", slurm_version);
    else
        printf("This machine's release is unknown: it has no %s.\n",
               setup->path ? "working sinfo on PATH" : "slurm.conf");
    print_lines(report->arena, setup);
    printf("\nTo switch fabprep off on a node: touch %s\n\n",
           fp_printable(report->arena, kill_switches(report->arena, setup)));
    if (report->finding_count)
        fp_describe_findings(stdout, report);
    else
        printf("The set-up is sound.\n");
}

static void print_json(const struct fp_slurm_setup *setup, const char *slurm_version,
                       const struct fp_plan *report)
{
    struct json_object *object = json_object_new_object();
    struct fp_strings lines = {0};
    for (size_t i = 0; i < FP_COUNT(scripts); i++)
        fp_strings_add(report->arena, &lines,
                       fp_format(report->arena, "%s=%s", scripts[i].key, scripts[i].path));
    fp_strings_add(report->arena, &lines, INTERVAL_LINE);
    fp_json_add_string(object, "built_for", *FP_SLURM_VERSION ? FP_SLURM_VERSION : NULL);
    fp_json_add_string(object, "slurm_version", slurm_version);
    fp_json_add_string(object, "plugstack_file", plugstack_file(report->arena, setup));
    fp_json_add_string(object, "plugstack_line",
                       *FP_SLURM_VERSION ? plugstack_line(report->arena, setup) : NULL);
    fp_json_add_string(object, "slurm_conf_file", setup->path);
    json_object_object_add(object, "slurm_conf_lines", fp_json_strings(&lines));
    json_object_object_add(object, "findings", fp_findings_json(report));
    fp_json_print(stdout, object);
}

static int run(struct fp_arena *arena, int argc, char **argv)
{
    const char *slurm_conf = NULL, *json = NULL;
    const struct cli_flag flags[] = {
        {"slurm-conf", "FILE", "check this slurm.conf instead of the one that Slurm finds",
         &slurm_conf},
        {"json", NULL, "print one JSON object", &json},
        {0},
    };
    cli_parse(arena, &cli_setup, flags, argc, argv);
    struct fp_env env = fp_env_from_entries(arena, environ);
    struct fp_slurm_setup setup;
    struct fp_error err;
    if (fp_slurm_setup_read(arena, slurm_conf, &env, &setup, &err) < 0)
        return cli_fail("%s", err.text);
    if (slurm_conf) /* sinfo does not even give its version without one */
        fp_env_set(arena, &env, "SLURM_CONF", slurm_conf);
    const char *slurm_version = setup.path ? fp_installed_slurm_version(arena, &env) : NULL;
    struct fp_plan *report = fp_plan_new(arena, &(struct fp_options){0}, 0);
    fp_check_setup(&setup, slurm_version, report);
    (json ? print_json : print_text)(&setup, slurm_version, report);
    return fp_plan_has_error(report) ? CLI_FAULT : CLI_OK;
}

const struct cli_command cli_setup = {
    .name = "setup",
    .summary = "Print the lines that enable fabprep in Slurm, and check the present set-up",
    .run = run,
};
