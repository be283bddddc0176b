#include "rules_scene.h"

#include "base/text.h"
#include "decide/mpi_type.h"
#include "facts/rails.h"
#include "rules/store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int index_of(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (fp_equal(names[i], name))
            return i;
    abort();
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static void add_card(struct fp_arena *arena, struct fp_node *node, char *text)
{
    enum fp_fabric fabric = index_of(fp_fabric_names, strsep(&text, ":"));
    const char *name = strsep(&text, ":");
    int unit = (int)node->device_count, contexts = fabric == FP_FABRIC_OMNI_PATH ? 48 : 0;
    bool up = !fp_equal(text, "down");
    struct fp_port *port = fp_alloc(arena, 1, sizeof *port);
    *port = (struct fp_port){.number = 1, .fabric = fabric, .active = up};
    *FP_APPEND(arena, node->devices, node->device_count) =
        (struct fp_device){.name = name,
                           .fabric = fabric,
                           .active = up,
                           .pci = fp_format(arena, "bus%d", unit),
                           .driver = fp_starts_with(name, "mlx") ? "mlx5_core" : name,
                           .model = up ? text : NULL,
                           .unit = unit,
                           .contexts = contexts,
                           .free_contexts = contexts,
                           .ports = port,
                           .port_count = 1};
}

static struct fp_netdev *add_netdev(struct fp_arena *arena, struct fp_node *node, const char *name,
                                    enum fp_netdev_kind kind)
{
    const char *subnet = fp_format(arena, "172.%zu.0.0/16", 16 + node->netdev_count);
    *FP_APPEND(arena, node->netdevs, node->netdev_count) = (struct fp_netdev){
        .name = name, .kind = kind, .up = true, .has_address = true, .subnet = subnet};
    return &node->netdevs[node->netdev_count - 1];
}

/* A word about the card that was named last. */
static bool card_word(struct fp_arena *arena, struct fp_node *node, const char *key, char *value)
{
    if (!node->device_count)
        return false;
    struct fp_device *card = &node->devices[node->device_count - 1];
    if (fp_equal(key, "gbps"))
        card->ports->gbps = number(value);
    else if (fp_equal(key, "sm"))
        card->ports->sm_lid = number(value);
    else if (fp_equal(key, "ip"))
        card->netdev = card->ports->netdev =
            add_netdev(arena, node, value, FP_NETDEV_PHYSICAL)->name;
    else if (fp_equal(key, "unaddressed"))
        card->unaddressed = true;
    else if (fp_equal(key, "renamed"))
        card->unit = -1;
    else if (fp_equal(key, "taken"))
        card->free_contexts = 0;
    else
        return false;
    return true;
}

static bool node_word(struct fp_arena *arena, struct fp_facts *facts, const char *key, char *value)
{
    struct fp_node *node = &facts->node;
    if (fp_equal(key, "card"))
        add_card(arena, node, value);
    else if (fp_equal(key, "net") || fp_equal(key, "idle"))
        add_netdev(arena, node, value, FP_NETDEV_PHYSICAL)->up = fp_equal(key, "net");
    else if (fp_equal(key, "bridge"))
        add_netdev(arena, node, value, FP_NETDEV_CONTAINER);
    else if (fp_equal(key, "veths"))
        for (int i = 0; i < number(value); i++)
            add_netdev(arena, node, fp_format(arena, "veth%d", i), FP_NETDEV_CONTAINER);
    else if (fp_equal(key, "overlap"))
        node->netdevs[0].subnet = "172.17.3.0/24";
    else if (fp_equal(key, "xpmem"))
        node->xpmem = true;
    else if (fp_equal(key, "uneven"))
        facts->layout.uneven = true;
    else if (fp_equal(key, "ptrace"))
        node->ptrace_scope = number(value);
    else if (fp_equal(key, "site-cards"))
        facts->site.cards = value;
    else
        return card_word(arena, node, key, value);
    return true;
}

