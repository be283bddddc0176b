/* probe LIBRARY [PROVIDER...]
 *
 * Loads one libfabric and opens a domain of the first PROVIDER that works, or else of whichever
 * other provider does. It reports each step before the next, so that a crash loses nothing;
 * lib/check/probe.c reads the report. */
#include "base/error.h"
#include "check/probe.h"

#include <dlfcn.h>
#include <limits.h>
#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* libfabric only ever appends to its structs, so the headers of one release serve all. */
struct library {
    const char *path;
    void *handle;
    uint32_t version;
    __typeof__(fi_getinfo) *getinfo;
    __typeof__(fi_dupinfo) *dupinfo;
    __typeof__(fi_fabric) *fabric;
    __typeof__(fi_strerror) *strerror;
};

static FP_PRINTF(1, 2) void say(const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    dprintf(STDOUT_FILENO, "\n" FP_PROBE_MARK "%s\n", text);
}

static bool load(struct library *library)
{
    void *handle = library->handle = dlopen(library->path, RTLD_LAZY | RTLD_GLOBAL);
    if (!handle) {
        say("unloadable\t%s", dlerror());
        return false;
    }
    __typeof__(fi_version) *version = dlsym(handle, "fi_version");
    library->getinfo = dlsym(handle, "fi_getinfo");
    library->dupinfo = dlsym(handle, "fi_dupinfo");
    library->fabric = dlsym(handle, "fi_fabric");
    library->strerror = dlsym(handle, "fi_strerror");
    if (!library->getinfo) {
        say("unloadable\t%s has no fi_getinfo", library->path);
        return false;
    }
    library->version = version ? version() : FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION);
    say("version\t%u.%u", FI_MAJOR(library->version), FI_MINOR(library->version));
    return true;
}

static const char *provider_of(const struct fi_info *info)
{
    return info->fabric_attr && info->fabric_attr->prov_name ? info->fabric_attr->prov_name : "";
}

static const char *error_text(const struct library *library, int status)
{
    return library->strerror ? library->strerror(-status) : strerror(-status);
}

static void list_providers(const struct library *library)
{
    /* These drop off libfabric's list where they find no card, but their libraries stay linked. */
    static const char *const linked[][2] = {{"efa", "efadv_query_device"},
                                            {"verbs", "rdma_create_id"},
                                            {"cxi", "cxil_open_device"},
                                            {"psm2", "psm2_mq_isend2"}};
    for (size_t i = 0; i < FP_COUNT(linked); i++)
        if (dlsym(library->handle, linked[i][1]))
            say("built-in\t%s", linked[i][0]);
    struct fi_info *list = NULL;
    if (library->getinfo(library->version, NULL, NULL, FI_PROV_ATTR_ONLY, NULL, &list) == 0)
        for (; list; list = list->next)
            say("built-in\t%s", provider_of(list));
}

static void check_plugin(const char *folder, const char *provider)
{
    char path[PATH_MAX];
    int length = (int)strcspn(provider, ";");
    if (snprintf(path, sizeof path, "%s/lib%.*s-fi.so", folder, length, provider) >= PATH_MAX ||
        access(path, F_OK) < 0)
        return;
    const char *problem = dlopen(path, RTLD_NOW) ? "its plugin does not start" : dlerror();
    say("plugin\t%s\t%s", provider, problem);
}

/* libfabric passes in silence over a provider's plugin that it cannot load. */
static void check_plugins(const struct library *library, const char *provider)
{
    const char *chosen = getenv("FI_PROVIDER_PATH"), *slash = strrchr(library->path, '/');
    char folders[PATH_MAX], *rest = folders;
    (void)snprintf(folders, sizeof folders, "%s:%.*s/libfabric", chosen ? chosen : "",
                   slash ? (int)(slash - library->path) : 0, library->path);
    for (const char *folder; (folder = strsep(&rest, ":"));)
        if (*folder)
            check_plugin(folder + strspn(folder, "@+"), provider);
}

/* What every MPI needs of a provider, and every mode that they all can live with. */
static struct fi_info *mpi_hints(const struct library *library)
{
    struct fi_info *hints = library->dupinfo ? library->dupinfo(NULL) : NULL;
    if (!hints || !hints->ep_attr || !hints->domain_attr)
        return NULL;
    hints->caps = FI_MSG | FI_TAGGED;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    return hints;
}

static bool opens(const struct library *library, struct fi_info *info, const char *success)
{
    struct fid_fabric *fabric = NULL;
    struct fid_domain *domain = NULL;
    const char *call = "fi_fabric";
    int status = library->fabric ? library->fabric(info->fabric_attr, &fabric, NULL) : -FI_ENOSYS;
    if (status == 0) {
        call = "fi_domain";
        status = fi_domain(fabric, info, &domain, NULL);
    }
    if (status == 0)
        say("%s\t%s", success, provider_of(info));
    else
        say("refused\t%s\t%s on %s gives \"%s\"", provider_of(info), call,
            info->domain_attr && info->domain_attr->name ? info->domain_attr->name : "its device",
            error_text(library, status));
    return status == 0;
}

static bool is_among(const char *provider, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncasecmp(provider, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

static bool reaches_nodes(const char *provider)
{
    return strcmp(provider, "shm") != 0 && strcmp(provider, "sm2") != 0;
}

static void try_providers(const struct library *library, const char *const *wanted)
{
    struct fi_info *offers = NULL;
    if (library->getinfo(library->version, NULL, NULL, 0, mpi_hints(library), &offers) != 0)
        offers = NULL;
    for (struct fi_info *info = offers; info; info = info->next)
        if ((*wanted ? is_among(provider_of(info), wanted) : reaches_nodes(provider_of(info))) &&
            opens(library, info, "opened"))
            return;
    for (size_t i = 0; wanted[i]; i++)
        check_plugins(library, wanted[i]);
    for (struct fi_info *info = offers; info && *wanted; info = info->next)
        if (!is_among(provider_of(info), wanted) && reaches_nodes(provider_of(info)) &&
            opens(library, info, "fallback"))
            return;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argv[1][0] == '-') {
        (void)fputs("Usage: probe LIBRARY [PROVIDER...]\n"
                    "This is a part of `fabprep doctor`; run that instead.\n",
                    stderr);
        return 2;
    }
    /* A crash must leave no core file or backtrace in the user's folder. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setenv("IPATH_NO_BACKTRACE", "1", 1);
    setenv("FI_LOG_LEVEL", "warn", 1);
    unsetenv("FI_LOG_PROV");
    dup2(STDOUT_FILENO, STDERR_FILENO);
    struct library library = {.path = argv[1]};
    if (load(&library)) {
        list_providers(&library);
        try_providers(&library, (const char *const *)argv + 2);
    }
    say("done");
    _exit(0); /* the kernel closes the devices, and providers' destructors can hang */
}
