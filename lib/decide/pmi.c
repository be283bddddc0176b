#include "decide/pmi.h"

#include "base/text.h"
#include "base/version.h"

unsigned fp_pmi_spoken(const struct fp_pmi_client *client)
{
    const struct fp_strings *traits = &client->traits;
    if (client->mpi == FP_MPI_UNKNOWN)
        return 0;
    if (fp_strings_has(traits, "cray-pmi") && client->mpi != FP_MPI_OPEN_MPI)
        return FP_PMI_CRAY;
    bool pmi1 = fp_strings_has(traits, "pmi1"), pmix = fp_strings_has(traits, "pmix");
    /* Slurm's PMI-1 library talks to srun itself. */
    if (pmi1 && fp_strings_has(traits, "slurm-pmi") && !fp_strings_has(traits, "pmi2"))
        return FP_PMI_ANY;
    /* A libpmi that needs PMIx is a stand-in, which has no other way to talk. */
    if (fp_strings_has(traits, "pmi-over-pmix"))
        return FP_PMI_PMIX;
    /* The pmi2 plugin also serves PMI-1. */
    return (pmix ? FP_PMI_PMIX : 0) | (pmi1 || fp_strings_has(traits, "pmi2") ? FP_PMI_PMI2 : 0);
}

unsigned fp_pmi_of_type(const char *type)
{
    if (fp_starts_with(type, "mpi/"))
        type += sizeof "mpi/" - 1;
    if (fp_equal(type, "pmix") || fp_starts_with(type, "pmix_v"))
        return FP_PMI_PMIX;
    if (fp_equal(type, "pmi2"))
        return FP_PMI_PMI2;
    if (fp_equal(type, "cray_shasta"))
        return FP_PMI_CRAY;
    return fp_equal(type, "none") ? FP_PMI_NONE : 0;
}

const char *fp_pmi_choose(unsigned spoken, const struct fp_mpi_types *available)
{
    /* pmi2 comes first because it depends on no library, on this host or on the nodes. */
    for (unsigned family = FP_PMI_PMI2; family < FP_PMI_NONE; family <<= 1)
        for (size_t i = 0; i < available->types.count; i++)
            if (fp_pmi_of_type(available->types.items[i]) & family & spoken)
                return available->types.items[i];
    return NULL;
}

bool fp_pmi_needs_server(const struct fp_pmi_client *client)
{
    /* It cannot tell there that srun has started it. */
    if (fp_strings_has(&client->traits, "clean-env"))
        return false;
    if (client->mpi == FP_MPI_OPEN_MPI)
        return fp_version_matches(client->version, "<5");
    /* Without a server, Slurm's libpmi2 starts, but fails the first request. */
    return fp_strings_has(&client->traits, "pmi2") && fp_strings_has(&client->traits, "slurm-pmi");
}

bool fp_pmi_aborts_under(const struct fp_pmi_client *client, const char *type)
{
    return client->mpi == FP_MPI_MPICH && fp_version_matches(client->version, ">=4.3") &&
           (fp_pmi_of_type(type) & (FP_PMI_PMI2 | FP_PMI_PMIX));
}

/* Cray's PMI also works under other types, by version, so nothing is held against it. */
static bool is_certain(unsigned spoken)
{
    return spoken && !(spoken & (FP_PMI_CRAY | FP_PMI_NONE));
}

static struct fp_pmi_speaker speaker_of(struct fp_arena *arena, const struct fp_pmi_client *client)
{
    unsigned spoken = fp_pmi_spoken(client);
    struct fp_pmi_speaker speaker = {.program = client->program ? fp_base_name(client->program)
                                                                : "the program",
                                     .mpi = fp_mpi_title(arena, client->mpi, client->version)};
    if (is_certain(spoken) && (spoken & FP_PMI_PMI2))
        fp_strings_add(arena, &speaker.speaks,
                       fp_strings_has(&client->traits, "pmi2") ? "PMI-2" : "PMI-1");
    if (is_certain(spoken) && (spoken & FP_PMI_PMIX))
        fp_strings_add(arena, &speaker.speaks, "PMIx");
    return speaker;
}

struct fp_pmi_fit fp_pmi_fit(struct fp_arena *arena, const struct fp_submission *submission,
                             const char *given, bool by_flag)
{
    struct fp_pmi_fit fit = {.given = given, .by_flag = by_flag};
    const struct fp_pmi_client *clients = submission->clients;
    if (!submission->client_count || clients->mpi == FP_MPI_UNKNOWN)
        return fit;
    unsigned spoken = fp_pmi_spoken(clients), family = fp_pmi_of_type(given);
    fit.first = speaker_of(arena, clients);
    fit.best = fp_pmi_choose(spoken, &submission->available);
    fit.given_fails = is_certain(spoken) && family && !(family & spoken);
    fit.default_suits = fp_pmi_of_type(submission->available.default_type) & spoken;
    fit.needs_server = fp_pmi_needs_server(clients);
    for (size_t i = 1; i < submission->client_count && !fit.rival.program; i++) {
        unsigned others = fp_pmi_spoken(&clients[i]);
        if (is_certain(spoken) && is_certain(others) && !(spoken & others))
            fit.rival = speaker_of(arena, &clients[i]);
    }
    return fit;
}