static bool job_word(struct fp_arena *arena, struct fp_facts *facts, const char *key, char *value)
{
    static const char *const steps[] = {"tasks",    "batch", "interactive", "daemons",
                                        "launcher", "ranks", NULL};
    struct fp_job *job = &facts->job;
    if (fp_equal(key, "step"))
        job->kind = index_of(steps, value);
    else if (fp_equal(key, "in-step"))
        job->launch.in_step = value;
    else if (fp_equal(key, "ignores-nodes"))
        job->launch.ignores_nodes = true;
    else if (fp_equal(key, "shares-core"))
        job->launch.shares_core = true;
    else if (fp_equal(key, "caller"))
        job->front_end = FP_FROM_TASK_PROLOG;
    else if (fp_equal(key, "outside"))
        job->in_slurm = false;
    else if (fp_equal(key, "slurm"))
        job->slurm_version = value;
    else if (fp_equal(key, "nodes"))
        job->nodes = number(value);
    else if (fp_equal(key, "ranks"))
        job->ranks = job->most_ranks = number(value);
    else if (fp_equal(key, "most"))
        job->most_ranks = number(value);
    else if (fp_equal(key, "memlock")) {
        job->memlock = number(strsep(&value, ":"));
        job->memlock_hard = number(value);
    } else if (fp_equal(key, "options") || fp_equal(key, "site-options")) {
        *(fp_equal(key, "options") ? &job->options : &facts->site.options) = value;
    } else if (fp_equal(key, "site-has"))
        fp_strings_add(arena, &facts->site.traits, value);
    else
        return false;
    return true;
}

static bool library_word(struct fp_stack *stack, const char *key, char *value)
{
    if (fp_equal(key, "mpi")) {
        stack->kind = FP_PROGRAM_DYNAMIC;
        stack->mpi = index_of(fp_mpi_names, strsep(&value, ":"));
        stack->libmpi = (struct fp_library){"/lib/libmpi.so", value};
    } else if (fp_equal(key, "libfabric"))
        stack->libfabric = (struct fp_library){"/lib/libfabric.so.1", value};
    else if (fp_equal(key, "ucx"))
        stack->libucx = (struct fp_library){"/lib/libucp.so.0", value};
    else if (fp_equal(key, "pmix"))
        stack->libpmix = (struct fp_library){"/lib/libpmix.so.2", value};
    else if (fp_equal(key, "libpmi2"))
        stack->slurm_pmi2 = "/lib/libpmi2.so.0";
    else
        return false;
    return true;
}

static bool stack_word(struct fp_arena *arena, struct fp_stack *stack, const char *key, char *value)
{
    if (fp_equal(key, "has"))
        while (value)
            fp_strings_add(arena, &stack->traits, strsep(&value, ","));
    else if (fp_equal(key, "container"))
        stack->kind = FP_PROGRAM_CONTAINER;
    else if (fp_equal(key, "launcher")) {
        stack->launcher = "/bin/mpirun";
        stack->launcher_mpi = index_of(fp_mpi_names, value);
    } else if (fp_equal(key, "path-launcher")) {
        stack->path_launcher = "/bin/mpirun";
        stack->path_launcher_mpi = index_of(fp_mpi_names, value);
    } else if (fp_equal(key, "missing"))
        fp_strings_add(arena, &stack->missing, value);
    else if (fp_equal(key, "shadow")) {
        const char *name = strsep(&value, ":");
        *FP_APPEND(arena, stack->shadows, stack->shadow_count) =
            (struct fp_shadow){.name = name,
                               .loaded = {"/first/lib.so", "3.2"},
                               .meant = {"/meant/lib.so", NULL},
                               .older = value != NULL};
    } else
        return library_word(stack, key, value);
    return true;
}

