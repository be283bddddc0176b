#include "suite.h"

#include "base/file.h"
#include "base/text.h"
#include "diagnose/job_log.h"
#include "diagnose/lines.h"
#include "rules/symptoms.h"
#include "json/json.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define RANKS 9
#define WRAP_COLUMN 37

struct sample {
    const char *ids, *why;
    struct fp_strings lines;
};

static struct sample *read_samples(size_t *count)
{
    const char *path =
        fp_format(arena, "%s/tests/unit/data/doctor_logs.txt", getenv("FP_SOURCE_DIR"));
    char *rest = fp_read_file(arena, AT_FDCWD, path, 1 << 20, NULL, NULL);
    ck_assert_msg(rest, "cannot read %s", path);
    struct sample *samples = NULL;
    *count = 0;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (fp_starts_with(line, "=== ")) {
            struct sample *sample = FP_APPEND(arena, samples, *count);
            sample->ids = strsep(&line, ":") + strlen("=== ");
            sample->why = line;
        } else if (*count) {
            fp_strings_add(arena, &samples[*count - 1].lines, line);
        }
    }
    return samples;
}

static struct fp_plan *diagnose(struct fp_arena *scratch, struct fp_rules *rules, const char *text,
                                size_t length, size_t piece)
{
    size_t count;
    struct fp_error err;
    const struct fp_rule *list = fp_rules_list(rules, &count);
    struct fp_job_log *log = fp_job_log_new(scratch, list, count, &err);
    ck_assert_msg(log, "%s", err.text);
    for (size_t at = 0; at < length; at += piece)
        fp_job_log_feed(log, text + at, length - at < piece ? length - at : piece);
    struct fp_plan *plan = fp_plan_new(scratch, &(struct fp_options){0}, 0);
    fp_job_log_report(log, plan);
    return plan;
}

static struct fp_plan *diagnose_text(const char *text)
{
    return diagnose(arena, fp_rules_new(arena), text, strlen(text), FP_LINE_MAX);
}

static const char *ids_of(const struct fp_plan *plan)
{
    struct fp_strings ids = {0};
    for (size_t i = 0; i < plan->finding_count; i++)
        fp_strings_add(arena, &ids, fp_strdup(arena, plan->findings[i].id + strlen("log-")));
    return ids.count ? fp_join(arena, &ids, " ") : "none";
}

static const struct form {
    const char *name;
    const char *before, *after; /* each line; "%" in `before` is the rank */
    bool by_all_ranks, wrapped, utf16;
} forms[] = {
    {"plain", "", .after = "\n"},
    {"coloured, with CRLF", "\033[1;31m", .after = "\033[0m\r\n"},
    {"UTF-16", "", "\r\n", .utf16 = true},
    {"from several ranks", "", "\n", .by_all_ranks = true},
    {"wrapped", "", "\n", .wrapped = true},
    {"srun -l, wrapped and interleaved", " %: ", "\n", true, true, false},
    {"--tag-output, wrapped and interleaved", "[1,%]<stderr>:", "\n", true, true, false},
    {"--timestamp-output", "Fri Jan 31 10:00:0% 2025[1,%]<stderr>:", "\n", true, true, false},
    {"timed, wrapped and interleaved", "2025-01-31 10:00:0%.5 [n%:4%] ", "\n", true, true, false},
};

static void put_line(FILE *out, const struct form *form, const char *text, int length)
{
    for (int rank = 0; rank < (form->by_all_ranks ? RANKS : 1); rank++) {
        for (const char *at = form->before; *at; at++)
            (void)fputc(*at == '%' ? '0' + rank : *at, out);
        (void)fprintf(out, "%.*s%s", length, text, form->after);
    }
}

/* Wraps at the first space past the column, as a mail program might. */
static char *render(const struct sample *sample, const struct form *form, size_t *length)
{
    char *text;
    FILE *out = open_memstream(&text, length);
    for (size_t i = 0; i < sample->lines.count; i++) {
        const char *line = sample->lines.items[i], *space;
        while (form->wrapped && strlen(line) > WRAP_COLUMN &&
               (space = strchr(line + WRAP_COLUMN, ' '))) {
            put_line(out, form, line, (int)(space - line));
            line = space + 1;
        }
        put_line(out, form, line, (int)strlen(line));
    }
    (void)fclose(out);
    fp_arena_defer(arena, free, text);
    if (!form->utf16)
        return text;
    char *wide = fp_alloc(arena, *length + 1, 2);
    wide[0] = '\xff';
    wide[1] = '\xfe';
    for (size_t i = 0; i < *length; i++)
        wide[2 * i + 2] = text[i];
    *length = 2 * *length + 2;
    return wide;
}

