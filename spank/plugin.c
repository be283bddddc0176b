/* The entry points. None ever returns an error: in a batch step that would drain the node. */
#include "plugin.h"

SPANK_PLUGIN(fabprep, 1)

static struct settings settings;

static struct spank_option flags[] = {
    {"fabprep", "OPTION[,OPTION...]",
     "fabric settings and rank placement: off, show, strict, verify, bind=..., and more; help "
     "lists them",
     1, 0, command_take_flag},
    {"spank", "OPTION[,OPTION...]", "the same as --fabprep", 1, 1, command_take_flag},
};

static bool is_command(void)
{
    return spank_context() == S_CTX_LOCAL || spank_context() == S_CTX_ALLOCATOR;
}

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
    if (!is_command() && spank_context() != S_CTX_REMOTE)
        return 0;
    for (size_t i = 0; i < FP_COUNT(flags); i++)
        spank_option_register(spank, &flags[i]);
    settings_read(&settings, argc, argv);
    if (is_command())
        command_start(&settings, spank);
    return 0;
}

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
    (void)argc, (void)argv;
    if (is_command())
        command_after_options(&settings, spank);
    else if (spank_context() == S_CTX_REMOTE)
        step_prepare(&settings, spank);
    return 0;
}

int slurm_spank_task_init(spank_t spank, int argc, char **argv)
{
    (void)argc, (void)argv;
    task_start(&settings, spank);
    return 0;
}
