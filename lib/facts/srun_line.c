#include "facts/srun_line.h"

#include "base/text.h"
#include "base/words.h"

#include <string.h>

/* The long options of Slurm 22.05 to 26.05, and of widespread plugins. */
static const char flags[] =
    "async consolidate-segments contiguous debugger-test disable-status exact help hold "
    "interactive label multi-prog no-allocate overcommit oversubscribe parsable preserve-env quiet "
    "quit-on-interrupt reboot spread-job spread-segments stepmgr test-only unbuffered usage "
    "use-min-nodes verbose version wait-for-children whole "
    /* These take a value only after "=". */
    "bcast compress exclusive external-launcher immediate kill-on-bad-exit nice no-kill "
    "oom-kill-step overlap propagate pty resv-ports send-libs x11 "
    /* pyxis */
    "container-mount-home no-container-mount-home container-remap-root no-container-remap-root "
    "container-entrypoint no-container-entrypoint container-entrypoint-log container-writable "
    "container-readonly";

static const char valued[] =
    "account acctg-freq bb bbf bcast-exclude begin chdir cluster-constraint clusters comment "
    "constraint container container-id core-spec cores-per-socket cpu-bind cpu_bind cpu-freq "
    "cpus-per-gpu cpus-per-task deadline delay-boot dependency distribution epilog error exclude "
    "export extra extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node gpus-per-socket "
    "gpus-per-task gres gres-flags het-group hint input job-name jobid licenses mail-type "
    "mail-user "
    "mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus mpi msg-timeout network nodefile "
    "nodelist nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket "
    "ntasks-per-tres open-mode output partition power prefer priority profile prolog qos relative "
    "reservation segment signal slurmd-debug sockets-per-node switches task-epilog task-prolog "
    "tasks-per-node thread-spec threads threads-per-core time time-min tmp tres-bind tres-per-task "
    "uid wait wckey "
    "fabprep spank container-image container-mounts container-workdir container-name "
    "container-save container-env environment  uenv view";

static const struct {
    char letter;
    const char *name;
} letters[] = {
    {'A', "account"},
    {'B', "extra-node-info"},
    {'C', "constraint"},
    {'D', "chdir"},
    {'F', "nodefile"},
    {'G', "gpus"},
    {'J', "job-name"},
    {'L', "licenses"},
    {'M', "clusters"},
    {'N', "nodes"},
    {'S', "core-spec"},
    {'T', "threads"},
    {'W', "wait"},
    {'b', "begin"},
    {'c', "cpus-per-task"},
    {'d', "dependency"},
    {'e', "error"},
    {'i', "input"},
    {'m', "distribution"},
    {'n', "ntasks"},
    {'o', "output"},
    {'p', "partition"},
    {'q', "qos"},
    {'r', "relative"},
    {'t', "time"},
    {'w', "nodelist"},
    {'x', "exclude"},
    {'E', "preserve-env"},
    {'H', "hold"},
    {'O', "overcommit"},
    {'Q', "quiet"},
    {'V', "version"},
    {'X', "disable-status"},
    {'Z', "no-allocate"},
    {'h', "help"},
    {'l', "label"},
    {'s', "oversubscribe"},
    {'u', "unbuffered"},
    {'v', "verbose"},
    {'I', "immediate"},
    {'K', "kill-on-bad-exit"},
    {'k', "no-kill"},
};

struct parser {
    struct fp_arena *arena;
    struct fp_srun *srun;
    struct fp_srun_component *component;
    struct fp_strings words; /* what is left of the component */
};

static const char *take(struct parser *parser)
{
    const char *word = parser->words.count ? parser->words.items[0] : NULL;
    parser->words = fp_words_from(&parser->words, 1);
    return word;
}

static void add(struct parser *parser, const char *name, const char *value)
{
    if (fp_equal(name, "cpu_bind"))
        name = "cpu-bind";
    else if (fp_equal(name, "tasks-per-node"))
        name = "ntasks-per-node";
    struct fp_srun_component *component = parser->component;
    *FP_APPEND(parser->arena, component->options, component->option_count) =
        (struct fp_srun_option){name, value};
}