START_TEST(samples_are_diagnosed)
{
    const struct form *form = &forms[_i];
    struct fp_rules *rules = fp_rules_new(arena);
    struct fp_strings wrong = {0};
    size_t count, length;
    const struct sample *samples = read_samples(&count);
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        /* Copies of a lone rank's output are a fault, and wrapping parts a line from its marks. */
        if (fp_equal(sample->ids, "none") && (form->by_all_ranks || form->wrapped))
            continue;
        const char *text = render(sample, form, &length);
        struct fp_arena *scratch = fp_arena_new();
        const char *ids = ids_of(diagnose(scratch, rules, text, length, form->utf16 ? 3 : length));
        fp_arena_free(scratch);
        if (!fp_equal(ids, sample->ids))
            fp_strings_add(arena, &wrong,
                           fp_format(arena, "%s:%s gives %s", sample->ids, sample->why, ids));
    }
    ck_assert_msg(!wrong.count, "%s:\n%.3000s", form->name, fp_join(arena, &wrong, "\n"));
}
END_TEST

START_TEST(every_rule_has_a_sample_and_real_causes)
{
    size_t rule_count, count;
    const struct fp_rule *rules = fp_rules_list(fp_rules_new(arena), &rule_count);
    const struct sample *samples = read_samples(&count);
    struct fp_strings sampled = {0}, known = {0};
    for (size_t i = 0; i < count; i++)
        fp_strings_add(arena, &sampled, fp_format(arena, "log-%s", samples[i].ids));
    fp_strings_add(arena, &known, "*");
    for (size_t i = 0; i < rule_count; i++)
        fp_strings_add(arena, &known, rules[i].id);
    for (const struct fp_rule *rule = rules; rule < rules + rule_count; rule++) {
        struct fp_strings causes = {0};
        if (!rule->log)
            continue;
        ck_assert_msg(fp_strings_has(&sampled, rule->id), "%s has no sample", rule->id);
        ck_assert_msg(fp_is_set(rule->fix) && fp_is_set(rule->source), "%s", rule->id);
        fp_json_get_strings(arena, rule->file, rule->log, "follows", &causes, NULL);
        for (size_t i = 0; i < causes.count; i++)
            ck_assert_msg(fp_strings_has(&known, causes.items[i]), "%s", causes.items[i]);
    }
}
END_TEST

static const struct {
    const char *why, *log, *evidence;
} quotes[] = {
    {"the labels are left out", "start\n\n 7: [n1:10] PML cm  cannot be selected \r\n",
     "Line 3: \"PML cm cannot be selected\""},
    {"repeats are counted", "PML cm cannot be selected\nPML cm cannot be selected",
     "Line 1, one of 2 like it: "},
    {"both ends of a message show", "Host: n1\nFramework: psec\nComponent: munge\n",
     "Line 2: \"Framework: psec ... Component: munge\""},
    {"a phrase that is cut within a word", "Duplicate GP\nU detected : rank 0\n",
     "Line 2: \"Duplicate GPU detected\""},
    {"a progress bar is no new line", "10%\r20%\r# 30%\rDuplicate GPU detected\n", "Line 1: "},
    {"nothing steers the terminal", "Duplicate GPU detected\a\x9b\177\033]x\n",
     "\"Duplicate GPU detected ??x\""},
};

START_TEST(evidence_is_quoted)
{
    const struct fp_plan *plan = diagnose_text(quotes[_i].log);
    ck_assert_uint_eq(plan->finding_count, 1);
    ck_assert_msg(strstr(plan->findings[0].message, quotes[_i].evidence), "%s: %s", quotes[_i].why,
                  plan->findings[0].message);
}
END_TEST

static const char *repeat(const char *text, size_t times)
{
    char *result = fp_alloc(arena, strlen(text) * times + 1, 1);
    for (char *at = result; times--;)
        at = stpcpy(at, text);
    return result;
}

START_TEST(phrase_is_found_across_the_parts_of_a_long_line)
{
    const char *text = fp_format(arena, "%s Duplicate GPU detected %s",
                                 repeat("x", 2 * FP_LINE_MAX - 10), repeat("y", FP_LINE_MAX));
    ck_assert_str_eq(ids_of(diagnose_text(text)), "gpu-shared-by-ranks");
}
END_TEST

