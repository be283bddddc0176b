# shellcheck shell=bash

# For scripts: `transport LABEL COMMAND...` prints the label, the PML and provider that Open MPI
# chose, what ring or order found, and the number of notices. The whole output is left in LABEL.out.
write_transport_helper() {
    cat >transport.bash <<'EOF'
export OMPI_MCA_pml_base_verbose=10 OMPI_MCA_mtl_base_verbose=100 OMPI_MCA_opal_common_ofi_verbose=100
transport() {
    "${@:2}" >"$1.out" 2>&1 || true
    local pml provider
    pml=$(sed -n 's/.*\] select: component \(cm\|ob1\|ucx\) selected$/\1/p' "$1.out" | sort -u)
    provider=$(sed -n '/domain:\|provider: eth0/d; s/.*mtl:ofi:prov\(ider\)\?: *//p' "$1.out" | sort -u)
    echo "$1: $pml" ${provider:+"$provider"} "$(grep -a '^ring\|^misplaced' "$1.out")" "notices=$(grep -c '^fabprep:' "$1.out")"
}
EOF
}
