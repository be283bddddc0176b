/* srun's command line, the commands within it, and the files that they name. The input is one
 * argument a line, then NEXT and one variable a line, then NEXT and the text of the file "f". */
#include "scratch.h"

#include "base/text.h"
#include "decide/decide.h"
#include "gather/slurm/submission.h"
#include "gather/stack/mca.h"
#include "launch/variables.h"

#include <string.h>

#define NEXT "\n--next--\n"

static char *cut(char **rest)
{
    char *part = *rest, *next = strstr(part, NEXT);
    *rest = next ? next + strlen(NEXT) : part + strlen(part);
    if (next)
        *next = '\0';
    return part;
}

/* No input may name a file outside the scratch folder. */
static void confine(char *text)
{
    for (char *at = text; *at; at++)
        if ((*at == '/' && (at == text || at[-1] != '.')) || (*at == '.' && at[1] == '.'))
            *at = '_';
}

/* The choice, as if the program were Open MPI's. */
static void check_choice(struct fp_arena *arena, struct fp_facts facts)
{
    struct fp_pmi_client client = {"app", FP_MPI_OPEN_MPI, NULL, fp_split(arena, "pmix", " "),
                                   NULL};
    facts.submission.clients = &client;
    facts.submission.client_count = 1;
    facts.submission.available =
        (struct fp_mpi_types){.known = true, .types = fp_split(arena, "pmi2 pmix", " ")};
    const struct fp_plan *plan = fp_plan_make(arena, &facts);
    const struct fp_setting *type = fp_settings_find(&plan->env, "SLURM_MPI_TYPE");
    if (type && type->value)
        REQUIRE(fp_equal(type->value, "pmix") && !fp_srun_value(&facts.submission.line, "mpi"));
    for (size_t i = 0; i < plan->finding_count; i++)
        REQUIRE(!strpbrk(plan->findings[i].message, "\r\n\033"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fp_arena *arena = fp_arena_new();
    char *rest = fp_strndup(arena, (const char *)data, size);
    confine(rest);
    struct fp_strings arguments = fp_split(arena, cut(&rest), "\n");
    struct fp_strings entries = fp_split(arena, cut(&rest), "\n");
    fp_strings_add(arena, &entries, NULL);
    write_scratch_file("f", rest, strlen(rest));

    struct fp_job job = {.slurm_version = "22.05.8",
                         .directory = scratch,
                         .slurm_conf = {.known = true, .plugin_dir = scratch},
                         .env = fp_env_from_entries(arena, (char *const *)entries.items)};
    fp_env_set(arena, &job.env, "PATH", scratch);
    job.command = arguments;
    struct fp_facts facts = {.job = job,
                             .options = {.strict = true, .mpi = FP_MPI_PATH},
                             .submission = {.by = size % 8 ? FP_BY_SRUN : FP_BY_SBATCH_OR_SALLOC}};
    fp_submission_parse(arena, &facts);
    fp_submission_read(arena, &facts);
    const struct fp_plan *plan = fp_plan_make(arena, &facts);
    const struct fp_setting *flags = fp_settings_find(&plan->env, FP_VAR_SRUN_FLAGS);
    REQUIRE(facts.submission.by != FP_BY_SRUN || (flags && flags->value));
    check_choice(arena, facts);

    struct fp_env settings = {0};
    fp_mca_parse(arena, rest, "OMPI_MCA_", &settings);
    for (size_t i = 0; i < settings.count; i++)
        REQUIRE(fp_is_variable_name(settings.items[i].name));
    fp_arena_free(arena);
    return 0;
}