START_TEST(message_is_followed_through_other_ranks_noise)
{
    const char *noise = repeat("1: step done\n", 500);
    ck_assert_str_eq(ids_of(diagnose_text(
                         fp_format(arena, "0: Framework: psec\n%s0: Component: munge\n", noise))),
                     "pmix-lacks-munge");
    ck_assert_str_eq(ids_of(diagnose_text(
                         fp_format(arena, "0: Framework: psec\n%s1: Component: munge\n", noise))),
                     "none");
}
END_TEST

START_TEST(only_other_processes_make_copies)
{
    ck_assert_str_eq(ids_of(diagnose_text("0: ring n=1\n0: ring n=1\n")), "none");
    ck_assert_str_eq(ids_of(diagnose_text("0: ring n=1\n1: ring n=1\n")), "singletons");
}
END_TEST

START_TEST(labels_tell_copies_from_runs_in_turn)
{
    const char *first = "0: Using 1 MPI process\n0: Performance: 3\n";
    const char *second = "1: Using 1 MPI process\n1: Performance: 3\n";
    ck_assert_str_eq(ids_of(diagnose_text(repeat(first, 2))), "none");
    ck_assert_str_eq(ids_of(diagnose_text(fp_format(arena, "%s%s", first, second))), "singletons");
}
END_TEST

START_TEST(warning_that_mpi_did_not_survive_is_an_error)
{
    const char *cause = "PMIX ERROR: ERROR in file gds_shmem2.c at line 1\n";
    ck_assert(!fp_plan_has_error(diagnose_text(cause)));
    ck_assert(fp_plan_has_error(
        diagnose_text(fp_format(arena, "%sAn error occurred in MPI_Init", cause))));
}
END_TEST

START_TEST(cause_takes_on_its_effects_severity_but_not_from_afar)
{
    const char *cause = "PMI server not found\n", *effect = "ring n=1\nring n=1\n";
    ck_assert(!fp_plan_has_error(diagnose_text(cause)));
    const struct fp_plan *plan = diagnose_text(fp_format(arena, "%s%s", cause, effect));
    ck_assert_str_eq(ids_of(plan), "intel-pmi-server-missing");
    ck_assert(fp_plan_has_error(plan));
    plan = diagnose_text(fp_format(arena, "%s%s%s", cause, repeat("step\n", 3000), effect));
    ck_assert_str_eq(ids_of(plan), "intel-pmi-server-missing singletons");
}
END_TEST

static const struct {
    const char *log, *error;
} malformed[] = {
    {"\"text\"", "must be an object"},
    {"{}", "needs \"match\""},
    {"{\"match\": []}", "needs \"match\""},
    {"{\"match\": [[]]}", "each wording must be a text"},
    {"{\"match\": [3]}", "each wording must be a text"},
    {"{\"match\": \"lost ... ->\"}", "\"->\" needs at least 3 letters"},
    {"{\"match\": \"lost|\"}", "needs at least 3 letters"},
    {"{\"match\": \"lost\", \"copies\": 0}", "must be from 1"},
    {"{\"match\": \"lost\", \"unles\": \"found\"}", "unless"},
    {"{\"match\": \"lost\", \"with\": [1]}", "with"},
    {"{\"match\": \"lost\", \"once\": [1]}", "each wording must be a text"},
    {"{\"match\": \"lost\", \"fatal\": 1}", "fatal"},
};

START_TEST(malformed_rule_is_refused)
{
    const char *text = fp_format(arena, "{\n\"log\": %s}", malformed[_i].log);
    struct fp_json_file file;
    struct fp_error err;
    ck_assert_int_eq(fp_json_parse(arena, "site.json", text, strlen(text), &file, &err), 0);
    struct fp_rule rule = {.id = "mine",
                           .file = &file,
                           .json = file.root,
                           .log = json_object_object_get(file.root, "log")};
    ck_assert_int_eq(fp_log_check_rule(arena, &rule, &err), -1);
    ck_assert_msg(strstr(err.text, malformed[_i].error) && strstr(err.text, "site.json:2"), "%s",
                  err.text);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, samples_are_diagnosed, forms);
    tcase_add_test(tests, every_rule_has_a_sample_and_real_causes);
    add_table_test(tests, evidence_is_quoted, quotes);
    tcase_add_test(tests, phrase_is_found_across_the_parts_of_a_long_line);
    tcase_add_test(tests, message_is_followed_through_other_ranks_noise);
    tcase_add_test(tests, only_other_processes_make_copies);
    tcase_add_test(tests, cause_takes_on_its_effects_severity_but_not_from_afar);
    tcase_add_test(tests, labels_tell_copies_from_runs_in_turn);
    tcase_add_test(tests, warning_that_mpi_did_not_survive_is_an_error);
    add_table_test(tests, malformed_rule_is_refused, malformed);
}
