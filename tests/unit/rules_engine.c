/* The rule language and the promises that the engine keeps for every rule. */
#include "suite.h"

#include "base/text.h"
#include "rules_scene.h"
#include "json/json.h"

#include <stdlib.h>

/* Rules are written here with single quotes. */
static int add_file(struct fp_rules *rules, const char *text, struct fp_error *err)
{
    char *json = fp_strdup(arena, text);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    struct fp_json_file file;
    if (fp_json_parse(arena, "site.json", json, strlen(json), &file, err) < 0)
        return -1;
    return fp_rules_add(rules, &file, err);
}

static struct scene *scene_with(const char *words, const char *file)
{
    struct scene *scene = scene_new(arena, words);
    struct fp_error err;
    ck_assert_msg(add_file(scene->facts.site.rules, file, &err) == 0, "%s", err.text);
    return scene;
}

static const char *one_rule(const char *members)
{
    return fp_format(arena, "{'rules': [{'id': 'r', 'why': 'w', 'scope': 'node-local', %s}]}",
                     members);
}

// clang-format off
static const struct {
    const char *scene, *when;
    bool holds;
} conditions[] = {
    {"", "", true},
    {"", "'fabric': 'ethernet', 'nodes': '>1'", true},
    {"", "'fabric': 'ethernet', 'nodes': '>2'", false},
    {"", "'nodes': 2", true},
    {"", "'fabric': ['efa', 'ether*']", true},
    {"card=efa:e:down", "'fabric': 'efa', 'fabric.active': 'ethernet'", true},
    {"", "'mpi': false", true},
    {"", "'mpi.version': '<9'", false},
    {"mpi=mpich:4.2.1", "'mpi': true, 'mpi.version': '4.2'", true},
    {"has=a,b", "'all': [{'has': 'a'}, {'has': 'b'}]", true},
    {"has=a", "'all': [{'has': 'a'}, {'has': 'b'}]", false},
    {"has=b", "'any': [{'has': 'a'}, {'has': 'b'}]", true},
    {"has=b", "'not': [{'has': 'a'}, {'has': 'b'}]", false},
    {"has=b", "'not': {'has': 'b', 'nodes': 1}", true},
    {"$X=Hybrid", "'env.X': 'hy*'", true},
    {"$X=12", "'env.X': '>${nodes}'", true},
    {"$X=many", "'env.X': '>1'", false},
    {"$X=unknown", "'env.X': '${mpi}'", false},
    {"$X=a,b", "'lists.X': 'b'", true},
    {"$X=^a,b", "'lists.X': 'b'", false},
    {"", "'allows.X': 'a'", true},
    {"$X=^a,b", "'allows.X': 'b'", false},
    {"$X=^a,b", "'allows.X': 'c'", true},
    {"$X=tcp;ofi_rxm", "'allows.X': 'tcp'", true},
    {"$X=1 cli:X=2 file:X=3", "'env.X': '2'", true},
    {"$X=1 file:X=3 system:X=4", "'env.X': '1'", true},
    {"file:X=3 system:X=4", "'env.X': '3'", true},
};

#define SET "'set': {'X': 'new'}"
#define EXCLUDE "'exclude': {'X': 'b,c'}"
#define REPAIR "'repair': {'X': 'new'}, 'message': 'm'"

