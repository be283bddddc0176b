#include "launch/options.h"

#include "base/idset.h"
#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define SPACES " \t\r\n"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Two names lie beyond enum fp_option. "off" is another way to write on=off. */
enum { NAME_OFF = FP_OPTION_COUNT, NAME_HELP };
static const char *const names[] = {
    "on",  "observe", "show", "strict", "verify", "key",   "provider", "lnx", "mpi",  "bind",
    "mem", "nic",     "gpu",  "omp",    "mpirun", "stack", "torch",    "off", "help", NULL};
static const char *const switches[] = {"off", "on", NULL};
static const char *const levels[] = {"node", "package", "numa", "l3cache", "core", NULL};

/* Each list is in the order of the option's enum. */
static const char *const *const values[FP_OPTION_COUNT] = {
    [FP_OPTION_ON] = switches,
    [FP_OPTION_OBSERVE] = switches,
    [FP_OPTION_SHOW] = switches,
    [FP_OPTION_STRICT] = switches,
    [FP_OPTION_VERIFY] = switches,
    [FP_OPTION_KEY] = WORDS("step", "job", "off"),
    [FP_OPTION_PROVIDER] = WORDS("auto", "NAME"),
    [FP_OPTION_LNX] = WORDS("auto", "on", "off"),
    [FP_OPTION_MPI] = WORDS("auto", "path", "off"),
    [FP_OPTION_BIND] = WORDS("auto", "off", "spread", "pack", "ppr:N:LEVEL[:pe=C]"),
    [FP_OPTION_MEM] = WORDS("off", "local", "prefer", "interleave"),
    [FP_OPTION_NIC] = WORDS("all", "near"),
    [FP_OPTION_GPU] = WORDS("off", "near"),
    [FP_OPTION_OMP] = switches,
    [FP_OPTION_MPIRUN] = WORDS("auto", "off"),
    [FP_OPTION_STACK] = WORDS("auto", "FILE"),
    [FP_OPTION_TORCH] = switches,
};

const char fp_options_help[] =
    "Options for --fabprep= and FABPREP_OPTIONS, with commas between them. The first value is the\n"
    "default, unless the site has another. See spank-fabprep(8).\n"
    "\n"
    "  on, off                  off leaves the job as it would be without fabprep\n"
    "  observe                  plan and log, but change nothing\n"
    "  show                     print the plan, with the reason for each choice\n"
    "  strict                   fail the step on an error\n"
    "  verify                   check at launch that the job can use the fabric\n"
    "  key=step|job|off         who shares a transport key\n"
    "  provider=auto|NAME       force a libfabric provider\n"
    "  lnx=auto|on|off          link shared memory and the network through libfabric's lnx\n"
    "  mpi=auto|path|off        choose srun's --mpi type; path also guesses from the mpirun on "
    "PATH\n"
    "  bind=auto|off|spread|pack|ppr:N:LEVEL[:pe=C]\n"
    "                           place the ranks; LEVEL is node, package, numa, l3cache or core\n"
    "  mem=off|local|prefer|interleave\n"
    "                           the ranks' memory policy\n"
    "  nic=all|near             give each rank the card that is nearest to it\n"
    "  gpu=off|near             give each rank the GPU that is nearest to it\n"
    "  omp=off|on               fit OpenMP's threads to each rank's CPUs\n"
    "  mpirun=auto|off          plan for the ranks of a plain mpirun or mpiexec\n"
    "  stack=auto|FILE          plan as for this program or MPI library; the tasks are one world\n"
    "  torch=off|on             give PyTorch and torchrun their rank, size and meeting point\n"
    "  help                     print this list\n";

/* What people type from habit with Open MPI, Slurm and JSON. */
static const struct {
    const char *typed, *meant;
} synonyms[] = {{"socket", "package"}, {"l3", "l3cache"}, {"none", "off"}, {"no", "off"},
                {"false", "off"},      {"yes", "on"},     {"true", "on"}};

static int index_of(const char *word, const char *const *words)
{
    for (size_t i = 0; i < FP_COUNT(synonyms); i++)
        if (fp_equal(word, synonyms[i].typed))
            word = synonyms[i].meant;
    for (int i = 0; words[i]; i++)
        if (fp_equal(word, words[i]))
            return i;
    return -1;
}

static int fail_value(struct fp_error *err, const char *name, const char *value,
                      const char *const *words)
{
    char list[128] = "", *end = list;
    for (size_t i = 0; words[i]; i++)
        end = stpcpy(stpcpy(end, !i ? "" : words[i + 1] ? ", " : " or "), words[i]);
    if (!fp_is_set(value))
        return fp_fail(err, 0, "%s needs a value: %s", name, list);
    return fp_fail(err, 0, "unknown value \"%.60s\" for %s; did you mean \"%s\"? It takes %s",
                   value, name, fp_nearest_word(value, words), list);
}

