#include "check/doctor.h"

#include "base/text.h"
#include "check/finding.h"
#include "decide/pmi.h"
#include "facts/rails.h"

#include <string.h>
#include <unistd.h>

#define SHARED_MEMORY "/dev/shm"
#define MIB (1LL << 20)
/* Open MPI maps 4 MiB for each rank, and the others more. */
#define BYTES_PER_RANK (4 * MIB)
#define NEARLY_FULL_PERCENT 5
#define AMPLE_BYTES (1024 * MIB)

static void report(struct fp_plan *plan, const char *id, enum fp_severity severity,
                   const char *message, const char *fix)
{
    fp_doctor_report(plan, (struct fp_finding){id, severity, message, fix, NULL, FP_ON_REQUEST});
}

/* A card's ports may show as PCI functions of one slot. */
static bool card_has_link(const struct fp_node *node, const struct fp_device *device)
{
    for (size_t i = 0; device->pci && i < node->device_count; i++) {
        const struct fp_device *other = &node->devices[i];
        if (other->active && other->pci && other->fabric >= device->fabric &&
            strncmp(other->pci, device->pci, strcspn(device->pci, ".") + 1) == 0)
            return true;
    }
    return device->active;
}

static const char *port_fix(struct fp_arena *arena, const struct fp_device *device,
                            const struct fp_port *port)
{
    const char *remedy = "check the cable and the switch port";
    if (fp_equal(port->state, FP_PORT_UNMANAGED))
        remedy = port->fabric == FP_FABRIC_OMNI_PATH ? "start the fabric manager (opafm)"
                                                     : "start the subnet manager (opensm)";
    const char *tool = "opainfo";
    if (port->fabric == FP_FABRIC_SLINGSHOT)
        tool = fp_format(arena, "cxi_stat -d %s", device->name);
    else if (port->fabric != FP_FABRIC_OMNI_PATH)
        tool = fp_format(arena, "ibv_devinfo -d %s", device->name);
    return fp_format(arena,
                     "ask the administrator to %s; `%s` shows the link. Until then, keep jobs off "
                     "this node with --exclude",
                     remedy, tool);
}

static void check_port(const struct fp_node *node, const struct fp_device *device,
                       const struct fp_port *port, struct fp_plan *plan)
{
    if (port->active || port->fabric < node->fabric || port->fabric <= FP_FABRIC_ETHERNET)
        return;
    enum fp_severity severity = FP_WARNING;
    const char *effect = "so jobs get less bandwidth here than on the other nodes";
    if (node->fabric == FP_FABRIC_NONE) {
        severity = FP_ERROR;
        effect = "so this node reaches no other";
    } else if (port->fabric > node->fabric &&
               (node->fabric >= FP_FABRIC_INFINIBAND || node->fabric == node->installed)) {
        severity = port->fabric == node->installed ? FP_WARNING : FP_INFO;
        effect = fp_format(plan->arena, "which is harmless if jobs are meant to use %s",
                           fp_fabric_names[node->fabric]);
    } else if (port->fabric > node->fabric) {
        /* RoCE is often a mere management port. */
        severity = port->fabric > FP_FABRIC_ROCE ? FP_ERROR : FP_WARNING;
        effect = fp_format(plan->arena, "so jobs abort or fall back to %s",
                           fp_fabric_names[node->fabric]);
    } else if (card_has_link(node, device) && !fp_equal(port->state, FP_PORT_UNMANAGED)) {
        severity = FP_INFO;
        effect = "which is normal if only one of the card's ports has a cable";
    }
    const char *message =
        fp_format(plan->arena, "port %d of %s (%s) is %s, %s", port->number, device->name,
                  fp_fabric_names[port->fabric], port->state ? port->state : "down", effect);
    report(plan, "port-down", severity, message,
           severity == FP_INFO ? "" : port_fix(plan->arena, device, port));
}

