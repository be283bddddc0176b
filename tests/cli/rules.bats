load ../support/cli

write_site() {
    mkdir -p "$BATS_TEST_TMPDIR/rules.d"
    echo '{}' >"$BATS_TEST_TMPDIR/fabprep.json"
    cat >"$BATS_TEST_TMPDIR/rules.d/own.json"
    site=(--config "$BATS_TEST_TMPDIR/fabprep.json")
}

@test "rules lists each rule on one line" {
    run fabprep rules
    assert_success
    assert_line_matches '^efa-shm-av-size +sets +Up to libfabric 1.18.0'
    assert_line_matches '^lnx-include-outdated +repairs '
    assert_line_matches '^ptrace-scope +reports '
    assert_line_matches '^log-singletons +explains '
    refute_line_matches '^.{101}'
}

@test "rules shows one with its conditions, reason and source" {
    run fabprep rules EFA-shm-av-size
    assert_success
    assert_line_matches '^  why +Up to libfabric'
    assert_line_matches '^  only if +.*"fabric": "efa"'
    assert_line_matches '^  source +https://github.com/open-mpi/ompi/issues/11924$'
    run fabprep rules --json efa-shm-av-size
    assert_json '[.set.FI_EFA_SHM_AV_SIZE, .scope, .origin]' '["256","must-agree","built-in"]'
    run fabprep rules efa-shm-size
    assert_status 2
    assert_contains 'did you mean efa-shm-av-size?'
}

@test "rules lists the facts, and marks those that differ between nodes" {
    run fabprep rules --facts
    assert_line_matches '^ranks.local .*\(node-local\)$'
    run fabprep rules --facts --json
    assert_json '.facts[] | select(.name == "ranks.most") | .node_local' false
}

@test "a site's rule changes the plan and the list" {
    write_site <<'EOF'
{"version": 1, "disable": ["efa-shm-av-size"], "rules": [
  // comments are fine here
  {"id": "own", "scope": "node-local", "when": {"fabric": "efa"}, "set": {"CARDS": "${cards}"}, "why": "Ours."}]}
EOF
    run fabprep plan --json "${site[@]}" --sysroot "$(make_sysroot efa:efa_0 efa:efa_1:down)" --ranks 192
    assert_json '[.env[] | select(.rule != "key") | .name, .value, .rule, .why]' '["CARDS","efa_0","own","Ours."]'
    run fabprep rules --json "${site[@]}"
    assert_json '[.rules[].id | select(. == "own" or . == "efa-shm-av-size")]' '["own"]'
}

@test "a site's faulty rule is refused with file, line and cause" {
    write_site <<'EOF'
{"rules": [{"id": "own", "scope": "must-agree", "why": "Ours.",
            "when": {"fabric.active": "efa"}, "set": {"A": "1"}}]}
EOF
    run fabprep rules "${site[@]}"
    assert_status 2
    assert_contains 'own.json:2: a must-agree rule cannot depend on "fabric.active"'
}

@test "the manual names only rules that exist, and its example is valid" {
    local manual=$FP_CHECKOUT/docs/rules.md reports=$FP_CHECKOUT/tests/field-reports.md id
    # shellcheck disable=SC2016 # Markdown
    write_site < <(sed -n '/^```json$/,/^```$/{/^```/!p}' "$manual")
    run fabprep rules "${site[@]}"
    assert_success
    # shellcheck disable=SC2016
    for id in $(grep '^| \[F' "$reports" | cut -d'|' -f5 | grep -o '`[a-z0-9.-]*`' | tr -d '`'); do
        grep -q "^$id " <<<"$output" || grep -rqF "\"$id\"" "$FP_CHECKOUT/lib" --include='*.c' || fail "no rule or finding $id"
    done
    assert_equal "$(grep -c '^| \[F' "$reports")" 26
}
