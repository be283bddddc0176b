/* Most plans need no topology, or find it in the cache, yet loading hwloc and what it needs would
 * take a sixth of each. These stand in for its functions, so that the planner loads it at first
 * use. A function that is missing here only makes the linker add the library as usual. */
#include <dlfcn.h>
#include <hwloc.h>
#include <stdlib.h>

#if HWLOC_API_VERSION >> 16 == 2

/* hwloc_topology_init comes first, and fails if the library is not there. Its plugins need it
 * global. */
static void *library;

#define FORWARD(name, ...)                                                                         \
    static __typeof__(hwloc_##name) *function;                                                     \
    if (!function && !(*(void **)&function = dlsym(library, "hwloc_" #name)))                      \
        abort();                                                                                   \
    return function(__VA_ARGS__)

#define FORWARD_VOID(name, argument)                                                               \
    __typeof__(hwloc_##name) *function;                                                            \
    if ((*(void **)&function = dlsym(library, "hwloc_" #name)))                                    \
    function(argument)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int hwloc_topology_init(hwloc_topology_t *topology)
{
    if (!library && !(library = dlopen("libhwloc.so.15", RTLD_LAZY | RTLD_GLOBAL)))
        return -1;
    FORWARD(topology_init, topology);
}

int hwloc_topology_load(hwloc_topology_t t)
{
    FORWARD(topology_load, t);
}
void hwloc_topology_destroy(hwloc_topology_t t)
{
    FORWARD_VOID(topology_destroy, t);
}
int hwloc_topology_set_flags(hwloc_topology_t t, unsigned long flags)
{
    FORWARD(topology_set_flags, t, flags);
}
int hwloc_topology_set_xmlbuffer(hwloc_topology_t t, const char *xml, int size)
{
    FORWARD(topology_set_xmlbuffer, t, xml, size);
}
int hwloc_topology_set_type_filter(hwloc_topology_t t, hwloc_obj_type_t type,
                                   enum hwloc_type_filter_e filter)
{
    FORWARD(topology_set_type_filter, t, type, filter);
}
int hwloc_topology_set_cache_types_filter(hwloc_topology_t t, enum hwloc_type_filter_e filter)
{
    FORWARD(topology_set_cache_types_filter, t, filter);
}
int hwloc_topology_set_io_types_filter(hwloc_topology_t t, enum hwloc_type_filter_e filter)
{
    FORWARD(topology_set_io_types_filter, t, filter);
}
hwloc_const_cpuset_t hwloc_topology_get_allowed_cpuset(hwloc_topology_t t)
{
    FORWARD(topology_get_allowed_cpuset, t);
}
hwloc_const_nodeset_t hwloc_topology_get_allowed_nodeset(hwloc_topology_t t)
{
    FORWARD(topology_get_allowed_nodeset, t);
}
int hwloc_get_type_depth(hwloc_topology_t t, hwloc_obj_type_t type)
{
    FORWARD(get_type_depth, t, type);
}
hwloc_obj_t hwloc_get_obj_by_depth(hwloc_topology_t t, int depth, unsigned index)
{
    FORWARD(get_obj_by_depth, t, depth, index);
}
hwloc_bitmap_t hwloc_bitmap_alloc(void)
{
    FORWARD(bitmap_alloc, );
}
void hwloc_bitmap_free(hwloc_bitmap_t bitmap)
{
    FORWARD_VOID(bitmap_free, bitmap);
}
int hwloc_bitmap_isset(hwloc_const_bitmap_t bitmap, unsigned id)
{
    FORWARD(bitmap_isset, bitmap, id);
}
#if HWLOC_API_VERSION >= 0x20400
int hwloc_cpukinds_get_nr(hwloc_topology_t t, unsigned long flags)
{
    FORWARD(cpukinds_get_nr, t, flags);
}
int hwloc_cpukinds_get_info(hwloc_topology_t t, unsigned kind, hwloc_bitmap_t cpus, int *efficiency,
                            unsigned *count, struct hwloc_info_s **infos, unsigned long flags)
{
    FORWARD(cpukinds_get_info, t, kind, cpus, efficiency, count, infos, flags);
}
#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