static void check_card(const struct fp_facts *facts, const struct fp_device *device,
                       struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    struct fp_rails rails = fp_rails_find(&facts->node, facts->site.cards);
    if (!fp_card_counts(&rails, device))
        return;
    for (size_t i = 0; i < device->port_count; i++)
        if (fp_port_role(&rails, device, &device->ports[i]) == FP_ROLE_DOWN)
            check_port(&facts->node, device, &device->ports[i], plan);
    if (device->unaddressed)
        report(plan, "slingshot-card-unaddressed", FP_WARNING,
               fp_format(arena,
                         "%s has not been given its algorithmic MAC address, so libfabric skips it",
                         device->name),
               "ask the administrator to run the node's Slingshot network set-up again");
    if (device->fabric == FP_FABRIC_OMNI_PATH && device->unit < 0 &&
        fp_strings_has(&facts->stack.traits, "psm2"))
        report(plan, "omni-path-card-renamed", FP_WARNING,
               fp_format(arena, "the Omni-Path card is named %s, but PSM2 looks only for hfi1_N",
                         device->name),
               fp_format(arena,
                         "ask the administrator to keep udev from renaming it; until a reboot: "
                         "`rdma dev set %s name hfi1_0`",
                         fp_shell_word(arena, device->name)));
    if (device->active && device->contexts > 0 && device->free_contexts == 0)
        report(plan, "omni-path-contexts-taken", FP_WARNING,
               fp_format(arena, "all %d contexts of %s are in use, so no further rank can open it",
                         device->contexts, device->name),
               "if no job is running here, look for leftover processes: `fuser -v /dev/hfi1_*`");
}

static void check_program(const struct fp_facts *facts, struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    const struct fp_stack *stack = &facts->stack;
    const char *name = stack->program;
    if (!name)
        name = facts->job.command.count ? facts->job.command.items[0] : "the program";
    if (stack->kind == FP_PROGRAM_MISSING)
        report(plan, "program-not-found", FP_ERROR,
               fp_format(arena, "%s is not found, or is not a program that you can run", name),
               "give its path, as in ./app, or load its module; to read a job's output, use "
               "`fabprep doctor --log FILE`");
    else if (stack->kind == FP_PROGRAM_OPAQUE)
        report(plan, "program-not-checked", FP_INFO,
               fp_format(arena,
                         "%s is a script, an interpreter or a static program, so its MPI does not "
                         "show and only the node was checked",
                         name),
               "name the MPI program that it runs: `fabprep doctor -- PROGRAM`");
    else if (stack->kind == FP_PROGRAM_CONTAINER)
        report(plan, "program-not-checked", FP_INFO,
               "the program runs in a container, so only the node was checked",
               "run `fabprep doctor -- PROGRAM` inside the container");
}

void fp_check_facts(const struct fp_facts *facts, struct fp_plan *plan)
{
    const struct fp_node *node = &facts->node;
    for (size_t i = 0; i < node->device_count; i++)
        check_card(facts, &node->devices[i], plan);
    if (node->fabric == FP_FABRIC_NONE && node->installed <= FP_FABRIC_ETHERNET)
        report(plan, "no-network", node->device_count ? FP_WARNING : FP_INFO,
               node->device_count
                   ? "every network port is down, so only jobs on this one node can run"
                   : "no network card was found, so only jobs on this one node can run",
               "`fabprep detect` lists the cards and interfaces");
    check_program(facts, plan);
}

