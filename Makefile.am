ACLOCAL_AMFLAGS = -I m4

slurmplugindir = $(libdir)/slurm
configdir = $(sysconfdir)/fabprep

OWN_CPPFLAGS = -include config.h -iquote $(srcdir)/lib -iquote $(builddir)/lib $(FP_CPPFLAGS) \
	-DFP_BIN_DIR='"$(bindir)"' -DFP_CONFIG_DIR='"$(configdir)"' \
	-DFP_LIBEXEC_DIR='"$(pkglibexecdir)"' -DFP_PLUGIN_DIR='"$(slurmplugindir)"'
AM_CPPFLAGS = $(OWN_CPPFLAGS) $(HWLOC_CFLAGS) $(JSON_CFLAGS) $(ELF_CFLAGS) $(FABRIC_CFLAGS) $(SLURM_CPPFLAGS)
AM_CFLAGS = $(FP_CFLAGS)
AM_LDFLAGS = $(FP_LDFLAGS)

# Programs carry the core within them: loading one library fewer shows in a launch.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES =
nodist_libcore_la_SOURCES =
libcore_la_LIBADD = $(HWLOC_LIBS) $(JSON_LIBS) $(ELF_LIBS)
LDADD = libcore.la

bin_PROGRAMS = bin/fabprep
bin_fabprep_SOURCES =
pkglibexec_PROGRAMS =

# Each program here needs NAME_LDADD = $(UNIT_LINK) or $(FUZZ_LINK); its source is NAME.c.
UNIT_TESTS =
FUZZ_TARGETS =
UNIT_LINK = tests/unit/libmain.a libcore.la $(CHECK_LIBS)
TEST_CPPFLAGS = $(AM_CPPFLAGS) $(CHECK_CFLAGS) -DFP_SOURCE_DIR='"$(abs_srcdir)"'
check_LIBRARIES = tests/unit/libmain.a tests/fuzz/libreplay.a
tests_unit_libmain_a_SOURCES = tests/unit/main.c tests/unit/suite.h
tests_unit_libmain_a_CPPFLAGS = $(TEST_CPPFLAGS)
tests_fuzz_libreplay_a_SOURCES = tests/fuzz/replay.c tests/fuzz/fuzz.h
tests_fuzz_libreplay_a_CPPFLAGS = $(TEST_CPPFLAGS)
if FUZZING
FUZZ_LINK = libcore.la $(FUZZER_LIBS)
else
FUZZ_LINK = tests/fuzz/libreplay.a libcore.la
endif
check_PROGRAMS = $(UNIT_TESTS) $(FUZZ_TARGETS)
TESTS = $(UNIT_TESTS) $(FUZZ_TARGETS)
AM_TESTS_ENVIRONMENT = export FP_SOURCE_DIR='$(abs_srcdir)' FP_BUILD_DIR='$(abs_builddir)';

BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =

include build-aux/core.am
include build-aux/rules.am
include build-aux/programs.am
include build-aux/inspect.am
include build-aux/tests.am
include build-aux/shipping.am
