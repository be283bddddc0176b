#include "gather/slurm/submission.h"

#include "base/file.h"
#include "base/text.h"
#include "base/words.h"
#include "decide/pmi.h"
#include "facts/task_count.h"
#include "gather/slurm/farm.h"
#include "gather/slurm/job.h"
#include "gather/slurm/mpi_types.h"
#include "gather/stack/command.h"
#include "gather/stack/files.h"
#include "gather/stack/mca.h"
#include "gather/stack/stack.h"
#include "launch/variables.h"

#include <fcntl.h>
#include <string.h>
#include <strings.h>

#define COMPONENTS_MAX 128 /* Slurm's own limit */

static const char container_options[] =
    "container container-id container-image container-name environment singularity-container";

/* Those of --export, --fabprep and --spank. Slurm has not parsed them when the type is chosen. */
static const char *options_on_line(struct fp_arena *arena, const struct fp_srun *srun)
{
    struct fp_strings values = {0};
    /* One type serves the whole step, so the first component's variable speaks for it. */
    const struct fp_srun_option *export = fp_srun_component_option(&srun->components[0], "export");
    struct fp_strings exported = fp_split(arena, export ? export->value : NULL, ",");
    for (size_t i = 0; i < exported.count; i++)
        if (fp_starts_with(exported.items[i], FP_OPTIONS_VARIABLE "="))
            fp_strings_add(arena, &values, strchr(exported.items[i], '=') + 1);
    for (size_t n = 0; n < srun->component_count; n++) {
        for (size_t i = 0; i < srun->components[n].option_count; i++) {
            const struct fp_srun_option *option = &srun->components[n].options[i];
            if (option->value && fp_word_in(option->name, "fabprep spank"))
                fp_strings_add(arena, &values, option->value);
        }
    }
    return fp_join(arena, &values, ",");
}

static bool asks_for_container(const struct fp_srun *srun)
{
    for (size_t n = 0; n < srun->component_count; n++)
        for (size_t i = 0; i < srun->components[n].option_count; i++)
            if (fp_word_in(srun->components[n].options[i].name, container_options))
                return true;
    return false;
}

/* An option's value, or else that of the variables that stand for it. */
static const char *given(const struct fp_srun_component *component, const char *name,
                         const struct fp_env *env, const char *stronger, const char *weaker)
{
    const struct fp_srun_option *option = fp_srun_component_option(component, name);
    return option ? option->value : fp_env_get(env, fp_env_get(env, stronger) ? stronger : weaker);
}

/* The tasks' environment, as far as it bears on which libraries they load. */
static struct fp_env exported_env(struct fp_arena *arena, const struct fp_env *own,
                                  const struct fp_srun_component *component)
{
    struct fp_strings items = fp_split(
        arena, given(component, "export", own, "SRUN_EXPORT_ENV", "SLURM_EXPORT_ENV"), ",");
    struct fp_env env = fp_env_copy(arena, own);
    bool all = !items.count;
    for (size_t i = 0; i < items.count; i++)
        all |= strcasecmp(items.items[i], "ALL") == 0;
    static const char *const paths[] = {"LD_LIBRARY_PATH", "LD_PRELOAD", "I_MPI_PMI_LIBRARY"};
    for (size_t i = 0; !all && i < FP_COUNT(paths); i++)
        if (!fp_strings_has(&items, paths[i]))
            fp_env_set(arena, &env, paths[i], NULL);
    for (size_t i = 0; i < items.count && i < FP_SETTINGS_MAX; i++) {
        char *value = fp_strdup(arena, items.items[i]);
        const char *name = strsep(&value, "=");
        if (value)
            fp_env_set(arena, &env, name, value);
    }
    return env;
}

/* As the nodes will be told. */
static void add_container_options(struct fp_arena *arena, const struct fp_srun_component *component,
                                  struct fp_env *env)
{
    fp_env_set(arena, env, FP_VAR_CONTAINER, fp_env_get(env, "SRUN_CONTAINER"));
    for (size_t i = 0; i < component->option_count; i++)
        if (fp_word_in(component->options[i].name, container_options))
            fp_env_set(arena, env, FP_VAR_CONTAINER, "1");
    fp_env_set(arena, env, FP_VAR_PYXIS, fp_srun_pyxis_options(arena, component));
}

/* srun reads a --multi-prog file from its own folder, whatever --chdir says. */
static struct fp_strings multi_prog_command(struct fp_arena *arena, const char *directory,
                                            const char *name)
{
    struct fp_strings command = {0};
    const char *path = fp_path_from(arena, directory, name);
    const char *text = fp_read_file(arena, AT_FDCWD, path, FP_SETTINGS_FILE_MAX, NULL, NULL);
    if (text) {
        fp_strings_add(arena, &command, path);
        fp_strings_add(arena, &command, text);
    }
    return command;
}

