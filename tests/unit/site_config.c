#include "suite.h"

#include "base/pattern.h"
#include "gather/site/config.h"
#include "rules/rules.h"

#include <stdlib.h>
#include <string.h>

static struct fp_site site;
static struct fp_error err;

static int configure(const char *text, struct fp_site_query query)
{
    struct fp_json_file *file = fp_alloc(arena, 1, sizeof *file);
    site = (struct fp_site){.rules = fp_rules_new(arena)};
    if (fp_json_parse(arena, "f", text, strlen(text), file, &err) < 0)
        return -1;
    return fp_site_configure(arena, file, query, &site, &err);
}

static const struct fp_site_query job = {"gpu", "chem", "n07", 4000, "ada", NULL};

static const struct {
    const char *pattern, *name;
    bool matches;
} names[] = {
    {"n1", "n1", true},
    {"n1", "n10", false},
    {"N1", "n1", true},
    {"n[01-16]", "n07", true},
    {"n[01-16]", "n7", false},
    {"n[01-16]", "n17", false},
    {"n[01-16]", "n007", false},
    {"n[1-16]", "n07", false},
    {"n[8-120]", "n100", true},
    {"n[1,3, 5-7]", "n6", true},
    {"n[1,3,5-7]", "n4", false},
    {"r[1-2]n[001-999]-ib", "r2n050-ib", true},
    {"n[1-2]0", "n20", true},
    {"login?, n[1-2],gpu*", "gpu-a100", true},
    {"login?", "login", false},
    {"*", NULL, false},
    {"*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", false},
};

START_TEST(names_match_patterns)
{
    ck_assert_int_eq(fp_pattern_check(names[_i].pattern, NULL), 0);
    ck_assert_msg(fp_pattern_matches(names[_i].pattern, names[_i].name) == names[_i].matches, "%s",
                  names[_i].pattern);
}
END_TEST

static const struct {
    const char *text, *options;
} defaults[] = {
    {"{}", NULL},
    {"{'defaults': {'bind': 'off'}}", "bind=off"},
    {"{'defaults': {'Bind': ' PPR:2:Socket ', 'mem': null}}", "bind=ppr:2:package"},
    {"{'defaults': {'off': true, 'observe': true}}", "on=off,observe=on"},
    {"{'defaults': {'on': false, 'strict': 1, 'bind': false, 'omp': 'yes'}}",
     "on=off,strict=on,bind=off,omp=on"},
    {"{'defaults': 'off, key=job'}", "on=off,key=job"},
    {"{'defaults': ['show', 'lnx=on']}", "show=on,lnx=on"},
    {"{'overrides': [{'partition': 'gpu', 'defaults': 'on'}], 'defaults': 'off,show'}",
     "on=on,show=on"},
    {"{'overrides': [{'node': 'n07', 'defaults': 'key=job'}, {'user': 'ada', 'defaults': "
     "'key=off'}]}",
     "key=off"},
    {"{'overrides': [{'partition': 'gpu', 'account': 'bio', 'defaults': 'off'}]}", NULL},
    {"{'overrides': [{'user': [17, 4000], 'account': ['bio', 'ch*'], 'defaults': 'off'}]}",
     "on=off"},
    {"{'overrides': [{'user': 'adam', 'defaults': 'off'}]}", NULL},
    {"{'overrides': [{'user': [], 'defaults': 'off'}]}", NULL},
};

START_TEST(defaults_and_overrides_become_options)
{
    ck_assert_msg(configure(defaults[_i].text, job) == 0, "%s", err.text);
    ck_assert_pstr_eq(site.options, defaults[_i].options);
}
END_TEST

START_TEST(a_user_is_looked_up_by_number)
{
    const char *text = "{'overrides': [{'user': 'root', 'defaults': 'off'}]}";
    ck_assert_int_eq(configure(text, (struct fp_site_query){.uid = 0}), 0);
    ck_assert_pstr_eq(site.options, "on=off");
    ck_assert_int_eq(configure(text, (struct fp_site_query){.uid = -1}), 0);
    ck_assert_pstr_eq(site.options, NULL);
}
END_TEST

