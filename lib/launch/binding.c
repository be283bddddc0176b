#include "launch/binding.h"

#include "base/idset.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's numbers, which older headers do not all have. */
enum { POLICY_PREFERRED = 1, POLICY_BIND, POLICY_INTERLEAVE, POLICY_PREFERRED_MANY = 5 };

int fp_bind_cpus(const char *cpus, struct fp_error *err)
{
    struct fp_idset set;
    if (fp_idset_parse(&set, cpus, err) < 0)
        return -1;
    if (syscall(SYS_sched_setaffinity, 0, sizeof set.words, set.words) < 0)
        return fp_fail(err, errno, "cannot bind to CPUs %.200s", cpus);
    return 0;
}

static bool set_policy(int policy, const struct fp_idset *nodes)
{
    return syscall(SYS_set_mempolicy, policy, nodes->words, (unsigned long)FP_ID_LIMIT) == 0;
}

int fp_bind_memory(enum fp_mem_mode mode, const char *nodes, struct fp_error *err)
{
    struct fp_idset set;
    if (mode == FP_MEM_OFF)
        return 0;
    if (fp_idset_parse(&set, nodes, err) < 0)
        return -1;
    /* Kernels before 5.15 can prefer one node only, and take the set's first. */
    if (mode == FP_MEM_PREFER && fp_idset_count(&set) > 1 &&
        set_policy(POLICY_PREFERRED_MANY, &set))
        return 0;
    int policy = mode == FP_MEM_LOCAL    ? POLICY_BIND
                 : mode == FP_MEM_PREFER ? POLICY_PREFERRED
                                         : POLICY_INTERLEAVE;
    /* A kernel without NUMA has one node, so every policy already holds. */
    if (!set_policy(policy, &set) && errno != ENOSYS)
        return fp_fail(err, errno, "cannot set the memory policy to nodes %.200s", nodes);
    return 0;
}