/* A name in lower case is Open MPI's. */
static bool variable_word(struct fp_arena *arena, struct fp_facts *facts, const char *key,
                          const char *value)
{
    const struct {
        const char *prefix;
        struct fp_env *env;
    } layers[] = {{"$", &facts->job.env},
                  {"site:", &facts->site.env},
                  {"cli:", &facts->stack.launcher_settings},
                  {"file:", &facts->stack.user_settings},
                  {"system:", &facts->stack.system_settings}};
    for (size_t i = 0; i < FP_COUNT(layers); i++)
        if (fp_starts_with(key, layers[i].prefix)) {
            const char *name = key + strlen(layers[i].prefix);
            fp_env_set(arena, layers[i].env,
                       *name >= 'a' ? fp_format(arena, "OMPI_MCA_%s", name) : name, value);
            return true;
        }
    return false;
}

static void add_client(struct fp_arena *arena, struct fp_facts *facts, struct fp_strings traits)
{
    struct fp_submission *submission = &facts->submission;
    *FP_APPEND(arena, submission->clients, submission->client_count) =
        (struct fp_pmi_client){"/app", facts->stack.mpi, facts->stack.libmpi.version, traits, NULL};
    *FP_APPEND(arena, submission->line.components, submission->line.component_count) =
        (struct fp_srun_component){0};
}

static bool srun_word(struct fp_arena *arena, struct fp_facts *facts, const char *key,
                      const char *value)
{
    if (fp_equal(key, "offers")) {
        facts->submission.by = FP_BY_SRUN;
        facts->submission.available =
            (struct fp_mpi_types){.known = true, .types = fp_split(arena, value, ",")};
        add_client(arena, facts, facts->stack.traits);
    } else if (fp_equal(key, "second"))
        add_client(arena, facts, fp_split(arena, value, ","));
    else if (fp_equal(key, "farm"))
        facts->submission.farm = "app";
    else
        return false;
    return true;
}

static bool placement_word(struct scene *scene, const char *key, char *value)
{
    struct fp_placed *placed = &scene->plan->placed;
    if (fp_equal(key, "misfit"))
        placed->misfit = "too few cores";
    else if (fp_equal(key, "located"))
        *placed = (struct fp_placed){.located = true, .gpu_refusal = "the node has no GPU"};
    else if (fp_equal(key, "bound"))
        scene->plan->ranks->cpus = "0";
    else if (fp_equal(key, "l3-misfit"))
        scene->facts.layout.correction_fault = "too many cores";
    else if (fp_equal(key, "threads")) {
        placed->threads = number(strsep(&value, ":"));
        placed->least_cpus = number(value);
    } else if (fp_equal(key, "mask")) {
        placed->mask.cpus = number(strsep(&value, ":"));
        placed->mask.cores = number(strsep(&value, ":"));
        placed->mask.domains = number(value);
        placed->mask.cpuset_cores = 8;
    } else
        return false;
    return true;
}

/* A word that needs the plan. */
static void late_word(struct fp_arena *arena, struct scene *scene, const char *word)
{
    char *value = fp_strdup(arena, word);
    const char *key = strsep(&value, "=");
    if (fp_equal(key, "stage"))
        scene->stage = index_of(fp_stage_names, value);
    else if (fp_equal(key, "bad-key"))
        fp_env_set(arena, &scene->plan->malformed_keys, value, "bad");
    else if (fp_equal(key, "keyed"))
        scene->plan->env.items->rule = "key";
    else if (fp_equal(key, "off"))
        scene->facts.doctor.found_off = true;
    else if (fp_equal(key, "program"))
        scene->facts.stack.kind = FP_PROGRAM_MISSING;
    else if (!fp_equal(key, "near") && !fp_equal(key, "no-ethernet") &&
             !placement_word(scene, key, value) && !srun_word(arena, &scene->facts, key, value)) {
        (void)fprintf(stderr, "a scene has no word \"%s\"\n", word);
        abort();
    }
}

