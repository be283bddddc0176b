#include "gather/topology/discover.h"

#include "base/file.h"
#include "gather/topology/from_hwloc.h"
#include "gather/topology/serialize.h"
#include "gather/topology/xml.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHILD_SECONDS 20
#define CHILD_DATA_BYTES ((rlim_t)768 << 20)
#define FAULT_MARK "fault: "

enum { REFUSED = -1, UNREADABLE = -2 };

struct request {
    const char *xml; /* NULL for this machine */
    size_t xml_length;
    bool cards;
    bool plugins;
};

/* hwloc takes these settings only from the environment. Loading its plugins takes longer than a
 * whole plan, and its x86 back end moves the caller to each CPU in turn. */
static char *node_settings[] = {"HWLOC_PLUGINS_PATH=", "HWLOC_COMPONENTS=linux,linuxio,stop",
                                "HWLOC_HIDE_ERRORS=2", "HWLOC_ALLOW=all", NULL};
static char *xml_settings[] = {"HWLOC_PLUGINS_PATH=", "HWLOC_HIDE_ERRORS=2", NULL};

static int configure(hwloc_topology_t topology, const struct request *request)
{
    unsigned long flags = HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
    if (request->cards) {
        hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
        hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    }
    if (!request->xml) {
        hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
        hwloc_topology_set_type_filter(topology, HWLOC_OBJ_L3CACHE, HWLOC_TYPE_FILTER_KEEP_ALL);
    }
    if (hwloc_topology_set_flags(topology, flags) < 0)
        return -1;
    return request->xml
               ? hwloc_topology_set_xmlbuffer(topology, request->xml, (int)request->xml_length + 1)
               : 0;
}

static int load(struct fp_arena *arena, const struct request *request, struct fp_layout *layout,
                struct fp_error *err)
{
    char **callers = environ;
    environ = !request->xml ? node_settings : request->plugins ? xml_settings + 1 : xml_settings;
    int result = UNREADABLE;
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) == 0) {
        if (configure(topology, request) == 0 && hwloc_topology_load(topology) == 0)
            result = fp_layout_from_hwloc(arena, topology, request->xml != NULL, layout, err);
        hwloc_topology_destroy(topology);
    }
    environ = callers;
    return result;
}

static void limit_child(void)
{
    static const int fatal[] = {SIGALRM, SIGABRT, SIGSEGV, SIGBUS, SIGFPE};
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (size_t i = 0; i < FP_COUNT(fatal); i++)
        (void)signal(fatal[i], SIG_DFL);
    alarm(CHILD_SECONDS);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
#ifndef FP_SANITIZED
    setrlimit(RLIMIT_DATA, &(struct rlimit){CHILD_DATA_BYTES, CHILD_DATA_BYTES});
#endif
}

/* Sends a layout, a fault, or nothing if hwloc cannot read the topology. */
static _Noreturn void run_child(struct fp_arena *arena, const struct request *request, int fd)
{
    limit_child();
    FILE *out = fdopen(fcntl(fd, F_DUPFD, 3), "w");
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    struct fp_layout layout = {0};
    struct fp_error err;
    int result = out ? load(arena, request, &layout, &err) : UNREADABLE;
    if (result == 0) {
        size_t size;
        const char *bytes = fp_layout_serialize(arena, &layout, "", &size);
        (void)fwrite(bytes, 1, size, out);
    } else if (result == REFUSED) {
        (void)fprintf(out, FAULT_MARK "%s", err.text);
    }
    _exit(!out || fflush(out) != 0);
}

static int load_apart(struct fp_arena *arena, const struct request *request,
                      struct fp_layout *layout, struct fp_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fp_fail(err, errno, "cannot make a pipe");
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        run_child(arena, request, ends[1]);
    }
    if (pid < 0)
        fp_fail(err, errno, "cannot start a process");
    close(ends[1]);
    size_t size = 0;
    const char *reply =
        pid < 0 ? NULL : fp_read_all(arena, ends[0], "its layout", FP_SERIALIZED_MAX, &size, err);
    close(ends[0]);
    while (pid > 0 && waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    if (!reply)
        return REFUSED;
    if (strncmp(reply, FAULT_MARK, strlen(FAULT_MARK)) == 0)
        return fp_fail(err, 0, "%s", reply + strlen(FAULT_MARK));
    return fp_layout_deserialize(arena, reply, size, "", layout) ? 0 : UNREADABLE;
}

int fp_discover_node(struct fp_arena *arena, unsigned flags, struct fp_layout *layout,
                     struct fp_error *err)
{
    struct request request = {.cards = flags & FP_DISCOVER_CARDS};
    struct fp_error cause = {.text = "hwloc failed"};
    if ((flags & FP_DISCOVER_APART ? load_apart : load)(arena, &request, layout, &cause) < 0)
        return fp_fail(err, 0, "cannot discover this machine's topology: %s", cause.text);
    return 0;
}

int fp_discover_file(struct fp_arena *arena, const char *path, struct fp_layout *layout,
                     struct fp_error *err)
{
    size_t length;
    const char *text = fp_read_file(arena, AT_FDCWD, path, FP_XML_MAX, &length, err);
    if (!text)
        return -1;
    char *xml = fp_xml_tidy(arena, text);
    struct request tidied = {xml, strlen(xml), true, false};
    struct fp_error cause;
    int result = load_apart(arena, &tidied, layout, &cause);
    if (result == UNREADABLE && fp_xml_relabel_as_format_2(xml))
        result = load_apart(arena, &tidied, layout, &cause);
    /* Where hwloc's libxml plugin is installed, it reads any other spelling of XML. */
    if (result == UNREADABLE && length)
        result = load_apart(arena, &(struct request){text, length, true, true}, layout, &cause);
    if (result < 0)
        return fp_fail(err, 0, "cannot use the topology %s: %s", path,
                       result == REFUSED ? cause.text : fp_xml_why_unreadable(xml));
    return 0;
}
