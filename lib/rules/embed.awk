# Turns rules files into the C table of store.h:  awk -f embed.awk FILE... >builtin.c
#
# Each rule and its conditions become strings of their own, so that a launch parses only the
# conditions, and the rest of a rule only if they hold. The files are JSON without comments.

function literal(text,    out, at) {
    if (text == "")
        return "NULL"
    for (out = ""; (at = match(text, /["\\?]/)) > 0; text = substr(text, at + 1))
        out = out substr(text, 1, at - 1) "\\" substr(text, at, 1)
    return "\"" out text "\""
}

# Depth 1 is the file's object, 2 its array of rules, and 3 a rule.
function take(token) {
    if (token == ":")
        key[depth] = previous
    else if (token == "{" || token == "[")
        key[++depth] = ""
    if (depth >= 2 && key[1] == "\"when\"")
        file_when = file_when token
    if (depth >= 3 && key[1] == "\"rules\"") {
        rule = rule token
        if (depth == 3 && key[3] == "\"id\"" && previous == ":")
            id = token
        if (depth == 3 && key[3] == "\"each\"" && previous == ":")
            each = token
        if (depth == 3 && key[3] == "\"stage\"" && previous == ":") {
            stage = toupper(substr(token, 2, length(token) - 2))
            gsub(/-/, "_", stage)
        }
        if (depth == 3 && key[3] == "\"scope\"" && token == "\"must-agree\"")
            must_agree = 1
        if (depth >= 4 && key[3] == "\"when\"")
            when = when token
    }
    if ((token == "}" || token == "]") && --depth == 2 && rule != "") {
        rows = rows "    {" id ", when_" files ", " literal(when) ",\n     " literal(rule)
        rows = rows ", " (must_agree ? "true" : "false") ", " (each ? each : "NULL")
        rows = rows ", FP_STAGE_" (stage ? stage : "LAUNCH") "},\n"
        rule = when = id = must_agree = each = stage = ""
    }
    if (depth == 0)
        print "static const char when_" files "[] = " literal(file_when == "" ? "{}" : file_when) ";"
    previous = token
}

BEGIN {
    print "/* Made by embed.awk. Do not edit. */\n#include \"rules/store.h\"\n"
}

FNR == 1 {
    files++
    file_when = ""
}

{
    for (line = $0; match(line, /"([^"\\]|\\.)*"|[][{}:,]|[^][{}:," \t\r]+/); line = rest) {
        rest = substr(line, RSTART + RLENGTH)
        take(substr(line, RSTART, RLENGTH))
    }
}

END {
    if (depth) {
        print "embed.awk: unbalanced brackets in a rules file" >"/dev/stderr"
        exit 1
    }
    print "\nconst struct fp_builtin_rule fp_builtin_rules[] = {\n" rows "};"
    print "const size_t fp_builtin_rule_count = FP_COUNT(fp_builtin_rules);"
}