static const struct {
    const char *why, *scene, *members, *outcome;
} actions[] = {
    {"a free variable is set", "", SET, "X=new"},
    {"the user's stays", "$X=old", SET, ""},
    {"even if empty", "$X=", SET, ""},
    {"so does the launcher's", "cli:X=old", SET, ""},
    {"that of the user's file", "file:X=old", SET, ""},
    {"the site's", "site:X=old", SET, ""},
    {"and the installation's choice", "system:X=old", SET, ""},
    {"but not its exclusions", "system:X=^old", SET, "X=new"},
    {"each variable counts alone", "$X=old", "'set': {'X': 1, 'Y': 2}", "Y=2"},
    {"unless they go together", "$X=old", "'set': {'X': 1, 'Y': 2}, 'together': true", ""},
    {"a job's option beats the user", "options=omp=on $X=old", SET ", 'option': 'omp'", "X=new"},
    {"also from FABPREP_OPTIONS", "$FABPREP_OPTIONS=omp=on $X=old", SET ", 'option': 'omp'", "X=new"},
    {"a site's default does not", "site-options=omp=on $X=old", SET ", 'option': 'omp'", ""},
    {"an exclusion starts a list", "", EXCLUDE, "X=^b,c"},
    {"extends the user's", "$X=^a,b", EXCLUDE, "X=^a,b,c"},
    {"the site's", "site:X=^a", EXCLUDE, "X=^a,b,c"},
    {"the installation's", "system:X=^a", EXCLUDE, "X=^a,b,c"},
    {"or the library's", "", EXCLUDE ", 'defaults': {'X': '^z'}", "X=^z,b,c"},
    {"it leaves a list of what to use", "$X=a,b", EXCLUDE, ""},
    {"and one that is complete", "$X=^c,b", EXCLUDE, ""},
    {"and the launcher's", "cli:X=^a", EXCLUDE, ""},
    {"no exclude beside an include", "file:a_include=x", "'exclude': {'OMPI_MCA_a_exclude': 'y'}", ""},
    {"no include beside an exclude", "system:a_exclude=x", "'set': {'OMPI_MCA_a_include': 'y'}", ""},
    {"a repair tells", "$X=old", REPAIR, "!r X=new"},
    {"unless nothing changes", "$X=new", REPAIR, ""},
    {"it cannot beat the launcher", "cli:X=old", REPAIR, "!r"},
    {"null unsets", "$X=old", "'repair': {'X': null}", "-X"},
    {"a prevented fault is no news", "", SET ", 'message': 'm'", "X=new"},
    {"daemons only tell", "step=daemons", SET ", 'message': 'm'", "!r"},
    {"and only of a fault", "step=daemons $X=old", SET ", 'message': 'm'", ""},
    {"templates join", "net=eth1", "'set': {'X': '<${interfaces}> <${interfaces join +}>'}", "X=<eth0,eth1> <eth0+eth1>"},
    {"an unknown fact sets nothing", "", "'set': {'X': 'v${mpi.version}'}", ""},
    {"a batch script gets no names", "step=batch", "'set': {'X': '${interfaces}', 'Y': '${nodes}'}", "Y=2"},
    {"nor a shell", "step=interactive", "'set': {'X': '${interfaces}'}", ""},
    {"nor a launcher", "step=launcher", "'exclude': {'X': '${interfaces}'}", ""},
    {"ranks get their own", "", "'set_per_rank': {'X': '${rank}'}", "0:X=0 1:X=1"},
    {"but not a launcher's", "step=launcher", "'set_per_rank': {'X': '${rank}'}", ""},
    {"a user's text is no template", "$Y=${nodes}", "'set': {'X': '${env.Y}'}", "X=${nodes}"},
    {"containers are told nothing", "container ranks=1", "'when': {}, 'message': 'm'", "?r"},
};

#define RULE "{'rules': [{'id': 'r', 'why': 'w',\n"

static const struct {
    const char *file, *error;
} refused[] = {
    {"{'version': 2}", "site.json:1: this fabprep reads rules of version 1, not 2"},
    {"{\n'rulez': []}", "site.json:2: "},
    {"{'rules': [1]}", "item 1 of \"rules\" is not a rule"},
    {"{'disable': ['efa-shm-avsize']}", "did you mean \"efa-shm-av-size\"?"},
    {"{'rules': [{'why': 'w'}]}", "needs an \"id\""},
    {"{'rules': [{'id': 'r'}]}", "needs a \"why\""},
    {RULE "'sett': {}}]}", "\"set\""},
    {RULE "'when': {}}]}", "does nothing"},
    {RULE "'message': 'm'}]}", "is never reported"},
    {RULE "'set': {'X': '1'}}]}", "needs a \"scope\""},
    {RULE "'scope': 'must_agree'}]}", "site.json:2: \"scope\" cannot be \"must_agree\"; did you mean \"must-agree\"?"},
    {RULE "'message': 'm', 'when': {\n'fabrik': 'efa'}}]}", "site.json:3: there is no fact \"fabrik\"; did you mean \"fabric\"?"},
    {RULE "'message': 'm', 'when': {'evn.X': '1'}}]}", "did you mean \"env.X\"?"},
    {RULE "'message': 'm', 'when': {'fabric': 'omnipath'}}]}", "did you mean \"omni-path\"?"},
    {RULE "'message': 'm', 'when': {'mpi.version': '~5'}}]}", "is not a version range"},
    {RULE "'message': 'm', 'when': {'mpi.version': 4.10}}]}", "takes a pattern in quotes"},
    {RULE "'message': 'm', 'when': {'mpi': []}}]}", "is empty"},
    {RULE "'message': 'm', 'when': {'any': {'nodes': 1}}}]}", "takes a list of alternatives"},
    {RULE "'message': 'm', 'when': {'not': 'efa'}}]}", "takes conditions in braces"},
    {RULE "'message': '${nodes', 'when': {}}]}", "lacks its closing brace"},
    {RULE "'message': '${rank}', 'when': {}}]}", "only in \"set_per_rank\""},
    {RULE "'scope': 'node-local', 'set': {'A B': '1'}}]}", "is not the name of a variable"},
    {RULE "'scope': 'node-local', 'exclude': {'X': null}}]}", "must be a text"},
    {RULE "'scope': 'must-agree', 'set': {'X': '${cards}'}}]}", "cannot depend on \"cards\""},
    {RULE "'scope': 'must-agree', 'set': {}, 'when': {'not': {'ranks.local': 1}}}]}", "cannot depend on \"ranks.local\""},
    {RULE "'scope': 'must-agree', 'set': {}}], 'when': {'fabric.active': 'efa'}}", "cannot depend on \"fabric.active\""},
    {RULE "'message': 'm', 'when': {}}, {'id': 'r', 'why': 'w', 'message': 'm', 'when': {}}]}", "two rules named r"},
};
// clang-format on

