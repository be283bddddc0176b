#include "suite.h"

#include "base/text.h"
#include "base/words.h"
#include "gather/stack/command.h"
#include "gather/stack/library_conf.h"
#include "gather/stack/loader.h"
#include "gather/stack/mca.h"
#include "gather/stack/script.h"
#include "gather/stack/system.h"

#include <stdint.h>
#include <string.h>

static const char *listed(const struct fp_env *env)
{
    struct fp_strings words = {0};
    for (size_t i = 0; i < env->count; i++)
        fp_strings_add(arena, &words,
                       fp_format(arena, "%s=%s", env->items[i].name, env->items[i].value));
    return fp_join(arena, &words, " ");
}

static const char *listed_commands(const struct fp_commands *commands)
{
    struct fp_strings lines = {0};
    for (size_t i = 0; i < commands->count; i++)
        fp_strings_add(arena, &lines, fp_join(arena, &commands->items[i].words, " "));
    return fp_join(arena, &lines, " | ");
}

static struct fp_command command_of(const char *line)
{
    struct fp_command command = {.words = fp_words(arena, line), .directory = "/none"};
    fp_env_set(arena, &command.env, "A", "1");
    return command;
}

static const struct {
    const char *line, *inner, *env;
    bool binds;
} wrapped[] = {
    {"env B=2 app x", "app x", "A=1 B=2", false},
    {"/usr/bin/env -i B=2 app", "app", "B=2", false},
    {"env - app", "app", "", false},
    {"env -uA app", "app", "", false},
    {"env --unset A -- app", "app", "", false},
    {"env -S 'B=2 app -v' x", "app -v x", "A=1 B=2", false},
    {"env B=2", "env B=2", "A=1", false},
    {"numactl -l -C 0-3 --membind 0 app", "app", "A=1", true},
    {"numactl --interleave=all --localalloc app", "app", "A=1", true},
    {"numactl --physcpu 1 app", "app", "A=1", true},
    {"numactl --show", "numactl --show", "A=1", false},
    {"taskset -c 0,1 app", "app", "A=1", true},
    {"taskset 0x3 app", "app", "A=1", true},
    {"hwloc-bind --cpubind core:0 --membind node:0 -- app", "app", "A=1", true},
    {"nice -n 5 app", "app", "A=1", false},
    {"nice -10 app", "app", "A=1", false},
    {"time -v -o log app", "app", "A=1", false},
    {"stdbuf -oL -e 0 app", "app", "A=1", false},
    {"timeout -s KILL --foreground 10m app", "app", "A=1", false},
    {"setsid -w nohup app", "app", "A=1", false},
    {"perf stat -e cycles -d app", "app", "A=1", false},
    {"perf record -g -F 99 -- app", "app", "A=1", false},
    {"perf report app", "perf report app", "A=1", false},
    {"valgrind -q --tool=none app", "app", "A=1", false},
    {"strace -f -o log app", "app", "A=1", false},
    {"fabprep exec --options show -- app", "app", "A=1", false},
    {"fabprep where", "fabprep where", "A=1", false},
    {"time env B=2 numactl -N0 app env x", "app env x", "A=1 B=2", true},
    {"bash -c app", "bash -c app", "A=1", false},
};

START_TEST(wrappers_are_looked_through)
{
    struct fp_command command = command_of(wrapped[_i].line);
    const struct fp_env outer = command.env;
    struct fp_env settings = {0};
    bool binds = false;
    while (fp_unwrap(arena, &command, &settings, &binds))
        continue;
    ck_assert_str_eq(fp_join(arena, &command.words, " "), wrapped[_i].inner);
    ck_assert_str_eq(listed(&command.env), wrapped[_i].env);
    ck_assert_msg(binds == wrapped[_i].binds, "%s", wrapped[_i].line);
    ck_assert_str_eq(listed(&outer), "A=1");
}
END_TEST

