#include "launch/key.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define KEY_DIGITS 32
#define FEISTEL_ROUNDS 4
#define WHOLE_JOB_STEP 0xfffffffeU /* no step has this id */
#define HET_COMPONENTS_MAX 128

static const struct {
    const char *variable;
    const char *pattern; /* x stands for a hexadecimal digit */
    bool may_be_shorter;
} spellings[FP_KEY_SPELLINGS] = {
    {FP_OPEN_MPI_KEY, "xxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx", false},
    {"FI_PSM2_UUID", "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", false},
    {"FI_PSM3_UUID", "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", false},
    {"FI_OPX_UUID", "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx", true},
};

/* The finaliser of SplitMix64. */
static uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* A Feistel network is a bijection whatever its round function, so no two ids collide. Nodes with
 * different releases of fabprep must agree, so this never changes. */
struct fp_key fp_key_derive(const char *cluster, struct fp_step_id id, enum fp_key_mode mode)
{
    uint64_t salt = 0;
    for (; cluster && *cluster; cluster++)
        salt = scramble(salt + (unsigned char)*cluster);
    struct fp_key key = {(uint64_t)id.uid << 32 | id.job,
                         (uint64_t)id.restarts << 32 |
                             (mode == FP_KEY_JOB ? WHOLE_JOB_STEP : id.step)};
    for (int round = 0; round < FEISTEL_ROUNDS; round++) {
        salt += 0x9e3779b97f4a7c15U;
        key = (struct fp_key){key.low, key.high ^ scramble(key.low + salt)};
    }
    return key;
}

const char *fp_key_variable(int spelling)
{
    return spellings[spelling].variable;
}

int fp_key_spelling(const char *variable)
{
    for (int i = 0; i < FP_KEY_SPELLINGS; i++)
        if (fp_equal(variable, spellings[i].variable))
            return i;
    return -1;
}

static void shift_in(struct fp_key *key, unsigned digit)
{
    key->high = key->high << 4 | key->low >> 60;
    key->low = key->low << 4 | digit;
}

char *fp_key_format(struct fp_key key, int spelling, char text[FP_KEY_TEXT_SIZE])
{
    char *out = text;
    for (const char *at = spellings[spelling].pattern; *at; at++, out++) {
        *out = *at;
        if (*at == 'x') {
            *out = "0123456789abcdef"[key.high >> 60];
            shift_in(&key, 0);
        }
    }
    *out = '\0';
    return text;
}

/* Returns the number of digits, or -1 if `text` has more than digits, dashes, quotes and spaces. */
static int read_digits(const char *text, struct fp_key *key)
{
    int count = 0;
    *key = (struct fp_key){0};
    for (; *text && count <= KEY_DIGITS; text++) {
        int letter = tolower((unsigned char)*text);
        if (isxdigit(letter)) {
            shift_in(key, (unsigned)(isdigit(letter) ? letter - '0' : letter - 'a' + 10));
            count++;
        } else if (!strchr("-\"' \t\r\n", letter)) {
            return -1;
        }
    }
    return count;
}

bool fp_key_parse(const char *text, int spelling, struct fp_key *key)
{
    if (!fp_is_set(text))
        return false;
    const char *pattern = spellings[spelling].pattern, *at = text;
    for (; *pattern && *at; pattern++, at++)
        if (*pattern == 'x' ? !isxdigit((unsigned char)*at) : *at != *pattern)
            return false;
    if (*at || (*pattern && !spellings[spelling].may_be_shorter))
        return false;
    for (int count = read_digits(text, key); count < KEY_DIGITS; count++)
        shift_in(key, 0);
    return true;
}

/* From 24.11.1, Slurm writes the job id and the step id twice. In a heterogeneous job the id is
 * the component's, so the components would disagree. */
static bool is_slurms(struct fp_key key, struct fp_step_id id)
{
    return key.high == key.low && (uint32_t)key.low == id.step &&
           (uint32_t)(key.low >> 32) - id.job < HET_COMPONENTS_MAX && id.job;
}

struct fp_key_choice fp_key_choose(const struct fp_env_access *env, struct fp_step_id id,
                                   struct fp_key derived)
{
    struct fp_key_choice choice = {.key = derived};
    bool from_valid = false;
    for (int i = 0; i < FP_KEY_SPELLINGS; i++) {
        const char *text = env->get(env->context, spellings[i].variable);
        struct fp_key key;
        bool valid = fp_key_parse(text, i, &key);
        if (!fp_is_set(text) || (valid && i == 0 && is_slurms(key, id)))
            continue;
        choice.action[i] = valid ? FP_KEY_KEEP : FP_KEY_REPAIR;
        if (valid ? !from_valid : !choice.from_user && read_digits(text, &key) == KEY_DIGITS) {
            choice.key = key;
            choice.from_user = spellings[i].variable;
            from_valid = valid;
        }
    }
    return choice;
}

bool fp_is_daemon_name(const char *path)
{
    static const char *const daemons[] = {"orted", "prted", "hydra_pmi_proxy",
                                          "hydra_bstrap_proxy"};
    for (size_t i = 0; i < FP_COUNT(daemons); i++)
        if (fp_equal(fp_base_name(path), daemons[i]))
            return true;
    return false;
}

bool fp_starts_daemon(const char *const *words, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (fp_equal(words[i], "ess_base_vpid"))
            return true;
    return count && fp_is_daemon_name(words[0]);
}

bool fp_step_parse(const char *text, uint32_t *step)
{
    long long number;
    if (!fp_parse_number(text, FP_STEP_FIRST_SPECIAL - (1LL << 32), UINT32_MAX, &number))
        return false;
    *step = (uint32_t)number;
    return true;
}
