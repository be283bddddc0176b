#include "suite.h"

#include "base/text.h"
#include "base/words.h"
#include "decide/decide.h"
#include "decide/mpi_type.h"
#include "facts/task_count.h"
#include "gather/slurm/farm.h"
#include "gather/slurm/mpi_types.h"
#include "gather/slurm/submission.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct fp_env env_of(const char *assignments)
{
    struct fp_strings entries = fp_split(arena, assignments, " ");
    fp_strings_add(arena, &entries, NULL);
    return fp_env_from_entries(arena, (char *const *)entries.items);
}

/* "NAME=value" for what is set, "-NAME" for what is unset, and "!id" for findings. */
static const char *changes(const struct fp_plan *plan)
{
    struct fp_strings words = {0};
    for (size_t i = 0; i < plan->env.count; i++) {
        const struct fp_setting *setting = &plan->env.items[i];
        const char *name = setting->name + (fp_starts_with(setting->name, "SLURM_") ? 6 : 0);
        fp_strings_add(arena, &words,
                       setting->value ? fp_format(arena, "%s=%s", name, setting->value)
                                      : fp_format(arena, "-%s", name));
    }
    for (size_t i = 0; i < plan->finding_count; i++)
        fp_strings_add(arena, &words, fp_format(arena, "!%s", plan->findings[i].id));
    return fp_join(arena, &words, " ");
}

static const struct {
    const char *line, *commands; /* NULL where it is in doubt */
} lines[] = {
    {"srun -N2 -n 4 ./app -n 1", "./app -n 1"},
    {"srun -lOn 2 app", "app"},
    {"srun -K -k -I app", "app"},
    {"srun -K1 -I60 app", "app"},
    {"srun --ntasks-per-n 1 --lab app", "app"},
    {"srun --exclusive --pty --overlap app x", "app x"},
    {"srun --time 5 --mem 1G --fabprep show app", "app"},
    {"srun -J -- -- -app", "-app"},
    {"srun -J : -n2 app", "app"},
    {"srun --accel-bind v --treewidth 4 --cluster c --pack-group 1 app", "app"},
    {"srun --async --resources r --ignore-signals INT --mem-update 1 --container-type t app",
     "app"},
    {"srun --par p --cons fast --prop --wait-f app", "app"},
    {"srun --new=1 --newer -n1 app", "app"},
    {"srun --new app", "app"},
    {"srun --new 1 app", NULL},
    {"srun --nt 1 app", NULL},
    {"srun -n1 a x : -n2 b", "a x | b"},
    {"srun -n1 : -n2 : -n3 b", "b | b | b"},
    {"srun -n", ""},
    {"srun", ""},
};

START_TEST(program_is_found_on_the_command_line)
{
    struct fp_strings arguments = fp_words(arena, lines[_i].line), commands = {0};
    struct fp_srun srun = fp_srun_parse(arena, &arguments);
    for (size_t i = 0; i < srun.component_count; i++)
        fp_strings_add(arena, &commands, fp_join(arena, &srun.components[i].command, " "));
    ck_assert_pstr_eq(srun.doubtful ? NULL : fp_join(arena, &commands, " | "), lines[_i].commands);
}
END_TEST

START_TEST(sbatch_has_options_of_its_own)
{
    struct fp_strings arguments =
        fp_words(arena, "sbatch -W --requeue : -a 1-4 -p own job -p other : -p last");
    struct fp_srun line = fp_allocator_parse(arena, &arguments);
    ck_assert(!line.doubtful);
    ck_assert_pstr_eq(fp_srun_value(&line, "partition"), "own");
}
END_TEST

START_TEST(only_sruns_own_options_count)
{
    struct fp_strings arguments =
        fp_words(arena, "srun --fabprep=show --spank mpi=off a --fabprep=off : --fab=strict b");
    struct fp_facts facts = {.job.command = arguments, .submission.by = FP_BY_SRUN};
    fp_submission_parse(arena, &facts);
    ck_assert_str_eq(facts.job.options, "show,mpi=off,strict");
}
END_TEST

#define CHOSE(type) "MPI_TYPE=" type " FABPREP_MPI=chosen:" type
#define ALL "cray_shasta pmi2 pmix pmix_v5"
#define OUTER "SLURM_STEP_ID=0 SLURM_MPI_TYPE=pmi2 SLURM_FABPREP_MPI="

