#include "gather/slurm/submission.h"

#include "base/file.h"
#include "base/text.h"
#include "base/words.h"
#include "decide/submission.h"
#include "facts/task_count.h"
#include "gather/slurm/farm.h"
#include "gather/stack/command.h"
#include "gather/stack/files.h"
#include "gather/stack/mca.h"

#include <fcntl.h>
#include <string.h>
#include <strings.h>

#define COMPONENTS_MAX 128 /* Slurm's own limit */

static const char placement_options[] =
    "cpu-bind mem-bind hint cpus-per-task threads-per-core ntasks-per-core ntasks-per-socket "
    "extra-node-info distribution exact overlap overcommit gpu-bind gpus-per-task ntasks-per-gpu "
    "cpus-per-gpu tres-bind tres-per-task task-prolog";

static const char container_options[] =
    "container container-id container-image container-name environment singularity-container";

const char *fp_submit_options(struct fp_arena *arena, const struct fp_strings *arguments)
{
    struct fp_srun srun = fp_srun_parse(arena, arguments);
    struct fp_strings values = {0};
    /* One type serves the whole step, so the first component's variable speaks for it. */
    const struct fp_srun_option *export = fp_srun_component_option(&srun.components[0], "export");
    struct fp_strings exported = fp_split(arena, export ? export->value : NULL, ",");
    for (size_t i = 0; i < exported.count; i++)
        if (fp_starts_with(exported.items[i], FP_OPTIONS_VARIABLE "="))
            fp_strings_add(arena, &values, strchr(exported.items[i], '=') + 1);
    for (size_t n = 0; n < srun.component_count; n++) {
        for (size_t i = 0; i < srun.components[n].option_count; i++) {
            const struct fp_srun_option *option = &srun.components[n].options[i];
            if (option->value && fp_word_in(option->name, "fabprep spank"))
                fp_strings_add(arena, &values, option->value);
        }
    }
    return fp_join(arena, &values, ",");
}

/* The start of a value tells its kind; a list of masks may be very long. */
static const char *flag_word(struct fp_arena *arena, const char *name, const char *value)
{
    struct fp_strings pieces = fp_split(arena, value, " \t\r\n");
    return value ? fp_format(arena, "%s=%.200s", name, fp_join(arena, &pieces, "")) : name;
}

static const char *placement_flags(struct fp_arena *arena, const struct fp_step_request *request)
{
    const char *binding = fp_users_binding(arena, request->env, "SLURM_CPU_BIND");
    struct fp_strings words = {0};
    for (size_t n = 0; n < request->srun->component_count; n++) {
        const struct fp_srun_component *component = &request->srun->components[n];
        if (n > 0)
            fp_strings_add(arena, &words, ":");
        if (fp_is_set(binding) && !fp_srun_component_option(component, "cpu-bind"))
            fp_strings_add(arena, &words, flag_word(arena, "cpu-bind", binding));
        for (size_t i = 0; i < component->option_count; i++) {
            const struct fp_srun_option *option = &component->options[i];
            if (fp_word_in(option->name, placement_options))
                fp_strings_add(arena, &words, flag_word(arena, option->name, option->value));
        }
    }
    return fp_join(arena, &words, " ");
}

static bool asks_for_container(const struct fp_srun *srun)
{
    for (size_t n = 0; n < srun->component_count; n++)
        for (size_t i = 0; i < srun->components[n].option_count; i++)
            if (fp_word_in(srun->components[n].options[i].name, container_options))
                return true;
    return false;
}

