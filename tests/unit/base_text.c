/* Lists of ids, shell words, settings, and the log of fabprep's own variables. */
#include "suite.h"

#include "base/env.h"
#include "base/idset.h"
#include "base/list.h"
#include "launch/undo_log.h"
#include "launch/variables.h"
#include "plan/plan.h"

#include <string.h>

static const struct {
    const char *text, *result; /* the list in its usual form, or a piece of the error */
    int status;
} lists[] = {
    {"", "", 0},
    {"3,0-1,2,8", "0-3,8", 0},
    {" 0 - 3 , 8 9,\r\n", "0-3,8-9", 0},
    {"0-6:2", "0,2,4,6", 0},
    {"0XF0", "4-7", 0},
    {"0x10000000000000001", "0,64", 0},
    {"0x00aB09000000000000", "48,51,56-57,59,61,63", 0},
    {"8191", "8191", 0},
    {"8192", "goes past 8191", -1},
    {"0-99999999999999999999", "goes past 8191", -1},
    {"3-1", "the range 3-1 runs backwards", -1},
    {"0-", "is not a list", -1},
    {"-1", "is not a list", -1},
    {"all", "is not a list", -1},
    {"0-4:0", "is not a list", -1},
    {"0x3,0xc", "is not one hexadecimal mask", -1},
};

START_TEST(id_lists)
{
    struct fp_idset set;
    struct fp_error err;
    char text[64];
    ck_assert_int_eq(fp_idset_parse(&set, lists[_i].text, &err), lists[_i].status);
    if (lists[_i].status)
        ck_assert_msg(strstr(err.text, lists[_i].result), "%s", err.text);
    else
        ck_assert_str_eq(fp_idset_format(&set, text, sizeof text), lists[_i].result);
}
END_TEST

START_TEST(text_stays_text)
{
    ck_assert_str_eq(fp_shell_word(arena, "shm+cxi:lnx"), "shm+cxi:lnx");
    ck_assert_str_eq(fp_shell_word(arena, ""), "''");
    ck_assert_str_eq(fp_shell_word(arena, "it's $(id);"), "'it'\\''s $(id);'");
    ck_assert_str_eq(fp_printable(arena, "a\nb\x1b[0m\xc2\x9b\xc3\xa9"), "a?b?[0m??\xc3\xa9");
    ck_assert_str_eq(fp_printable(arena, "a\xe2\x80\xa8z\xe2\x80\xa6\xe2\x80"),
                     "a???z\xe2\x80\xa6\xe2\x80");
}
END_TEST

static struct fp_env changed_by_fabprep(void)
{
    struct fp_env env = fp_env_from_entries(arena, (char *[]){"LIST=^a,b=%2c", "STALE=1", NULL});
    struct fp_undo_log log = {.env = fp_env_access(arena, &env)};
    fp_undo_log_set(&log, "LIST", "^a,b=%2c,c");
    fp_undo_log_set(&log, "NEW", "first");
    fp_undo_log_set(&log, "NEW", "second\nline");
    fp_undo_log_set(&log, "OTHER", "ours");
    fp_undo_log_set(&log, "STALE", NULL);
    fp_undo_log_store(&log);
    return env;
}

static const char *listed(const struct fp_env *env)
{
    struct fp_strings entries = {(const char **)fp_env_entries(arena, env), env->count};
    return fp_join(arena, &entries, " ");
}

START_TEST(undo_restores_the_users_values)
{
    struct fp_env env = changed_by_fabprep();
    struct fp_env_access access = fp_env_access(arena, &env);
    fp_env_set(arena, &env, "OTHER", "the user's by now");
    fp_undo(&access);
    ck_assert_str_eq(listed(&env), "LIST=^a,b=%2c OTHER=the user's by now STALE=1");
}
END_TEST

START_TEST(undo_gives_back_nothing_that_slurm_would_have_dropped)
{
    struct fp_env before = changed_by_fabprep(), env = {0};
    fp_env_set(arena, &env, FP_VAR_UNDO_LOG, fp_env_get(&before, FP_VAR_UNDO_LOG));
    struct fp_env_access access = fp_env_access(arena, &env);
    fp_undo(&access);
    ck_assert_uint_eq(env.count, 0);
}
END_TEST

START_TEST(redo_restores_only_what_slurm_dropped)
{
    struct fp_env env = changed_by_fabprep();
    struct fp_env_access access = fp_env_access(arena, &env);
    fp_env_set(arena, &env, "NEW", NULL);
    fp_redo(&access);
    ck_assert_ptr_null(fp_env_get(&env, "NEW"));
    fp_env_set(arena, &env, "SLURM_EXPORT_ENV", "NONE");
    fp_redo(&access);
    ck_assert_str_eq(fp_env_get(&env, "NEW"), "second\nline");
}
END_TEST

START_TEST(a_value_too_long_to_note_is_still_set)
{
    struct fp_env env = {0};
    struct fp_undo_log log = {.env = fp_env_access(arena, &env)};
    const char *value = memset(fp_alloc(arena, FP_UNDO_LOG_MAX + 1, 1), ',', FP_UNDO_LOG_MAX);
    fp_undo_log_set(&log, "LONG", value);
    fp_undo_log_set(&log, "SHORT", "1");
    fp_undo_log_store(&log);
    ck_assert_str_eq(fp_env_get(&env, FP_VAR_UNDO_LOG), "SHORT=1");
    ck_assert_uint_eq(strlen(fp_env_get(&env, "LONG")), FP_UNDO_LOG_MAX);
}
END_TEST

START_TEST(a_setting_replaces_its_namesake_among_few_or_many)
{
    struct fp_settings settings = {0};
    for (int i = 0; i < 100; i++) {
        fp_settings_put(arena, &settings, (struct fp_setting){.name = fp_format(arena, "V%d", i)});
        fp_settings_put(
            arena, &settings,
            (struct fp_setting){.name = fp_format(arena, "V%d", i / 2), .value = "again"});
        ck_assert_uint_eq(settings.count, (size_t)i + 1);
        ck_assert_str_eq(fp_settings_find(&settings, fp_format(arena, "V%d", i / 2))->value,
                         "again");
        ck_assert_ptr_null(fp_settings_find(&settings, "V100"));
    }
}
END_TEST

START_TEST(an_index_finds_what_the_set_has)
{
    struct fp_env env = fp_env_from_entries(arena, (char *[]){"TWICE=1", "TWICE=2", NULL});
    for (int i = 0; i < 100; i++) {
        fp_env_set(arena, &env, fp_format(arena, "V%d", i), fp_format(arena, "%d", i));
        struct fp_env_index index = fp_env_index(arena, &env);
        for (int j = 0; j < 100; j++) {
            const char *name = fp_format(arena, "V%d", j);
            ck_assert_ptr_eq(fp_env_index_get(&index, name), fp_env_get(&env, name));
        }
        ck_assert_str_eq(fp_env_index_get(&index, "TWICE"), "1");
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_index_finds_what_the_set_has);
    tcase_add_test(tests, a_setting_replaces_its_namesake_among_few_or_many);
    add_table_test(tests, id_lists, lists);
    tcase_add_test(tests, text_stays_text);
    tcase_add_test(tests, undo_restores_the_users_values);
    tcase_add_test(tests, undo_gives_back_nothing_that_slurm_would_have_dropped);
    tcase_add_test(tests, redo_restores_only_what_slurm_dropped);
    tcase_add_test(tests, a_value_too_long_to_note_is_still_set);
}
