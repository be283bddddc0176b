#include "suite.h"

#include "base/env.h"
#include "base/list.h"
#include "base/text.h"
#include "launch/job_options.h"

#include <string.h>

/* The options that a text named, in one spelling. */
static const char *given(const char *text)
{
    struct fp_options options = {0};
    struct fp_strings words = {0};
    struct fp_error err;
    ck_assert_msg(fp_options_parse(&options, text, &err) == 0, "%s: %s", text, err.text);
    for (enum fp_option option = 0; option < FP_OPTION_COUNT; option++) {
        char value[FP_OPTION_VALUE_MAX];
        if (fp_option_given(&options, option))
            fp_strings_add(arena, &words,
                           fp_format(arena, "%s=%s", fp_option_name(option),
                                     fp_option_value(&options, option, value)));
    }
    return fp_join(arena, &words, " ");
}

static const struct {
    const char *text, *meaning;
} good[] = {
    {"", ""},
    {"off", "on=off"},
    {"off,on", "on=on"},
    {"show strict\tverify,,observe,", "observe=on show=on strict=on verify=on"},
    {"strict,strict=off", "strict=off"},
    {"key=job,lnx=on,mpi=path", "key=job lnx=on mpi=path"},
    {" KEY = Job ,\r\n Bind=PPR : 22 : Numa : PE = 2\r", "key=job bind=ppr:22:numa:pe=2"},
    {"\xef\xbb\xbf\"show\"", "show=on"},
    {"bind=ppr:1:l3cache:pe=4,bind=ppr:2:socket", "bind=ppr:2:package"},
    {"bind=none", "bind=off"},
    {"provider=tcp;ofi_rxm", "provider=tcp;ofi_rxm"},
    {"provider=CXI provider=auto", "provider=auto"},
    {"mem=interleave nic=near gpu=near omp=on", "mem=interleave nic=near gpu=near omp=on"},
};

START_TEST(options_read_as_people_type_them)
{
    ck_assert_str_eq(given(good[_i].text), good[_i].meaning);
    ck_assert_str_eq(given(good[_i].meaning), good[_i].meaning);
}
END_TEST

static const struct {
    const char *text, *message;
} bad[] = {
    {"shwo", "unknown option \"shwo\"; did you mean \"show\"?"},
    {"show,of", "unknown option \"of\"; did you mean \"o"},
    {"binding=off", "did you mean \"bind\"?"},
    {"spread", "did you mean \"bind=spread\"?"},
    {"ppr:1:numa", "did you mean \"bind=ppr:1:numa\"?"},
    {"key=jbo", "unknown value \"jbo\" for key; did you mean \"job\"? It takes step, job or off"},
    {"key", "key needs a value: step, job or off"},
    {"provider=", "provider needs a value"},
    {"provider=$(id)", "is not one provider's name"},
    {"bind=ppr", "N is a number from 1 to 65536"},
    {"bind=ppr:1000000000:numa", "N is a number from 1 to 65536, not \"1000000000\""},
    {"bind=ppr:2:nuam", "did you mean \"numa\"?"},
    {"bind=ppr:2", "needs a value: node, package, numa, l3cache or core"},
    {"bind=ppr:2:numa:pe=0", "C is a number from 1"},
    {"bind=ppr:2:numa:oversubscribe", "only \"pe=C\" may follow"},
    {"\x1b[31m", "unknown option \"?[31m\""},
};

START_TEST(a_bad_word_is_named_and_changes_nothing)
{
    struct fp_options options = {0};
    struct fp_error err;
    ck_assert_int_eq(fp_options_parse(&options, fp_format(arena, "strict,%s", bad[_i].text), &err),
                     -1);
    ck_assert_msg(strstr(err.text, bad[_i].message), "%s gave: %s", bad[_i].text, err.text);
    ck_assert(!options.strict && !options.given);
}
END_TEST

START_TEST(options_have_a_limit)
{
    char *text = memset(fp_alloc(arena, FP_OPTIONS_MAX + 2, 1), ',', FP_OPTIONS_MAX);
    struct fp_error err;
    ck_assert_int_eq(fp_options_parse(&(struct fp_options){0}, text, &err), 0);
    text[FP_OPTIONS_MAX] = ',';
    ck_assert_int_eq(fp_options_parse(&(struct fp_options){0}, text, &err), -1);
    ck_assert_str_eq(err.text, "the options are longer than the limit of 4096 bytes");
}
END_TEST

START_TEST(later_layers_override_word_by_word)
{
    struct fp_env env = {0};
    struct fp_env_access access = fp_env_access(arena, &env);
    fp_env_set(arena, &env, FP_OPTIONS_VARIABLE, "key=job lnx=on");
    fp_env_set(arena, &env, FP_CARRIED_FLAGS, "lnx=off,bind=pack");
    fp_carried_settle(&access, true);
    ck_assert_str_eq(given(fp_carried_options(&access).text), "key=job lnx=off bind=pack");
    fp_env_set(arena, &env, FP_OPTIONS_VARIABLE, "bind=off mem=local");
    fp_env_set(arena, &env, FP_CARRIED_FLAGS, "mem=prefer");
    ck_assert_str_eq(given(fp_carried_options(&access).text),
                     "key=job lnx=off bind=off mem=prefer");
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, options_read_as_people_type_them, good);
    add_table_test(tests, a_bad_word_is_named_and_changes_nothing, bad);
    tcase_add_test(tests, options_have_a_limit);
    tcase_add_test(tests, later_layers_override_word_by_word);
}
