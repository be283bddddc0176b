#include "facts/submission.h"

#include "launch/key.h"

static const struct fp_field type_fields[] = {
    FP_FIELD(fp_mpi_types, known, BOOL),          FP_FIELD(fp_mpi_types, from_site, BOOL),
    FP_FIELD(fp_mpi_types, default_type, STRING), FP_FIELD(fp_mpi_types, types, STRINGS),
    FP_FIELD(fp_mpi_types, pmix_lacks, STRING),   {0},
};

static const struct fp_field client_fields[] = {
    FP_FIELD(fp_pmi_client, program, NAME),
    FP_ENUM_FIELD(fp_pmi_client, mpi, fp_mpi_names),
    FP_FIELD(fp_pmi_client, version, STRING),
    FP_FIELD(fp_pmi_client, traits, STRINGS),
    {0},
};

const struct fp_field fp_submission_fields[] = {
    FP_FIELD(fp_submission, supposed, BOOL),
    FP_FIELD(fp_submission, in_container, BOOL),
    FP_FIELD(fp_submission, lone_task, BOOL),
    FP_FIELD(fp_submission, farm, STRING),
    FP_FIELD(fp_submission, doubt, STRING),
    FP_ARRAY_FIELD(fp_submission, clients, client_count, fp_pmi_client, client_fields),
    FP_STRUCT_FIELD(fp_submission, available, type_fields),
    {0},
};

bool fp_submission_starts_daemons(const struct fp_submission *submission)
{
    if (submission->by != FP_BY_SRUN)
        return false;
    const struct fp_strings *command = &submission->line.components[0].command;
    return fp_starts_daemon(command->items, command->count);
}