static struct fp_pmi_client client_of(struct fp_arena *arena, const struct fp_stack *stack,
                                      struct fp_stack_query query, enum fp_mpi_mode mode)
{
    struct fp_pmi_client client = {.program = stack->program ? stack->program : ""};
    struct fp_stack on_path;
    if (stack->launcher) /* it brings a PMI server of its own */
        return client;
    if (mode == FP_MPI_PATH && stack->kind == FP_PROGRAM_OPAQUE) {
        query.command = &(struct fp_strings){(const char *[]){"mpirun"}, 1};
        fp_stack_read(arena, &query, &on_path);
        stack = &on_path;
    }
    /* mpi=path takes every program for an MPI's, so it needs no more than weak evidence. */
    bool presumed = mode == FP_MPI_PATH && fp_strings_has(&stack->traits, "may-use-mpi");
    return (struct fp_pmi_client){client.program, stack->mpi, stack->libmpi.version, stack->traits,
                                  presumed ? NULL : stack->doubt};
}

static struct fp_pmi_client read_component(struct fp_arena *arena, const struct fp_facts *facts,
                                           const struct fp_srun_component *component,
                                           struct fp_farm_search *farm)
{
    const struct fp_job *job = &facts->job;
    struct fp_strings command = component->command;
    if (!command.count || fp_starts_daemon(command.items, command.count))
        return (struct fp_pmi_client){.program = ""};
    bool multi_prog = fp_srun_component_option(component, "multi-prog");
    if (multi_prog)
        command = multi_prog_command(arena, job->directory, command.items[0]);
    struct fp_env env = exported_env(arena, &job->env, component);
    add_container_options(arena, component, &env);
    const char *folder =
        given(component, "chdir", &job->env, "SLURM_WORKING_DIR", "SLURM_REMOTE_CWD");
    struct fp_stack_query query = {.command = &command,
                                   .env = &env,
                                   .directory = folder ? fp_path_from(arena, job->directory, folder)
                                                       : job->directory,
                                   .for_type = true,
                                   .stand_in = facts->options.stack};
    struct fp_stack stack;
    fp_stack_read(arena, &query, &stack);
    if (command.count)
        fp_farm_add(farm, component, &(struct fp_command){command, env, query.directory},
                    multi_prog ? command.items[1] : NULL);
    return client_of(arena, &stack, query, facts->options.mpi);
}

/* Returns whether it has an MPI. */
static bool add_client(struct fp_arena *arena, struct fp_submission *submission,
                       struct fp_pmi_client client)
{
    *FP_APPEND(arena, submission->clients, submission->client_count) = client;
    if (client.doubt && !submission->farm) {
        submission->farm = fp_base_name(client.program);
        submission->doubt = client.doubt;
    }
    return client.mpi != FP_MPI_UNKNOWN;
}

static void read_available_types(struct fp_arena *arena, struct fp_facts *facts)
{
    struct fp_submission *submission = &facts->submission;
    bool needs_pmix = false;
    for (size_t i = 0; i < submission->client_count; i++)
        needs_pmix |= fp_pmi_spoken(&submission->clients[i]) != FP_PMI_PMI2;
    fp_mpi_types_read(arena, &facts->job, &facts->site.mpi_types, needs_pmix,
                      &submission->available);
}

void fp_submission_parse(struct fp_arena *arena, struct fp_facts *facts)
{
    struct fp_submission *submission = &facts->submission;
    submission->line = submission->by == FP_BY_SRUN
                           ? fp_srun_parse(arena, &facts->job.command)
                           : fp_allocator_parse(arena, &facts->job.command);
    fp_job_respell_step(arena, &facts->job);
    if (submission->by == FP_BY_SRUN)
        fp_job_add_options(arena, &facts->job, options_on_line(arena, &submission->line));
}

void fp_submission_read(struct fp_arena *arena, struct fp_facts *facts)
{
    struct fp_submission *submission = &facts->submission;
    const struct fp_srun *srun = &submission->line;
    submission->in_container =
        asks_for_container(srun) || fp_is_set(fp_env_get(&facts->job.env, "SRUN_CONTAINER"));
    if (facts->options.mpi == FP_MPI_OFF || srun->doubtful ||
        srun->component_count > COMPONENTS_MAX)
        return;
    struct fp_farm_search farm = {.arena = arena};
    for (size_t i = 0; i < srun->component_count; i++)
        if (!add_client(arena, submission,
                        read_component(arena, facts, &srun->components[i], &farm)))
            return;
    submission->lone_task =
        !farm.lists_several_tasks &&
        !fp_srun_has_several_tasks(arena, srun, &facts->job.env, facts->job.slurm_version);
    if (!submission->farm && !submission->lone_task && !*facts->options.stack)
        submission->farm = farm.program;
    read_available_types(arena, facts);
}

void fp_submission_suppose(struct fp_arena *arena, struct fp_facts *facts)
{
    fp_job_respell_step(arena, &facts->job);
    struct fp_stack_query query = fp_job_stack_query(facts);
    if (add_client(arena, &facts->submission,
                   client_of(arena, &facts->stack, query, facts->options.mpi)))
        read_available_types(arena, facts);
}
