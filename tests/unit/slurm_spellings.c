/* How Slurm's releases spell their variables, and how sites may write slurm.conf. */
#include "suite.h"

#include "base/text.h"
#include "decide/mpi_type.h"
#include "gather/slurm/job.h"
#include "gather/slurm/mpi_types.h"
#include "gather/slurm/prologs.h"
#include "gather/slurm/slurm_conf.h"
#include "gather/slurm/submission.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct fp_job job_of(const char *assignments)
{
    struct fp_strings entries = fp_split(arena, assignments, " ");
    struct fp_job job;
    fp_strings_add(arena, &entries, NULL);
    fp_job_from_environment(arena, (char *const *)entries.items, FP_STEP_UNKNOWN, &job);
    return job;
}

static const struct {
    const char *text;
    uint32_t step;
} step_ids[] = {
    {"7", 7},
    {"4294967290", FP_STEP_ID_INTERACTIVE},
    {"-6", FP_STEP_ID_INTERACTIVE},
    {"-5", FP_STEP_ID_BATCH},
    {"-4", FP_STEP_ID_EXTERN},
    {"-17", FP_STEP_ID_BATCH}, /* no id at all */
};

START_TEST(special_step_ids_may_have_a_sign)
{
    const char *variables = fp_format(arena, "SLURM_JOB_ID=1 SLURM_STEP_ID=%s", step_ids[_i].text);
    ck_assert_uint_eq(job_of(variables).id.step, step_ids[_i].step);
}
END_TEST

/* The program speaks only PMI-1, and the default is pmix. */
static const struct {
    const char *why, *variables, *chosen;
} inherited_types[] = {
    {"salloc's shell", "SLURM_STEP_ID=4294967290 SLURM_MPI_TYPE=none", "pmi2"},
    {"the same in 26.05", "SLURM_STEP_ID=-6 SLURM_MPI_TYPE=none", "pmi2"},
    {"a script's own wish", "SLURM_MPI_TYPE=pmix", ""},
    {"the same in 26.05", "SLURM_STEP_ID=-5 SLURM_MPI_TYPE=pmix", ""},
    {"a job from a step", "SLURM_STEP_ID=0 SLURM_STEP_NODELIST=n1 SLURM_MPI_TYPE=pmix", "pmi2"},
    {"the same in 26.05", "SLURM_STEP_ID=-5 SLURM_STEP_NODELIST=n1 SLURM_MPI_TYPE=pmix", "pmi2"},
};

START_TEST(slurms_type_is_told_from_the_users)
{
    struct fp_pmi_client client = {"a", FP_MPI_OTHER, NULL, fp_split(arena, "pmi1", " "), NULL};
    struct fp_facts facts = {
        .job = job_of(inherited_types[_i].variables),
        .submission = {.by = FP_BY_SRUN,
                       .clients = &client,
                       .client_count = 1,
                       .available = {.known = true,
                                     .default_type = "pmix",
                                     .types = fp_split(arena, "pmi2 pmix", " ")}}};
    facts.job.command = fp_split(arena, "srun a", " ");
    fp_submission_parse(arena, &facts);
    struct fp_plan *plan = fp_plan_new(arena, &facts.options, 0);
    fp_plan_mpi_type(&facts, plan);
    ck_assert_msg(fp_equal(plan->mpi.type ? plan->mpi.type : "", inherited_types[_i].chosen), "%s",
                  inherited_types[_i].why);
}
END_TEST

static const struct {
    const char *text, *lines; /* each as NUMBER:WORD|WORD */
    bool has_escapes;
} texts[] = {
    {"A=1 \\\n  B=2\nC=3", "1:A=1|B=2 3:C=3", true},
    {"A=one\\ \r\ntwo", "1:A=onetwo", true},
    {"A=1 \\ # why\nB=2", "1:A=1|B=2", true},
    {"A=1 # not continued \\\nB=2", "1:A=1 2:B=2", true},
    {"A=\\\\\nB=\\#2 #3", "1:A=\\ 2:B=#2", true},
    {"A=1\\", "1:A=1", true},
    {"optional a.so \\\nb\\#c", "1:optional|a.so|\\ 2:b\\", false},
};

START_TEST(lines_are_cut_as_slurm_does)
{
    struct fp_conf conf = fp_conf_parse(arena, "f", texts[_i].text, texts[_i].has_escapes);
    struct fp_strings lines = {0};
    for (size_t i = 0; i < conf.count; i++)
        fp_strings_add(arena, &lines,
                       fp_format(arena, "%d:%s", conf.lines[i].number,
                                 fp_join(arena, &conf.lines[i].words, "|")));
    ck_assert_str_eq(fp_join(arena, &lines, " "), texts[_i].lines);
}
END_TEST

/* As a configless client keeps it. */
static const char *fetched(const char *name, const char *text)
{
    int fd = memfd_create(name, MFD_CLOEXEC);
    ck_assert(fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text));
    return fp_format(arena, "/proc/%d/fd/%d", (int)getpid(), fd);
}

static const struct {
    const char *text, *partition;
} partitions[] = {
    {"PartitionName=a Default=NO\nPartitionName=b", NULL},
    {"PartitionName=a Nodes=ALL \\\n Default=YES", "a"},
    {"PartitionName=DEFAULT Default=YES\nPartitionName=a\nPartitionName=b Default=NO", "a"},
    {"ClusterName=Lab\nInclude %c.conf", "included"},
    {"Include *.conf", NULL},
};

START_TEST(default_partition_is_found_without_a_file)
{
    struct fp_slurm_setup setup;
    fetched("lab.conf", "Include more.conf\n");
    fetched("more.conf", "PartitionName=included Default=YES\n");
    const char *path = fetched("slurm.conf", partitions[_i].text);
    ck_assert_int_eq(fp_slurm_conf_read(arena, path, &(struct fp_env){0}, &setup, NULL), 0);
    ck_assert_pstr_eq(fp_slurm_default_partition(&setup), partitions[_i].partition);
}
END_TEST

START_TEST(what_slurm_has_loaded_counts_and_not_the_file)
{
    const char *path = fetched("slurm.conf", "MpiDefault=pmix\nTaskProlog=relative\n");
    struct fp_facts facts = {.job = job_of(fp_format(arena, "SLURM_JOB_ID=1 SLURM_CONF=%s", path))};
    struct fp_mpi_types available;
    /* From 23.11, Slurm holds MpiDefault=none as no text. */
    facts.job.slurm_conf = (struct fp_loaded_conf){.known = true, .task_prolog = "/etc/relative"};
    fp_mpi_types_read(arena, &facts.job, &(struct fp_strings){0}, true, &available);
    ck_assert_pstr_eq(available.default_type, "none");
    struct fp_strings prologs = fp_later_prologs(arena, &facts);
    ck_assert_str_eq(fp_join(arena, &prologs, " "), "/etc/relative");
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, special_step_ids_may_have_a_sign, step_ids);
    add_table_test(tests, slurms_type_is_told_from_the_users, inherited_types);
    add_table_test(tests, lines_are_cut_as_slurm_does, texts);
    add_table_test(tests, default_partition_is_found_without_a_file, partitions);
    tcase_add_test(tests, what_slurm_has_loaded_counts_and_not_the_file);
}