static void start_plan(struct fp_arena *arena, struct scene *scene, const struct fp_strings *words)
{
    bool near = fp_strings_has(words, "near");
    struct fp_facts *facts = &scene->facts;
    facts->job.total_ranks = facts->job.nodes * facts->job.most_ranks;
    scene->plan = fp_plan_new(arena, &facts->options, (size_t)facts->job.ranks);
    for (size_t i = 0; near && i < scene->plan->rank_count; i++)
        scene->plan->ranks[i].nic = facts->node.devices[i % facts->node.device_count].pci;
    if (!fp_strings_has(words, "no-ethernet"))
        add_card(arena, &facts->node, fp_strdup(arena, "ethernet:eth0"));
    fp_node_settle(&facts->node, facts->site.cards);
    for (size_t i = 0; i < facts->site.env.count; i++)
        fp_settings_put(arena, &scene->plan->env,
                        (struct fp_setting){.name = facts->site.env.items[i].name,
                                            .value = facts->site.env.items[i].value,
                                            .rule = "site"});
}

struct scene *scene_new(struct fp_arena *arena, const char *words)
{
    struct scene *scene = fp_alloc(arena, 1, sizeof *scene);
    struct fp_facts *facts = &scene->facts;
    facts->job = (struct fp_job){.front_end = FP_FROM_PLUGIN,
                                 .can = {.bind = true, .act_in_launch = true},
                                 .in_slurm = true,
                                 .slurm_version = "24.11.5",
                                 .nodes = 2,
                                 .ranks = 2,
                                 .most_ranks = 2,
                                 .memlock = -1,
                                 .memlock_hard = -1};
    facts->stack = (struct fp_stack){.kind = FP_PROGRAM_OPAQUE, .program = "/app"};
    facts->site.rules = fp_rules_new(arena);
    add_netdev(arena, &facts->node, "eth0", FP_NETDEV_PHYSICAL);
    struct fp_strings list = fp_split(arena, words, " "), late = {0};
    for (size_t i = 0; i < list.count; i++) {
        char *value = fp_strdup(arena, list.items[i]);
        const char *key = strsep(&value, "=");
        if (!variable_word(arena, facts, key, value) && !node_word(arena, facts, key, value) &&
            !job_word(arena, facts, key, value) && !stack_word(arena, &facts->stack, key, value))
            fp_strings_add(arena, &late, list.items[i]);
    }
    fp_job_add_options(arena, &facts->job, fp_env_get(&facts->job.env, FP_OPTIONS_VARIABLE));
    if (fp_facts_settle_options(facts, NULL) < 0)
        abort();
    start_plan(arena, scene, &list);
    for (size_t i = 0; i < late.count; i++)
        late_word(arena, scene, late.items[i]);
    return scene;
}

static void add_settings(struct fp_arena *arena, struct fp_strings *words, const char *prefix,
                         const struct fp_settings *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        const char *name = settings->items[i].name, *value = settings->items[i].value;
        if (fp_starts_with(name, "OMPI_MCA_"))
            name += strlen("OMPI_MCA_");
        if (!fp_equal(settings->items[i].rule, "site"))
            fp_strings_add(arena, words,
                           value ? fp_format(arena, "%s%s=%s", prefix, name, value)
                                 : fp_format(arena, "-%s", name));
    }
}

static int alphabetical(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *scene_outcome(struct scene *scene)
{
    struct fp_plan *plan = scene->plan;
    struct fp_arena *arena = plan->arena;
    struct fp_strings words = {0};
    if (scene->facts.submission.by)
        fp_plan_mpi_type(&scene->facts, plan);
    else if (scene->stage == FP_STAGE_LAUNCH)
        fp_rules_apply(&scene->facts, plan);
    else
        fp_rules_report(&scene->facts, scene->stage, plan);
    add_settings(arena, &words, "", &plan->env);
    for (size_t i = 0; i < plan->rank_count && i < 2; i++)
        add_settings(arena, &words, i ? "1:" : "0:", &plan->ranks[i].env);
    for (size_t i = 0; i < plan->finding_count; i++) {
        const struct fp_finding *finding = &plan->findings[i];
        bool quiet = finding->scope == FP_ON_REQUEST || finding->severity == FP_INFO;
        fp_strings_add(arena, &words, fp_format(arena, "%c%s", quiet ? '?' : '!', finding->id));
    }
    if (words.count)
        qsort(words.items, words.count, sizeof *words.items, alphabetical);
    return fp_join(arena, &words, " ");
}