START_TEST(condition_holds_or_not)
{
    const char *rule =
        one_rule(fp_format(arena, "'when': {%s}, 'set': {'HELD': 1}", conditions[_i].when));
    const char *got = scene_outcome(scene_with(conditions[_i].scene, rule));
    ck_assert_msg(fp_equal(got, conditions[_i].holds ? "HELD=1" : ""), "%s with %s gave \"%s\"",
                  conditions[_i].when, conditions[_i].scene, got);
}
END_TEST

START_TEST(action_has_its_outcome)
{
    const char *got = scene_outcome(scene_with(actions[_i].scene, one_rule(actions[_i].members)));
    ck_assert_msg(fp_equal(got, actions[_i].outcome), "%s: got \"%s\"", actions[_i].why, got);
}
END_TEST

START_TEST(bad_file_is_refused_with_its_cause)
{
    struct fp_error err = {0};
    ck_assert_msg(add_file(fp_rules_new(arena), refused[_i].file, &err) < 0, "%s",
                  refused[_i].file);
    ck_assert_msg(strstr(err.text, refused[_i].error), "%s: %s", refused[_i].file, err.text);
}
END_TEST

#define EFA_BATCH "card=efa:efa_0 step=batch"
#define OWN_SIZE "'why': 'w', 'scope': 'must-agree', 'set': {'FI_EFA_SHM_AV_SIZE': 200}"

START_TEST(site_disables_replaces_and_precedes)
{
    ck_assert_str_eq(scene_outcome(scene_with(EFA_BATCH, "{}")), "FI_EFA_SHM_AV_SIZE=256");
    ck_assert_str_eq(scene_outcome(scene_with(EFA_BATCH, "{'disable': ['efa-shm-av-size']}")), "");
    ck_assert_str_eq(
        scene_outcome(scene_with(EFA_BATCH, "{'rules': [{'id': 'own', " OWN_SIZE "}]}")),
        "FI_EFA_SHM_AV_SIZE=200");
    const char *replaced =
        "{'when': {'step': 'tasks'}, 'rules': [{'id': 'efa-shm-av-size', " OWN_SIZE "}]}";
    ck_assert_str_eq(scene_outcome(scene_with(EFA_BATCH, replaced)), "");
    ck_assert_str_eq(scene_outcome(scene_with("", replaced)), "FI_EFA_SHM_AV_SIZE=200");

    struct scene *scene = scene_with("", one_rule(SET));
    ck_assert_int_eq(add_file(scene->facts.site.rules, "{'disable': 'r'}", NULL), 0);
    ck_assert_str_eq(scene_outcome(scene), "");
}
END_TEST

START_TEST(refused_file_changes_nothing)
{
    struct scene *scene = scene_new(arena, EFA_BATCH);
    ck_assert_int_lt(
        add_file(scene->facts.site.rules, "{'disable': ['efa-shm-av-size', 'x']}", NULL), 0);
    ck_assert_str_eq(scene_outcome(scene), "FI_EFA_SHM_AV_SIZE=256");
}
END_TEST

START_TEST(node_local_values_do_not_reach_must_agree_rules)
{
    const char *file =
        "{'rules': [{'id': 'a', 'why': 'w', 'scope': 'node-local', 'set': {'A': 1}},"
        "{'id': 'b', 'why': 'w', 'scope': 'must-agree', 'when': {'env.A': true}, 'set': {'B': 1}},"
        "{'id': 'c', 'why': 'w', 'scope': 'node-local', 'when': {'env.A': true}, 'set': {'C': "
        "1}}]}";
    ck_assert_str_eq(scene_outcome(scene_with("", file)), "A=1 C=1");
}
END_TEST

static const struct fp_finding *repair_finding(const char *words)
{
    struct scene *scene =
        scene_with(words, one_rule("'repair': {'X': 'a;b'}, 'severity': 'error', 'message': 'X is "
                                   "${env.X}.', 'fix': 'Mend it.'"));
    scene_outcome(scene);
    ck_assert_uint_eq(scene->plan->finding_count, 1);
    return scene->plan->findings;
}

