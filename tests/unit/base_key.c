#include "suite.h"

#include "base/env.h"
#include "launch/key.h"

#include <stdlib.h>
#include <string.h>

#define SAMPLES 200000
#define OWN_KEY "0123456789abcdef-fedcba9876543210"

static const struct fp_step_id step_3 = {1000, 42, 0, 3};

static const char *spell(struct fp_key key, int spelling)
{
    return fp_key_format(key, spelling, fp_alloc(arena, FP_KEY_TEXT_SIZE, 1));
}

static const char *derive(const char *cluster, struct fp_step_id id, enum fp_key_mode mode)
{
    return spell(fp_key_derive(cluster, id, mode), 0);
}

/* Nodes on different releases must agree during an upgrade. */
START_TEST(the_derivation_never_changes)
{
    ck_assert_str_eq(derive("lab", step_3, FP_KEY_STEP), "30fb18035da87ae3-067ca03bcc82a3bb");
    ck_assert_str_eq(derive("lab", step_3, FP_KEY_JOB), "73511fb562fce170-0e3fa19faa0cdfa8");
}
END_TEST

START_TEST(each_transport_gets_its_spelling)
{
    struct fp_key key = {0x0123456789abcdefU, 0xfedcba9876543210U};
    ck_assert_str_eq(spell(key, 0), OWN_KEY);
    ck_assert_str_eq(spell(key, 1), "01234567-89ab-cdef-fedc-ba9876543210");
    ck_assert_str_eq(spell(key, 2), "01234567-89ab-cdef-fedc-ba9876543210");
    ck_assert_str_eq(spell(key, 3), "0123456789abcdeffedcba9876543210");
}
END_TEST

START_TEST(a_job_key_depends_on_all_but_the_step)
{
    const char *key = derive("lab", step_3, FP_KEY_JOB);
    ck_assert_str_eq(key,
                     derive("lab", (struct fp_step_id){1000, 42, 0, FP_STEP_ID_BATCH}, FP_KEY_JOB));
    ck_assert_str_ne(key, derive("lab", (struct fp_step_id){1000, 42, 1, 3}, FP_KEY_JOB));
    ck_assert_str_ne(key, derive("lab", (struct fp_step_id){1001, 42, 0, 3}, FP_KEY_JOB));
    ck_assert_str_ne(key, derive("lba", step_3, FP_KEY_JOB));
}
END_TEST

static int by_high_half(const void *a, const void *b)
{
    uint64_t first = ((const struct fp_key *)a)->high, second = ((const struct fp_key *)b)->high;
    return (first > second) - (first < second);
}

/* Old opx providers read only the key's start, so even the first halves must differ. Seed 0 counts
 * through neighbouring ids, which a weak mix would confuse. */
START_TEST(different_steps_get_different_keys)
{
    unsigned short seed[3] = {(unsigned short)_i, 1, 2};
    struct fp_key *keys = fp_alloc(arena, SAMPLES, sizeof *keys);
    for (uint32_t i = 0; i < SAMPLES; i++) {
        struct fp_step_id id = {i % 5, i / 5 % 50, i / 250 % 4, i / 1000};
        if (_i)
            id = (struct fp_step_id){(uint32_t)jrand48(seed), (uint32_t)jrand48(seed), i % 3, i};
        keys[i] = fp_key_derive("lab", id, FP_KEY_STEP);
        char text[FP_KEY_TEXT_SIZE];
        struct fp_key read;
        int spelling = (int)(i % FP_KEY_SPELLINGS);
        if (!fp_key_parse(fp_key_format(keys[i], spelling, text), spelling, &read) ||
            memcmp(&read, &keys[i], sizeof read) != 0)
            ck_abort_msg("%s does not read back", text);
    }
    qsort(keys, SAMPLES, sizeof *keys, by_high_half);
    for (size_t i = 1; i < SAMPLES; i++)
        if (keys[i].high == keys[i - 1].high)
            ck_abort_msg("two steps have %s", spell(keys[i], 0));
}
END_TEST

static const struct {
    const char *why;
    int spelling;
    const char *value;
    int action;
    const char *key; /* NULL for the derived one */
} choices[] = {
    {"a valid key is kept", 0, OWN_KEY, FP_KEY_KEEP, OWN_KEY},
    {"in capitals too", 0, "0123456789ABCDEF-FEDCBA9876543210", FP_KEY_KEEP, OWN_KEY},
    {"and from any spelling", 1, "01234567-89ab-cdef-fedc-ba9876543210", FP_KEY_KEEP, OWN_KEY},
    {"opx takes fewer digits", 3, "ab", FP_KEY_KEEP, "ab00000000000000-0000000000000000"},
    {"an empty value is no key", 0, "", FP_KEY_SET, NULL},
    {"31 characters are too few", 0, "0123456789abcde-0123456789abcde", FP_KEY_REPAIR, NULL},
    {"34 are too many", 0, OWN_KEY "0", FP_KEY_REPAIR, NULL},
    {"g is no digit", 0, "g123456789abcdef-fedcba9876543210", FP_KEY_REPAIR, NULL},
    {"a CRLF script's key is respelt", 0, OWN_KEY "\r", FP_KEY_REPAIR, OWN_KEY},
    {"as is a UUID given to opx", 3, "01234567-89ab-cdef-fedc-ba9876543210", FP_KEY_REPAIR,
     OWN_KEY},
    {"Slurm's key for this step is replaced", 0, "0000002a00000003-0000002a00000003", FP_KEY_SET,
     NULL},
    {"also a later component's", 0, "0000002b00000003-0000002b00000003", FP_KEY_SET, NULL},
    {"a user's key may have equal halves", 0, "0000000100000003-0000000100000003", FP_KEY_KEEP,
     "0000000100000003-0000000100000003"},
};

START_TEST(the_users_key_wins)
{
    struct fp_env env = {0};
    struct fp_env_access access = fp_env_access(arena, &env);
    struct fp_key derived = fp_key_derive("lab", step_3, FP_KEY_STEP);
    fp_env_set(arena, &env, fp_key_variable(choices[_i].spelling), choices[_i].value);
    struct fp_key_choice choice = fp_key_choose(&access, step_3, derived);
    ck_assert_msg((int)choice.action[choices[_i].spelling] == choices[_i].action, "%s",
                  choices[_i].why);
    ck_assert_int_eq(choice.action[2], FP_KEY_SET);
    ck_assert_str_eq(spell(choice.key, 0), choices[_i].key ? choices[_i].key : spell(derived, 0));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_derivation_never_changes);
    tcase_add_test(tests, each_transport_gets_its_spelling);
    tcase_add_test(tests, a_job_key_depends_on_all_but_the_step);
    tcase_add_loop_test(tests, different_steps_get_different_keys, 0, 4);
    add_table_test(tests, the_users_key_wins, choices);
}