static const struct {
    const char *line, *commands, *settings;
} launches[] = {
    {"mpirun -np 4 --map-by ppr:2:numa --oversubscribe ./app -n 3", "./app -n 3", ""},
    {"mpirun --bind-to=core --report-bindings ./app x", "./app x", ""},
    {"mpirun --tag-output app", "app", ""},
    {"mpirun --of-a-later-release 7 ./app", "./app", ""},
    {"mpirun -n 1 ./a : -n 2 ./b x", "./a | ./b x", ""},
    {"mpirun --mca btl self,tcp -x B=2 -x A ./app", "./app", "OMPI_MCA_btl=self,tcp B=2"},
    {"mpirun --prtemca a 1 --pmixmca b 2 -- ./app", "./app", "PRTE_MCA_a=1 PMIX_MCA_b=2"},
    {"mpirun -mca oob_x 1 ./app", "./app", "OMPI_MCA_oob_x=1 PRTE_MCA_oob_x=1"},
    {"mpirun --hetero-nodes ./app", "./app", "PRTE_MCA_prte_hetero_nodes=1"},
    {"mpiexec -genv B 2 -env C=3 -ppn 2 -l ./app", "./app", "B=2 C=3"},
    {"mpiexec -n 2 ./app --mca a b", "./app --mca a b", ""},
    {"orted -mca ess slurm -mca pml ob1", "", "OMPI_MCA_ess=slurm OMPI_MCA_pml=ob1"},
    {"mpirun --version", "", ""},
    {"mpirun -np", "", ""},
};

START_TEST(launchers_name_their_commands)
{
    struct fp_command launcher = command_of(launches[_i].line);
    struct fp_env settings = {0};
    struct fp_commands commands = fp_launcher_commands(arena, &launcher, &settings);
    ck_assert_str_eq(listed_commands(&commands), launches[_i].commands);
    ck_assert_str_eq(listed(&settings), launches[_i].settings);
}
END_TEST

static const struct {
    const char *text, *commands;
} multi_progs[] = {
    {"0 ./a\n1-3,5 ./b x\n* ./c\n", "./a | ./b x | ./c"},
    {"\xef\xbb\xbf# ranks\r\n\r\n  0\t./a # first\r\n", "./a"},
    {"4-7 ./a%t %o 'x y'", "./a4 0 x y"},
    {"0 ./a \\\n x\n", "./a x"},
    {"0 ./a\nhello there\n", ""},
    {"42", ""},
};

START_TEST(multi_prog_files_name_their_commands)
{
    struct fp_command outer = command_of("file");
    struct fp_commands commands = fp_multi_prog_commands(arena, &outer, multi_progs[_i].text);
    ck_assert_str_eq(listed_commands(&commands), multi_progs[_i].commands);
}
END_TEST

static const struct {
    const char *text, *settings;
} parameter_files[] = {
    {"# note\nbtl = ^ofi\n\npml=ob1", "P_btl=^ofi P_pml=ob1"},
    {"\xef\xbb\xbf btl_tcp_if_include\t= eth0 \r\n", "P_btl_tcp_if_include=eth0"},
    {"a = \"x y\"\nb = 1\nb = 2\nc =", "P_a=x y P_b=2 P_c="},
    {"--mca pml ob1 -x A=b\n-mca btl self", "OMPI_MCA_pml=ob1 A=b OMPI_MCA_btl=self"},
    {"no value\nbad name = 1\n= 2", ""},
};

START_TEST(parameter_files_are_read)
{
    struct fp_env settings = {0};
    fp_mca_parse(arena, parameter_files[_i].text, "P_", &settings);
    ck_assert_str_eq(listed(&settings), parameter_files[_i].settings);
}
END_TEST

static const struct {
    const char *name, *stem;
    bool matches;
} library_names[] = {
    {"/usr/lib/libpmi.so.0", "libpmi", true},   {"libpmi.so", "libpmi", true},
    {"libpmi-1a2b3c4d.so.0.1", "libpmi", true}, {"libpmix.so.2", "libpmi", false},
    {"libpmi.something", "libpmi", false},      {"libmpi_gtl_hsa.so.0", "libmpi_gtl*", true},
    {"libmpi_mpifh.so.40", "libmpi", false},
};

START_TEST(libraries_match_by_stem)
{
    ck_assert_msg(fp_is_library(library_names[_i].name, library_names[_i].stem) ==
                      library_names[_i].matches,
                  "%s", library_names[_i].name);
}
END_TEST

