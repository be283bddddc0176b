#include "launch/command_line.h"

#include "base/error.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum takes { NO_VALUE, ATTACHED_VALUE, VALUE, TAKES_COUNT };

/* The options that every Slurm from 22.05 to 26.05 has, as NAME or NAME/LETTER. */
static const char *const of_srun[TAKES_COUNT] = {
    [NO_VALUE] =
        "contiguous debugger-test disable-status/X exact help/h hold/H interactive label/l "
        "multi-prog no-allocate/Z overcommit/O oversubscribe/s preserve-env/E quiet/Q "
        "quit-on-interrupt reboot spread-job test-only unbuffered/u usage use-min-nodes verbose/v "
        "version/V whole",
    [ATTACHED_VALUE] =
        "bcast compress exclusive immediate/I kill-on-bad-exit/K nice no-kill/k overlap propagate "
        "pty resv-ports send-libs x11",
    [VALUE] =
        "accel-bind account/A acctg-freq bb bbf bcast-exclude begin/b chdir/D cluster "
        "cluster-constraint clusters/M comment constraint/C container context core-spec/S "
        "cores-per-socket cpu-bind cpu_bind cpu-freq cpus-per-gpu cpus-per-task/c deadline "
        "delay-boot dependency/d distribution/m epilog error/e exclude/x export extra-node-info/B "
        "gpu-bind gpu-freq gpus/G gpus-per-node gpus-per-socket gpus-per-task gres gres-flags "
        "het-group hint input/i job-name/J jobid licenses/L mail-type mail-user mcs-label mem "
        "mem-bind mem-per-cpu mem-per-gpu mincpus mpi msg-timeout network nodefile/F nodelist/w "
        "nodes/N ntasks/n ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket "
        "ntasks-per-tres open-mode output/o pack-group partition/p prefer priority profile prolog "
        "qos/q relative/r reservation signal slurmd-debug sockets-per-node switches task-epilog "
        "task-prolog tasks-per-node thread-spec threads/T threads-per-core time/t time-min tmp "
        "wait/W wckey",
};

static const char *const of_some_releases[TAKES_COUNT] = {
    [NO_VALUE] = "async consolidate-segments parsable spread-segments stepmgr wait-for-children",
    [ATTACHED_VALUE] = "external-launcher oom-kill-step",
    [VALUE] = "autocomplete container-id container-type extra gid ignore-signals mem-update power "
              "resources segment treewidth tres-bind tres-per-task uid",
};

/* Those of fabprep, pyxis and other widespread plugins. */
static const char *const of_plugins[TAKES_COUNT] = {
    [NO_VALUE] = "container-mount-home no-container-mount-home container-remap-root "
                 "no-container-remap-root container-entrypoint no-container-entrypoint "
                 "container-entrypoint-log container-writable container-readonly",
    [ATTACHED_VALUE] = "",
    [VALUE] = "fabprep spank container-image container-mounts container-workdir container-name "
              "container-save container-env environment uenv view",
};

/* What sbatch and salloc have beside those, or in their place. */
static const char *const of_allocators[TAKES_COUNT] = {
    [NO_VALUE] = "bell external ignore-pbs no-bell no-requeue no-shell wait/W",
    [ATTACHED_VALUE] = "get-user-env kill-command/K requeue",
    [VALUE] = "array/a batch export-file kill-on-invalid-dep wait-all-nodes wrap",
};

static const char *const aliases[][2] = {{"cluster", "clusters"},
                                         {"cpu_bind", "cpu-bind"},
                                         {"pack-group", "het-group"},
                                         {"tasks-per-node", "ntasks-per-node"}};

struct option {
    const char *name; /* not terminated */
    size_t length;
    enum takes takes;
};

struct search {
    const char *typed; /* a long name or the start of one; NULL to find `letter` */
    size_t length;
    char letter;
    struct option exact, abbreviated;
    int abbreviations;
};

