#include "check/health.h"

#include "base/text.h"
#include "check/free_space.h"
#include "check/probe.h"
#include "facts/rails.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>

#define SHARED_MEMORY_DIR "/dev/shm"
#define PROBE_DEADLINE_MS 20000 /* Slurm ends a health check after a minute */

static void add_fault(struct fp_plan *report, const char *id, enum fp_severity severity,
                      const char *message)
{
    fp_plan_report(report, (struct fp_finding){id, severity, message, "", NULL, FP_ONCE_PER_NODE});
}

/* With no fabric named, the ports that count are those of the compute rails. RoCE and Ethernet
 * may be mere management ports, so they do not stand in for a better fabric that is dead. */
static enum fp_fabric fabric_to_check(const struct fp_expectations *expect,
                                      const struct fp_rails *rails)
{
    for (enum fp_fabric fabric = 0; fp_fabric_names[fabric]; fabric++)
        if (fp_equal(expect->fabric, fp_fabric_names[fabric]))
            return fabric;
    bool in_use = rails->fabric >= FP_FABRIC_INFINIBAND || rails->best[rails->installed].cards;
    return in_use ? rails->fabric : rails->installed;
}

struct port_count {
    int active;
    int beside;                   /* active ports that seem to be no rails */
    struct fp_strings idle, slow; /* each in words */
};

/* A slower port in the rails' own subnet is a rail with a bad link. Where no subnet shows, it may
 * be that too, so its rate is excused only if the expected rails are all there. */
static struct port_count count_ports(struct fp_arena *arena, const struct fp_rails *rails,
                                     enum fp_fabric fabric, const struct fp_expectations *expect)
{
    struct port_count count = {0};
    struct fp_strings doubtful = {0};
    for (size_t i = 0; i < rails->node->device_count; i++) {
        const struct fp_device *device = &rails->node->devices[i];
        for (size_t j = 0; j < device->port_count; j++) {
            const struct fp_port *port = &device->ports[j];
            enum fp_role role = fp_port_role(rails, device, port);
            if (port->fabric != fabric || role == FP_ROLE_UNLISTED)
                continue;
            const char *name = fp_format(arena, "%s port %d", device->name, port->number);
            bool is_rail = role == FP_ROLE_RAIL || (role == FP_ROLE_SLOWER && port->sm_lid);
            count.active += is_rail;
            count.beside += port->active && !is_rail;
            if (role == FP_ROLE_DOWN)
                fp_strings_add(arena, &count.idle, fp_format(arena, "%s: %s", name, port->state));
            else if ((is_rail || role == FP_ROLE_SLOWER) && port->gbps > 0 &&
                     port->gbps < expect->gbps) /* some drivers show no rate */
                fp_strings_add(arena, is_rail ? &count.slow : &doubtful,
                               fp_format(arena, "%s at %g", name, port->gbps));
        }
    }
    bool excused = expect->active_ports && count.active >= expect->active_ports;
    for (size_t i = 0; !excused && i < doubtful.count; i++)
        fp_strings_add(arena, &count.slow, doubtful.items[i]);
    /* A site that expects more ports than there can be rails has counted the others too. */
    if (expect->active_ports > count.active + (int)count.idle.count &&
        expect->active_ports >= count.active + count.beside)
        count.active += count.beside;
    return count;
}

void fp_health_check_cards(const struct fp_expectations *expect, const struct fp_node *node,
                           struct fp_plan *report)
{
    struct fp_arena *arena = report->arena;
    struct fp_rails rails = fp_rails_find(node, expect->cards);
    enum fp_fabric fabric = fabric_to_check(expect, &rails);
    const char *name = fp_fabric_names[fabric];
    struct port_count count = count_ports(arena, &rails, fabric, expect);
    const char *idle =
        count.idle.count ? fp_format(arena, " (%s)", fp_join(arena, &count.idle, ", ")) : "";
    bool is_expected = (expect->fabric && fabric != FP_FABRIC_NONE) || expect->gbps > 0;
    if (is_expected && !count.active)
        add_fault(report, "health-fabric", FP_ERROR,
                  count.idle.count
                      ? fp_format(arena, "no %s port is active%s", name, idle)
                      : fp_format(arena, "no %s card was found", expect->fabric ? name : "fabric"));
    else if (count.active < expect->active_ports)
        add_fault(report, "health-ports", FP_ERROR,
                  fp_format(arena, "%d of %d %s ports are active%s", count.active,
                            expect->active_ports, name, idle));
    if (count.slow.count)
        add_fault(report, "health-rate", FP_ERROR,
                  fp_format(arena, "link rate below %g Gb/s (%s)", expect->gbps,
                            fp_join(arena, &count.slow, ", ")));
}