static int parse_count(const char *text, const char *what, int most, int *count,
                       struct fp_error *err)
{
    long long number;
    if (!fp_parse_number(text, 1, most, &number))
        return fp_fail(err, 0,
                       "in bind=ppr:N:LEVEL[:pe=C], %s is a number from 1 to %d, not \"%.40s\"",
                       what, most, text ? text : "");
    *count = (int)number;
    return 0;
}

static int parse_map(struct fp_map *map, char *rest, struct fp_error *err)
{
    strsep(&rest, ":");
    if (parse_count(strsep(&rest, ":"), "N", FP_RANKS_MAX, &map->ranks, err) < 0)
        return -1;
    const char *name = strsep(&rest, ":");
    int level = index_of(name, levels);
    if (level < 0)
        return fail_value(err, "the LEVEL of bind=ppr:N:LEVEL", name, levels);
    map->level = (enum fp_level)level;
    map->cores = 0;
    if (!rest)
        return 0;
    if (!fp_starts_with(rest, "pe="))
        return fp_fail(
            err, 0, "unknown word \"%.40s\" in bind=ppr; only \"pe=C\" may follow the level", rest);
    return parse_count(rest + strlen("pe="), "C", FP_ID_LIMIT, &map->cores, err);
}

static int parse_provider(struct fp_options *options, const char *value, struct fp_error *err)
{
    if (!fp_is_set(value))
        return fail_value(err, "provider", value, values[FP_OPTION_PROVIDER]);
    size_t length = strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789_;");
    if (value[length] || length >= sizeof options->provider || *value == ';')
        return fp_fail(err, 0, "\"%.70s\" is not one provider's name, like cxi or tcp;ofi_rxm",
                       value);
    (void)snprintf(options->provider, sizeof options->provider, "%s",
                   fp_equal(value, "auto") ? "" : value);
    return 0;
}

static int parse_stack(struct fp_options *options, const char *value, struct fp_error *err)
{
    if (!fp_is_set(value))
        return fail_value(err, "stack", value, values[FP_OPTION_STACK]);
    if (strlen(value) >= sizeof options->stack)
        return fp_fail(err, 0, "the file name of stack= is longer than the limit of %zu bytes",
                       sizeof options->stack - 1);
    (void)snprintf(options->stack, sizeof options->stack, "%s",
                   strcasecmp(value, "auto") == 0 ? "" : value);
    return 0;
}

static void store(struct fp_options *options, enum fp_option option, int choice)
{
    // clang-format off
    switch (option) {
    case FP_OPTION_ON: options->off = !choice; break;
    case FP_OPTION_OBSERVE: options->observe = choice; break;
    case FP_OPTION_SHOW: options->show = choice; break;
    case FP_OPTION_STRICT: options->strict = choice; break;
    case FP_OPTION_VERIFY: options->verify = choice; break;
    case FP_OPTION_KEY: options->key = (enum fp_key_mode)choice; break;
    case FP_OPTION_LNX: options->lnx = (enum fp_lnx_mode)choice; break;
    case FP_OPTION_MPI: options->mpi = (enum fp_mpi_mode)choice; break;
    case FP_OPTION_BIND: options->bind = (enum fp_bind_mode)choice; break;
    case FP_OPTION_MEM: options->mem = (enum fp_mem_mode)choice; break;
    case FP_OPTION_NIC: options->nic_near = choice; break;
    case FP_OPTION_GPU: options->gpu_near = choice; break;
    case FP_OPTION_OMP: options->omp = choice; break;
    case FP_OPTION_MPIRUN: options->mpirun = (enum fp_mpirun_mode)choice; break;
    case FP_OPTION_TORCH: options->torch = choice; break;
    default: break;
    }
    // clang-format on
}

static int load(const struct fp_options *options, enum fp_option option)
{
    const int choices[FP_OPTION_COUNT] = {
        [FP_OPTION_ON] = !options->off,        [FP_OPTION_OBSERVE] = options->observe,
        [FP_OPTION_SHOW] = options->show,      [FP_OPTION_STRICT] = options->strict,
        [FP_OPTION_VERIFY] = options->verify,  [FP_OPTION_KEY] = (int)options->key,
        [FP_OPTION_LNX] = (int)options->lnx,   [FP_OPTION_MPI] = (int)options->mpi,
        [FP_OPTION_BIND] = (int)options->bind, [FP_OPTION_MEM] = (int)options->mem,
        [FP_OPTION_NIC] = options->nic_near,   [FP_OPTION_GPU] = options->gpu_near,
        [FP_OPTION_OMP] = options->omp,        [FP_OPTION_MPIRUN] = (int)options->mpirun,
        [FP_OPTION_TORCH] = options->torch,
    };
    return choices[option];
}

