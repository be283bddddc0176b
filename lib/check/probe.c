#include "check/probe.h"

#include "base/child.h"
#include "base/text.h"
#include "launch/paths.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OUTPUT_MAX (1 << 20)
#define QUOTE_MAX 240

struct fp_strings fp_fabric_providers(struct fp_arena *arena, enum fp_fabric fabric)
{
    static const char *const providers[] = {
        [FP_FABRIC_ROCE] = "verbs mlx psm3 ucx",
        [FP_FABRIC_INFINIBAND] = "verbs mlx psm3 ucx",
        [FP_FABRIC_EFA] = "efa",
        [FP_FABRIC_OMNI_PATH] = "psm2 opx",
        [FP_FABRIC_SLINGSHOT] = "cxi",
    };
    return fp_split(arena, providers[fabric], " ");
}

/* What the child printed, sorted by kind. */
struct report {
    struct fp_arena *arena;
    const struct fp_strings *wanted;
    struct fp_probe probe;
    bool done;
    const char *unloadable, *refusal, *plugin, *plugin_problem;
    const char *warning;   /* the first that a wanted provider logged */
    const char *last_line; /* of libfabric's or the loader's */
};

static const char *quote(struct fp_arena *arena, const char *text)
{
    return fp_make_printable(fp_strndup(arena, text, strnlen(text, QUOTE_MAX)));
}

static bool is_wanted(const struct fp_strings *wanted, const char *provider)
{
    for (size_t i = 0; i < wanted->count; i++)
        if (strncasecmp(provider, wanted->items[i], strlen(wanted->items[i])) == 0)
            return true;
    return !wanted->count;
}

/* Such a line is libfabric:PID:TIME::PROVIDER:PART:FUNCTION():LINE<warn> TEXT. */
static void read_message(struct report *report, const char *line)
{
    const char *text = strstr(line, "<warn> ");
    if (!text)
        report->last_line = line;
    for (size_t i = 0; text && !report->warning && i < report->wanted->count; i++) {
        const char *name = strstr(line, fp_format(report->arena, ":%s:", report->wanted->items[i]));
        if (name && name < text)
            report->warning = quote(report->arena, text + strlen("<warn> "));
    }
}

static void read_record(struct report *report, const char *line)
{
    struct fp_arena *arena = report->arena;
    struct fp_strings parts = fp_split(arena, line, "\t");
    const char *word = parts.count ? parts.items[0] : "";
    const char *value = quote(arena, parts.count > 1 ? parts.items[1] : "?");
    const char *detail = quote(arena, parts.count > 2 ? parts.items[2] : "?");
    if (fp_equal(word, "done")) {
        report->done = true;
    } else if (fp_equal(word, "version")) {
        report->probe.version = value;
    } else if (fp_equal(word, "unloadable")) {
        report->unloadable = value;
    } else if (fp_equal(word, "built-in")) {
        if (!fp_starts_with(value, "ofi_") && !fp_starts_with(value, "off_"))
            fp_strings_add_once(arena, &report->probe.built_in, value);
    } else if (fp_equal(word, "opened")) {
        report->probe.provider = value;
        report->probe.outcome = FP_PROBE_OPENS;
    } else if (fp_equal(word, "fallback")) {
        report->probe.fallback = value;
    } else if (fp_equal(word, "plugin") && !report->plugin) {
        report->plugin = value;
        report->plugin_problem = detail;
    } else if (fp_equal(word, "refused") && !report->refusal && is_wanted(report->wanted, value)) {
        report->probe.provider = value;
        report->refusal = detail;
    }
}

/* "verbs;ofi_rxm" is built in if verbs is, and "shm+cxi:lnx" if lnx is. */
static const char *first_built_in(const struct report *report)
{
    for (size_t i = 0; i < report->wanted->count; i++) {
        const char *wanted = report->wanted->items[i];
        const char *core = strchr(wanted, ':') ? strrchr(wanted, ':') + 1 : wanted;
        for (size_t j = 0; j < report->probe.built_in.count; j++)
            if (strncasecmp(report->probe.built_in.items[j], core, strcspn(core, ";")) == 0)
                return quote(report->arena, wanted);
    }
    return NULL;
}

