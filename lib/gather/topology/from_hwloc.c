#include "gather/topology/from_hwloc.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    VENDOR_AMD = 0x1002,
    VENDOR_NVIDIA = 0x10de,
    VENDOR_HPE = 0x1590,
    VENDOR_CRAY = 0x17db,
    VENDOR_AMAZON = 0x1d0f,
    VENDOR_INTEL = 0x8086,
};

/* Cores of one design differ by a few percent in their top speed; efficiency cores by far more. */
#define SLOW_BELOW_PERCENT 85

struct walk {
    struct fp_arena *arena;
    hwloc_topology_t topology;
    hwloc_const_cpuset_t cpus;
    hwloc_const_nodeset_t nodes;
    struct fp_layout *layout;
    hwloc_obj_t last_core, last_l3, last_package;
    int cores, l3s, packages;
};

/* Numbers objects as they first hold a usable CPU, so that the numbers have no gaps. */
static int number_of(hwloc_obj_t object, hwloc_obj_t *last, int *count)
{
    if (object != *last || !*count)
        ++*count;
    *last = object;
    return *count - 1;
}

static void add_cpu(struct walk *walk, hwloc_obj_t pu)
{
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(walk->topology, HWLOC_OBJ_CORE, pu);
    hwloc_obj_t l3 = hwloc_get_ancestor_obj_by_type(walk->topology, HWLOC_OBJ_L3CACHE, pu);
    hwloc_obj_t package = hwloc_get_ancestor_obj_by_type(walk->topology, HWLOC_OBJ_PACKAGE, pu);
    struct fp_cpu *cpu = FP_APPEND(walk->arena, walk->layout->cpus, walk->layout->cpu_count);
    cpu->id = (int)pu->os_index;
    cpu->core = number_of(core ? core : pu, &walk->last_core, &walk->cores);
    cpu->package = number_of(package, &walk->last_package, &walk->packages);
    cpu->l3 = l3 ? number_of(l3, &walk->last_l3, &walk->l3s) : -1;
    cpu->numa = -1;
}

static void add_group(struct walk *walk, hwloc_obj_t object, struct fp_span span)
{
    struct fp_layout *layout = walk->layout;
    if (!span.count)
        return;
    bool one_core = layout->cpus[span.first].core == layout->cpus[layout->cpu_count - 1].core;
    if (one_core && object->parent && !object->io_arity && !object->memory_arity)
        return;
    if (!layout->group_count || !fp_span_covers(layout->groups[layout->group_count - 1], span))
        *FP_APPEND(walk->arena, layout->groups, layout->group_count) = span;
}

/* Leaves each object's span in its userdata. */
static void visit(struct walk *walk, hwloc_obj_t object) // NOLINT(misc-no-recursion)
{
    struct fp_span *span = fp_alloc(walk->arena, 1, sizeof *span);
    span->first = (int)walk->layout->cpu_count;
    if (object->type == HWLOC_OBJ_PU && hwloc_bitmap_isset(walk->cpus, object->os_index))
        add_cpu(walk, object);
    for (hwloc_obj_t child = object->first_child; child; child = child->next_sibling)
        visit(walk, child);
    span->count = (int)walk->layout->cpu_count - span->first;
    object->userdata = span;
    add_group(walk, object, *span);
}

/* The CPUs of the closest ancestor; with `some`, of the closest that has any. */
static struct fp_span span_above(hwloc_obj_t object, bool some)
{
    for (; object; object = object->parent) {
        const struct fp_span *span = object->userdata;
        if (span && (span->count || !some))
            return *span;
    }
    return (struct fp_span){0};
}

static enum fp_memory_kind memory_kind(hwloc_topology_t topology, hwloc_obj_t node)
{
    if (fp_equal(node->subtype, "HBM") || fp_equal(node->subtype, "MCDRAM"))
        return FP_MEMORY_FAST;
    if (fp_equal(node->subtype, "GPUMemory") || fp_equal(node->subtype, "NVM"))
        return FP_MEMORY_SPECIAL;
    bool sizes_known = hwloc_get_root_obj(topology)->total_memory > 0;
    return sizes_known && !node->attr->numanode.local_memory ? FP_MEMORY_EMPTY : FP_MEMORY_PLAIN;
}