static const struct {
    const char *why;
    const char *traits; /* of each component, with "/" between; "-" has no MPI */
    const char *flags, *env, *default_type, *offered, *changes;
} choices[] = {
    {"Open MPI", "pmix", "", "", "none", ALL, CHOSE("pmix")},
    {"MPICH", "pmi1", "", "", "none", ALL, CHOSE("pmi2")},
    {"Intel MPI", "pmi1 pmix", "", "", "none", ALL, CHOSE("pmi2")},
    {"Cray MPICH", "pmi1 cray-pmi", "", "", "none", ALL, CHOSE("cray_shasta")},
    {"Cray MPICH without its plugin", "pmi1 cray-pmi", "", "", "none", "pmi2", ""},
    {"Slurm's libpmi needs no type", "pmi1 slurm-pmi", "", "", "none", ALL, ""},
    {"its libpmi2 does", "pmi2 slurm-pmi", "", "", "none", ALL, CHOSE("pmi2")},
    {"a stand-in for libpmi", "pmi1 pmix pmi-over-pmix", "", "", "none", ALL, CHOSE("pmix")},
    {"no MPI", "-", "", "", "none", ALL, ""},
    {"a default that suits", "pmix", "", "", "pmix_v5", ALL, ""},
    {"one that does not", "pmi1", "", "", "pmix", ALL, CHOSE("pmi2")},
    {"an unknown one", "pmi1", "", "", NULL, ALL, CHOSE("pmi2")},
    {"only a numbered plugin", "pmix", "", "", "none", "pmi2 pmix_v4", CHOSE("pmix_v4")},
    {"nothing shared", "pmix", "", "", "none", "pmi2", "!no-common-pmi"},
    {"plugins not found", "pmix", "", "", "none", NULL, ""},
    {"a right flag", "pmix", "--mpi=pmix", "", "none", ALL, "FABPREP_MPI=given:pmix"},
    {"a wrong one", "pmix", "--mpi pmi2", "", "none", ALL,
     "FABPREP_MPI=given:pmi2 !wrong-mpi-type"},
    {"on a lone task", "pmix", "--mpi=none -n1", "", "none", ALL, "FABPREP_MPI=given:none"},
    {"a lone task gets no type", "pmi1", "-n1", "", "none", ALL, ""},
    {"unless it cannot start without", "pmi2 slurm-pmi", "-n1", "", "none", ALL, CHOSE("pmi2")},
    {"nor does a farm", "pmix", "--multi-prog", "", "none", ALL, "!tasks-left-apart"},
    {"whose user may say that it is one", "pmix", "--multi-prog --mpi=none", "", "none", ALL,
     "FABPREP_MPI=given:none"},
    {"or join it", "pmix", "--multi-prog --mpi=pmix", "", "none", ALL, "FABPREP_MPI=given:pmix"},
    {"as the site's default does", "pmix", "--multi-prog", "", "pmix", ALL, ""},
    {"a farm needs no type in common", "pmix/pmi1", "--multi-prog :", "", "none", ALL, ""},
    {"the list of types", "pmix", "--mpi=list", "", "none", ALL, ""},
    {"a wrong variable", "pmi1", "", "SLURM_MPI_TYPE=none", "none", ALL, "!wrong-mpi-type"},
    {"components that agree", "pmix/pmi1 pmix", ":", "", "none", ALL, CHOSE("pmix")},
    {"pmi2 cannot join them in a plain job", "pmi1/pmi1", ":", "SLURM_JOB_ID=1", "none", ALL,
     "!components-left-apart"},
    {"pmix can", "pmi1 pmix/pmi1 pmix", ":", "SLURM_JOB_ID=1", "none", ALL, CHOSE("pmix")},
    {"and so can pmi2 in a heterogeneous one", "pmi1/pmi1", ":", "SLURM_JOB_ID=1 SLURM_HET_SIZE=2",
     "none", ALL, CHOSE("pmi2")},
    {"components that do not agree", "pmix/pmi1", ":", "", "none", ALL, "!conflicting-pmi"},
    {"one without MPI", "pmix/-", ":", "", "none", ALL, ""},
    {"a flag in the first", "pmi1/pmi1", "--mpi=pmi2 :", "", "none", ALL, "FABPREP_MPI=given:pmi2"},
    {"an outer choice is made anew", "pmix", "", OUTER "chosen:pmi2", "none", ALL, CHOSE("pmix")},
    {"and kept from a script", "-", "", OUTER "chosen:pmi2", "none", ALL, "-MPI_TYPE -FABPREP_MPI"},
    {"an outer flag yields", "pmix", "", OUTER "given:pmi2", "none", ALL, CHOSE("pmix")},
    {"unless it suits", "pmi1", "", OUTER "given:pmi2", "none", ALL, ""},
    {"a change within the step wins", "pmix", "", OUTER "chosen:pmix", "none", ALL,
     "-FABPREP_MPI !wrong-mpi-type"},
    {"an outer default yields", "pmix", "", "SLURM_STEP_ID=0 SLURM_MPI_TYPE=pmi2", "pmi2", ALL,
     CHOSE("pmix")},
    {"so does salloc's shell", "pmi1", "", "SLURM_STEP_ID=4294967290 SLURM_MPI_TYPE=none", "pmix",
     ALL, CHOSE("pmi2")},
};

