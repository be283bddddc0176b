/* The planner's reply, as the plugin reads it. */
#include "fuzz.h"

#include "base/idset.h"
#include "base/text.h"
#include "launch/protocol.h"

#include <string.h>

static void check_variable(void *end, const char *name, const char *value)
{
    REQUIRE(fp_is_variable_name(name));
    REQUIRE(!value || value + strlen(value) < (const char *)end);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *reply = (const char *)data;
    if (fp_reply_check(reply, size, NULL) < 0)
        return 0;
    for (int rank = -1; rank < 3; rank++) {
        struct fp_idset set;
        const char *cpus = fp_reply_find(reply, rank, FP_REPLY_CPUS);
        const char *memory = fp_reply_find(reply, rank, FP_REPLY_MEMORY);
        REQUIRE(!cpus || !fp_idset_parse(&set, cpus, NULL));
        REQUIRE(!memory || (*memory && !fp_idset_parse(&set, memory + 1, NULL)));
        fp_reply_variables(reply, rank, check_variable, (void *)(reply + size));
    }
    return 0;
}