/* The tasks' environment, as far as it bears on which libraries they load. */
static struct fp_env exported_env(struct fp_arena *arena, const struct fp_env *own,
                                  const struct fp_srun_component *component)
{
    const struct fp_srun_option *option = fp_srun_component_option(component, "export");
    struct fp_strings items =
        fp_split(arena, option ? option->value : fp_env_get(own, "SLURM_EXPORT_ENV"), ",");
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
    fp_env_set(arena, &env, FP_CONTAINER_VARIABLE, NULL);
    return env;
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

static void read_component(struct fp_arena *arena, const struct fp_job *job,
                           const struct fp_srun_component *component, enum fp_mpi_mode mode,
                           struct fp_stack *stack, struct fp_farm_search *farm)
{
    struct fp_strings command = component->command;
    if (!command.count || fp_is_daemon_name(command.items[0]))
        return;
    bool multi_prog = fp_srun_component_option(component, "multi-prog");
    if (multi_prog)
        command = multi_prog_command(arena, job->directory, command.items[0]);
    struct fp_env env = exported_env(arena, &job->env, component);
    const struct fp_srun_option *chdir = fp_srun_component_option(component, "chdir");
    const char *folder = chdir ? chdir->value : fp_env_get(&job->env, "SLURM_REMOTE_CWD");
    struct fp_stack_query query = {
        &command, &env, folder ? fp_path_from(arena, job->directory, folder) : job->directory,
        false};
    fp_stack_read(arena, &query, stack);
    if (command.count)
        fp_farm_add(farm, component, &(struct fp_command){command, env, query.directory},
                    multi_prog ? command.items[1] : NULL);
    if (stack->launcher) {
        *stack = (struct fp_stack){0}; /* it brings a PMI server of its own */
    } else if (mode == FP_MPI_PATH && stack->kind == FP_PROGRAM_OPAQUE) {
        const char *script = stack->program, *launcher = "mpirun";
        query.command = &(struct fp_strings){&launcher, 1};
        fp_stack_read(arena, &query, stack);
        stack->program = script;
    }
}

static void read_step(struct fp_arena *arena, const struct fp_submission *submission,
                      enum fp_mpi_mode mode, struct fp_step_request *request)
{
    const struct fp_srun *srun = request->srun;
    if (mode == FP_MPI_OFF || srun->doubtful || request->in_container ||
        srun->component_count > COMPONENTS_MAX)
        return;
    struct fp_farm_search farm = {.arena = arena};
    for (size_t i = 0; i < srun->component_count; i++) {
        struct fp_stack *stack = FP_APPEND(arena, request->stacks, request->stack_count);
        read_component(arena, submission->job, &srun->components[i], mode, stack, &farm);
        if (stack->mpi == FP_MPI_UNKNOWN)
            return;
    }
    request->lone_task =
        !farm.lists_several_tasks &&
        !fp_srun_has_several_tasks(arena, srun, request->env, request->slurm_version);
    request->farm = request->lone_task ? NULL : farm.program;
    fp_mpi_offer_read(arena, request->env, &submission->site->mpi_types,
                      submission->slurm_library_dir, &request->offer);
}

static void tell_the_nodes(const struct fp_step_request *request, struct fp_plan *plan)
{
    static const char why[] = "the nodes cannot see srun's command line";
    const char *flags = request->srun ? placement_flags(plan->arena, request) : NULL;
    fp_step_change(request, plan,
                   (struct fp_setting){FP_SRUN_FLAGS_VARIABLE, flags, "srun-flags", why, NULL});
    fp_step_change(request, plan,
                   (struct fp_setting){FP_CONTAINER_VARIABLE, request->in_container ? "1" : NULL,
                                       "srun-flags", why, NULL});
}

/* When `strict` refuses on one node only, the ranks elsewhere would wait for it for ever. */
static void end_step_with_any_task(const struct fp_step_request *request, struct fp_plan *plan)
{
    if (fp_step_is_one_world(request, plan) && !fp_srun_option(request->srun, "kill-on-bad-exit") &&
        !fp_env_get(request->env, FP_KILL_VARIABLE))
        fp_step_change(request, plan,
                       (struct fp_setting){FP_KILL_VARIABLE, "1", "strict",
                                           "ranks must not wait for one that was refused", NULL});
}

void fp_submit_plan(const struct fp_submission *submission, struct fp_plan *plan)
{
    struct fp_srun srun;
    struct fp_step_request request = {.env = &submission->job->env,
                                      .slurm_version = submission->job->slurm_version};
    if (submission->is_srun) {
        srun = fp_srun_parse(plan->arena, submission->arguments);
        request.srun = &srun;
        request.in_container = asks_for_container(&srun);
        read_step(plan->arena, submission, plan->options.mpi, &request);
    }
    tell_the_nodes(&request, plan);
    fp_plan_inherited(&request, plan);
    fp_plan_mpi_type(&request, plan);
    if (request.srun && plan->options.strict)
        end_step_with_any_task(&request, plan);
}
