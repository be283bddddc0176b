/* The short texts: options and maps, the plugin's line, CPU lists, version ranges, keys, and
 * Slurm's variables. */
#include "fuzz.h"

#include "base/idset.h"
#include "base/text.h"
#include "base/version.h"
#include "facts/job.h"
#include "gather/slurm/job.h"
#include "launch/plugstack.h"
#include "launch/variables.h"

#include <string.h>

static void options_print_and_read_back(struct fp_arena *arena, const char *text)
{
    struct fp_options options = {0}, again = {0};
    struct fp_error err;
    if (fp_options_parse(&options, text, &err) < 0) {
        REQUIRE(*err.text && !strchr(err.text, '\n'));
        return;
    }
    for (enum fp_option option = 0; option < FP_OPTION_COUNT; option++) {
        char value[FP_OPTION_VALUE_MAX], reread[FP_OPTION_VALUE_MAX];
        fp_option_value(&options, option, value);
        REQUIRE(!fp_options_parse(&again, fp_format(arena, "%s=%s", fp_option_name(option), value),
                                  &err));
        REQUIRE(fp_equal(value, fp_option_value(&again, option, reread)));
    }
}

static void plugstack_line_is_taken_or_refused(struct fp_arena *arena, const char *text)
{
    struct fp_strings words = fp_split(arena, text, " \n");
    struct fp_plugstack line;
    struct fp_error err;
    if (fp_plugstack_parse(words.items, words.count, &line, &err) < 0)
        REQUIRE(*err.text);
    REQUIRE(line.deadline_ms > 0 && *line.planner == '/' && (!line.config || *line.config == '/'));
}

static void lists_print_and_read_back(const char *text)
{
    static char list[FP_IDSET_TEXT_MAX];
    char cut[7];
    struct fp_idset set, again;
    if (fp_idset_parse(&set, text, NULL) < 0)
        return;
    REQUIRE(!fp_idset_parse(&again, fp_idset_format(&set, list, sizeof list), NULL));
    REQUIRE(!memcmp(&set, &again, sizeof set));
    REQUIRE(fp_starts_with(list, fp_idset_format(&set, cut, sizeof cut)));
}

static void only_good_ranges_match(const char *text)
{
    REQUIRE(!fp_version_matches("2.2.0", text) || !fp_version_check_range(text, NULL));
    REQUIRE(fp_version_compare(text, "2.2") == -fp_version_compare("2.2", text));
}

/* Each line is a variable. */
static void any_environment_gives_a_job(struct fp_arena *arena, const char *text)
{
    struct fp_strings entries = fp_split(arena, text, "\n");
    struct fp_job job;
    fp_strings_add(arena, &entries, NULL);
    fp_job_from_environment(arena, (char *const *)entries.items, FP_STEP_UNKNOWN, &job);
    REQUIRE(job.ranks >= 1 && job.ranks <= job.most_ranks && job.most_ranks <= FP_RANKS_MAX);
    REQUIRE(job.local_rank < job.ranks && !fp_env_get(&job.env, FP_VAR_UNDO_LOG));
    fp_job_mark_daemons(arena, &job);
    struct fp_env_access access = fp_env_access(arena, &job.env);
    struct fp_key_choice choice = fp_key_choose(&access, job.id, (struct fp_key){0});
    for (int i = 0; i < FP_KEY_SPELLINGS; i++)
        REQUIRE(choice.action[i] != FP_KEY_KEEP || choice.from_user);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fp_arena *arena = fp_arena_new();
    const char *text = fp_strndup(arena, size ? (const char *)data : "", size);
    options_print_and_read_back(arena, text);
    plugstack_line_is_taken_or_refused(arena, text);
    lists_print_and_read_back(text);
    only_good_ranges_match(text);
    any_environment_gives_a_job(arena, text);
    fp_arena_free(arena);
    return 0;
}