void fp_health_check_idle_cards(const struct fp_node *node, struct fp_plan *report)
{
    struct fp_rails rails = fp_rails_find(node, NULL);
    for (size_t i = 0; i < node->device_count; i++) {
        const struct fp_device *device = &node->devices[i];
        if (device->fabric > FP_FABRIC_ETHERNET && !device->active &&
            fp_card_counts(&rails, device))
            add_fault(report, "health-idle-card", FP_WARNING,
                      fp_format(report->arena, "the %s card %s has no active port",
                                fp_fabric_names[device->fabric], device->name));
    }
}

/* A child of slurmd has its hard limit, which is the most that a job can get. */
static void check_locked_memory(long long least, struct fp_plan *report)
{
    struct fp_arena *arena = report->arena;
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_max != RLIM_INFINITY &&
        (least < 0 || limit.rlim_max < (rlim_t)least))
        add_fault(report, "health-memlock", FP_ERROR,
                  fp_format(arena, "locked memory is limited to %s, not %s",
                            fp_size_text(arena, (long long)limit.rlim_max),
                            least < 0 ? "unlimited" : fp_size_text(arena, least)));
}

/* What is in use does not count, since no job may get its node drained. */
static void check_shared_memory(long long least, struct fp_plan *report)
{
    struct fp_arena *arena = report->arena;
    struct fp_space space;
    struct fp_error err;
    const char *fault = NULL;
    if (fp_space_read(SHARED_MEMORY_DIR, &space, &err) < 0)
        fault = fp_strdup(arena, err.text);
    else if (!space.writable)
        fault = "shared memory: " SHARED_MEMORY_DIR " takes no new file";
    else if (space.total_bytes < least)
        fault =
            fp_format(arena, "shared memory: " SHARED_MEMORY_DIR " has a size of %s, less than %s",
                      fp_size_text(arena, space.total_bytes), fp_size_text(arena, least));
    if (fault)
        add_fault(report, "health-shm", FP_ERROR, fault);
}

/* A provider that needs shared memory does not open while a job has filled it. This works for
 * root alone. */
static void take_own_shared_memory(void)
{
    if (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0)
        (void)mount("tmpfs", SHARED_MEMORY_DIR, "tmpfs", MS_NOSUID | MS_NODEV, NULL);
}

static void check_provider(const struct fp_site *site, struct fp_plan *report)
{
    take_own_shared_memory();
    struct fp_arena *arena = report->arena;
    struct fp_probe_query query = {.env = &site->env,
                                   .providers = fp_split(arena, site->expect.provider, ","),
                                   .deadline_ms = PROBE_DEADLINE_MS};
    struct fp_probe probe = fp_probe_run(arena, &query);
    /* A missing probe is a fault of the installation, which must not drain every node. */
    if (probe.outcome == FP_PROBE_NOT_RUN)
        add_fault(report, "health-provider", FP_WARNING,
                  fp_format(arena, "the provider was not checked: %s", probe.reason));
    else if (probe.outcome != FP_PROBE_OPENS)
        add_fault(
            report, "health-provider", FP_ERROR,
            fp_format(arena, "provider %s does not open: %s", site->expect.provider, probe.reason));
}

void fp_health_check_machine(const struct fp_site *site, struct fp_plan *report)
{
    if (site->expect.memlock)
        check_locked_memory(site->expect.memlock, report);
    if (site->expect.shm)
        check_shared_memory(site->expect.shm, report);
    if (site->expect.provider)
        check_provider(site, report);
}
