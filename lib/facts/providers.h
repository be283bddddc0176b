/* libfabric's providers: which drive a fabric, and which variables select one. */
#ifndef FABPREP_FACTS_PROVIDERS_H
#define FABPREP_FACTS_PROVIDERS_H

#include "facts/node.h"
#include "facts/stack.h"

#define FP_PROVIDER_INCLUDE "OMPI_MCA_opal_common_ofi_provider_include"
#define FP_LNX_LINKS "FI_LNX_PROV_LINKS"

/* The providers that drive a fabric's cards. None for Ethernet. */
struct fp_strings fp_fabric_providers(struct fp_arena *arena, enum fp_fabric fabric);

/* The one that a job on that fabric takes unasked, with the layer that MPI needs above it. */
const char *fp_usual_provider(enum fp_fabric fabric);

/* The variables by which that MPI's provider is selected, strongest first; NULL-terminated. */
const char *const *fp_provider_variables(enum fp_mpi mpi);

#endif
