/* What the subcommands share. */
#ifndef FABPREP_CLI_H
#define FABPREP_CLI_H

#include "facts/facts.h"
#include "launch/start.h"
#include "plan/plan.h"

enum { CLI_OK = 0, CLI_FAULT = 1, CLI_BAD_INPUT = 2 };

/* One row of a subcommand's flags, from which its --help is made. A table ends with {0}. */
struct cli_flag {
    const char *name;     /* without the dashes */
    const char *argument; /* "FILE", or NULL for a switch */
    const char *help;
    const char **value; /* receives the argument, or "" for a switch */
};

struct cli_command {
    const char *name;
    const char *operands; /* for the usage line, such as "[-- PROGRAM ARG...]"; NULL if none */
    const char *summary;
    /* argv[0] is the subcommand's name. Returns the exit status. */
    int (*run)(struct fp_arena *arena, int argc, char **argv);
};

extern const struct cli_command cli_detect, cli_plan, cli_bind, cli_doctor, cli_env, cli_exec,
    cli_where, cli_rules, cli_config, cli_setup, cli_inspect, cli_report;

/* Those of a command that becomes the program, or describes what it would get. */
extern const struct fp_abilities cli_abilities;

/* Prints "fabprep: ..." on standard error and returns CLI_BAD_INPUT. */
int cli_fail(const char *format, ...) FP_PRINTF(1, 2);

/* Stores the flags' values and returns the other words. Exits with 0 after --help, and with
 * CLI_BAD_INPUT after bad usage. */
struct fp_strings cli_parse(struct fp_arena *arena, const struct cli_command *command,
                            const struct cli_flag *flags, int argc, char **argv);

/* Returns the flag's number, or `fallback` if `text` is NULL. Exits like cli_parse. */
long long cli_number(const char *flag, const char *text, long long least, long long most,
                     long long fallback);

/* The flags of `plan`, which `doctor`, `env` and `exec` take too. NULL where not given. */
struct cli_request {
    const char *sysroot, *topology, *nodes, *ranks, *job, *step, *options, *config, *save, *replay;
    struct fp_strings command;
    bool thorough;            /* gather what only `doctor` reports */
    bool for_shell;           /* the variables go into a shell, and from there to every node */
    bool for_use;             /* the plan will be applied, not just shown */
    const char *shell, *json; /* the flags of `env` */
    int pid;                  /* of the command, which a launcher keeps */
    int verify_ms;
    double start_ms;
};

/* Like cli_parse, for the flags of `plan` and the subcommand's `own`. */
void cli_parse_request(struct fp_arena *arena, const struct cli_command *command,
                       const struct cli_flag *own, int argc, char **argv,
                       struct cli_request *request);

/* The job as the environment and the flags describe it. Exits like cli_parse. */
struct fp_job cli_job(struct fp_arena *arena, const struct cli_request *request);

/* Makes `job` name the key that the command is to get. */
void cli_choose_key(const struct cli_request *request, bool is_launcher,
                    const struct fp_options *options, struct fp_job *job);

/* Gathers or replays the facts, saves them if asked, and plans. Runs the probe under `verify`.
 * Returns NULL on bad input. */
struct fp_plan *cli_try_plan(struct fp_arena *arena, const struct cli_request *request,
                             struct fp_facts *facts, struct fp_error *err);

/* The same, but it prints why there is no plan. */
struct fp_plan *cli_make_plan(struct fp_arena *arena, const struct cli_request *request,
                              struct fp_facts *facts);

/* Writes a plan to standard output, and returns an exit status. */
typedef int cli_plan_writer(const struct cli_request *request, const struct fp_facts *facts,
                            const struct fp_plan *plan);

struct cli_planned {
    int status;
    const char *output;    /* what the writer wrote; NULL if planning failed */
    struct fp_env *env;    /* the caller's; with the key added, if planning failed */
    struct fp_start start; /* changes `env` */
};

/* Plans and writes in a child, under a deadline. If that fails it warns, and the status is CLI_OK
 * unless `strict` stops the command. Exits like cli_parse. */
struct cli_planned cli_plan_or_fail_open(struct fp_arena *arena, const struct cli_request *request,
                                         cli_plan_writer *write);

#endif