static void search_in(const char *const lists[TAKES_COUNT], struct search *search)
{
    for (enum takes takes = 0; takes < TAKES_COUNT; takes++) {
        for (const char *at = lists[takes]; *at && !search->exact.name; at += strspn(at, " ")) {
            struct option option = {at, strcspn(at, "/ "), takes};
            at += option.length;
            if (!search->typed) {
                if (at[0] == '/' && at[1] == search->letter)
                    search->exact = option;
            } else if (strncmp(option.name, search->typed, search->length) == 0) {
                if (option.length == search->length)
                    search->exact = option;
                search->abbreviated = option;
                search->abbreviations++;
            }
            at += strcspn(at, " ");
        }
    }
}

/* The option that is spelt out, or the only one that is abbreviated. Its name is NULL if none.
 * Slurm refuses an ambiguous abbreviation, so an option that it may lack spoils none. */
static struct option find(const struct fp_line_reader *reader, struct search search)
{
    static const char *const *const by_spread[] = {of_srun, of_some_releases, of_plugins};
    struct option only = {0};
    if (reader->of_allocator)
        search_in(of_allocators, &search);
    for (size_t i = 0; i < FP_COUNT(by_spread); i++) {
        search_in(by_spread[i], &search);
        if (search.abbreviations == 1)
            only = search.abbreviated;
    }
    return search.exact.name ? search.exact : only;
}

static const char *take(struct fp_line_reader *reader)
{
    if (!reader->count)
        return NULL;
    reader->count--;
    return *reader->words++;
}

static bool is_in_component(const struct fp_line_reader *reader, size_t index)
{
    return index < reader->count && !fp_equal(reader->words[index], ":");
}

static void name_option(struct fp_line_item *item, const char *name, size_t length)
{
    item->is_option = true;
    (void)snprintf(item->name, sizeof item->name, "%.*s", (int)length, name);
    for (size_t i = 0; i < FP_COUNT(aliases); i++)
        if (fp_equal(item->name, aliases[i][0]))
            (void)snprintf(item->name, sizeof item->name, "%s", aliases[i][1]);
}

static void read_long_option(struct fp_line_reader *reader, const char *text,
                             struct fp_line_item *item)
{
    size_t length = strcspn(text, "=");
    struct option option = find(reader, (struct search){.typed = text, .length = length});
    name_option(item, option.name ? option.name : text, option.name ? option.length : length);
    if (text[length]) {
        item->value = text + length + 1;
    } else if (option.name) {
        item->value = option.takes == VALUE ? take(reader) : NULL;
    } else if (is_in_component(reader, 0) && is_in_component(reader, 1) &&
               reader->words[0][0] != '-') {
        reader->doubtful = true;
        item->value = take(reader);
    }
}

static void read_letter(struct fp_line_reader *reader, struct fp_line_item *item)
{
    const char *letter = reader->letters, *rest = letter[1] ? letter + 1 : NULL;
    struct option option = find(reader, (struct search){.letter = *letter});
    name_option(item, option.name ? option.name : letter, option.name ? option.length : 1);
    reader->doubtful |= !option.name;
    reader->letters = option.name && option.takes == NO_VALUE ? rest : NULL;
    if (option.takes != NO_VALUE)
        item->value = rest || option.takes == ATTACHED_VALUE ? rest : take(reader);
}

static void read_command(struct fp_line_reader *reader, struct fp_line_item *item)
{
    /* Only srun has a program in each component. Behind another's, a colon is an argument. */
    bool takes_rest = reader->of_allocator && is_in_component(reader, 0);
    item->command = reader->words;
    for (; takes_rest ? reader->count > 0 : is_in_component(reader, 0); take(reader))
        item->command_count++;
    take(reader);
    reader->ended = !reader->count;
}

bool fp_line_next(struct fp_line_reader *reader, struct fp_line_item *item)
{
    *item = (struct fp_line_item){0};
    if (reader->ended)
        return false;
    const char *word = reader->count ? reader->words[0] : "";
    if (reader->letters) {
        read_letter(reader, item);
        return true;
    }
    bool has_dash = word[0] == '-' && word[1];
    if (has_dash)
        take(reader);
    if (!has_dash || fp_equal(word, "--")) {
        read_command(reader, item);
    } else if (word[1] == '-') {
        read_long_option(reader, word + 2, item);
    } else {
        reader->letters = word + 1;
        read_letter(reader, item);
    }
    return true;
}
