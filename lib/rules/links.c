/* FI_LNX_PROV_LINKS is LINK|LINK..., a link is MEMBER+MEMBER..., and a member is PROVIDER or
 * PROVIDER:DOMAIN,DOMAIN... A named domain is one endpoint, however many addresses it has. A bare
 * provider is one for each card and address. */
#include "rules/links.h"

#include "base/text.h"
#include "base/version.h"
#include "rules/provider.h"
#include "rules/variables.h"
#include "rules/vocabulary.h"

#include <string.h>

const char *const fp_links_names[] = {"safe", "mendable", "unsafe", NULL};

struct links {
    bool several_cards;        /* in one link */
    bool bare_tcp;             /* it takes in the loopback, and more addresses than lnx holds */
    bool bare_linked;          /* the linked provider appears without a domain */
    struct fp_strings domains; /* those that are named for the linked provider */
};

static bool is_tcp(const char *provider)
{
    return strncasecmp(provider, "tcp", strlen("tcp")) == 0;
}

static bool is_cxi(const char *provider)
{
    return strcasecmp(provider, "cxi") == 0;
}

static void read_link(struct fp_arena *arena, const char *link, const char *linked,
                      struct links *links)
{
    struct fp_strings members = fp_split(arena, link, "+");
    size_t cards = 0;
    for (size_t i = 0; i < members.count; i++) {
        struct fp_strings words = fp_split(arena, members.items[i], ":, \t");
        if (!words.count || strcasecmp(words.items[0], "shm") == 0)
            continue;
        bool bare = words.count == 1;
        cards += words.count - 1;
        links->several_cards |= bare || cards > 1;
        links->bare_tcp |= bare && is_tcp(words.items[0]);
        if (strcasecmp(words.items[0], linked) != 0)
            continue;
        links->bare_linked |= bare;
        for (size_t at = 1; at < words.count; at++)
            fp_strings_add_once(arena, &links->domains, words.items[at]);
    }
}

static struct links read_links(const struct fp_view *view, const char *linked)
{
    const char *text = fp_lookup(view, FP_LNX_LINKS).value;
    struct fp_strings list = fp_split(view->arena, fp_is_set(text) ? text : linked, "|");
    struct links links = {0};
    for (size_t i = 0; i < list.count; i++)
        read_link(view->arena, list.items[i], linked, &links);
    return links;
}

/* Whether the list has lnx only by the name that it had before libfabric 2.2. */
static bool has_only_old_name(struct fp_arena *arena, const char *include)
{
    struct fp_strings names = fp_selection_items(arena, include);
    bool old = false;
    for (size_t i = 0; i < names.count; i++) {
        if (strcasecmp(names.items[i], "lnx") == 0)
            return false;
        old |= strchr(names.items[i], ':') != NULL;
    }
    return old;
}

static bool rules_rename_lnx(const struct fp_view *view)
{
    return has_only_old_name(view->arena, fp_value_before_rules(view, FP_PROVIDER_INCLUDE));
}

static bool rules_select_lnx(const struct fp_view *view)
{
    const struct fp_options *options = &view->facts->options;
    return options->lnx == FP_LNX_ON || fp_provider_option_is_lnx(options) ||
           !fp_equal(fp_value_before_rules(view, FP_ADDRESS_VECTOR), "table") ||
           rules_rename_lnx(view);
}

static bool rules_bring_about_lnx(const struct fp_view *view)
{
    return rules_select_lnx(view) || !fp_is_set(fp_value_before_rules(view, FP_LNX_LINKS));
}

/* A task prolog or a wrapper runs after the plan is applied, and its links are the ones used. */
static bool script_may_spoil_links(const struct fp_view *view)
{
    const struct fp_stack *stack = &view->facts->stack;
    if (!fp_version_matches(stack->libfabric.version, ">=2.2"))
        return false;
    if (fp_strings_has(&stack->script_variables, FP_LNX_LINKS))
        return rules_select_lnx(view);
    return fp_strings_has(&stack->traits, "unseen-script") && rules_rename_lnx(view);
}

