#include "check/verify.h"

#include "base/text.h"
#include "check/finding.h"
#include "check/probe.h"
#include "check/ucx.h"
#include "facts/providers.h"
#include "rules/variables.h"
#include "show/reply.h"

#include <string.h>

#define PROVIDERS_MANUAL "https://github.com/ofiwg/libfabric/blob/main/man/fi_provider.7.md"

struct check {
    struct fp_arena *arena;
    const struct fp_facts *facts;
    struct fp_plan *plan;
    struct fp_env env; /* as the first rank will have it */
    struct fp_strings providers;
    const char *asked_by; /* the variable or option that names them; NULL if fabprep does */
    enum fp_severity severity;
};

/* The value that the MPI will see, wherever it is set. */
static const char *setting(const struct check *check, const char *name)
{
    const struct fp_stack *stack = &check->facts->stack;
    const struct fp_env *layers[] = {&stack->launcher_settings, &check->env, &stack->user_settings,
                                     &stack->system_settings};
    for (size_t i = 0; i < FP_COUNT(layers); i++)
        if (fp_env_get(layers[i], name))
            return fp_env_get(layers[i], name);
    return NULL;
}

static bool allows(const struct check *check, const char *name, const char *item)
{
    return fp_selection_allows(check->arena, setting(check, name), item);
}

/* The user may mean to leave a transport out, and a launch may have to. A distribution's default
 * does not count: it is one of the causes of a silent fallback. */
static bool is_shunned(const struct check *check, const char *name, const char *item)
{
    const struct fp_facts *facts = check->facts;
    const struct fp_env *layers[] = {&facts->stack.launcher_settings,
                                     facts->job.can.act_in_launch ? &check->env : &facts->job.env,
                                     &facts->stack.user_settings};
    for (size_t i = 0; i < FP_COUNT(layers); i++)
        if (fp_env_get(layers[i], name))
            return !fp_selection_allows(check->arena, fp_env_get(layers[i], name), item) &&
                   !allows(check, name, item);
    return false;
}

static bool has_trait(const struct check *check, const char *trait)
{
    return fp_strings_has(&check->facts->stack.traits, trait);
}

static bool ucx_lacks_verbs(const struct check *check)
{
    return !setting(check, "UCX_MODULE_DIR") &&
           fp_ucx_lacks_verbs(check->arena, check->facts->stack.libucx.path);
}

/* Returns what Open MPI rightly uses instead of libfabric, or NULL. */
static const char *open_mpi_alternative(const struct check *check)
{
    enum fp_fabric fabric = check->facts->node.fabric;
    bool verbs = fabric == FP_FABRIC_INFINIBAND || fabric == FP_FABRIC_ROCE;
    if (verbs && has_trait(check, "ucx") && allows(check, "OMPI_MCA_pml", "ucx") &&
        !ucx_lacks_verbs(check))
        return "UCX";
    if (fabric == FP_FABRIC_OMNI_PATH && has_trait(check, "psm2") &&
        allows(check, "OMPI_MCA_pml", "cm") && allows(check, "OMPI_MCA_mtl", "psm2"))
        return "PSM2";
    if (is_shunned(check, "OMPI_MCA_pml", "cm") || is_shunned(check, "OMPI_MCA_mtl", "ofi"))
        return "the transport that its pml and mtl settings choose";
    bool ofi_is_off = !allows(check, "OMPI_MCA_mtl", "ofi") && fabric <= FP_FABRIC_INFINIBAND;
    /* It takes libfabric's TCP only when told to. */
    return ofi_is_off || !check->providers.count ? "its own transports" : NULL;
}

static bool lacks_libfabric(const struct check *check)
{
    const struct fp_stack *stack = &check->facts->stack;
    if (stack->mpi == FP_MPI_OPEN_MPI)
        return !stack->libfabric.path && !has_trait(check, "ofi");
    if (has_trait(check, "ucx"))
        return !has_trait(check, "ofi") || fp_equal(setting(check, "MPIR_CVAR_CH4_NETMOD"), "ucx");
    bool has_own_way = has_trait(check, "psm2") && check->facts->node.fabric == FP_FABRIC_OMNI_PATH;
    return (stack->mpi == FP_MPI_MPICH || stack->mpi == FP_MPI_MVAPICH) && !stack->libfabric.path &&
           !has_trait(check, "ofi") && !has_own_way;
}

