#include "cli.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct cli_command *const commands[] = {
    &cli_detect, &cli_plan, &cli_bind,  &cli_doctor, &cli_inspect, &cli_report,
    &cli_env,    &cli_exec, &cli_where, &cli_rules,  &cli_config,  &cli_setup,
};

static void print_usage(FILE *out)
{
    (void)fputs("Usage: fabprep COMMAND [FLAG...]\n"
                "Works out the fabric settings and the rank placement of an MPI job.\n\n",
                out);
    for (size_t i = 0; i < FP_COUNT(commands); i++)
        (void)fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    (void)fputs("\n`fabprep COMMAND --help` lists a command's flags, and `fabprep --version` gives"
                " the release.\nExit status: 0 fine, 1 an error finding, 2 bad usage or input.\n",
                out);
}

static int dispatch(struct fp_arena *arena, int argc, char **argv)
{
    if (argc < 1) {
        print_usage(stderr);
        return CLI_BAD_INPUT;
    }
    const char *word = argv[0] + strspn(argv[0], "-");
    if (fp_equal(word, "help") || fp_equal(word, "h")) {
        if (argc > 1 && argv[1][0] != '-' && !fp_equal(argv[1], "help")) {
            argv[0] = argv[1];
            argv[1] = fp_strdup(arena, "--help");
        } else {
            print_usage(stdout);
            return CLI_OK;
        }
    }
    if (fp_equal(word, "version") || fp_equal(word, "V")) {
        printf("fabprep %s%s%s\n", PACKAGE_VERSION, *FP_SLURM_VERSION ? ", built for Slurm " : "",
               FP_SLURM_VERSION);
        return CLI_OK;
    }
    const char *names[FP_COUNT(commands) + 3] = {"--help", "--version"};
    for (size_t i = 0; i < FP_COUNT(commands); i++) {
        if (strcasecmp(argv[0], commands[i]->name) == 0)
            return commands[i]->run(arena, argc, argv);
        names[i + 2] = commands[i]->name;
    }
    return cli_fail("unknown command \"%.60s\"; did you mean \"%s\"?", argv[0],
                    fp_nearest_word(argv[0], names));
}

int main(int argc, char **argv)
{
    struct fp_arena *arena = fp_arena_new();
    int status = dispatch(arena, argc - 1, argv + 1);
    fp_arena_free(arena);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail("cannot write the output: %s", strerror(errno));
    return status;
}