START_TEST(mpi_type_is_chosen)
{
    struct fp_strings arguments = fp_words(arena, fp_format(arena, "srun %s a", choices[_i].flags));
    struct fp_strings traits = fp_split(arena, choices[_i].traits, "/");
    struct fp_submission submission = {
        .by = FP_BY_SRUN,
        .line = fp_srun_parse(arena, &arguments),
        .lone_task = strstr(choices[_i].flags, "-n1"),
        .farm = strstr(choices[_i].flags, "--multi-prog") ? "a" : NULL,
        .available = {.known = choices[_i].offered != NULL,
                      .default_type = choices[_i].default_type,
                      .types = fp_split(arena, choices[_i].offered, " ")}};
    for (size_t i = 0; i < traits.count; i++)
        *FP_APPEND(arena, submission.clients, submission.client_count) =
            (struct fp_pmi_client){.program = "a",
                                   .mpi = *traits.items[i] == '-' ? FP_MPI_UNKNOWN : FP_MPI_OTHER,
                                   .traits = fp_split(arena, traits.items[i], " ")};
    struct fp_plan *plan = fp_plan_new(arena, &(struct fp_options){0}, 0);
    fp_plan_mpi_type(
        &(struct fp_facts){.job.env = env_of(choices[_i].env), .submission = submission}, plan);
    ck_assert_msg(fp_equal(changes(plan), choices[_i].changes), "%s: %s", choices[_i].why,
                  changes(plan));
}
END_TEST

static const struct {
    const char *flags, *env, *slurm;
    bool several;
} counts[] = {
    {"", "", "24.11", false},
    {"-N2 -n1", "SLURM_NTASKS=8", "24.11", false},
    {"--ntasks 1k", "", "24.11", true},
    {"-N1-1", "", "24.11", false},
    {"-N1-4", "", "24.11", true},
    {"-w n[1-2]", "", "24.11", true},
    {"", "SLURM_NTASKS=1 SLURM_JOB_NUM_NODES=2", "24.11", false},
    {"", "SLURM_NTASKS=1 SLURM_HOSTFILE=hosts", "24.11", true},
    {"-N1", "SLURM_NTASKS=2 SLURM_NTASKS_PER_NODE=1", "22.05", true},
    {"-N1", "SLURM_NTASKS=2 SLURM_NTASKS_PER_NODE=1", "24.11", false},
    {"-c2", "SLURM_JOB_ID=1 SLURM_JOB_CPUS_PER_NODE=4", "22.05", true},
    {"", "SLURM_JOB_ID=1 SLURM_JOB_CPUS_PER_NODE=4 SLURM_CPUS_PER_TASK=2", "22.05", false},
    {"", "SLURM_JOB_ID=1 SLURM_JOB_CPUS_PER_NODE=4 SLURM_CPUS_PER_TASK=2", "24.11", true},
    {"--gpus=a100:4 --gpus-per-task=1", "", "24.11", true},
    {"--gpus=1 --gpus-per-task=1", "", "24.11", false},
    {"--het-group=0,1", "SLURM_NTASKS_HET_GROUP_0=1", "24.11", true},
    {"--het-group=1", "SLURM_NTASKS=4 SLURM_NTASKS_HET_GROUP_1=1", "24.11", false},
};

START_TEST(tasks_are_counted_as_srun_does)
{
    struct fp_strings arguments = fp_words(arena, fp_format(arena, "srun %s a", counts[_i].flags));
    struct fp_srun srun = fp_srun_parse(arena, &arguments);
    struct fp_env env = env_of(counts[_i].env);
    ck_assert_int_eq(fp_srun_has_several_tasks(arena, &srun, &env, counts[_i].slurm),
                     counts[_i].several);
}
END_TEST