/* Returns the option that `name` spells, or the only one that it abbreviates; else NULL. */
static const char *full_name(struct fp_arena *arena, const char *name)
{
    if (fp_word_in(name, flags) || fp_word_in(name, valued))
        return name;
    const char *const lists[] = {flags, valued};
    const char *found = NULL;
    for (size_t i = 0; i < FP_COUNT(lists); i++) {
        for (const char *at = lists[i]; *at; at += strspn(at, " ")) {
            size_t length = strcspn(at, " ");
            if (strlen(name) < length && fp_starts_with(at, name)) {
                if (found)
                    return NULL;
                found = fp_strndup(arena, at, length);
            }
            at += length;
        }
    }
    return found;
}

static void read_long_option(struct parser *parser, const char *text)
{
    char *rest = fp_strdup(parser->arena, text);
    const char *typed = strsep(&rest, "="), *value = rest;
    const char *name = full_name(parser->arena, typed);
    if (!value && name && fp_word_in(name, valued)) {
        value = take(parser);
    } else if (!value && !name && parser->words.count > 1 && parser->words.items[0][0] != '-') {
        parser->srun->doubtful = true;
        value = take(parser);
    }
    add(parser, name ? name : typed, value);
}

static void read_short_options(struct parser *parser, const char *text)
{
    for (; *text; text++) {
        const char *name = NULL, *attached = text[1] ? text + 1 : NULL;
        for (size_t i = 0; i < FP_COUNT(letters); i++)
            if (letters[i].letter == *text)
                name = letters[i].name;
        if (!name) {
            parser->srun->doubtful = true;
            return;
        }
        if (fp_word_in(name, valued) || strchr("IKk", *text)) {
            add(parser, name, attached || strchr("IKk", *text) ? attached : take(parser));
            return;
        }
        add(parser, name, NULL);
    }
}

static void read_component(struct parser *parser)
{
    while (parser->words.count && parser->words.items[0][0] == '-' && parser->words.items[0][1]) {
        const char *word = take(parser);
        if (fp_equal(word, "--"))
            break;
        if (word[1] == '-')
            read_long_option(parser, word + 2);
        else
            read_short_options(parser, word + 1);
    }
    parser->component->command = parser->words;
}

struct fp_srun fp_srun_parse(struct fp_arena *arena, const struct fp_strings *arguments)
{
    struct fp_srun srun = {0};
    struct fp_strings rest = fp_words_from(arguments, 1);
    do {
        struct parser parser = {
            arena, &srun, FP_APPEND(arena, srun.components, srun.component_count), {rest.items, 0}};
        while (parser.words.count < rest.count && !fp_equal(rest.items[parser.words.count], ":"))
            parser.words.count++;
        rest = fp_words_from(&rest, parser.words.count + 1);
        read_component(&parser);
    } while (rest.count);
    for (size_t i = srun.component_count - 1; i-- > 0;)
        if (!srun.components[i].command.count)
            srun.components[i].command = srun.components[i + 1].command;
    return srun;
}

const struct fp_srun_option *fp_srun_component_option(const struct fp_srun_component *component,
                                                      const char *name)
{
    for (size_t i = component->option_count; i-- > 0;)
        if (fp_equal(component->options[i].name, name))
            return &component->options[i];
    return NULL;
}

const struct fp_srun_option *fp_srun_option(const struct fp_srun *srun, const char *name)
{
    const struct fp_srun_option *option = NULL;
    for (size_t i = srun->component_count; !option && i-- > 0;)
        option = fp_srun_component_option(&srun->components[i], name);
    return option;
}

const char *fp_srun_value(const struct fp_srun *srun, const char *name)
{
    const struct fp_srun_option *option = fp_srun_option(srun, name);
    return option ? option->value : NULL;
}
