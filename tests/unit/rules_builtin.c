/* Each built-in rule on made-up facts. A row gives the whole outcome, so it also shows which
 * rules do not fire. */
#include "suite.h"

#include "base/text.h"
#include "rules/store.h"
#include "rules_scene.h"
#include "json/json.h"

#include <glob.h>
#include <stdlib.h>

#define OMPI "mpi=openmpi:5.0.8 "
#define DEBIAN "system:mtl=^ofi system:pml=^ucx system:btl=^uct,openib,ofi "
#define CXI "card=slingshot:cxi0 card=slingshot:cxi1 "
#define VNI "$SLINGSHOT_VNIS=1024 "
#define OPA "card=omni-path:hfi1_0:opa100 "
#define CN5000 "card=omni-path:hfi1_0:cn5000 "
#define EFA "card=efa:efa_0 "
#define IB "card=infiniband:mlx5_0 card=infiniband:mlx5_1 "
#define INCLUDE "opal_common_ofi_provider_include="
#define OLD_MODULE "$FI_LNX_PROV_LINKS=shm+tcp;ofi_rxm $" INCLUDE "shm+tcp;ofi_rxm:lnx "
#define LINKS "FI_LNX_PROV_LINKS="
#define OWN_LNX "$mtl=ofi $pml=^ucx $mtl_ofi_av=table $" INCLUDE "lnx "
#define BY_CARD "FI_LNX_PROV_LINKS=shm+cxi:cxi0|shm+cxi:cxi1"
#define HYBRID "FI_CXI_RX_MATCH_MODE=hybrid"
#define HARDWARE "?slingshot-match-hardware "
#define FIRST_NODE "PRTE_MCA_ras_base_launch_orted_on_hn=1 ras_base_launch_orted_on_hn=1"

// clang-format off
static const struct {
    const char *why, *scene, *outcome;
} rows[] = {
    {"a script on Ethernet needs nothing", "", ""},
    {"nor does Open MPI", OMPI "libfabric=2.2 has=ucx,ofi,psm2", ""},
    {"nor a batch script", "step=batch", ""},
#include "rows/provider.inc"
#include "rows/lnx.inc"
#include "rows/lnx-cards.inc"
#include "rows/slingshot.inc"
#include "rows/omni-path.inc"
#include "rows/efa.inc"
#include "rows/infiniband.inc"
#include "rows/near.inc"
#include "rows/interfaces.inc"
#include "rows/pmi.inc"
#include "rows/launch.inc"
#include "rows/within-node.inc"
#include "rows/containers.inc"
#include "rows/stages.inc"
#include "rows/verify.inc"
};
// clang-format on

START_TEST(outcome_is_as_listed)
{
    const char *got = scene_outcome(scene_new(arena, rows[_i].scene));
    ck_assert_msg(fp_equal(got, rows[_i].outcome), "%s\n  got  %s\n  not  %s", rows[_i].why, got,
                  rows[_i].outcome);
}
END_TEST

/* Some rule's setting may be changed by a later one, so look for any row that needs the rule. */
static bool some_row_needs(const char *id)
{
    const char *text = fp_format(arena, "{\"disable\": \"%s\"}", id);
    struct fp_json_file file;
    ck_assert_int_eq(fp_json_parse(arena, "test", text, strlen(text), &file, NULL), 0);
    bool needed = false;
    for (size_t i = 0; i < FP_COUNT(rows) && !needed; i++) {
        struct fp_arena *scratch = fp_arena_new();
        struct scene *scene = scene_new(scratch, rows[i].scene);
        ck_assert_int_eq(fp_rules_add(scene->facts.site.rules, &file, NULL), 0);
        needed = !fp_equal(scene_outcome(scene), rows[i].outcome);
        fp_arena_free(scratch);
    }
    return needed;
}

START_TEST(every_rule_has_a_row)
{
    struct fp_strings untested = {0};
    for (size_t i = 0; i < fp_builtin_rule_count; i++)
        if (fp_builtin_rules[i].when && !some_row_needs(fp_builtin_rules[i].id))
            fp_strings_add(arena, &untested, fp_builtin_rules[i].id);
    ck_assert_str_eq(fp_join(arena, &untested, " "), "");
}
END_TEST

static const struct fp_rule *find_rule(const struct fp_rule *rules, size_t count, const char *id)
{
    for (size_t i = 0; i < count; i++)
        if (fp_equal(rules[i].id, id))
            return &rules[i];
    return NULL;
}

/* The engine trusts the embedded rules, so their files are checked here, as a site's would be. */
START_TEST(files_are_valid_and_embedded_as_written)
{
    size_t count, in_files = 0;
    const struct fp_rule *rules = fp_rules_list(fp_rules_new(arena), &count);
    glob_t found;
    const char *pattern = fp_format(arena, "%s/lib/rules/*/*.json", getenv("FP_SOURCE_DIR"));
    ck_assert_int_eq(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct fp_json_file file;
        struct fp_error err;
        ck_assert_msg(fp_json_read(arena, found.gl_pathv[i], &file, &err) == 0 &&
                          fp_rules_check(arena, &file, &err) == 0,
                      "%s", err.text);
        struct json_object *written = fp_rule_member(file.root, "rules");
        for (size_t at = 0; at < fp_item_count(written); at++, in_files++) {
            const char *id = fp_rule_text(fp_item(written, at), "id");
            const struct fp_rule *rule = find_rule(rules, count, id);
            ck_assert_msg(rule && json_object_equal(rule->json, fp_item(written, at)), "%s", id);
        }
    }
    globfree(&found);
    ck_assert_uint_eq(in_files, count);
}
END_TEST

START_TEST(rules_explain_themselves)
{
    size_t count;
    const struct fp_rule *rules = fp_rules_list(fp_rules_new(arena), &count);
    for (const struct fp_rule *rule = rules; rule < rules + count; rule++) {
        ck_assert_msg(fp_starts_with(rule->source, "https://"), "%s has no source", rule->id);
        ck_assert_msg(!rule->message || rule->fix, "%s has no fix", rule->id);
        ck_assert_msg(!fp_rule_acts(rule->json) || (fp_rule_member(rule->json, "checked") &&
                                                    fp_rule_member(rule->json, "when")),
                      "%s needs \"checked\" and \"when\"", rule->id);
        for (size_t i = 0; i < rule->prevented_by.count; i++)
            ck_assert_msg(find_rule(rules, count, rule->prevented_by.items[i]), "%s names %s",
                          rule->id, rule->prevented_by.items[i]);
    }
}
END_TEST

START_TEST(embedded_scopes_match_the_rules)
{
    size_t count;
    const struct fp_rule *rules = fp_rules_list(fp_rules_new(arena), &count);
    for (size_t i = 0; i < count; i++)
        ck_assert_msg(fp_builtin_rules[i].must_agree == fp_rule_must_agree(rules[i].json), "%s",
                      rules[i].id);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_set_timeout(tests, 120);
    add_table_test(tests, outcome_is_as_listed, rows);
    tcase_add_test(tests, every_rule_has_a_row);
    tcase_add_test(tests, files_are_valid_and_embedded_as_written);
    tcase_add_test(tests, rules_explain_themselves);
    tcase_add_test(tests, embedded_scopes_match_the_rules);
}