static const struct {
    const char *line, *multi_prog, *farm;
} farms[] = {
    {"-n2 a x", NULL, NULL},
    {"-n2 a %t", NULL, NULL},
    {"a x : a x", NULL, NULL},
    {"a x : b y", NULL, NULL},
    {"a x : ./a y", NULL, "a"},
    {"b : a x : a", NULL, "a"},
    {"one/a x : two/a y", NULL, "a"},
    {"/bin/sh x : /proc/self/root/bin/../bin/sh y", NULL, "sh"},
    {"-D one a : -D two a", NULL, "a"},
    {"-i one a : -i two a", NULL, "a"},
    {"-i 0 a : -i none a", NULL, NULL},
    {"-n2 -i in.%t a", NULL, "a"},
    {"-n2 --input=in.%3n a", NULL, "a"},
    {"-n2 -i in.%j -o out.%t a", NULL, NULL},
    {"-n2 -i 100%%t a", NULL, NULL},
    {"env CASE=1 a : env CASE=2 a", NULL, "a"},
    {"--export=ALL,CASE=1 a : --export=ALL,CASE=2 a", NULL, "a"},
    {"--export=ALL,OMP_NUM_THREADS=1 a : --export=ALL,FABPREP_OPTIONS=bind=off a", NULL, NULL},
    {"f", "0 a x\n1 a y", "a"},
    {"f", "# cases\r\n0 a 'x y'\r\n1 a x y\r\n", "a"},
    {"f", "0 a x\n1-3 valgrind a x", NULL},
    {"f", "0 a %t\n1 b %t", NULL},
    {"f", "0 a %t\n1 a %t", "a"},
    {"f", "* a in.%t", "a"},
    {"f", "0 b\n1,2 a %o", "a"},
    {"f", "0-3 case%t/a", "a"},
    {"f", "0-3 env CUDA_VISIBLE_DEVICES=%t numactl -C %t a", NULL},
    {"f", "0-3 env CASE=%t a", "a"},
};

START_TEST(farms_are_told_from_worlds)
{
    struct fp_strings arguments = fp_words(arena, fp_format(arena, "srun %s", farms[_i].line));
    struct fp_srun srun = fp_srun_parse(arena, &arguments);
    struct fp_farm_search search = {.arena = arena};
    for (size_t i = 0; i < srun.component_count; i++) {
        const struct fp_srun_option *folder =
            fp_srun_component_option(&srun.components[i], "chdir");
        struct fp_command command = {srun.components[i].command, {0}, folder ? folder->value : "/"};
        fp_farm_add(&search, &srun.components[i], &command, farms[_i].multi_prog);
    }
    ck_assert_pstr_eq(search.program, farms[_i].farm);
}
END_TEST

#define MASK "SLURM_CPU_BIND_TYPE=mask_cpu: SLURM_CPU_BIND_LIST=0x2 SLURM_CPU_BIND="
#define IN_STEP "SLURM_JOB_ID=7 " MASK "quiet,mask_cpu:0x2"
#define NO_MASK "-CPU_BIND -CPU_BIND_TYPE -CPU_BIND_LIST"
#define WITH_C "SLURM_JOB_ID=7 SLURM_CPUS_PER_TASK=2 SLURM_JOB_CPUS_PER_NODE=4(x2),2"
#define FLAGS "FABPREP_SRUN_FLAGS="