/* A CPU's home is the node with the fewest CPUs that covers it, and then the lowest. */
static void add_memories(struct walk *walk)
{
    struct fp_layout *layout = walk->layout;
    int *home_size = fp_alloc(walk->arena, layout->cpu_count, sizeof *home_size);
    hwloc_obj_t node = NULL;
    while ((node = hwloc_get_next_obj_by_type(walk->topology, HWLOC_OBJ_NUMANODE, node))) {
        if (!hwloc_bitmap_isset(walk->nodes, node->os_index))
            continue;
        struct fp_memory memory = {(int)node->os_index, memory_kind(walk->topology, node),
                                   span_above(node, false)};
        *FP_APPEND(walk->arena, layout->memories, layout->memory_count) = memory;
        for (int i = memory.near.first; fp_span_has(memory.near, i); i++) {
            if (!home_size[i] || memory.near.count < home_size[i] ||
                (memory.near.count == home_size[i] && memory.id < layout->cpus[i].numa)) {
                home_size[i] = memory.near.count;
                layout->cpus[i].numa = memory.id;
            }
        }
    }
}

#if HWLOC_API_VERSION >= 0x00020400
static const char *kind_info(hwloc_topology_t topology, unsigned kind, const char *name)
{
    unsigned count = 0;
    struct hwloc_info_s *infos = NULL;
    hwloc_cpukinds_get_info(topology, kind, NULL, NULL, &count, &infos, 0);
    for (unsigned i = 0; i < count; i++)
        if (fp_equal(infos[i].name, name))
            return infos[i].value;
    return NULL;
}

/* Kinds are sorted from the slowest to the fastest, where hwloc can rank them. */
static bool kind_is_slow(hwloc_topology_t topology, unsigned kind, unsigned fastest)
{
    static const char *const measures[] = {"LinuxCapacity", "FrequencyMaxMHz"};
    const char *type = kind_info(topology, kind, "CoreType");
    if (type)
        return fp_equal(type, "IntelAtom");
    bool measured = false;
    for (size_t i = 0; i < FP_COUNT(measures); i++) {
        long long own, best;
        if (!fp_parse_number(kind_info(topology, kind, measures[i]), 1, 1 << 30, &own) ||
            !fp_parse_number(kind_info(topology, fastest, measures[i]), 1, 1 << 30, &best))
            continue;
        if (100 * own < SLOW_BELOW_PERCENT * best)
            return true;
        measured = true;
    }
    int efficiency = -1;
    hwloc_cpukinds_get_info(topology, kind, NULL, &efficiency, NULL, NULL, 0);
    return !measured && efficiency == 0;
}

static void mark_slow_cpus(struct walk *walk)
{
    int kinds = hwloc_cpukinds_get_nr(walk->topology, 0);
    hwloc_bitmap_t cpus = kinds > 1 ? hwloc_bitmap_alloc() : NULL;
    for (unsigned kind = 0; cpus && kind < (unsigned)kinds; kind++) {
        if (!kind_is_slow(walk->topology, kind, (unsigned)kinds - 1))
            continue;
        hwloc_cpukinds_get_info(walk->topology, kind, cpus, NULL, NULL, NULL, 0);
        for (size_t i = 0; i < walk->layout->cpu_count; i++)
            if (hwloc_bitmap_isset(cpus, (unsigned)walk->layout->cpus[i].id))
                walk->layout->cpus[i].slow = true;
    }
    hwloc_bitmap_free(cpus);
}
#else
static void mark_slow_cpus(struct walk *walk)
{
    (void)walk; /* hwloc tells kinds of cores apart from 2.4 on */
}
#endif

static bool is_fabric_card(const struct hwloc_pcidev_attr_s *pci)
{
    return pci->class_id == 0x0207 || pci->class_id == 0x0208 || pci->class_id == 0x0c06 ||
           (pci->vendor_id == VENDOR_CRAY && pci->device_id == 0x0501) ||
           (pci->vendor_id == VENDOR_HPE &&
            (pci->device_id == 0x0371 || pci->device_id == 0x0372)) ||
           (pci->vendor_id == VENDOR_AMAZON && pci->device_id >> 4 == 0xefa);
}

