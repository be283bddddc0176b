#include "rules/subjects.h"

#include "base/text.h"
#include "facts/rails.h"
#include "rules/vocabulary.h"

#include <string.h>

const char *const fp_subject_names[] = {"card", "port", "key", "site-variable", NULL};

static const char *const standings[] = {"below", "same", "above", NULL};

static struct fp_rails rails_of(const struct fp_view *view)
{
    return fp_rails_find(&view->facts->node, view->facts->site.cards);
}

static struct fp_subjects cards_or_ports(const struct fp_view *view, bool ports)
{
    struct fp_rails rails = rails_of(view);
    struct fp_subject *items = NULL;
    size_t count = 0;
    for (size_t i = 0; i < rails.node->device_count; i++) {
        const struct fp_device *card = &rails.node->devices[i];
        size_t times = ports ? card->port_count : 1;
        for (size_t j = 0; j < times && fp_card_counts(&rails, card); j++)
            *FP_APPEND(view->arena, items, count) =
                (struct fp_subject){.card = card, .port = ports ? &card->ports[j] : NULL};
    }
    return (struct fp_subjects){items, count};
}

struct fp_subjects fp_subjects_of(const struct fp_view *view, const char *each)
{
    static const struct fp_subject nothing;
    if (!each)
        return (struct fp_subjects){&nothing, 1};
    if (fp_equal(each, "card") || fp_equal(each, "port"))
        return cards_or_ports(view, fp_equal(each, "port"));
    const struct fp_env *site = &view->facts->site.env;
    bool keys = fp_equal(each, "key");
    size_t count = keys ? FP_KEY_SPELLINGS : site->count;
    struct fp_subject *items = fp_alloc(view->arena, count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i].variable = keys ? fp_key_variable((int)i) : site->items[i].name;
    return (struct fp_subjects){items, count};
}

/* A reader that has a value only if the subject has that member, which `value` may name. */
#define READER(function, member, give, value)                                                      \
    static void function(struct fp_reading *reading)                                               \
    {                                                                                              \
        const __typeof__(*reading->view->subject.member) *(member) =                               \
            reading->view->subject.member;                                                         \
        if (member)                                                                                \
            give(reading, value);                                                                  \
    }

/* A card's ports may show as PCI functions of one slot. */
static bool has_link(const struct fp_node *node, const struct fp_device *card)
{
    for (size_t i = 0; card->pci && i < node->device_count; i++) {
        const struct fp_device *other = &node->devices[i];
        if (other->active && other->pci && other->fabric >= card->fabric &&
            strncmp(other->pci, card->pci, strcspn(card->pci, ".") + 1) == 0)
            return true;
    }
    return card->active;
}

static bool is_down(const struct fp_view *view, const struct fp_port *port)
{
    struct fp_rails rails = rails_of(view);
    return !port->active && fp_port_role(&rails, view->subject.card, port) == FP_ROLE_DOWN;
}

static const char *standing(const struct fp_view *view, const struct fp_port *port)
{
    enum fp_fabric in_use = view->facts->node.fabric;
    return standings[(port->fabric >= in_use) + (port->fabric > in_use)];
}

static const char *planned_by(const struct fp_view *view, const char *variable)
{
    const struct fp_setting *setting = fp_settings_find(&view->plan->env, variable);
    return setting ? setting->rule : NULL;
}

static const char *bad_key(const struct fp_view *view, const char *variable)
{
    return fp_env_get(&view->plan->malformed_keys, variable);
}

static void give_start(struct fp_reading *reading, const char *text)
{
    if (text)
        fp_give(reading, fp_format(reading->view->arena, "%.60s", text));
}

static void give_length(struct fp_reading *reading, const char *text)
{
    if (text)
        fp_give_number(reading, strlen(text));
}

READER(read_card, card, fp_give, card->name)
READER(read_quoted, card, fp_give, fp_shell_word(reading->view->arena, card->name))
READER(read_card_fabric, card, fp_give, fp_fabric_names[card->fabric])
READER(read_active, card, fp_give_flag, card->active)
READER(read_linked, card, fp_give_flag, has_link(&reading->view->facts->node, card))
READER(read_unaddressed, card, fp_give_flag, card->unaddressed)
READER(read_unit, card, fp_give_known, card->unit)
READER(read_contexts, card, fp_give_known, card->contexts)
READER(read_free_contexts, card, fp_give_known, card->free_contexts)
READER(read_port, port, fp_give_known, port->number)
READER(read_port_fabric, port, fp_give, fp_fabric_names[port->fabric])
READER(read_state, port, fp_give, port->state ? port->state : port->active ? "active" : "down")
READER(read_down, port, fp_give_flag, is_down(reading->view, port))
READER(read_unmanaged, port, fp_give_flag, fp_equal(port->state, FP_PORT_UNMANAGED))
READER(read_standing, port, fp_give, standing(reading->view, port))
READER(read_variable, variable, fp_give, variable)
READER(read_planned_by, variable, fp_give, planned_by(reading->view, variable))
READER(read_bad_key, variable, give_start, bad_key(reading->view, variable))
READER(read_bad_key_length, variable, give_length, bad_key(reading->view, variable))

enum { ITS = FP_FACT_OF_SUBJECT | FP_FACT_LOCAL, ITS_COUNT = ITS | FP_FACT_NUMERIC };

const struct fp_fact fp_subject_facts[] = {
    {"card", read_card, ITS, "for each card or port: the card's name", NULL},
    {"card.quoted", read_quoted, ITS, "that name as one word for a shell", NULL},
    {"card.fabric", read_card_fabric, ITS, "its fabric", fp_fabric_names},
    {"card.active", read_active, ITS, "true if one of its ports is active", NULL},
    {"card.linked", read_linked, ITS, "the same for all cards in its PCI slot", NULL},
    {"card.unaddressed", read_unaddressed, ITS, "true if it lacks its Slingshot address", NULL},
    {"card.unit", read_unit, ITS_COUNT, "its unit number", NULL},
    {"card.contexts", read_contexts, ITS_COUNT, "its Omni-Path contexts", NULL},
    {"card.contexts.free", read_free_contexts, ITS_COUNT, "those that are free", NULL},
    {"port", read_port, ITS_COUNT, "for each port: its number", NULL},
    {"port.fabric", read_port_fabric, ITS, "its fabric", fp_fabric_names},
    {"port.standing", read_standing, ITS, "how that ranks against fabric.active", standings},
    {"port.state", read_state, ITS, "its state, in words", NULL},
    {"port.down", read_down, ITS, "true if it could carry jobs, and is not active", NULL},
    {"port.unmanaged", read_unmanaged, ITS, "true if it waits for a subnet manager", NULL},
    {"variable", read_variable, ITS, "for each key or site-variable: its name", NULL},
    {"variable.planned-by", read_planned_by, ITS, "key or site-env, if one of them sets it", NULL},
    {"variable.bad-key", read_bad_key, ITS, "the start of its value, if that is a malformed key",
     NULL},
    {"variable.bad-length", read_bad_key_length, ITS_COUNT, "the length of that value", NULL},
    {0},
};