static const struct {
    const char *text, *message;
} broken[] = {
    {"{\n'default': {}}", "f:2: unknown key \"default\"; did you mean \"defaults\"?"},
    {"{'defaults': {\n'bnid': 'off'}}", "f:2: unknown option \"bnid\"; did you mean \"bind\"?"},
    {"{'defaults': {\n\n'bind': 'sprad'}}", "f:3: unknown value \"sprad\" for bind"},
    {"{'defaults': {'provider': false}}", "f:1: \"provider\" takes one word"},
    {"{'defaults': {'provider': 'cxi,off'}}", "f:1: \"provider\" takes one word"},
    {"{'future': 1,\n'version': 2}", "f:2: format version 2 needs a newer fabprep"},
    {"{'env': {'A B': 'x'}}", "f:1: \"A B\" is not a variable's name"},
    {"{'env': {'A': [1]}}", "f:1: \"A\" takes a string, a number or null"},
    {"{'env': {'FABPREP_OPTIONS': 'off'}}", "f:1: \"FABPREP_OPTIONS\" belongs to the job"},
    {"{'env': ['A=b']}", "f:1: \"env\" must be an object"},
    {"{'overrides': [\n{'env': {}}]}", "f:2: an override needs a \"partition\""},
    {"{'overrides': [{'nodes': 'n1'}]}", "f:1: unknown key \"nodes\"; did you mean \"node\"?"},
    {"{'overrides': [{'node': null}]}", "f:1: \"node\" takes a name or a list of names"},
    {"{'overrides': [{'node': 'n[9-1]'}]}", "f:1: in \"n[9-1]\", brackets must hold"},
    {"{'overrides': [{'node': 'n[1-2'}]}", "f:1: in \"n[1-2\", brackets must hold"},
    {"{'overrides': [{'node': 'elsewhere',\n'defaults': 'of'}]}", "f:2: unknown option \"of\""},
    {"{'log': 'fabprep.log'}", "f:1: \"log\" takes \"syslog\", \"off\" or an absolute path"},
    {"{'cache_dir': 'run'}", "f:1: \"cache_dir\" must be an absolute path"},
    {"{'topology': {'l3_sizes': '8,x'}}", "f:1: the L3 sizes \"8,x\" are not"},
    {"{'expect': {'fabric': 'omnipath'}}",
     "f:1: unknown fabric \"omnipath\"; did you mean \"omni-path\"?"},
    {"{'cards': 5}", "f:1: \"cards\" takes a string or a list of strings"},
    {"{'cards': '^mlx5_0'}", "f:1: \"cards\" lists the cards to use"},
    {"{'cards': ['mlx5_0', 'mlx5_1:x']}", "f:1: \"cards\" takes a card's name before a colon"},
    {"{'cards': '/dev/hfi1_0'}", "f:1: \"cards\" takes names as"},
    {"{'overrides': [{'node': 'x',\n'cards': 'mlx5_[0-'}]}", "f:2: \"cards\": in \"mlx5_[0-\""},
    {"{'expect': {'shm': 'lots'}}", "f:1: \"shm\" must be a size"},
    {"{'expect': {'drain': 'no'}}", "f:1: \"drain\" must be true or false"},
    {"{'env': {},\n'rules': [\n{'id': 'x',\n'whyy': ''}]}", "f:4: unknown key \"whyy\""},
};

START_TEST(faults_give_line_and_cause)
{
    ck_assert_msg(configure(broken[_i].text, job) < 0, "%s", broken[_i].text);
    ck_assert_msg(strstr(err.text, broken[_i].message) == err.text, "%s", err.text);
}
END_TEST

START_TEST(format_version_1_is_read)
{
    const char *path = fp_format(arena, "%s/tests/data/config-v1.json", getenv("FP_SOURCE_DIR"));
    ck_assert_msg(fp_site_inspect(arena, path, job, &site, &err) == 0, "%s", err.text);
    ck_assert_str_eq(site.options, "observe=on,bind=off");
    ck_assert_pstr_eq(fp_env_get(&site.env, "FI_CXI_RX_MATCH_MODE"), NULL);
    ck_assert_str_eq(fp_env_get(&site.env, "FI_CXI_DEFAULT_CQ_SIZE"), "131072");
    ck_assert_str_eq(fp_join(arena, &site.mpi_types, " "), "pmix pmi2");
    ck_assert_str_eq(site.topology.l3_sizes, "8,8,6");
    ck_assert_str_eq(site.topology.reserved_cpus, "0-1");
    ck_assert_str_eq(site.expect.fabric, "slingshot");
    ck_assert_int_eq(site.expect.active_ports, 4);
    ck_assert_int_eq(site.expect.memlock, -1);
    ck_assert_int_eq(site.expect.shm, 1610612736);
    ck_assert_uint_eq(site.rule_texts.count, 1);
    ck_assert(fp_rules_use_variable(site.rules, "FI_CXI_OFLOW_BUF_COUNT"));
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, names_match_patterns, names);
    add_table_test(tests, defaults_and_overrides_become_options, defaults);
    tcase_add_test(tests, a_user_is_looked_up_by_number);
    add_table_test(tests, faults_give_line_and_cause, broken);
    tcase_add_test(tests, format_version_1_is_read);
}
