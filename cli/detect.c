#include "cli.h"

#include "facts/rails.h"
#include "gather/slurm/slurm_conf.h"
#include "json/json.h"

#include <string.h>
#include <unistd.h>

#define COLUMNS_MAX 9

struct table {
    struct fp_arena *arena;
    size_t columns;
    struct fp_strings cells; /* row by row, the heading first */
};

static void add_row(struct table *table, const char *const cells[COLUMNS_MAX])
{
    for (size_t i = 0; i < COLUMNS_MAX && i < table->columns; i++)
        fp_strings_add(table->arena, &table->cells,
                       cells[i] ? fp_printable(table->arena, cells[i]) : "-");
}

static void print_table(const struct table *table)
{
    if (table->cells.count == table->columns)
        return;
    int *widths = fp_alloc(table->arena, table->columns, sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++) {
        int width = (int)strlen(table->cells.items[i]);
        if (width > widths[i % table->columns])
            widths[i % table->columns] = width;
    }
    putchar('\n');
    for (size_t i = 0; i < table->cells.count; i++)
        if ((i + 1) % table->columns)
            printf("%-*s  ", widths[i % table->columns], table->cells.items[i]);
        else
            printf("%s\n", table->cells.items[i]);
}

static void add_port(struct table *table, const struct fp_device *device,
                     const struct fp_port *port)
{
    struct fp_arena *arena = table->arena;
    const char *fabric = fp_fabric_names[port->fabric];
    const char *cells[COLUMNS_MAX] = {
        device->name,
        device->port_count ? fp_format(arena, "%d", port->number) : NULL,
        device->model ? fp_format(arena, "%s (%s)", fabric, device->model) : fabric,
        port->state,
        port->gbps > 0 ? fp_format(arena, "%g", port->gbps) : NULL,
        device->numa >= 0 ? fp_format(arena, "%d", device->numa) : NULL,
        port->netdev,
        device->driver,
        device->pci,
    };
    add_row(table, cells);
}

static void print_devices(struct fp_arena *arena, const struct fp_node *node)
{
    struct table table = {arena, COLUMNS_MAX, {0}};
    add_row(&table, (const char *[COLUMNS_MAX]){"DEVICE", "PORT", "FABRIC", "STATE", "Gb/s", "NUMA",
                                                "INTERFACE", "DRIVER", "PCI"});
    for (size_t i = 0; i < node->device_count; i++) {
        const struct fp_device *device = &node->devices[i];
        for (size_t port = 0; port < device->port_count; port++)
            add_port(&table, device, &device->ports[port]);
        if (!device->port_count)
            add_port(&table, device, &(struct fp_port){.fabric = device->fabric});
    }
    print_table(&table);
}

static const char *netdev_use(const struct fp_netdev *netdev)
{
    if (netdev->kind == FP_NETDEV_CONTAINER)
        return "no: it stays within this node";
    if (netdev->kind == FP_NETDEV_BMC)
        return "no: it leads to the management controller";
    if (!netdev->up)
        return "no: it is down";
    if (!netdev->has_address)
        return "no: it has no address";
    return netdev->default_route ? "yes, with the default route" : "yes";
}

static void print_netdevs(struct fp_arena *arena, const struct fp_node *node)
{
    struct table table = {arena, 2, {0}};
    add_row(&table, (const char *[COLUMNS_MAX]){"INTERFACE", "FIT FOR TCP BETWEEN NODES"});
    for (size_t i = 0; i < node->netdev_count; i++)
        if (node->netdevs[i].kind != FP_NETDEV_LOOPBACK)
            add_row(&table, (const char *[COLUMNS_MAX]){node->netdevs[i].name,
                                                        netdev_use(&node->netdevs[i])});
    print_table(&table);
}

/* The uses of a fabric card's port: a word for JSON, and a heading. */
static const struct use {
    const char *word, *heading;
} uses[] = {
    [FP_ROLE_RAIL] = {"compute", "Compute rails"},
    [FP_ROLE_DOWN] = {"down", NULL},
    [FP_ROLE_SLOWER] = {"slower", "Left aside, as slower"},
    [FP_ROLE_OTHER_SUBNET] = {"other-subnet", "Left aside, as in another subnet"},
    [FP_ROLE_MANAGEMENT] = {"management", "Left aside, as only for managing switches"},
    [FP_ROLE_UNLISTED] = {"unlisted", "Left aside, as not among the site's cards"},
    {"other-fabric", "Left aside, as of another fabric"},
};