static const struct {
    const char *line, *env, *changes;
} submissions[] = {
    {"sbatch job", IN_STEP, NO_MASK},
    {"srun a", IN_STEP, FLAGS},
    {"srun --jobid=7 a", IN_STEP, FLAGS},
    {"srun --jobid=8 a", IN_STEP, FLAGS " " NO_MASK},
    {"srun a", MASK "quiet,mask_cpu:0x2", FLAGS " " NO_MASK},
    {"sbatch job", "SLURM_CPU_BIND=cores", ""},
    {"sbatch job", MASK "cores", "-CPU_BIND_TYPE -CPU_BIND_LIST"},
    {"salloc", "SLURM_MEM_BIND=quiet,local SLURM_MEM_BIND_TYPE=local", "-MEM_BIND -MEM_BIND_TYPE"},
    {"srun a", "SLURM_CPU_BIND=cores", FLAGS "cpu-bind=cores"},
    {"srun -c2 --hint nomultithread -t5 a --cpu-bind=x : --cpu_bind=v --exact b", "",
     FLAGS "cpus-per-task=2 hint=nomultithread : cpu-bind=v exact"},
    {"srun --container-image=x a", "", FLAGS " FABPREP_CONTAINER=1 FABPREP_PYXIS=image=x"},
    {"srun a", "SRUN_CONTAINER=/bundle", FLAGS " FABPREP_CONTAINER=1"},
    {"srun a", "SLURM_FABPREP_CONTAINER=1", FLAGS " -FABPREP_CONTAINER"},
    {"sbatch job", "SLURM_MPI_TYPE=pmix_v5 SLURM_FABPREP_MPI=chosen:pmix",
     "-MPI_TYPE -FABPREP_MPI"},
    {"srun -n6 a", WITH_C " SRUN_CPUS_PER_TASK=2", FLAGS},
};

static const char *submit(const char *line, const char *env, struct fp_options options)
{
    struct fp_strings arguments = fp_words(arena, line);
    struct fp_facts facts = {
        .job = {.slurm_version = "22.05.8",
                .directory = "/none",
                .env = env_of(env),
                .command = arguments},
        .options = options,
        .submission.by = fp_starts_with(line, "srun") ? FP_BY_SRUN : FP_BY_SBATCH_OR_SALLOC};
    fp_submission_parse(arena, &facts);
    if (facts.submission.by == FP_BY_SRUN)
        fp_submission_read(arena, &facts);
    return changes(fp_plan_make(arena, &facts));
}

START_TEST(environment_is_mended)
{
    ck_assert_str_eq(submit(submissions[_i].line, submissions[_i].env, (struct fp_options){0}),
                     submissions[_i].changes);
}
END_TEST

START_TEST(strict_ends_an_mpi_step_with_its_first_failure)
{
    const struct fp_options strict = {.strict = true};
    ck_assert(strstr(submit("srun --mpi=pmi2 a", "", strict), "KILL_BAD_EXIT=1"));
    ck_assert(!strstr(submit("srun --mpi=pmi2 -K0 a", "", strict), "KILL_BAD_EXIT"));
    ck_assert(!strstr(submit("srun --mpi=none a", "", strict), "KILL_BAD_EXIT"));
}
END_TEST

static const char *write_file(const char *folder, const char *name, const char *text)
{
    const char *path = fp_format(arena, "%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
    return path;
}

START_TEST(types_follow_slurm_conf_and_the_site)
{
    char folder[] = "/tmp/fabprep-test-XXXXXX";
    ck_assert(mkdtemp(folder));
    const char *text =
        fp_format(arena, "#MpiDefault=pmi2\nmpidefault=pmix\nPluginDir=%s\n", folder);
    const char *conf = write_file(folder, "slurm.conf", text);
    const char *broken = write_file(folder, "mpi_pmi2.so", "no library");
    struct fp_job job = {.env = env_of(fp_format(arena, "SLURM_CONF=%s", conf))};
    struct fp_strings no_types = {0}, site_types = fp_split(arena, "none pmix_v5", " ");
    struct fp_mpi_types probed, listed;
    fp_mpi_types_read(arena, &job, &no_types, true, &probed);
    ck_assert(unlink(conf) == 0 && unlink(broken) == 0 && rmdir(folder) == 0);
    fp_mpi_types_read(arena, &job, &site_types, true, &listed);

    ck_assert(probed.known && probed.types.count == 0);
    ck_assert_pstr_eq(probed.default_type, "pmix");
    ck_assert_str_eq(fp_join(arena, &listed.types, " "), "pmix_v5");
    ck_assert_pstr_eq(listed.default_type, NULL);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, program_is_found_on_the_command_line, lines);
    tcase_add_test(tests, sbatch_has_options_of_its_own);
    tcase_add_test(tests, only_sruns_own_options_count);
    add_table_test(tests, mpi_type_is_chosen, choices);
    add_table_test(tests, tasks_are_counted_as_srun_does, counts);
    add_table_test(tests, farms_are_told_from_worlds, farms);
    add_table_test(tests, environment_is_mended, submissions);
    tcase_add_test(tests, strict_ends_an_mpi_step_with_its_first_failure);
    tcase_add_test(tests, types_follow_slurm_conf_and_the_site);
}
