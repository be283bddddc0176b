#!/usr/bin/env bats
# Saved Slingshot nodes on which a careless plan gives wrong results.

load ../support/cli

INCLUDE=OMPI_MCA_opal_common_ofi_provider_include

# replay NAME [JQ-EDIT]
replay() {
    jq "${2:-.}" "$FP_CHECKOUT/tests/data/facts/$1.json" >"$BATS_TEST_TMPDIR/facts.json"
    run fabprep plan --json --replay "$BATS_TEST_TMPDIR/facts.json"
    assert_success
}

# assert_variable NAME VALUE; a variable that the plan leaves alone has the value "".
assert_variable() { assert_json "[.env[] | select(.name == \"$1\").value] | join(\"\")" "$2"; }

@test "an outdated module on four cards gets a link for each" {
    replay lnx-old-module-four-cards
    assert_variable "$INCLUDE" lnx
    assert_variable FI_LNX_PROV_LINKS 'shm+cxi:cxi0|shm+cxi:cxi1|shm+cxi:cxi2|shm+cxi:cxi3'
    assert_json '[.findings[].id | select(startswith("lnx"))]' '["lnx-include-outdated"]'
}

@test "a node with fewer cards takes the same provider" {
    replay lnx-old-module-four-cards '.facts.node.devices |= (del(.[0, 1]) | .[0].active = false | .[0].ports[0].active = false)'
    assert_variable "$INCLUDE" lnx
    assert_variable FI_LNX_PROV_LINKS shm+cxi:cxi3
}

@test "mpirun, which would copy the cards' names to other nodes, gets the plain provider" {
    replay lnx-old-module-four-cards '.facts.job.kind = "launcher"'
    assert_variable "$INCLUDE" cxi
    assert_variable FI_LNX_PROV_LINKS ''
}

@test "no Open MPI gets lnx from libfabric 2.6" {
    replay lnx-2.6-open-mpi-5.0.11
    assert_variable "$INCLUDE" cxi
    assert_variable FI_CXI_RX_MATCH_MODE ''
    assert_json '[.findings[].id | select(startswith("lnx"))]' '["lnx-unusable"]'
}

@test "XPMEM stays off in libfabric 1.20, even against a module" {
    replay xpmem-1.20.1
    assert_variable FI_SHM_USE_XPMEM ''
    replay xpmem-1.20.1 '.facts.job.env.FI_SHM_USE_XPMEM = "1"'
    assert_variable FI_SHM_USE_XPMEM 0
}