static bool is_gpu(const struct hwloc_pcidev_attr_s *pci, enum fp_card_kind *kind)
{
    bool computes = pci->class_id >> 8 == 0x03 || pci->class_id == 0x1200;
    if (computes && pci->vendor_id == VENDOR_NVIDIA)
        *kind = FP_CARD_NVIDIA;
    else if (computes && pci->vendor_id == VENDOR_AMD)
        *kind = FP_CARD_AMD;
    else if (pci->class_id == 0x0380 && pci->vendor_id == VENDOR_INTEL)
        *kind = FP_CARD_INTEL;
    else
        return false;
    return true;
}

/* The name of a device's child of that type, or NULL. */
static const char *os_name(hwloc_obj_t device, hwloc_obj_osdev_type_t type)
{
    for (hwloc_obj_t child = device->io_first_child; child; child = child->next_sibling)
        if (child->type == HWLOC_OBJ_OS_DEVICE && child->attr->osdev.type == type)
            return child->name ? child->name : "";
    return NULL;
}

static void add_card(struct walk *walk, hwloc_obj_t device, enum fp_card_kind kind)
{
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    const char *name = os_name(device, HWLOC_OBJ_OSDEV_OPENFABRICS), *bridges = "";
    if (!name)
        name = os_name(device, HWLOC_OBJ_OSDEV_NETWORK);
    for (hwloc_obj_t above = device->parent; !above->cpuset; above = above->parent)
        if (above->type == HWLOC_OBJ_BRIDGE)
            bridges = fp_format(walk->arena, "%u/%s", above->logical_index, bridges);
    *FP_APPEND(walk->arena, walk->layout->cards, walk->layout->card_count) = (struct fp_card){
        .kind = kind,
        .near = span_above(device, true),
        .pci = fp_format(walk->arena, "%04x:%02x:%02x.%01x", (unsigned)pci->domain, pci->bus,
                         pci->dev, pci->func),
        .name = fp_printable(walk->arena, name ? name : ""),
        .bridges = bridges,
    };
}

static int by_bus_id(const void *a, const void *b)
{
    const char *one = ((const struct fp_card *)a)->pci, *other = ((const struct fp_card *)b)->pci;
    return strlen(one) != strlen(other) ? (int)strlen(one) - (int)strlen(other)
                                        : strcmp(one, other);
}

/* Cards that only speak verbs over Ethernet count as NICs where there is no real fabric. */
static void add_cards(struct walk *walk)
{
    bool has_fabric = false;
    hwloc_obj_t device = NULL;
    while ((device = hwloc_get_next_pcidev(walk->topology, device)))
        has_fabric = has_fabric || is_fabric_card(&device->attr->pcidev);
    int nics = 0, gpus = 0;
    while ((device = hwloc_get_next_pcidev(walk->topology, device))) {
        enum fp_card_kind kind = FP_CARD_NIC;
        bool is_nic = has_fabric ? is_fabric_card(&device->attr->pcidev)
                                 : os_name(device, HWLOC_OBJ_OSDEV_OPENFABRICS) != NULL;
        if (is_nic ? nics++ < FP_CARDS_MAX
                   : is_gpu(&device->attr->pcidev, &kind) && gpus++ < FP_CARDS_MAX)
            add_card(walk, device, kind);
    }
    if (walk->layout->card_count)
        qsort(walk->layout->cards, walk->layout->card_count, sizeof(struct fp_card), by_bus_id);
}

int fp_digest(struct fp_arena *arena, hwloc_topology_t topology, bool allowed_only,
              struct fp_layout *layout, struct fp_error *err)
{
    hwloc_obj_t machine = hwloc_get_root_obj(topology);
    struct walk walk = {
        .arena = arena,
        .topology = topology,
        .cpus = allowed_only ? hwloc_topology_get_allowed_cpuset(topology) : machine->cpuset,
        .nodes = allowed_only ? hwloc_topology_get_allowed_nodeset(topology) : machine->nodeset,
        .layout = layout,
    };
    visit(&walk, machine);
    if (!layout->cpu_count)
        return fp_fail(err, 0, "it has no allowed CPU");
    add_memories(&walk);
    mark_slow_cpus(&walk);
    add_cards(&walk);
    layout->uneven = !machine->symmetric_subtree;
    layout->known = true;
    if (!fp_layout_is_sound(layout))
        return fp_fail(err, 0,
                       "the number of a CPU or NUMA node repeats, or is past the limit of %d",
                       FP_ID_LIMIT - 1);
    return 0;
}
