#!/usr/bin/env bats
# The man pages and the bash completion, against what the command really takes.
load ../support/cli

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    touch slurm.conf
    export SLURM_CONF=$PWD/slurm.conf
}

page() { cat "$FP_CHECKOUT/man/$1.in"; }

# part PAGE START: the lines from the heading START up to the next of its level.
part() { page "$1" | awk -v start="$2" '$1 == ".Sh" || $1 == substr(start, 1, 3) { on = $0 == start } on'; }

# The words that the tags of a list describe.
tags() { sed -n 's/^\.It Cm //p' | tr -s ', ' '\n'; }

commands() { fabprep --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'; }
flags() { fabprep "$1" --help | awk '/^  --/ { print $1 }' | sort; }
documented_flags() { part fabprep.1 ".Ss $1" | grep '^\.It Fl' | grep -o ' -[a-z-]*' | tr ' ' -; }

# Every option that the parser knows, as NAME or NAME=VALUE|VALUE.
options() {
    local name values
    for name in $(option_names); do
        values=$(fabprep plan --options "$name=" 2>&1 | sed -E 's/.*needs a value: //; s/, | or /|/g')
        if [[ $values == 'off|on' && $name != @(omp|torch) ]]; then echo "$name"; else echo "$name=$values"; fi
    done
    echo off
}

option_names() {
    echo '{}' >empty.json
    fabprep config empty.json --json | jq -r '.settings | .[:map(.name) | index("mpi_types")][].name'
}

# keys FILE ARRAY: the strings of a C array.
keys() { tr -d '\n' <"$FP_CHECKOUT/$1" | grep -o "$2\(\[\] = {\| \)\"\?[^;#]*" | head -n 1 | grep -o '"[a-z_0-9]*"' | tr -d '"'; }

offered() {
    COMP_LINE=$1 COMP_POINT=${#1} bash -c '. "$0"; _fabprep fabprep; printf "%s\n" "${COMPREPLY[@]}" | sort' \
        "$FP_CHECKOUT/cli/completion/fabprep"
}

@test "fabprep(1) has every command and every flag, and no other" {
    assert_equal "$(page fabprep.1 | sed -n 's/^\.Ss //p')" "$(commands)"
    for command in $(commands); do
        assert_equal "$({
            documented_flags "$command"
            [[ $command != @(doctor|env|exec) ]] || documented_flags plan
            [ "$command" = exec ] || echo --json
            echo --help
        } | sort)" "$(flags "$command")"
    done
}

@test "spank-fabprep(8) has every option with its values, and no other" {
    assert_equal "$(part spank-fabprep.8 '.Sh JOB OPTIONS' | tags | sort)" "$(options | sort)"
}

@test "fabprep.json(5) has every key, and no other" {
    assert_equal "$(part fabprep.json.5 '.Sh KEYS' | tags | grep -v -- - | sort -u)" "$({
        keys lib/gather/site/config.c top_keys
        keys lib/gather/site/config.c override_keys
        keys lib/gather/site/sections.h FP_SITE_SECTION_KEYS
        keys lib/gather/site/sections.c topology_keys
        keys lib/gather/site/expect.c expect_keys
    } | sort -u)"
    assert_equal "$({ part fabprep.json.5 '.Sh RULES' | tags && printf 'id\nwhy\n'; } | sort -u)" \
        "$({ keys lib/rules/check.c file_keys && keys lib/rules/check.c rule_keys; } | sort -u)"
}

@test "the examples of fabprep.json(5) and of the admin guide are valid" {
    { page fabprep.json.5 && cat "$FP_CHECKOUT/docs/admin.md"; } |
        awk '/^\.Ed|^```$/ { file = "" } file { print >file } /^\.Bd|^```json/ { file = "example" ++n ".json" }'
    [ -s example3.json ]
    for example in example*.json; do
        run fabprep config "$example"
        assert_success
    done
}

@test "the built pages are clean, and name this installation's paths" {
    needs mandoc
    folder=${FP_BUILD_DIR:-${FABPREP%/bin/*}/share}/man
    for name in fabprep.1 fabprep.json.5 spank-fabprep.8; do
        run mandoc -Tlint "$(find "$folder" -name "$name")"
        assert_success
        assert_output ''
    done
    run cat "$(find "$folder" -name spank-fabprep.8)"
    refute_line_matches '@[a-z]+@'
    for line in $(fabprep setup --json | jq -r '.slurm_conf_lines[]'); do assert_line "$line"; done
}

@test "the completion offers every command, flag and option" {
    assert_equal "$(offered 'fabprep ' | grep -v ^-)" "$(commands | sort)"
    for command in $(commands); do
        assert_equal "$(offered "fabprep $command --")" "$(flags "$command")"
    done
    assert_equal "$(offered 'fabprep plan --options ')" "$(options |
        awk -F'[=|]' '{ sub(/\|NAME/, ""); sub(/N:LEVEL.*/, "") } NF == 1; { for (i = 2; i <= NF; i++) print $1 "=" $i }' | sort)"
    assert_equal "$(offered 'fabprep plan --options=show,bind=sp')" spread
    assert_equal "$(offered 'fabprep bind --options show,ob')" show,observe
    for form in $(offered 'fabprep env --shell '); do fabprep env --shell "$form" >/dev/null; done
    for format in $(offered 'fabprep bind --format '); do fabprep bind --ranks 1 --format "$format" >/dev/null; done
}