/* In "efa,tcp", tcp is the fallback that this check exists to reveal. */
static struct fp_strings without_fallbacks(struct fp_arena *arena, struct fp_strings all)
{
    static const char *const fallbacks[] = {"tcp", "sockets", "udp", "net", "sm2", "ofi_"};
    struct fp_strings kept = {0};
    for (size_t i = 0; i < all.count; i++) {
        bool fallback = strcasecmp(all.items[i], "shm") == 0;
        for (size_t j = 0; j < FP_COUNT(fallbacks); j++)
            fallback |= strncasecmp(all.items[i], fallbacks[j], strlen(fallbacks[j])) == 0;
        if (!fallback)
            fp_strings_add(arena, &kept, all.items[i]);
    }
    return kept.count ? kept : all;
}

static void choose_providers(struct check *check)
{
    const char *option = check->plan->options.provider;
    if (*option)
        check->asked_by = fp_format(check->arena, "the option provider=%s", option);
    for (const char *const *name = fp_provider_variables(check->facts->stack.mpi); *name; name++) {
        const char *value = setting(check, *name);
        if (!fp_is_set(value) || *value == '^')
            continue;
        check->providers = without_fallbacks(check->arena, fp_split(check->arena, value, ", "));
        if (!fp_settings_find(&check->plan->env, *name))
            check->asked_by = fp_format(check->arena, "%s=%s", *name, value);
        return;
    }
    if (*option) {
        fp_strings_add(check->arena, &check->providers, option);
    } else if (check->facts->node.fabric != FP_FABRIC_ROCE) { /* often a mere management port */
        check->providers = fp_fabric_providers(check->arena, check->facts->node.fabric);
    }
}

static void report(const struct check *check, enum fp_severity severity, const char *id,
                   const char *message, const char *fix)
{
    fp_doctor_report(check->plan,
                     (struct fp_finding){id, severity, message, fix,
                                         severity == FP_INFO ? NULL : PROVIDERS_MANUAL,
                                         severity == FP_INFO ? FP_ON_REQUEST : FP_ONCE_PER_NODE});
}

static const char *library_name(const struct check *check, const struct fp_probe *probe)
{
    const struct fp_library *library = &check->facts->stack.libfabric;
    const char *version = library->version ? library->version : probe->version;
    return fp_format(check->arena, "libfabric %s%s(%s)", version ? version : "", version ? " " : "",
                     library->path ? library->path : "the system's");
}

static const char *consequence(const struct check *check, const struct fp_probe *probe)
{
    if (check->facts->stack.mpi == FP_MPI_OPEN_MPI)
        return fp_equal(setting(check, "OMPI_MCA_pml"), "cm")
                   ? "the job would abort, since OMPI_MCA_pml=cm leaves nothing to fall back to"
                   : "Open MPI would silently fall back to another transport, usually ob1 over TCP";
    if (probe->fallback)
        return fp_format(check->arena, "the job would silently fall back to %s", probe->fallback);
    return "the job would abort, since no provider is left to fall back to";
}

static const char *purpose(const struct check *check)
{
    if (check->asked_by)
        return fp_format(check->arena, "which %s asks for", check->asked_by);
    return fp_format(check->arena, "which the job should use on this %s node",
                     fp_fabric_names[check->facts->node.fabric]);
}

static void report_not_built_in(const struct check *check, const struct fp_probe *probe)
{
    struct fp_arena *arena = check->arena;
    const char *first = check->providers.items[0];
    const char *message = fp_format(
        arena, "provider %s, %s, is not built in: %s has only %s; %s",
        fp_join(arena, &check->providers, " or "), purpose(check), library_name(check, probe),
        fp_join(arena, &probe->built_in, ", "), consequence(check, probe));
    const char *fix = fp_format(arena,
                                "%sput a libfabric whose `fi_info -l` lists %s first: `export "
                                "LD_LIBRARY_PATH=DIR/lib:$LD_LIBRARY_PATH`",
                                check->asked_by ? "drop that setting, or " : "", first);
    report(check, check->severity == FP_ERROR ? FP_ERROR : FP_INFO, "provider-not-built-in",
           message, fix);
}

