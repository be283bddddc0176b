#!/usr/bin/env bats
# Never worse than no fabprep: generated launches give the same under off and with it. See tests/harm.

load ../support/slurm

@test "generated launches end as they do under off, with the same results and CPUs" {
    local options=(--seed "${FP_SEED:-1}" ${FP_LAUNCH:+--launch "$FP_LAUNCH"})
    [ -z "$FP_SLURM_PREFIX" ] || options+=(--slurm "$FP_SLURM" --slurm-prefix "$FP_SLURM_PREFIX" --build "$FP_BUILD_NAME")
    ! is_full || options+=(--full)
    [ "${CI:-}" = true ] || command -v micromamba >/dev/null || options+=(--no-conda)
    run python3 -B "$FP_CHECKOUT/tests/harm/compare.py" "$FP_RELEASE" "${options[@]}" 3>&-
    if [ -n "${FP_LAUNCH:-}" ] && [[ $output == "no launch "* ]]; then skip "$output"; fi
    assert_success
    echo "# $output" >&3
}

@test "the judge sees each kind of harm, and the launches cover every form" {
    only_on debian13
    run python3 -B -m unittest discover -s "$FP_CHECKOUT/tests/harm"
    assert_success
}