/* As glibc 2.28 writes it: one entry in the old format, padding, and then the new format. */
START_TEST(cache_is_read_behind_an_old_table)
{
    enum { NEW = 32, ENTRY = NEW + 48, TEXTS = ENTRY + 24 };
    static const char texts[] = "/opt/libx.so.1";
    const uint32_t one = 1, entry[] = {0x303, TEXTS - NEW + 5, TEXTS - NEW};
    char cache[TEXTS + sizeof texts] = "ld.so-1.7.0";
    memcpy(cache + 12, &one, sizeof one);
    memcpy(stpcpy(cache + NEW, "glibc-ld.so.cache1.1"), &one, sizeof one);
    memcpy(cache + ENTRY, entry, sizeof entry);
    memcpy(cache + TEXTS, texts, sizeof texts);
    struct fp_strings paths = fp_system_cache_lookup(arena, cache, sizeof cache, "libx.so.1");
    ck_assert_str_eq(fp_join(arena, &paths, " "), texts);
    ck_assert_uint_eq(fp_system_cache_lookup(arena, cache, sizeof cache, "libx.so").count, 0);
    for (size_t size = 0; size < sizeof cache; size++)
        ck_assert_uint_eq(fp_system_cache_lookup(arena, cache, size, "libx.so.1").count, 0);
}
END_TEST

static const struct {
    const char *text, *ucx, *plain;
} library_files[] = {
    {"A=1\nA=2\nB=^x", "A=2 B=^x", "A=1 B=^x"},
    {"\xef\xbb\xbf"
     "A=1\r\nB=\r\n",
     "A=1 B=", "A=1 B="},
    {"#A=1\n;B=1\nC = 1 ; why\nD: a:1;b\n", "C=1 D=a:1;b", ""},
    {"A=1 # kept\nB='2'", "A=1 # kept B='2'", "A=1 # kept B='2'"},
    {"  A=1\n  more\n[next]\n  B=2", "A=more B=2", ""},
    {"[a]\nCPU vendor=AMD\nA=1\n[b]\nCPU vendor=int*\nB=1", "B=1", "A=1 B=1"},
    {"[a]\nCPU model=Grace\nA=1\n[b]\nCPU model=Newlake\nB=1", "B=1", "A=1 B=1"},
    {"[a]\nA=1\nProduct name=DGX*\nB=1\n[b]\nProduct name=box\nC=1", "A=1 C=1", "A=1 B=1 C=1"},
};

START_TEST(library_files_are_read)
{
    const char *text = library_files[_i].text;
    struct fp_env ucx =
        fp_ucx_conf_parse(arena, text, strlen(text), &(struct fp_ucx_host){"Intel", "Box"});
    struct fp_env plain = fp_plain_conf_parse(arena, text, strlen(text));
    ck_assert_str_eq(listed(&ucx), library_files[_i].ucx);
    ck_assert_str_eq(listed(&plain), library_files[_i].plain);
}
END_TEST

/* `others` is NULL for a script that is obscure. */
static const struct {
    const char *text, *others;
    bool is_prolog;
} scripts[] = {
    {"set -eu\nexport A=$(id -u) B=\"x y\"; ulimit -s 9 2>&1\nexec \"$@\"", "./app in", false},
    {"if [ -n \"$A\" ]; then X=1 numactl -N$R \"$@\" >log; fi # done", "numactl -N$R ./app in >log",
     false},
    {"case $A in\n0) export B=1;;\n*) tool;;\nesac", "tool", false},
    {". /etc/more\necho $A", ". /etc/more", false},
    {"echo export TMPDIR=/tmp/$JOB\necho \"print $A\"", "", true},
    {"echo export $A", NULL, true},
    {"printf 'export A=1\\nexport %s=2' x", NULL, true},
    {"export $(cat file)", NULL, false},
    {"export \"${NAME}_x=1\"", NULL, false},
    {"env `cat a b`=1 ./app", NULL, false},
    {". $DIR/more", NULL, false},
    {"f() { :; }", NULL, false},
    {"echo 'open", NULL, false},
};

START_TEST(scripts_show_what_they_run)
{
    struct fp_command call = command_of("./script ./app in");
    struct fp_script script =
        fp_script_parse(arena, scripts[_i].text, &call, scripts[_i].is_prolog);
    ck_assert_pstr_eq(script.obscure ? NULL : listed_commands(&script.others), scripts[_i].others);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, wrappers_are_looked_through, wrapped);
    add_table_test(tests, launchers_name_their_commands, launches);
    add_table_test(tests, multi_prog_files_name_their_commands, multi_progs);
    add_table_test(tests, parameter_files_are_read, parameter_files);
    add_table_test(tests, library_files_are_read, library_files);
    add_table_test(tests, scripts_show_what_they_run, scripts);
    add_table_test(tests, libraries_match_by_stem, library_names);
    tcase_add_test(tests, cache_is_read_behind_an_old_table);
}