/* Only the tasks of a step that spans nodes are sure to be given a VNI. */
static bool awaits_vni(const struct check *check, const struct fp_probe *probe)
{
    const struct fp_job *job = &check->facts->job;
    return fp_equal(probe->provider, "cxi") && strstr(probe->reason, "not implemented") &&
           !fp_env_get(&check->env, "SLINGSHOT_VNIS") &&
           (!job->can.act_in_launch || job->kind != FP_STEP_TASKS || job->nodes < 2);
}

static void report_unusable(const struct check *check, const struct fp_probe *probe)
{
    struct fp_arena *arena = check->arena;
    if (awaits_vni(check, probe)) {
        report(check, FP_INFO, "provider-not-verified",
               "provider cxi finds its card, but cannot open it here without a VNI",
               "check from a step on two nodes: `srun -N2 --fabprep=verify,strict PROGRAM`");
        return;
    }
    const char *name = probe->provider;
    const char *subject = name && check->providers.count
                              ? fp_format(arena, "provider %s, %s, is", name, purpose(check))
                              : "every provider is";
    const char *message =
        fp_format(arena, "%s built in but unusable: in %s, %s; %s", subject,
                  library_name(check, probe), probe->reason, consequence(check, probe));
    const char *fix = fp_format(
        arena,
        "%scheck the card with `fabprep detect`, and that libfabric was built against this node's "
        "%s; `FI_LOG_LEVEL=info fi_info%s%s` shows the provider's reasons",
        check->asked_by ? "drop that setting if it is left from another cluster or release; else "
                        : "",
        fp_equal(name, "cxi") ? "libcxi" : "driver libraries", name ? " -p " : "",
        name ? fp_shell_word(arena, name) : "");
    report(check, check->severity, "provider-unusable", message, fix);
}

static void report_outcome(const struct check *check, const struct fp_probe *probe)
{
    struct fp_arena *arena = check->arena;
    const char *library = library_name(check, probe), *path = check->facts->stack.libfabric.path;
    switch (probe->outcome) {
    case FP_PROBE_OPENS:
        report(check, FP_INFO, "provider-opens",
               fp_format(arena, "%s opens provider %s", library, probe->provider), "");
        break;
    case FP_PROBE_NOT_BUILT_IN:
        report_not_built_in(check, probe);
        break;
    case FP_PROBE_UNUSABLE:
        report_unusable(check, probe);
        break;
    case FP_PROBE_NO_LIBRARY:
        if (path)
            report(check, check->severity, "libfabric-does-not-load",
                   fp_format(arena, "%s does not load: %s", library, probe->reason),
                   fp_format(arena,
                             "load the modules that it was built with, until `ldd -r %s` shows "
                             "nothing missing",
                             fp_shell_word(arena, path)));
        break;
    case FP_PROBE_DIED:
        report(
            check, check->severity, "libfabric-does-not-answer",
            fp_format(arena,
                      "%s crashed or hung while looking for providers, as it would in MPI_Init: %s",
                      library, probe->reason),
            "find the provider at fault with `FI_LOG_LEVEL=debug fi_info`, and leave it out: "
            "`export FI_PROVIDER=^NAME`");
        break;
    case FP_PROBE_NOT_RUN:
        report(check, FP_WARNING, "probe-missing",
               fp_format(arena, "the provider was not verified: %s", probe->reason),
               "ask the administrator to reinstall fabprep on this node");
        break;
    }
}

static struct check start_check(const struct fp_facts *facts, struct fp_plan *plan,
                                enum fp_severity severity)
{
    struct check check = {plan->arena, facts, plan, .severity = severity};
    check.env = fp_env_after(plan->arena, &facts->job.env, fp_reply_of(plan), 0);
    choose_providers(&check);
    return check;
}