static const struct use *use_of(const struct fp_rails *rails, const struct fp_device *device,
                                const struct fp_port *port)
{
    enum fp_role role = fp_port_role(rails, device, port);
    bool elsewhere = port->active && port->fabric != rails->fabric && role < FP_ROLE_MANAGEMENT;
    return &uses[elsewhere ? FP_COUNT(uses) - 1 : role];
}

static void print_use(struct fp_arena *arena, const struct fp_rails *rails, const struct use *use)
{
    struct fp_strings names = {0};
    for (size_t i = 0; i < rails->node->device_count; i++) {
        const struct fp_device *device = &rails->node->devices[i];
        for (size_t at = 0; at < device->port_count; at++) {
            const struct fp_port *port = &device->ports[at];
            if (port->fabric > FP_FABRIC_ETHERNET && use_of(rails, device, port) == use)
                fp_strings_add(arena, &names,
                               fp_format(arena, "%s:%d", device->name, port->number));
        }
    }
    if (names.count && use->heading)
        printf("%s: %s\n", use->heading, fp_printable(arena, fp_join(arena, &names, ",")));
}

static void print_json(const struct fp_rails *rails, const char *cards)
{
    struct json_object *object = fp_fields_to_json(fp_node_fields, rails->node);
    struct json_object *devices = json_object_object_get(object, "devices");
    for (size_t i = 0; i < rails->node->device_count; i++) {
        const struct fp_device *device = &rails->node->devices[i];
        struct json_object *ports =
            json_object_object_get(json_object_array_get_idx(devices, i), "ports");
        for (size_t at = 0; at < device->port_count; at++)
            fp_json_add_string(json_object_array_get_idx(ports, at), "use",
                               use_of(rails, device, &device->ports[at])->word);
    }
    fp_json_add_string(object, "site_cards", cards);
    fp_json_print(stdout, object);
}

static void print_node(struct fp_arena *arena, const struct fp_rails *rails, const char *cards)
{
    const struct fp_node *node = rails->node;
    printf("Fabric: %s", fp_fabric_names[node->fabric]);
    if (node->installed != node->fabric && !rails->best[node->installed].cards)
        printf(" (%s is installed, but no port of it is active)", fp_fabric_names[node->installed]);
    else if (!node->device_count)
        printf(" (no network card was found)");
    putchar('\n');
    if (cards)
        printf("The site's cards: %s%s\n", cards,
               rails->listed ? "" : " (none is on this node, so the list is ignored)");
    for (size_t i = 0; i < FP_COUNT(uses); i++)
        print_use(arena, rails, &uses[i]);
    print_devices(arena, node);
    print_netdevs(arena, node);
}

/* The site's list of cards. A broken configuration that nobody named must not hide the devices. */
static int read_site_cards(struct fp_arena *arena, const char *config, const char **cards)
{
    struct fp_job job;
    struct fp_slurm_setup setup;
    struct fp_site site;
    struct fp_error err;
    const char *path = config;
    fp_job_from_environment(arena, environ, FP_STEP_UNKNOWN, &job);
    if (!path)
        path = job.config;
    if (!path && fp_slurm_setup_read(arena, NULL, &job.env, &setup, NULL) == 0 &&
        setup.plugin_count)
        path = setup.plugins[0].config;
    struct fp_site_query query = {job.partition, job.account,
                                  fp_site_node_name(arena, job.node_name), .uid = job.id.uid};
    if (fp_site_inspect(arena, path, query, &site, &err) < 0) {
        int status = cli_fail("%s", err.text);
        if (config)
            return status;
    }
    *cards = site.cards;
    return CLI_OK;
}

static int run(struct fp_arena *arena, int argc, char **argv)
{
    const char *sysroot = NULL, *config = NULL, *json = NULL, *cards = NULL;
    const struct cli_flag flags[] = {
        {"sysroot", "DIR", "read devices below DIR instead of /", &sysroot},
        {"config", "FILE", "read FILE instead of the site's configuration", &config},
        {"json", NULL, "print one JSON object", &json},
        {0},
    };
    cli_parse(arena, &cli_detect, flags, argc, argv);
    struct fp_node node;
    struct fp_error err;
    if (fp_node_read(arena, sysroot, &node, &err) < 0)
        return cli_fail("%s", err.text);
    if (read_site_cards(arena, config, &cards) != CLI_OK)
        return CLI_BAD_INPUT;
    fp_node_settle(&node, cards);
    struct fp_rails rails = fp_rails_find(&node, cards);
    if (json)
        print_json(&rails, cards);
    else
        print_node(arena, &rails, cards);
    return CLI_OK;
}

const struct cli_command cli_detect = {
    .name = "detect",
    .summary = "List this node's fabric cards and network interfaces",
    .run = run,
};