START_TEST(notice_says_what_was_found_and_done)
{
    const struct fp_finding *finding = repair_finding("$X=old\033\n");
    ck_assert_str_eq(finding->message, "X is old??. This step gets X='a;b'.");
    ck_assert_int_eq(finding->severity, FP_WARNING);

    finding = repair_finding("$X=old step=daemons");
    ck_assert_str_eq(finding->message, "X is old.");
    ck_assert_ptr_nonnull(strstr(finding->fix, "fabprep exec -- mpirun"));
    ck_assert_int_eq(finding->severity, FP_ERROR);
}
END_TEST

START_TEST(used_variables_are_known)
{
    struct fp_rules *rules = fp_rules_new(arena);
    ck_assert(fp_rules_use_variable(rules, "FI_EFA_SHM_AV_SIZE"));
    ck_assert(fp_rules_use_variable(rules, "SLINGSHOT_VNIS"));
    ck_assert(fp_rules_use_variable(rules, "OMPI_MCA_mtl_ofi_provider_exclude"));
    ck_assert(!fp_rules_use_variable(rules, "AWS_SECRET_ACCESS_KEY"));
    ck_assert_int_eq(
        add_file(rules, one_rule("'when': {'env.A': true}, 'set': {'B': '${env.C}'}"), NULL), 0);
    ck_assert(fp_rules_use_variable(rules, "A") && fp_rules_use_variable(rules, "B") &&
              fp_rules_use_variable(rules, "C"));
}
END_TEST

START_TEST(version_1_sample_still_works)
{
    struct scene *scene =
        scene_new(arena, "card=efa:efa_0 mpi=mpich:4.2 has=fi-efa ranks=200 $SITE_MODE=old");
    struct fp_json_file file;
    struct fp_error err;
    const char *path =
        fp_format(arena, "%s/tests/fuzz/corpus/rules/version-1.json", getenv("FP_SOURCE_DIR"));
    ck_assert_msg(fp_json_read(arena, path, &file, &err) == 0 &&
                      fp_rules_add(scene->facts.site.rules, &file, &err) == 0,
                  "%s", err.text);
    ck_assert_str_eq(scene_outcome(scene),
                     "!site-mode 0:SITE_RANK=0 1:SITE_RANK=1 FI_PROVIDER=^udp,sockets "
                     "SITE_CARDS=efa_0 SITE_MODE=new");
}
END_TEST

static const struct {
    const char *scene, *named, *outcome; /* without a name, the script may set anything */
} scripts[] = {
    {"bridge=docker0", "OMPI_MCA_btl_tcp_if_include", ""},
    {"bridge=docker0", "OMPI_MCA_btl_tcp_if_exclude", "btl_tcp_if_exclude=lo,sppp,docker0"},
    {"bridge=docker0", NULL, "!bridges-task-prolog ?script-may-choose"},
    {"bridge=docker0 $btl_tcp_if_exclude=lo", NULL, "btl_tcp_if_exclude=lo,docker0"},
    {"site-has=provider", "OMPI_MCA_mtl_ofi_provider_exclude", ""},
    {"site-has=provider", "OMPI_MCA_mtl_ofi_provider_include", ""},
    {"site-has=provider", "FI_PROVIDER", ""},
    {"site-has=provider", NULL, "?script-may-choose"},
    {"site-has=provider", "OMPI_MCA_btl_tcp_if_include",
     "mtl=ofi opal_common_ofi_provider_include=tcp"},
};

START_TEST(no_list_is_begun_that_a_script_cannot_replace)
{
    struct scene *scene = scene_with(
        fp_format(arena, "mpi=openmpi:5.0.8 %s", scripts[_i].scene),
        one_rule("'when': {'site.has': 'provider'}, 'together': true, 'set': {'OMPI_MCA_mtl': "
                 "'ofi', 'OMPI_MCA_opal_common_ofi_provider_include': 'tcp'}"));
    if (scripts[_i].named)
        fp_strings_add(arena, &scene->facts.stack.script_variables, scripts[_i].named);
    else
        fp_strings_add(arena, &scene->facts.stack.traits, "unseen-script");
    ck_assert_str_eq(scene_outcome(scene), scripts[_i].outcome);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, condition_holds_or_not, conditions);
    add_table_test(tests, action_has_its_outcome, actions);
    add_table_test(tests, bad_file_is_refused_with_its_cause, refused);
    add_table_test(tests, no_list_is_begun_that_a_script_cannot_replace, scripts);
    tcase_add_test(tests, site_disables_replaces_and_precedes);
    tcase_add_test(tests, refused_file_changes_nothing);
    tcase_add_test(tests, node_local_values_do_not_reach_must_agree_rules);
    tcase_add_test(tests, notice_says_what_was_found_and_done);
    tcase_add_test(tests, used_variables_are_known);
    tcase_add_test(tests, version_1_sample_still_works);
}
