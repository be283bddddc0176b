/* Which libfabric provider a job will ask for. Several variables have a say in it. */
#ifndef FABPREP_RULES_PROVIDER_H
#define FABPREP_RULES_PROVIDER_H

#include "rules/view.h"

#define FP_LNX_POLICY "FI_LNX_MULTI_RAIL_SELECTION"
#define FP_ADDRESS_VECTOR "OMPI_MCA_mtl_ofi_av"
#define FP_CXI_CARDS "FI_CXI_DEVICE_NAME"
#define FP_TCP_INTERFACE "FI_TCP_IFACE"

/* The value that a variable had before any rule ran, or NULL. */
const char *fp_value_before_rules(const struct fp_view *view, const char *name);

/* The provider that the variables select, or NULL. Every name of lnx reads as "lnx". */
const char *fp_named_provider(const struct fp_view *view);

/* That, or else the usual provider for the installed fabric. */
const char *fp_provider(const struct fp_view *view);

/* The network provider that lnx joins with shm, or would if it were selected. */
const char *fp_lnx_provider(const struct fp_view *view);

/* provider=lnx means lnx=on, since FI_PROVIDER=lnx would hide the providers that lnx links. */
bool fp_provider_option_is_lnx(const struct fp_options *options);

#endif
