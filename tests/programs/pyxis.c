/* A SPANK plugin that takes two of pyxis's options, and does nothing with them. */
#include <slurm/spank.h>
#include <stddef.h>

SPANK_PLUGIN(pyxis, 1)

static int accept_option(int id, const char *value, int remote)
{
    (void)id, (void)value, (void)remote;
    return 0;
}

/* Slurm refuses a plugin without a hook. */
int slurm_spank_init(spank_t spank, int argc, char **argv)
{
    (void)spank, (void)argc, (void)argv;
    return 0;
}

struct spank_option spank_options[] = {
    {"container-image", "IMAGE", "", 1, 0, accept_option},
    {"container-mounts", "MOUNTS", "", 1, 0, accept_option},
    SPANK_OPTIONS_TABLE_END,
};
