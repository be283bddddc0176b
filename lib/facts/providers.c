#include "facts/providers.h"

static const struct {
    const char *usual, *all;
} providers[] = {
    [FP_FABRIC_NONE] = {"tcp;ofi_rxm", ""},
    [FP_FABRIC_ETHERNET] = {"tcp;ofi_rxm", ""},
    [FP_FABRIC_ROCE] = {"verbs;ofi_rxm", "verbs mlx psm3 ucx"},
    [FP_FABRIC_INFINIBAND] = {"verbs;ofi_rxm", "verbs mlx psm3 ucx"},
    [FP_FABRIC_EFA] = {"efa", "efa"},
    [FP_FABRIC_OMNI_PATH] = {"psm2", "psm2 opx"},
    [FP_FABRIC_SLINGSHOT] = {"cxi", "cxi"},
};

struct fp_strings fp_fabric_providers(struct fp_arena *arena, enum fp_fabric fabric)
{
    return fp_split(arena, providers[fabric].all, " ");
}

const char *fp_usual_provider(enum fp_fabric fabric)
{
    return providers[fabric].usual;
}

const char *const *fp_provider_variables(enum fp_mpi mpi)
{
    static const char *const open_mpi[] = {FP_PROVIDER_INCLUDE, "OMPI_MCA_mtl_ofi_provider_include",
                                           "FI_PROVIDER", NULL};
    static const char *const intel[] = {"I_MPI_OFI_PROVIDER", "FI_PROVIDER", NULL};
    static const char *const others[] = {"FI_PROVIDER", NULL};
    return mpi == FP_MPI_OPEN_MPI ? open_mpi : mpi == FP_MPI_INTEL ? intel : others;
}