void fp_check_space(const char *folder, const struct fp_space *space, int ranks,
                    struct fp_plan *plan)
{
    struct fp_arena *arena = plan->arena;
    bool is_shm = fp_equal(folder, SHARED_MEMORY);
    const char *name =
        is_shm ? folder : fp_format(arena, "the temporary folder %s (TMPDIR)", folder);
    const char *fix =
        is_shm ? "find what fills it with `du -sh /dev/shm/*` and remove leftover files; in a "
                 "container, enlarge it (--shm-size)"
               : "remove leftover files, or name a local folder with room: `export TMPDIR=FOLDER`";
    const char *id = is_shm ? "shared-memory-full" : "tmpdir-full";
    long long needed = BYTES_PER_RANK * (is_shm && ranks > 1 ? ranks : 1);
    const char *room = fp_format(arena, "%s free of %s", fp_size_text(arena, space->free_bytes),
                                 fp_size_text(arena, space->total_bytes));
    if (!space->writable)
        report(plan, is_shm ? "shared-memory-unusable" : "tmpdir-unusable", FP_ERROR,
               fp_format(arena, "you cannot write to %s, where MPI keeps its shared files", name),
               is_shm ? "ask the administrator to mount it writable, with mode 1777"
                      : "use `export TMPDIR=/tmp`");
    else if (space->out_of_inodes)
        report(plan, id, FP_ERROR, fp_format(arena, "%s is full: it has no inode left", name), fix);
    else if (space->free_bytes < needed)
        report(plan, id, FP_ERROR,
               fp_format(arena,
                         "%s is full: it has %s, and the ranks' shared memory needs at least %s",
                         name, room, fp_size_text(arena, needed)),
               fix);
    else if (space->free_bytes < AMPLE_BYTES &&
             space->free_bytes < space->total_bytes / 100 * NEARLY_FULL_PERCENT)
        report(plan, id, FP_WARNING,
               fp_format(arena,
                         "%s is nearly full, with %s; ranks die of a bus error when their shared "
                         "memory outgrows it",
                         name, room),
               fix);
}

static void check_folder(const struct fp_facts *facts, const char *folder, struct fp_plan *plan)
{
    struct fp_space space;
    struct fp_error err;
    if (fp_space_read(folder, &space, &err) == 0)
        fp_check_space(folder, &space, facts->job.ranks, plan);
    else if (fp_equal(folder, SHARED_MEMORY))
        report(plan, "shared-memory-unusable", FP_ERROR, err.text,
               "ask the administrator to mount a tmpfs there");
    else
        report(plan, "tmpdir-unusable", FP_WARNING,
               fp_format(plan->arena, "MPI keeps its shared files in TMPDIR, and %s", err.text),
               "create that folder, or use `export TMPDIR=/tmp`");
}

static void check_pmi(const struct fp_facts *facts, struct fp_plan *plan)
{
    const struct fp_stack *stack = &facts->stack;
    if (stack->mpi == FP_MPI_UNKNOWN || stack->launcher)
        return;
    struct fp_mpi_offer offer;
    fp_mpi_offer_read(plan->arena, &facts->job.env, &facts->site.mpi_types, NULL, &offer);
    const char *type = fp_env_get(&facts->job.env, "SLURM_MPI_TYPE");
    if (!fp_pmi_report_none_shared(stack, &offer, plan) && fp_is_set(type))
        fp_pmi_report_wrong_type(stack, &offer, type, false, plan);
}

void fp_check_machine(const struct fp_facts *facts, struct fp_plan *plan)
{
    const char *temporary = fp_env_get(&facts->job.env, "TMPDIR");
    check_folder(facts, SHARED_MEMORY, plan);
    if (!fp_equal(temporary, SHARED_MEMORY))
        check_folder(facts, fp_is_set(temporary) ? temporary : "/tmp", plan);
    check_pmi(facts, plan);
    const char *program = facts->stack.program;
    if (facts->stack.kind == FP_PROGRAM_OPAQUE && program && access(program, X_OK) < 0)
        report(plan, "program-not-executable", FP_ERROR,
               fp_format(plan->arena, "%s is not executable", program),
               fp_format(plan->arena,
                         "if it is a job's output, use `fabprep doctor --log %s`; if it is a "
                         "script, `chmod +x` it",
                         fp_shell_word(plan->arena, program)));
}
