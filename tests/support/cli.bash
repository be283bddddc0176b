# For tests of the command that need no root: `load ../support/cli`, then `run fabprep ...`.
# shellcheck shell=bash

# shellcheck source=tests/support/common.bash
. "$(dirname "${BASH_SOURCE[0]}")/common.bash"

export FABPREP=${FABPREP:?run these tests with scripts/test or make check}
PATH=${FABPREP%/*}:$PATH
# The caller may be inside a job, or have an MPI module loaded.
# shellcheck disable=SC2086 # one word per name
unset ${!SLURM_@} ${!FABPREP_@} ${!OMPI_@} ${!PRTE_@} ${!PMIX_@} ${!FI_@} ${!UCX_@} ${!I_MPI_@} ${!OMP_@}

# So that no test writes into the checkout. A file with its own setup does the same.
setup() { cd "$BATS_TEST_TMPDIR" || return; }