static void probe_and_report(struct check *check, int deadline_ms)
{
    const struct fp_stack *stack = &check->facts->stack;
    for (size_t i = 0; i < stack->launcher_settings.count; i++)
        fp_env_set(check->arena, &check->env, stack->launcher_settings.items[i].name,
                   stack->launcher_settings.items[i].value);
    /* Intel MPI passes its own variable on under libfabric's name. */
    const char *intel = setting(check, "I_MPI_OFI_PROVIDER");
    if (stack->mpi == FP_MPI_INTEL && fp_is_set(intel))
        fp_env_set(check->arena, &check->env, "FI_PROVIDER", intel);
    struct fp_probe_query query = {stack->libfabric.path, &check->env, check->providers,
                                   deadline_ms};
    struct fp_probe probe = fp_probe_run(check->arena, &query);
    report_outcome(check, &probe);
}

/* The rules warn of this for a job on several nodes; `verify` asks that it be an error. */
static void report_fabric_out_of_reach(const struct check *check)
{
    const struct fp_facts *facts = check->facts;
    bool verify = check->plan->options.verify, spans_nodes = facts->job.nodes > 1;
    bool needs_libfabric = facts->node.fabric > FP_FABRIC_INFINIBAND;
    if (verify ? *check->plan->options.provider || (needs_libfabric && spans_nodes)
               : needs_libfabric && !spans_nodes)
        report(check, verify ? FP_ERROR : FP_WARNING, "provider-not-built-in",
               fp_format(check->arena,
                         "provider %s, %s, is not built in: this MPI does not use libfabric, so "
                         "the job would silently fall back to a slower transport",
                         fp_join(check->arena, &check->providers, " or "), purpose(check)),
               "build the program with an MPI that uses libfabric");
}

/* For an MPI that has no libfabric to turn to. */
static void check_ucx(const struct check *check)
{
    const struct fp_facts *facts = check->facts;
    bool verify = check->plan->options.verify;
    if (facts->node.fabric != FP_FABRIC_INFINIBAND || (verify && facts->job.nodes < 2) ||
        (facts->stack.mpi == FP_MPI_OPEN_MPI && !allows(check, "OMPI_MCA_pml", "ucx")) ||
        !ucx_lacks_verbs(check))
        return;
    report(check, verify ? FP_ERROR : FP_WARNING, "ucx-without-verbs",
           fp_format(check->arena,
                     "UCX (%s) is built without InfiniBand, so between nodes the job would "
                     "silently fall back to TCP",
                     facts->stack.libucx.path),
           "load a UCX whose `ucx_info -d` lists the cards, or install its module libuct_ib");
}

void fp_verify_plan(const struct fp_facts *facts, struct fp_plan *plan, int deadline_ms)
{
    const struct fp_stack *stack = &facts->stack;
    /* A script may show no more than its launcher's MPI. The rules tell of what does not show. */
    bool shows = stack->kind == FP_PROGRAM_DYNAMIC ||
                 (stack->kind == FP_PROGRAM_OPAQUE && stack->mpi != FP_MPI_UNKNOWN);
    /* An image's libraries cannot be loaded from outside. */
    if (plan->options.off || !shows || fp_strings_has(&stack->traits, "container"))
        return;
    struct check check = start_check(facts, plan, FP_ERROR);
    const char *other = NULL;
    if (stack->mpi == FP_MPI_OPEN_MPI && !*plan->options.provider)
        other = open_mpi_alternative(&check);
    if (other || lacks_libfabric(&check) || !stack->libfabric.path)
        check_ucx(&check);
    if (other)
        report(&check, FP_INFO, "provider-not-needed",
               fp_format(plan->arena,
                         "no libfabric provider was probed, since Open MPI will use %s", other),
               "");
    else if (lacks_libfabric(&check))
        report_fabric_out_of_reach(&check);
    else if (stack->libfabric.path)
        probe_and_report(&check, deadline_ms);
}

void fp_verify_node(const struct fp_facts *facts, struct fp_plan *plan, int deadline_ms)
{
    struct check check = start_check(facts, plan, *plan->options.provider ? FP_ERROR : FP_WARNING);
    /* On InfiniBand most programs use UCX. */
    if (check.asked_by || facts->node.fabric > FP_FABRIC_INFINIBAND)
        probe_and_report(&check, deadline_ms);
}