static int fail_name(struct fp_error *err, const char *name, bool has_value)
{
    if (fp_starts_with(name, "ppr:"))
        return fp_fail(err, 0, "unknown option \"%.60s\"; did you mean \"bind=%.60s\"?", name,
                       name);
    for (int option = FP_OPTION_KEY; option < FP_OPTION_COUNT && !has_value; option++)
        if (index_of(name, values[option]) > 0)
            return fp_fail(err, 0, "unknown option \"%s\"; did you mean \"%s=%s\"?", name,
                           names[option], name);
    return fp_fail(err, 0, "unknown option \"%.60s\"; did you mean \"%s\"?", name,
                   fp_nearest_word(name, names));
}

static int parse_word(struct fp_options *options, char *value, struct fp_error *err)
{
    const char *name = strsep(&value, "=");
    int option = index_of(name, names);
    if (option < 0)
        return fail_name(err, name, value != NULL);
    if (option == NAME_HELP) {
        options->help = true;
        return 0;
    }
    bool inverted = option == NAME_OFF;
    if (inverted)
        option = FP_OPTION_ON;
    options->given |= 1U << option;
    if (option == FP_OPTION_PROVIDER)
        return parse_provider(options, value, err);
    if (option == FP_OPTION_STACK)
        return parse_stack(options, value, err);
    if (option == FP_OPTION_BIND && (fp_equal(value, "ppr") || fp_starts_with(value, "ppr:"))) {
        options->bind = FP_BIND_PPR;
        return parse_map(&options->map, value, err);
    }
    int choice = !value && values[option] == switches ? 1 : index_of(value, values[option]);
    if (choice < 0)
        return fail_value(err, name, value, values[option]);
    store(options, (enum fp_option)option, inverted ? !choice : choice);
    return 0;
}

static bool starts_with_option(const char *text)
{
    size_t length = strcspn(text, SPACES ",=");
    for (size_t i = 0; names[i]; i++)
        if (length == strlen(names[i]) && strncasecmp(text, names[i], length) == 0)
            return true;
    return !length;
}

/* A file's name keeps its case, and each space that no option follows. Returns what is left. */
static const char *copy_file_name(char **out, const char *text)
{
    for (text += strspn(text, SPACES); *text && *text != ','; text++) {
        if (strchr(SPACES, *text) && starts_with_option(text + strspn(text, SPACES "\"'")))
            break;
        if (*text != '"' && *text != '\'')
            *(*out)++ = *text;
    }
    return text;
}

/* Copies `text` in lower case, with commas alone between words. */
static void tidy(char *out, const char *text)
{
    static const char of_file[] = "stack=";
    const char *start = out;
    if (fp_starts_with(text, "\xef\xbb\xbf"))
        text += 3;
    for (; *text; text++) {
        if (strchr(SPACES, *text)) {
            text += strspn(text, SPACES) - 1;
            bool inside_word = text[1] == '=' || text[1] == ':' ||
                               (out > start && (out[-1] == '=' || out[-1] == ':'));
            if (!inside_word)
                *out++ = ',';
        } else if (*text != '"' && *text != '\'') {
            *out++ = (char)tolower((unsigned char)*text);
        }
        if (*text == '=' && (size_t)(out - start) >= strlen(of_file) &&
            memcmp(out - strlen(of_file), of_file, strlen(of_file)) == 0)
            text = copy_file_name(&out, text + 1) - 1;
    }
    *out = '\0';
}

int fp_options_parse(struct fp_options *options, const char *text, struct fp_error *err)
{
    char words[FP_OPTIONS_MAX + 1], *rest = words;
    if (!text)
        return 0;
    if (strnlen(text, sizeof words) == sizeof words)
        return fp_fail(err, 0, "the options are longer than the limit of %d bytes", FP_OPTIONS_MAX);
    tidy(words, text);
    fp_make_printable(words);
    struct fp_options parsed = *options;
    for (char *word; (word = strsep(&rest, ","));)
        if (*word && parse_word(&parsed, word, err) < 0)
            return -1;
    *options = parsed;
    return 0;
}

bool fp_option_given(const struct fp_options *options, enum fp_option option)
{
    return options->given >> option & 1U;
}

const char *fp_option_name(enum fp_option option)
{
    return names[option];
}

const char *fp_level_name(enum fp_level level)
{
    return levels[level];
}

char *fp_option_value(const struct fp_options *options, enum fp_option option,
                      char text[FP_OPTION_VALUE_MAX])
{
    const struct fp_map *map = &options->map;
    if (option == FP_OPTION_BIND && options->bind == FP_BIND_PPR) {
        int length =
            snprintf(text, FP_OPTION_VALUE_MAX, "ppr:%d:%s", map->ranks, levels[map->level]);
        if (map->cores)
            (void)snprintf(text + length, FP_OPTION_VALUE_MAX - (size_t)length, ":pe=%d",
                           map->cores);
        return text;
    }
    const char *name = option == FP_OPTION_PROVIDER ? options->provider
                       : option == FP_OPTION_STACK  ? options->stack
                                                    : "";
    (void)snprintf(text, FP_OPTION_VALUE_MAX, "%s",
                   *name ? name : values[option][load(options, option)]);
    return text;
}
