#include "rules/provider.h"

#include "base/text.h"
#include "rules/node_facts.h"
#include "rules/rules.h"
#include "rules/variables.h"
#include "rules/vocabulary.h"

#include <string.h>

#define LINKS "FI_LNX_PROV_LINKS"

const char *const fp_fact_variables[] = {FP_PROVIDER_INCLUDE, "I_MPI_OFI_PROVIDER", "FI_PROVIDER",
                                         LINKS, NULL};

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

const char *fp_named_provider(const struct fp_view *view)
{
    enum fp_mpi mpi = view->facts->stack.mpi;
    const char *provider = NULL;
    if (mpi == FP_MPI_OPEN_MPI || mpi == FP_MPI_UNKNOWN)
        provider = selected_by(view, FP_PROVIDER_INCLUDE);
    else if (mpi == FP_MPI_INTEL)
        provider = selected_by(view, "I_MPI_OFI_PROVIDER");
    return provider ? provider : selected_by(view, "FI_PROVIDER");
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

/* Finds "cxi" in "shm+cxi:cxi0|shm+cxi:cxi1", and in "lnx,shm+cxi:lnx". */
static const char *first_network_member(struct fp_arena *arena, const char *links)
{
    struct fp_strings members = fp_split(arena, strchr(links, '+') ? links : NULL, "+| ");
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
    static const char *const variables[] = {LINKS, FP_PROVIDER_INCLUDE};
    for (size_t i = 0; i < FP_COUNT(variables); i++) {
        const char *value = fp_lookup(view, variables[i]).value;
        const char *member = value ? first_network_member(view->arena, value) : NULL;
        if (member)
            return member;
    }
    return usual_provider(view);
}

const char *fp_rules_provider(const struct fp_facts *facts, const struct fp_plan *plan)
{
    return fp_provider(&(struct fp_view){.arena = plan->arena, .facts = facts, .plan = plan});
}