static void explain_refusal(struct report *report)
{
    struct fp_probe *probe = &report->probe;
    const char *built_in = first_built_in(report);
    probe->outcome = FP_PROBE_UNUSABLE;
    if (report->refusal) {
        probe->reason = report->refusal;
    } else if (built_in || !report->wanted->count) {
        probe->provider = built_in;
        probe->reason = "fi_getinfo offers no device";
    } else if (report->plugin) {
        probe->provider = report->plugin;
        probe->reason = report->plugin_problem;
    } else {
        probe->outcome = FP_PROBE_NOT_BUILT_IN;
        probe->reason = "it is not built in";
    }
    if (report->warning)
        probe->reason =
            fp_format(report->arena, "%s, after \"%s\"", probe->reason, report->warning);
}

struct fp_probe fp_probe_parse(struct fp_arena *arena, const struct fp_strings *providers,
                               const char *output, const char *failure)
{
    struct report report = {arena, providers, .probe.outcome = FP_PROBE_DIED};
    struct fp_strings lines = fp_split(arena, output, "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (fp_starts_with(lines.items[i], FP_PROBE_MARK))
            read_record(&report, lines.items[i] + strlen(FP_PROBE_MARK));
        else
            read_message(&report, lines.items[i]);

    if (report.probe.outcome == FP_PROBE_OPENS)
        return report.probe;
    if (report.unloadable) {
        report.probe.outcome = FP_PROBE_NO_LIBRARY;
        report.probe.reason = report.unloadable;
    } else if (report.done) {
        explain_refusal(&report);
    } else {
        report.probe.reason = quote(arena, failure ? failure : "the probe ended early");
        if (report.last_line)
            report.probe.reason = fp_format(arena, "%s, after \"%s\"", report.probe.reason,
                                            quote(arena, report.last_line));
    }
    return report.probe;
}

/* A build that is not installed uses its own probe, if that has the same owner. */
static const char *find_program(struct fp_arena *arena)
{
    char self[PATH_MAX] = "";
    struct stat own, probe;
    if (access(FP_PROBE, X_OK) == 0)
        return FP_PROBE;
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0 || stat(self, &own) < 0)
        return NULL;
    const char *path =
        fp_format(arena, "%.*s../libexec/probe", (int)(fp_base_name(self) - self), self);
    return stat(path, &probe) == 0 && probe.st_uid == own.st_uid ? path : NULL;
}

struct fp_probe fp_probe_run(struct fp_arena *arena, const struct fp_probe_query *query)
{
    const char *program = find_program(arena);
    if (!program)
        return (struct fp_probe){FP_PROBE_NOT_RUN, .reason = FP_PROBE " is missing"};
    struct fp_strings words = {0};
    fp_strings_add(arena, &words, program);
    fp_strings_add(arena, &words, query->library ? query->library : "libfabric.so.1");
    for (size_t i = 0; i < query->providers.count; i++)
        fp_strings_add(arena, &words, query->providers.items[i]);
    fp_strings_add(arena, &words, NULL);
    struct fp_child child = {
        .argv = (char *const *)words.items,
        .envp = fp_env_entries(arena, query->env ? query->env : &(struct fp_env){0}),
        .input_fd = -1,
        .deadline_ms = query->deadline_ms,
        .output = fp_alloc(arena, OUTPUT_MAX, 1),
        .output_size = OUTPUT_MAX,
    };
    struct fp_error err;
    const char *failure = NULL;
    if (fp_child_run(&child, &err) < 0) {
        if (err.number)
            return (struct fp_probe){FP_PROBE_NOT_RUN, .reason = quote(arena, err.text)};
        failure = fp_starts_with(err.text, program)
                      ? fp_format(arena, "the probe%s", err.text + strlen(program))
                      : err.text;
    }
    return fp_probe_parse(arena, &query->providers, child.output, failure);
}
