#include "rules/provider.h"

#include "base/text.h"
#include "base/version.h"
#include "rules/node_facts.h"
#include "rules/rules.h"
#include "rules/variables.h"
#include "rules/vocabulary.h"

#include <string.h>

const char *const fp_fact_variables[] = {
    FP_PROVIDER_INCLUDE, "I_MPI_OFI_PROVIDER", "FI_PROVIDER",     FP_LNX_LINKS,   FP_LNX_POLICY,
    FP_CXI_CARDS,        FP_TCP_INTERFACE,     FP_ADDRESS_VECTOR, "OMPI_MCA_mtl", NULL};

const char *fp_value_before_rules(const struct fp_view *view, const char *name)
{
    struct fp_view start = {.arena = view->arena, .facts = view->facts, .plan = view->plan};
    return fp_lookup(&start, name).value;
}

static bool is_lnx(const char *name)
{
    const char *colon = strrchr(name, ':');
    return strcasecmp(colon ? colon + 1 : name, "lnx") == 0;
}

bool fp_provider_option_is_lnx(const struct fp_options *options)
{
    return is_lnx(options->provider);
}

/* libfabric offers lnx last, so any other provider in the same list comes before it. */
static const char *selected_by(const struct fp_view *view, const char *variable)
{
    struct fp_strings items = fp_selection_items(view->arena, fp_lookup(view, variable).value);
    for (size_t i = 0; i < items.count; i++)
        if (!is_lnx(items.items[i]))
            return items.items[i];
    return items.count ? "lnx" : NULL;
}

/* Open MPI passes over every provider of an Ethernet node but lnx, which it then takes unasked. */
static bool only_lnx_is_left(const struct fp_view *view)
{
    const struct fp_stack *stack = &view->facts->stack;
    return view->facts->node.installed == FP_FABRIC_ETHERNET && stack->mpi == FP_MPI_OPEN_MPI &&
           fp_version_matches(stack->libmpi.version, ">=5") &&
           fp_version_matches(stack->libfabric.version, ">=2.2 <2.6") &&
           fp_is_set(fp_lookup(view, FP_LNX_LINKS).value) &&
           fp_equal(fp_lookup(view, FP_ADDRESS_VECTOR).value, "table") &&
           fp_selection_allows(view->arena, fp_lookup(view, "OMPI_MCA_mtl").value, "ofi") &&
           !fp_lookup(view, fp_opposite_variable(view->arena, FP_PROVIDER_INCLUDE)).value;
}

const char *fp_named_provider(const struct fp_view *view)
{
    enum fp_mpi mpi = view->facts->stack.mpi;
    const char *provider = NULL;
    if (mpi == FP_MPI_OPEN_MPI || mpi == FP_MPI_UNKNOWN)
        provider = selected_by(view, FP_PROVIDER_INCLUDE);
    else if (mpi == FP_MPI_INTEL)
        provider = selected_by(view, "I_MPI_OFI_PROVIDER");
    if (!provider)
        provider = selected_by(view, "FI_PROVIDER");
    return !provider && only_lnx_is_left(view) ? "lnx" : provider;
}

static const char *usual_provider(const struct fp_view *view)
{
    const struct fp_facts *facts = view->facts;
    switch (fp_fabric_in_view(view)) {
    case FP_FABRIC_SLINGSHOT:
        return "cxi";
    case FP_FABRIC_EFA:
        return "efa";
    case FP_FABRIC_OMNI_PATH:
        for (size_t i = 0; i < facts->node.device_count; i++)
            if (fp_equal(facts->node.devices[i].model, "cn5000"))
                return "opx";
        return fp_strings_has(&facts->stack.traits, "fi-opx") &&
                       !fp_strings_has(&facts->stack.traits, "fi-psm2")
                   ? "opx"
                   : "psm2";
    case FP_FABRIC_INFINIBAND:
    case FP_FABRIC_ROCE:
        return "verbs;ofi_rxm";
    default:
        return "tcp;ofi_rxm";
    }
}

const char *fp_provider(const struct fp_view *view)
{
    const char *named = fp_named_provider(view);
    return named ? named : usual_provider(view);
}

/* Finds "cxi" in "shm+cxi:cxi0|shm+cxi:cxi1", in "cxi:cxi0,cxi1" and in "lnx,shm+cxi:lnx". */
static const char *first_network_member(struct fp_arena *arena, const char *links)
{
    struct fp_strings members = fp_split(arena, links, "+| \t");
    for (size_t i = 0; i < members.count; i++) {
        const char *member = members.items[i];
        if (fp_starts_with(member, "lnx,"))
            member += strlen("lnx,");
        const char *name = fp_strndup(arena, member, strcspn(member, ":,"));
        if (*name && strcasecmp(name, "shm") != 0)
            return name;
    }
    return NULL;
}

const char *fp_lnx_provider(const struct fp_view *view)
{
    const char *option = view->facts->options.provider;
    if (*option && !is_lnx(option))
        return option;
    const char *member = first_network_member(view->arena, fp_lookup(view, FP_LNX_LINKS).value);
    /* The old name of lnx tells it too, even once a rule has replaced that name. */
    const char *include = fp_value_before_rules(view, FP_PROVIDER_INCLUDE);
    if (!member && include && strchr(include, '+'))
        member = first_network_member(view->arena, include);
    return member ? member : usual_provider(view);
}

const char *fp_rules_provider(const struct fp_facts *facts, const struct fp_plan *plan)
{
    return fp_provider(&(struct fp_view){.arena = plan->arena, .facts = facts, .plan = plan});
}