static bool are_safe(const struct fp_view *view, const char *linked)
{
    const char *version = view->facts->stack.libfabric.version;
    /* 2.0 and 2.1 make a link of each card by themselves. */
    if (version ? fp_version_matches(version, "<2.2")
                : has_only_old_name(view->arena, fp_lookup(view, FP_PROVIDER_INCLUDE).value))
        return true;
    struct links links = read_links(view, linked);
    /* From 2.5 a peer keeps its card, unless the job asks for the old way. */
    const char *policy = fp_lookup(view, FP_LNX_POLICY).value;
    bool keeps_order = fp_version_matches(version, ">=2.5") &&
                       !(policy && strncasecmp(policy, "PER_MSG", strlen("PER_MSG")) == 0);
    if (links.bare_tcp || (links.several_cards && !keeps_order))
        return false;
    /* Except on Slingshot, ranks whose cards are in different networks crash, and a bare provider
     * can be more than lnx holds. A job that runs on such links by itself is left to them. */
    return is_cxi(linked) || (!links.bare_linked && links.domains.count <= 1) ||
           !rules_bring_about_lnx(view);
}

/* Under mpirun, ranks must take the same provider as the programs that they spawn, and as those
 * that the launcher's installation only stands in for. */
static bool sees_all_ranks(const struct fp_facts *facts)
{
    const struct fp_strings *traits = &facts->stack.traits;
    if (facts->stack.doubt)
        return false;
    if (facts->job.kind != FP_STEP_RANKS)
        return facts->job.kind == FP_STEP_TASKS;
    return !facts->job.launch.spawned && !fp_strings_has(traits, "mpi-spawn") &&
           !fp_strings_has(traits, "from-launcher");
}

enum fp_links fp_judge_links(const struct fp_view *view)
{
    const struct fp_facts *facts = view->facts;
    const char *linked = fp_lnx_provider(view);
    if (script_may_spoil_links(view))
        return FP_LINKS_UNSAFE;
    if (are_safe(view, linked))
        return FP_LINKS_SAFE;
    /* Only cxi and tcp are known to offer every card, and under the card's own name. */
    return sees_all_ranks(facts) && facts->stack.mpi == FP_MPI_OPEN_MPI &&
                   facts->stack.libfabric.version && (is_cxi(linked) || is_tcp(linked)) &&
                   fp_lookup(view, FP_LNX_LINKS).giver != FP_BY_LAUNCHER
               ? FP_LINKS_MENDABLE
               : FP_LINKS_UNSAFE;
}

/* Those of `present` that are `wanted`. Names that this node does not show stay as they are. */
static struct fp_strings narrow(struct fp_arena *arena, struct fp_strings present,
                                struct fp_strings wanted)
{
    if (!wanted.count)
        return present;
    struct fp_strings both = {0};
    for (size_t i = 0; i < present.count; i++)
        if (fp_strings_has(&wanted, present.items[i]))
            fp_strings_add(arena, &both, present.items[i]);
    return both.count ? both : wanted;
}

static struct fp_strings slingshot_cards(const struct fp_view *view)
{
    if (view->facts->node.fabric != FP_FABRIC_SLINGSHOT)
        return (struct fp_strings){0};
    return fp_fact_read(view, fp_fact_find("cards"), "cards");
}

/* Every node must take the same network, so the one that all are likeliest to have comes first. */
static struct fp_strings interfaces(const struct fp_view *view)
{
    const struct fp_node *node = &view->facts->node;
    struct fp_strings names = {0};
    enum { DEFAULT_ROUTE, ETHERNET, OTHER, KINDS };
    for (int kind = 0; kind < KINDS; kind++)
        for (size_t i = 0; i < node->netdev_count; i++) {
            const struct fp_netdev *netdev = &node->netdevs[i];
            int own = netdev->default_route    ? DEFAULT_ROUTE
                      : netdev->name[0] == 'e' ? ETHERNET
                                               : OTHER;
            if (own == kind && fp_netdev_reaches_nodes(netdev))
                fp_strings_add(view->arena, &names, netdev->name);
        }
    return names;
}

const char *fp_one_card_links(const struct fp_view *view)
{
    struct fp_arena *arena = view->arena;
    const char *linked = fp_lnx_provider(view);
    bool cxi = is_cxi(linked);
    if (!cxi && !is_tcp(linked))
        return NULL;
    struct links links = read_links(view, linked);
    struct fp_strings cards = cxi ? slingshot_cards(view) : interfaces(view);
    if (!links.bare_linked)
        cards = narrow(arena, cards, links.domains);
    const char *filter = fp_lookup(view, cxi ? FP_CXI_CARDS : FP_TCP_INTERFACE).value;
    cards = narrow(arena, cards, fp_split(arena, filter, ","));
    if (!cards.count)
        return NULL;
    /* Slingshot's cards all reach each other, and interfaces need not. */
    if (!cxi)
        cards.count = 1;
    return fp_format(arena, "shm+%s:%s", linked,
                     fp_join(arena, &cards, fp_format(arena, "|shm+%s:", linked)));
}
